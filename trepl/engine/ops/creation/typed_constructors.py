"""The legacy constructors: `torch.Tensor(2, 3)`, `torch.LongTensor`, `Tensor.new` and `type`."""

from __future__ import annotations

from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.devices import device as Device
from trepl.core.dtypes import dtype as DType
from trepl.core.errors import TensorTypeError, errors_from
from trepl.engine.dispatch.registry import (
    Replay,
    function,
    make_operation,
    method,
    publish_function,
)
from trepl.engine.ops.creation.defaults import set_default_device, set_default_dtype
from trepl.engine.ops.creation.factories import as_tensor, make_empty
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.backends import DeviceLike
from trepl.engine.tensor.describe import arg_text, type_name
from trepl.engine.tensor.settings import Defaults
from trepl.engine.tensor.size import Size
from trepl.engine.tensor.tensor import recast


def _construct(arguments: tuple[Any, ...], dtype: DType, device: DeviceLike) -> Tensor:
    if len(arguments) != 1:
        return make_empty(arguments or (0,), dtype, device)
    (only,) = arguments
    if isinstance(only, Tensor):
        if only.dtype is not dtype or only.device.type != Device(device).type:
            wanted = type_name(dtype, Device(device).type == "cuda")
            raise TensorTypeError(f"expected a {wanted}; use to() to convert: {arg_text(it=only)}")
        return only.view(only.shape) if Device(device).index is None else only.to(device)
    if isinstance(only, Size | int | np.integer):
        return make_empty(only, dtype, device)
    if isinstance(only, float):
        rule = "expected sizes or a list; torch.tensor takes a number"
        raise TensorTypeError(f"{rule}: it is {only}")
    return as_tensor(only, dtype=dtype, device=device)


class TensorType(type):
    """A dtype on one kind of device. Call it with sizes, a list or nothing; `isinstance` works."""

    dtype: DType
    is_cuda: bool

    def __call__(cls, *arguments: Any, device: DeviceLike | None = None) -> Tensor:
        with errors_from(cls.__name__):
            target = Device(("cuda" if cls.is_cuda else "cpu") if device is None else device)
            if (target.type == "cuda") != cls.is_cuda:
                raise TensorTypeError(f"the type does not live there: {arg_text(device=device)}")
            return _construct(arguments, cls.dtype, target)

    def __instancecheck__(cls, instance: object) -> bool:
        if not isinstance(instance, Tensor) or instance.is_meta:
            return False
        return instance.dtype is cls.dtype and instance.is_cuda == cls.is_cuda

    def __repr__(cls) -> str:
        return f"<class '{_pytorch_name(cls.dtype, cls.is_cuda)}'>"


def _pytorch_name(dtype: DType, on_gpu: bool) -> str:
    return f"torch.{'cuda.' * on_gpu}{dtype._torch7_name}Tensor"


def _tensor_type(dtype: DType, on_gpu: bool) -> TensorType:
    name = type_name(dtype, on_gpu).removeprefix("torch.")
    members = {"dtype": dtype, "is_cuda": on_gpu, "__module__": "trepl"}
    return TensorType(name, (), members | {"__doc__": TensorType.__doc__})


TYPES = {
    (each, on_gpu): _tensor_type(each, on_gpu) for each in dtypes.ALL for on_gpu in (False, True)
}
_BY_NAME = {name(*key): kind for key, kind in TYPES.items() for name in (type_name, _pytorch_name)}


for _kind in TYPES.values():
    publish_function([_kind.__name__], _kind)


@method()
def _type(input: Tensor, dtype: Any = None, non_blocking: bool = False) -> Any:
    """The name of the tensor's type; or, given a type, its name or a dtype, the tensor as that."""
    if dtype is None:
        name = _pytorch_name(input.dtype, input.is_cuda)
        return name.replace(".", ".meta.") if input.is_meta else name
    if isinstance(dtype, DType):
        return input.to(dtype)
    if dtype is Tensor or dtype == "torch.Tensor":
        return input.to("cpu", Defaults.float_type)
    tensor_type = _BY_NAME.get(dtype) if isinstance(dtype, str) else dtype
    if not isinstance(tensor_type, TensorType):
        rule = "expected a type such as 'torch.FloatTensor'"
        raise TensorTypeError(f"{rule}: {arg_text(dtype=dtype)}")
    if input.is_cuda if tensor_type.is_cuda else input.is_cpu:
        return input.to(tensor_type.dtype)
    return input.to("cuda" if tensor_type.is_cuda else "cpu", tensor_type.dtype)


@function(replay=Replay.NEVER)
def set_default_tensor_type(t: Any) -> None:
    """Set the default dtype and device at once, from a type such as `torch.cuda.FloatTensor`."""
    example = make_empty(0, None, "cpu").type(t)
    set_default_dtype(example.dtype)
    set_default_device(example.device.type)


@method()
def new(input: Tensor, *arguments: Any, device: DeviceLike | None = None) -> Tensor:
    """A tensor of this type, from sizes, a list or nothing."""
    return _construct(arguments, input.dtype, input.device if device is None else device)


def _new_tensor(cls: type[Tensor], *arguments: Any, device: DeviceLike | None = None) -> Tensor:
    given = arguments[0] if len(arguments) == 1 else None
    if isinstance(given, Tensor):
        result = given.view(given.shape).to(device=device)
    else:
        result = _construct(arguments, Defaults.float_type, "cpu" if device is None else device)
    return result if cls is Tensor else recast(result, cls)


Tensor.__new__ = staticmethod(make_operation("Tensor", _new_tensor))  # type: ignore[method-assign]
