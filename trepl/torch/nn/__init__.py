"""Neural network layers."""

from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.nn import attention, functional, init, modules, parallel, utils
from trepl.torch.nn.modules import *  # noqa: F403
from trepl.torch.nn.parallel import DataParallel, SyncBatchNorm
from trepl.torch.nn.parameter import Buffer, Parameter, UninitializedBuffer, UninitializedParameter

__all__ = [
    "Buffer",
    "DataParallel",
    "Parameter",
    "SyncBatchNorm",
    "UninitializedBuffer",
    "UninitializedParameter",
    "attention",
    "functional",
    "init",
    "parallel",
    "utils",
]
__all__ += modules.__all__
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)
