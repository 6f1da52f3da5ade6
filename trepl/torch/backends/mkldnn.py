"""oneDNN's switches. trepl has kernels of its own."""

from trepl.torch.backends.settings import absent

enabled = True
deterministic = False
is_available = absent
