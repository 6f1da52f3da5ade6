"""Recognising and describing the arrays of trepl, PyTorch and NumPy, without importing PyTorch."""

from dataclasses import replace
from typing import Any, cast

import numpy as np
from numpy.lib.stride_tricks import as_strided

from trepl.core import dtypes
from trepl.core.arrays import Array
from trepl.core.process.real_pytorch import loaded_pytorch
from trepl.core.strides import Shape
from trepl.engine.printing.number_format import PrintOptions, options
from trepl.engine.printing.printable import Printable, printable_tensor
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import describe, describe_pytorch_tensor, size_text

_NUMPY_PRECISION = 8

_foreign_shown = False


def show_foreign(shown: bool) -> None:
    """Choose whether PyTorch's and NumPy's arrays get the typed display too."""
    global _foreign_shown
    _foreign_shown = shown


def is_displayed(value: object) -> bool:
    """Whether a result, or an item of one, is displayed as a tensor."""
    return _is_a(value, Tensor) or (_foreign_shown and describe_array(value) is not None)


def describe_array(value: object) -> str | None:
    """The type and size of any library's array. None of the user's code is run."""
    if _is_a(value, Tensor):
        return describe(value)
    if _is_a(value, np.ndarray):
        array = np.ndarray.view(cast(Array, value), np.ndarray)
        return f"numpy.{array.dtype.name} array of size {size_text(array.shape)}"
    torch = loaded_pytorch()
    if torch and _is_a(value, torch.Tensor):
        with torch._C.DisableTorchFunction():
            return describe_pytorch_tensor(value)
    return None


def printable(value: object, always: bool = False) -> Printable | None:
    """The printer's view of an array, or None if the value should use its own repr.

    Subclasses use their own, since their raw elements may mislead, as a masked array's do. With
    `always`, foreign arrays are accepted whatever `show_foreign` has set.
    """
    if _is_a(value, Tensor):
        return printable_tensor(cast(Tensor, value))
    if not (_foreign_shown or always):
        return None
    if type(value) in (np.ndarray, np.memmap):
        return _printable_numpy(np.asarray(value))
    torch = loaded_pytorch()
    if torch and type(value) in (torch.Tensor, torch.nn.Parameter):
        return _printable_pytorch(value)
    return None


def _is_a(value: object, kind: type) -> bool:
    return issubclass(type(value), kind)  # isinstance would ask the object for its __class__.


def _dtype_name(tensor: Any) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def _printable_pytorch(value: Any) -> Printable | None:
    torch = loaded_pytorch()
    dense = value.layout is torch.strided and not value.is_nested
    in_memory = value.device.type in ("cpu", "cuda", "mps", "xpu")
    if not (dense and in_memory and _dtype_name(value) in dtypes.BY_NAME):
        return None
    tensor = value.detach()

    def read(shape: Shape, strides: Shape, shift: int) -> Array:
        window = tensor.as_strided(shape, strides, tensor.storage_offset() + shift).cpu()
        if dtypes.BY_NAME[_dtype_name(window)] in dtypes.ML_DTYPES:
            window = window.float()
        return cast(Array, window.numpy(force=True))

    their_options = torch._tensor_str.PRINT_OPTS  # What `torch.set_printoptions` has set.
    chosen = PrintOptions(**{name: getattr(their_options, name) for name in vars(options)})
    chosen.edgeitems = max(chosen.edgeitems, 1)
    shape, description = tuple(tensor.shape), describe_pytorch_tensor(tensor)
    return Printable(shape, tensor.stride(), read, description, value.requires_grad, chosen)


def _printable_numpy(array: Array) -> Printable | None:
    if array.dtype.name not in dtypes.BY_NAME:
        return None

    def read(shape: Shape, strides: Shape, shift: int) -> Array:
        first = as_strided(array, (2,), (shift,), writeable=False)[1:]
        return as_strided(first, shape, strides, writeable=False).view(array.dtype)

    their_options = np.get_printoptions()
    chosen = replace(
        options, threshold=their_options["threshold"], edgeitems=max(their_options["edgeitems"], 1)
    )
    if their_options["precision"] != _NUMPY_PRECISION:
        chosen.precision = their_options["precision"]
    return Printable(array.shape, array.strides, read, str(describe_array(array)), False, chosen)
