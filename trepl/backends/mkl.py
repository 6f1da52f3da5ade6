"""Intel's MKL. trepl uses whichever BLAS NumPy has."""

from trepl.backends.settings import absent

is_available = absent
