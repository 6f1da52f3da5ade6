"""Small questions about types and devices that libraries ask, and what rebuilds a tensor."""

import importlib
from types import ModuleType

from trepl.core.devices import device as Device
from trepl.core.dtypes import dtype as DType
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.backends import DeviceLike
from trepl.engine.tensor.unsupported import module_getattr
from trepl.formats.checkpoint.tensors import REBUILDERS
from trepl.torch._C import _get_accelerator

__getattr__ = module_getattr(__name__)

# PyTorch's plain pickles of tensors call these.
globals().update({name: each for (at, name), each in REBUILDERS.items() if at == "torch._utils"})


def typename(obj: object, /) -> str:
    """A tensor's `type()`, or the full name of a class, a function or an object's class."""
    if isinstance(obj, Tensor):
        return str(obj.type())
    name = getattr(obj, "__qualname__", None)
    owner = obj if name else type(obj)
    module = getattr(owner, "__module__", None) or "builtins"
    return f"{module}.{name or type(obj).__qualname__}".removeprefix("builtins.")


def get_device_module(device: DeviceLike | None = None) -> ModuleType:
    """`torch.cuda` or `torch.cpu`. By default it is the first, if there is a GPU."""
    kind = (_get_accelerator() if device is None else Device(device)).type
    checks.require(kind in ("cpu", "cuda"), "get_device_module: there is none", device=device)
    return importlib.import_module(f"trepl.{kind}")


def _element_size(dtype: DType) -> int:
    return dtype.itemsize
