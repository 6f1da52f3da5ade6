"""Apple's GPUs, which trepl does not use."""

from trepl.torch.backends.settings import absent

is_available = is_built = absent
