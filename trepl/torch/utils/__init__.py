"""Loading data, saving memory in backward, and exchanging tensors."""

from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.utils import _pytree as _pytree
from trepl.torch.utils import checkpoint, data, dlpack, hooks

__all__ = ["checkpoint", "data", "dlpack", "hooks"]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)
