"""The `Hint:` line of a traceback. A fix is suggested only where it is sure to apply."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from itertools import chain
from types import FrameType
from typing import Any

from trepl.core import dtypes
from trepl.core.errors import Mismatch, TensorError
from trepl.core.process.real_pytorch import is_pytorch_tensor, loaded_pytorch
from trepl.core.strides import Shape
from trepl.display.static_eval import variables_of
from trepl.engine.rules.checks import broadcast
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import size_text

_PRODUCTS = ("matmul", "mm", "bmm", "mv", "addmm", "addmv", "addbmm", "baddbmm")
_CLASS_LOSSES = ("cross_entropy", "nll_loss", "multi_margin_loss")
# Second arguments that are valid whenever they have the first's shape, unlike a weight or an index.
_SAME_SHAPE_ARGUMENTS = ("other", "src", "target", "exponent", "end", "x2", "tensors[")
_DTYPE_OF_KIND = {"boolean": dtypes.bool, "integer": dtypes.int64, "floating-point": dtypes.float32}

PYTORCH_HINT = (
    "real PyTorch cannot take trepl's tensors: run `trepl --pytorch` to use it throughout, "
    "or share one through its from_dlpack"
)

# PyTorch's argument parser is C, so it leaves no frame. Our classes have the same names as its own.
_PYTORCH_TYPE_ERROR = re.compile(
    r"must be (tuple of )?Tensors?, (not|but found element of type) (Tensor|Parameter)\b"
    r"|expected Tensor as element \d+ in argument \d+, but got (Tensor|Parameter)\b"
)
_NO_OVERLOAD = "received an invalid combination of arguments"


class _Operand:
    """A tensor that the error names, under the user's name for it or else the parameter's."""

    def __init__(self, role: str, tensor: Any, names: dict[int, str]) -> None:
        self.role, self.device = role, tensor.device
        self.dtype = _dtype_of(tensor)
        self.is_meta = self.device.type == "meta"
        self.is_named = id(tensor) in names
        self.name = names.get(id(tensor), role)
        self.shape = tuple(tensor.shape)
        self.is_parameter = type(tensor).__name__ == "Parameter"

    @property
    def transpose(self) -> str:
        return f"{self.name}.{'T' if len(self.shape) == 2 else 'mT'}"

    @property
    def transposed(self) -> Shape:
        return (*self.shape[:-2], *reversed(self.shape[-2:]))

    def cast_to(self, element: dtypes.dtype) -> str:
        if element._is_shell:
            return f"{self.name}.to({element})"
        return f"{self.name}.{element._torch7_name.lower()}()"


def _dtype_of(tensor: Any) -> dtypes.dtype:
    return dtypes.BY_NAME[str(tensor.dtype).removeprefix("torch.")]


def _is_tensor(value: Any) -> bool:
    """trepl's, or one of PyTorch's that has a size, and a dtype that trepl knows."""
    if not is_pytorch_tensor(value):
        return isinstance(value, Tensor)
    return not value.is_nested and str(value.dtype).removeprefix("torch.") in dtypes.BY_NAME


def mismatch_hint(
    operation: str, mismatch: Mismatch, names: dict[int, str], model: str | None
) -> str | None:
    """The transpose, cast or move that would fix a mismatch.

    `names` maps each tensor's `id` to the user's expression for it. `model` is the expression for
    the running module.
    """
    need, arguments = mismatch
    operands = [
        _Operand(role, value, names) for role, value in arguments.items() if _is_tensor(value)
    ]
    if need == "size":
        if len(operands) != 2 or arguments.get("groups", 1) != 1:
            return None
        return "; ".join(_transpose_hints(operation.rstrip("_"), *operands)) or None
    if need in _DTYPE_OF_KIND:
        element = _DTYPE_OF_KIND[need]
        wrong = [each for each in operands if each.dtype._kind is not element._kind]
        if need == "integer" and operands and not wrong:  # Only long will do.
            return f"{operands[0].cast_to(element)} would have the dtype it needs"
        casts = " and ".join(dict.fromkeys(each.cast_to(element) for each in wrong))
        return f"{casts} would have {need} values" if casts else None
    if len(operands) < 2:
        return None
    destination = _destination(operation, operands)
    if need == "device":
        return _device_hint(operands, destination, model)
    return _dtype_hint(operands, destination)


def _destination(operation: str, operands: list[_Operand]) -> _Operand | None:
    """The tensor that is written to. Suggesting a converted copy of it would not help."""
    roles = ("out", "input") if operation.endswith("_") else ("out",)
    return next((each for role in roles for each in operands if each.role == role), None)


def _device_hint(operands: list[_Operand], destination: _Operand | None, model: str | None) -> str:
    reference = destination or max(
        operands, key=lambda each: (each.is_meta, each.device.type != "cpu", each.is_parameter)
    )
    without_values = [each for each in operands if each.is_meta]
    if without_values and not reference.is_meta:
        return f"{without_values[0].name} is on the meta device, so it has no values to move"
    device = reference.device
    has_method = device.type in ("cpu", "cuda") and not device.index
    call = f'to("{device}")' if without_values or not has_method else f"{device.type}()"
    elsewhere = [each for each in operands if each.device != device]
    if any(each.is_parameter for each in elsewhere):
        return f"{model or ''}.{call} would move the module's parameters to {device}"
    moves = " and ".join(dict.fromkeys(f"{each.name}.{call}" for each in elsewhere))
    return f"{moves} would be on {device}, with {reference.name}"


def _dtype_hint(operands: list[_Operand], destination: _Operand | None) -> str:
    def rank(each: _Operand) -> tuple[bool, bool, bool, int]:
        dtype = each.dtype
        return each.is_parameter, dtype.is_floating_point, dtype is dtypes.float32, dtype.itemsize

    reference = destination or max(operands, key=rank)
    element = reference.dtype
    casts = [each.cast_to(element) for each in operands if each.dtype is not element]
    return f"{' and '.join(dict.fromkeys(casts))} would have the dtype of {reference.name}"


def _transpose_hints(operation: str, first: _Operand, second: _Operand) -> Iterator[str]:
    own, other = first.shape, second.shape
    if second.role == "product" or ("bmm" in operation and own[0] != other[0]):
        return
    if operation in _PRODUCTS:
        choices = [
            (f"{first.name} @ {second.transpose}", own, second.transposed),
            (f"{first.transpose} @ {second.name}", first.transposed, other),
        ]
        both = (f"{first.transpose} @ {second.transpose}", first.transposed, second.transposed)
        for text, left, right in [each for each in choices if _can_matmul(*each[1:])] or [both]:
            if _can_matmul(left, right):
                yield _would_fit(text, f"{size_text(left)} @ {size_text(right)}")
    elif operation == "linear" and second.role == "weight":
        if second.is_named and len(other) == 2 and own[-1:] == other[:1]:
            yield _would_fit(second.transpose, size_text(second.transposed))
        elif first.is_named and len(own) > 1 and own[-2] == other[-1]:
            yield _would_fit(first.transpose, size_text(first.transposed))
    elif operation in ("conv1d", "conv2d", "conv3d") and second.role == "weight":
        holds_kernel = all(map(int.__ge__, own[1:-1], other[2:]))
        if len(own) == len(other) and own[-1] == other[1] != own[1] and holds_kernel:
            yield _channels_first(first)
    elif operation in _CLASS_LOSSES:
        if len(own) > 2 and own[:-1] == other:
            yield _channels_first(first)
    elif own != other and own == second.transposed:
        if first.role in ("mask", "condition"):
            yield _would_fit(first.transpose, size_text(other))
        elif second.role.startswith(_SAME_SHAPE_ARGUMENTS):
            yield _would_fit(second.transpose, size_text(own))


def _can_matmul(left: Shape, right: Shape) -> bool:
    inner = right[max(len(right) - 2, 0)]
    return left[-1] == inner and broadcast((left[:-2], right[:-2])) is not None


def _channels_first(operand: _Operand) -> str:
    batch, *middle, channels = operand.shape
    return _would_fit(f"{operand.name}.movedim(-1, 1)", size_text((batch, channels, *middle)))


def _would_fit(expression: str, sizes: str) -> str:
    return f"the transpose {expression} would fit ({sizes})"


def passed_to_pytorch(
    error: BaseException, below_user: Iterable[FrameType], named: Iterable[object]
) -> bool:
    """Whether the error comes from passing a trepl tensor to real PyTorch.

    `named` holds the values on the user's deepest line, and `below_user` the frames under it.
    """
    torch = loaded_pytorch()
    if torch is None or isinstance(error, TensorError) or not isinstance(error, Exception):
        return False
    message = error.args[0] if type(error) is TypeError and error.args else None
    if isinstance(message, str) and (
        _PYTORCH_TYPE_ERROR.search(message)
        or (_NO_OVERLOAD in message and any(map(_holds_trepl_tensor, named)))
    ):
        return True
    return any(
        any(map(_holds_trepl_tensor, frame.f_locals.values()))
        for frame in below_user
        if str(frame.f_globals.get("__name__")).startswith("torch.")
        or any(value is torch for value in frame.f_globals.values())
    )


def _holds_trepl_tensor(value: object, nesting: int = 2) -> bool:
    kind = type(value)
    if kind in (list, tuple, dict) and nesting:
        items = value.values() if isinstance(value, dict) else value
        return any(_holds_trepl_tensor(item, nesting - 1) for item in items)  # type: ignore[attr-defined]
    return issubclass(kind, Tensor) or any(
        base.__module__.startswith("trepl.nn") for base in kind.__mro__
    )


def suggest_name(error: BaseException, frame: FrameType) -> str | None:
    """The closest match for a misspelt name in `frame`. Python 3.12 suggests one itself."""
    if sys.version_info >= (3, 12) or not isinstance(error, NameError | AttributeError):
        return None
    if not isinstance(error.name, str):
        return None
    names: list[object] = []
    if isinstance(error, NameError):
        names = [*chain(*variables_of(frame)), *frame.f_builtins]
    else:
        with suppress(Exception):  # A __dir__ that fails has nothing to offer.
            names = [*dir(error.obj)]
    private, max_difference = error.name.startswith("_"), max(1, len(error.name) // 3)
    by_lowercase = {
        name.lower(): name
        for name in names
        if isinstance(name, str) and name != error.name
        if abs(len(name) - len(error.name)) <= max_difference
        and (private or not name.startswith("_"))
    }
    close = get_close_matches(error.name.lower(), by_lowercase, n=1, cutoff=0.75)
    return by_lowercase[close[0]] if close else None
