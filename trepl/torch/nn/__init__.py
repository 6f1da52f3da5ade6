"""Neural network layers."""

from typing import TYPE_CHECKING

from trepl.core.reference import Reference as _Reference
from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.nn import (
    attention as attention,
    functional as functional,
    init as init,
    modules as modules,
    utils as utils,
)
from trepl.torch.nn.modules import *  # noqa: F403
from trepl.torch.nn.parameter import (
    Buffer as Buffer,
    Parameter as Parameter,
    UninitializedBuffer as UninitializedBuffer,
    UninitializedParameter as UninitializedParameter,
)

if not TYPE_CHECKING:  # Type checkers read `x as x`, and cannot read a computed list.
    __all__ = [name for name, each in vars().items() if isinstance(each, type)]
    __all__ += ["attention", "functional", "init", "utils"]
    __dir__ = __all__.copy
__getattr__ = module_getattr(__name__)

_members = [getattr(module, name) for module in (modules, functional) for name in dir(module)]
_Reference("losses").document_listed(_members)
_Reference("layers").document_listed(_members)
_Reference("init").document(getattr(init, name) for name in dir(init))
