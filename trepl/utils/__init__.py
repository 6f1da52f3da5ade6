"""Loading data, saving memory in backward, and exchanging tensors."""

from trepl.engine.unsupported import module_getattr
from trepl.utils import checkpoint, data, dlpack, hooks

__all__ = ["checkpoint", "data", "dlpack", "hooks"]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)
