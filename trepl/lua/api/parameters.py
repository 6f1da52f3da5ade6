"""What each parameter of a signature accepts, and how it reaches the engine. Its name decides."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from trepl.core import dtypes
from trepl.core.strides import Shape
from trepl.engine.dispatch.pointwise_plan import OUTSIDE
from trepl.engine.rules.promotion import LARGEST_FLOAT
from trepl.engine.tensor import Tensor, primitives
from trepl.lua.api import memory
from trepl.lua.api.types import (
    LONG,
    Generator,
    Storage,
    defaults,
    described,
    shape_of,
    type_of,
)
from trepl.lua.errors import Refusal

_SIGNIFICANT_BITS = {dtypes.bfloat16: 8, dtypes.float16: 11, dtypes.float32: 24, dtypes.float64: 53}


def _last_exact(dtype: dtypes.dtype) -> int:
    """The type holds every whole number up to this one."""
    if dtype.is_floating_point:
        return 1 << _SIGNIFICANT_BITS[dtype]
    return dtypes.integer_range(dtype)[1]


def as_long(index: Tensor, size: int) -> Tensor:
    """Indices among `size` places, unless rounding may have moved one to another place."""
    limit = _last_exact(index.dtype)
    if index.is_floating_point() and size > limit and (index >= limit).any():
        raise Refusal(
            f"index {described(index[index >= limit][0].item())} may have been rounded, since a "
            f"{type_of(index).name} skips whole numbers after {limit}; keep indices in a "
            "LongTensor from the start, and move them with :cudaLong(), not :cuda()"
        )
    return index.long()


def require_room(result: Tensor, size: int) -> None:
    """`result` is about to get indices from 1 to `size`."""
    if size > (limit := _last_exact(result.dtype)):
        rule = f"a {type_of(result).name} holds indices only up to {limit}, not {size}"
        raise Refusal(f"{rule}; give a torch.LongTensor as the result")


# Both take an argument and the subject: the call's first tensor, whose type the others must have.
Test = Callable[[Any, Any], bool]
Conversion = Callable[[Any, Any], Any]


class Kind(NamedTuple):
    accepts: Test
    convert: Conversion | None = None
    is_subject: bool = False
    # For a result: from the tensor that was given, if any, and the computed value, what Lua gets.
    deliver: Callable[[Tensor | None, Tensor], Tensor] | None = None


def as_number(value: Any) -> Any:
    """As everywhere in Lua, a string that spells a number will do for one. All else stays."""
    if isinstance(value, str):
        with suppress(ValueError):
            spelt = float(value)
            is_negative_zero = not spelt and math.copysign(1, spelt) < 0
            is_int = spelt.is_integer() and abs(spelt) < 2**63 and not is_negative_zero
            return int(spelt) if is_int else spelt
    return value


def number(value: Any, _subject: object = None) -> int | float:
    if type(value) in (int, float) or type(value := as_number(value)) in (int, float):
        return value  # type: ignore[no-any-return]
    raise Refusal(f"expected a number: got {described(value)}")


def integer(value: Any, _subject: object = None) -> int:
    """As in C, a fraction is cut off: scripts write `n / 2` for a size."""
    if type(value) is int:
        return value
    if not math.isfinite(value := number(value)):
        raise Refusal(f"expected an integer: got {described(value)}")
    return int(value)


def element(value: Any, dtype: dtypes.dtype) -> int | float:
    """A number as C casts it: a float type overflows, and an integer type cuts and wraps it."""
    if dtype.is_floating_point:
        real = number(value)
        return math.copysign(math.inf, real) if abs(real) > LARGEST_FLOAT[dtype] else real
    low, high = dtypes.integer_range(dtype)
    return (integer(value) - low) % (high - low + 1) + low


def dimension(value: Any, tensor: Tensor) -> int:
    """0-based. The default, "last", is the last."""
    rank = len(shape_of(tensor))
    dim = rank if value == "last" else integer(value)
    if not 1 <= dim <= rank:
        raise Refusal(f"dimension {dim} is out of range: the tensor is {described(tensor)}")
    return dim - 1


def sizes(values: Any, _subject: object = None) -> Shape:
    """From numbers or one LongStorage."""
    if isinstance(values[0], Storage):
        return tuple(values[0].elements.tolist()) or (0,)
    return tuple(map(integer, values))


def outlier(index: Tensor, size: int) -> int | None:
    """An element of a LongTensor that is not from 1 to `size`, if there is one."""
    if not primitives.holds_anywhere(OUTSIDE, dtypes.int64, index._view, 1, size):
        return None
    return int(index.min() if index.min() < 1 else index.max())


def positions(index: Tensor, tensor: Tensor, dim: int) -> Tensor:
    """1-based positions along a dimension, checked, as the engine's."""
    index = as_long(index, tensor._view.shape[dim])
    if (wrong := outlier(index, tensor._view.shape[dim])) is not None:
        raise out_of_range(wrong, dim, tensor)
    return index - 1


def out_of_range(index: int, dim: int, tensor: Tensor | Storage) -> Refusal:
    return Refusal(f"index {index} is out of range for dimension {dim + 1} of {described(tensor)}")


def mask(flags: Tensor, tensor: Tensor) -> Tensor:
    if primitives.holds_anywhere(OUTSIDE, dtypes.arithmetic_type(flags.dtype), flags._view, 0, 1):
        raise Refusal(f"a mask holds only 0 and 1: it holds {described(flags.max().item())}")
    return flags.to(tensor.device, dtypes.bool)


def is_tensor(value: Any, _subject: object = None) -> bool:
    return isinstance(value, Tensor)


def _same_type(value: Any, subject: Any) -> bool:
    return is_tensor(value) and type_of(value) is type_of(subject)


def _of_dtype(dtype: dtypes.dtype, or_own_on_gpu: bool = False) -> Test:
    """A CPU tensor goes with any subject. cutorch also took indices and masks as CudaTensors."""

    def accepts(value: Any, subject: Any) -> bool:
        if not is_tensor(value) or (value.is_cuda and not (subject is None or subject.is_cuda)):
            return False
        return value.dtype is dtype or (
            or_own_on_gpu and value.is_cuda and value.dtype is dtypes.float32
        )

    return accepts


def _is_number(value: Any, _subject: object) -> bool:
    return type(value) in (int, float)


def is_size(value: Any, _subject: object = None) -> bool:
    return type(value) in (int, float) or (isinstance(value, Storage) and value.type is LONG)


def _instance_of(kind: type) -> Test:
    return lambda value, _: isinstance(value, kind)


def _generator(given: Generator | None, subject: Tensor | None) -> Generator | None:
    """None on a GPU, which draws from its own."""
    on_gpu = defaults.type.device == "cuda" if subject is None else subject.is_cuda
    return given or (None if on_gpu else defaults.generator)


def _choice(letters: str) -> Kind:
    def convert(value: str, _subject: object) -> str:
        if len(value) != 1 or value not in letters:
            raise Refusal(f"expected {' or '.join(map(repr, letters))}: got {value!r}")
        return value

    return Kind(_instance_of(str), convert)


def _of_one_type(tensors: list[Any], result: Tensor | None) -> list[Tensor]:
    like = tensors[0] if tensors and result is None else result
    if not tensors or not all(is_tensor(like) and _same_type(each, like) for each in tensors):
        raise Refusal(f"expected tensors of one type: got ({', '.join(map(described, tensors))})")
    return tensors


def _power(value: float, tensor: Tensor) -> float:
    if tensor.is_floating_point():
        return value
    if value % 1:
        raise Refusal(f"integers take only whole powers: got {value} and {described(tensor)}")
    return int(value)


def _stored(result: Tensor | None, value: Tensor) -> Tensor:
    return value if result is None else memory.store(result, value)


def _stored_by_columns(result: Tensor | None, value: Tensor) -> Tensor:
    """As LAPACK leaves a matrix."""
    if value.ndim != 2:
        return _stored(result, value)
    if result is None:
        return value.t().contiguous().t()
    if result.shape == value.shape and not result.is_contiguous():
        return memory.store(result, value)
    return result.set_(memory.store(result, value.t()).t())


def _shown(result: Tensor | None, value: Tensor) -> Tensor:
    return value if result is None or not value.ndim else result.set_(value)


_is_bytes = _of_dtype(dtypes.uint8)
SIZES = Kind(is_size, sizes)
# Never given: the type of the subject, or without one the default type.
TYPE = Kind(
    lambda *_: False, lambda _, subject: defaults.type if subject is None else type_of(subject)
)

_KINDS = {
    "self tensor tensor1 tensor2 src mat mat1 mat2 vec vec1 vec2 batch1 batch2 kernel A B tau": (
        Kind(_same_type, is_subject=True)
    ),
    "other": Kind(is_tensor),  # Of any type.
    "tensors": Kind(_instance_of(list), _of_one_type),
    "power": Kind(_is_number, _power),
    "index": Kind(_of_dtype(dtypes.int64, or_own_on_gpu=True)),
    "mask": Kind(_of_dtype(dtypes.uint8, or_own_on_gpu=True), mask),
    "state": Kind(_is_bytes),
    "storage": Kind(_instance_of(Storage)),
    "value alpha beta min max": Kind(_is_number, lambda value, like: element(value, like.dtype)),
    "number x y weight p a b step mean std lambda maxnorm tolerance": Kind(_is_number),
    "n m k first size offset low high seed bins axis": Kind(_is_number, integer),
    "dim dim1 dim2": Kind(_is_number, dimension),
    "sizes": SIZES,
    "descending sorted biased replacement": Kind(_instance_of(bool)),
    "name": Kind(_instance_of(str)),
    "gen": Kind(_instance_of(Generator), _generator),
    "type": TYPE,
    "uplo": _choice("UL"),
    "trans": _choice("NT"),
    "diag": _choice("NU"),
    "side": _choice("LR"),
    "vectors": _choice("NV"),
    "extent": _choice("AS"),
    "border": _choice("VF"),
    # Results, which a function makes unless it is given them.
    "res": Kind(_same_type, is_subject=True, deliver=_stored),
    "out out2 out3": Kind(_same_type, is_subject=True, deliver=_stored_by_columns),
    "view": Kind(_same_type, is_subject=True, deliver=_shown),
    "indices": Kind(_of_dtype(dtypes.int64), deliver=lambda to, value: _stored(to, value + 1)),
    "pivots": Kind(_of_dtype(dtypes.int32), deliver=_stored),
    "flags": Kind(lambda *both: _same_type(*both) or _is_bytes(*both), deliver=_stored),
}
KINDS = {name: kind for names, kind in _KINDS.items() for name in names.split()}
