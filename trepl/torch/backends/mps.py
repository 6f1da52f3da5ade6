"""Apple's GPUs, which trepl does not use."""

from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.backends.settings import absent

__getattr__ = module_getattr(__name__)

is_available = is_built = absent
