"""Short descriptions of tensors and arguments, for printing and for error messages."""

import reprlib
from typing import Any

from trepl.core import dtypes
from trepl.core.dtypes import dtype
from trepl.core.process.real_pytorch import (
    describe_pytorch_object,
    is_pytorch_tensor,
    loaded_pytorch,
)
from trepl.core.replay.symbols import concrete
from trepl.core.strides import Shape
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.torch_function import DisableTorchFunction


class _Brief(reprlib.Repr):
    def repr1(self, x: object, level: int) -> str:
        return super().repr1(concrete(x), level)

    def repr_instance(self, x: object, level: int) -> str:
        is_tensor = isinstance(x, Tensor) or is_pytorch_tensor(x)
        return f"<{describe(x)}>" if is_tensor else super().repr_instance(x, level)


_brief = _Brief().repr


def size_text(shape: Shape) -> str:
    return "x".join(map(str, shape)) or "()"


def type_name(element: dtype, on_gpu: bool) -> str:
    if on_gpu and element is dtypes.float32:
        return "torch.CudaTensor"
    return f"torch.{'Cuda' * on_gpu}{element._torch7_name}Tensor"


def describe(value: object) -> str:
    """`torch.DoubleTensor of size 2x3` for a tensor; a short repr for anything else."""
    if not isinstance(value, Tensor):
        if value is None or isinstance(value, int | float | dtype):
            return _brief(value)
        if description := describe_pytorch_object(value):
            return description
        kind = type(value).__name__
        if hasattr(type(value), "named_parameters"):  # A module's repr may be pages long.
            return f"a {kind} module"
        return f"{kind} {_brief(value)}"
    with DisableTorchFunction():
        place = f" on {value.device}" if value.device.index or value.is_meta else ""
        return f"{type_name(value.dtype, value.is_cuda)} of size {size_text(value.shape)}{place}"


def describe_pytorch_tensor(tensor: Any) -> str:
    element = dtypes.BY_NAME.get(str(tensor.dtype).removeprefix("torch."))
    kind = type_name(element, tensor.is_cuda) if element else f"{tensor.dtype} tensor"
    if tensor.is_nested:
        return f"nested {kind}"
    layout = str(tensor.layout).removeprefix("torch.")
    usual_device = tensor.is_cpu or (element and str(tensor.device) == "cuda:0")
    return (
        f"{layout} " * (layout != "strided")
        + f"{kind} of size {size_text(loaded_pytorch().Tensor.size(tensor))}"
        + f" on {tensor.device}" * (not usual_device)
    )


def arg_text(**arguments: object) -> str:
    """The last part of an error message: `input is torch.FloatTensor of size 3, dim is 2`."""
    return ", ".join(f"{name} is {describe(value)}" for name, value in arguments.items())
