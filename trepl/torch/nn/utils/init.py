"""`skip_init`: building a module without initialising its parameters."""

import inspect
from typing import Any, TypeVar

from trepl.core.errors import TensorTypeError
from trepl.engine.tensor.describe import arg_text
from trepl.torch.nn.modules.module import Module

_M = TypeVar("_M", bound=Module)


def skip_init(module_cls: type[_M], *args: Any, **kwargs: Any) -> _M:
    """`module_cls(*args, **kwargs)`, with unwritten memory for its parameters and buffers.

    It is built on the meta device, so its constructor must take `device`.
    """
    if not (isinstance(module_cls, type) and issubclass(module_cls, Module)):
        rule = "expected a subclass of nn.Module"
        raise TensorTypeError(f"{rule}: {arg_text(module_cls=module_cls)}", "skip_init")
    if "device" not in inspect.signature(module_cls).parameters:
        rule = "the constructor must take `device`"
        raise TensorTypeError(f"{rule}: module_cls is {module_cls.__name__}", "skip_init")
    device, kwargs["device"] = kwargs.get("device"), "meta"
    return module_cls(*args, **kwargs).to_empty(device="cpu" if device is None else device)
