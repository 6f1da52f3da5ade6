"""Intel's MKL. trepl uses whichever BLAS NumPy has."""

from trepl.torch.backends.settings import absent

is_available = absent
