"""The few names of PyTorch's C++ extension that libraries reach for."""

from trepl.core.devices import device as Device
from trepl.engine.generators import Generator as Generator
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.torch_function import DisableTorchFunction as DisableTorchFunction
from trepl.engine.tensor.torch_function import (
    DisableTorchFunctionSubclass as DisableTorchFunctionSubclass,
)
from trepl.engine.tensor.torch_function import (
    _disabled_torch_function_impl as _disabled_torch_function_impl,
)
from trepl.engine.tensor.torch_function import (
    _is_torch_function_enabled as _is_torch_function_enabled,
)
from trepl.engine.tensor.torch_function import (
    _is_torch_function_mode_enabled as _is_torch_function_mode_enabled,
)
from trepl.engine.tensor.unsupported import module_getattr
from trepl.gpu import is_available
from trepl.torch._C import _nn as _nn

__getattr__ = module_getattr(__name__)

TensorBase = _TensorBase = Tensor
_TensorMeta = type(Tensor)


def _get_accelerator() -> Device:
    return Device("cuda" if is_available() else "cpu")


def _get_privateuse1_backend_name() -> str:
    """PyTorch's name for a device of a third party's, while none is registered."""
    return "privateuseone"


def DispatchKeySet(key: object) -> frozenset[object]:
    """Libraries build these as they load. Whatever would take one refuses."""
    return frozenset([key])
