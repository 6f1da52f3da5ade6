"""What each parameter of a signature accepts, and how it is converted. Its name gives its kind."""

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
from trepl.lua.api.types import LONG, Generator, Storage, defaults, described, shape_of, type_of
from trepl.lua.errors import ArgError

_SIGNIFICANT_BITS = {dtypes.bfloat16: 8, dtypes.float16: 11, dtypes.float32: 24, dtypes.float64: 53}


def _max_exact_integer(dtype: dtypes.dtype) -> int:
    """The type holds every whole number up to this one."""
    if dtype.is_floating_point:
        return 1 << _SIGNIFICANT_BITS[dtype]
    return dtypes.integer_range(dtype)[1]


def as_long(index: Tensor, size: int) -> Tensor:
    """Indices into `size` elements as int64. A float index that may have been rounded is an error.

    A float32 rounds 2^24 + 1 to 2^24.
    """
    limit = _max_exact_integer(index.dtype)
    if index.is_floating_point() and size > limit and (index >= limit).any():
        raise ArgError(
            f"index {described(index[index >= limit][0].item())} may have been rounded, since a "
            f"{type_of(index).name} skips whole numbers after {limit}; keep indices in a "
            "LongTensor from the start, and move them with :cudaLong(), not :cuda()"
        )
    return index.long()


def require_exact_indices(result: Tensor, size: int) -> None:
    """Check that the type of `result` can represent every index from 1 to `size`."""
    if size > (limit := _max_exact_integer(result.dtype)):
        rule = f"a {type_of(result).name} holds indices only up to {limit}, not {size}"
        raise ArgError(f"{rule}; give a torch.LongTensor as the result")


# Both take an argument and the reference: the call's first tensor, which sets the others' type.
Test = Callable[[Any, Any], bool]
Conversion = Callable[[Any, Any], Any]


class Kind(NamedTuple):
    accepts: Test
    convert: Conversion | None = None
    sets_type: bool = False
    # For a result: from the tensor that was given, if any, and the computed value, what Lua gets.
    store: Callable[[Tensor | None, Tensor], Tensor] | None = None


def as_number(value: Any) -> Any:
    """As everywhere in Lua, a string that spells a number will do for one. All else stays."""
    if isinstance(value, str):
        with suppress(ValueError):
            parsed = float(value)
            is_negative_zero = not parsed and math.copysign(1, parsed) < 0
            is_int = parsed.is_integer() and abs(parsed) < 2**63 and not is_negative_zero
            return int(parsed) if is_int else parsed
    return value


def number(value: Any, _reference: object = None) -> int | float:
    if _is_number(value) or _is_number(value := as_number(value)):
        return value  # type: ignore[no-any-return]
    raise ArgError(f"expected a number: got {described(value)}")


def integer(value: Any, _reference: object = None) -> int:
    """As in C, a fraction is truncated: scripts write `n / 2` for a size."""
    if value.__class__ is int:
        return value
    if not math.isfinite(value := number(value)):
        raise ArgError(f"expected an integer: got {described(value)}")
    return int(value)


def element(value: Any, dtype: dtypes.dtype) -> int | float:
    """A number as C casts it: a float type overflows, and an integer type truncates and wraps."""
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
        raise ArgError(f"dimension {dim} is out of range: the tensor is {described(tensor)}")
    return dim - 1


def sizes(values: Any, _reference: object = None) -> Shape:
    """From numbers or one LongStorage."""
    if isinstance(values[0], Storage):
        return tuple(values[0].elements.tolist()) or (0,)
    return tuple(map(integer, values))


def find_out_of_range(index: Tensor, size: int) -> int | None:
    """An element of a LongTensor that is not from 1 to `size`, if there is one."""
    if not primitives.holds_anywhere(OUTSIDE, dtypes.int64, index._view, 1, size):
        return None
    return int(index.min() if index.min() < 1 else index.max())


def to_zero_based(index: Tensor, tensor: Tensor, dim: int) -> Tensor:
    """Check 1-based indices along a dimension, and convert them for the engine."""
    index = as_long(index, tensor._view.shape[dim])
    if (invalid := find_out_of_range(index, tensor._view.shape[dim])) is not None:
        raise out_of_range(invalid, dim, tensor)
    return index - 1


def out_of_range(index: int, dim: int, tensor: Tensor | Storage) -> ArgError:
    return ArgError(f"index {index} is out of range for dimension {dim + 1} of {described(tensor)}")


def mask(flags: Tensor, tensor: Tensor) -> Tensor:
    if primitives.holds_anywhere(OUTSIDE, dtypes.arithmetic_type(flags.dtype), flags._view, 0, 1):
        raise ArgError(f"a mask holds only 0 and 1: it holds {described(flags.max().item())}")
    return flags.to(tensor.device, dtypes.bool)


def is_tensor(value: Any, _reference: object = None) -> bool:
    return isinstance(value, Tensor)


def _same_type(value: Any, reference: Any) -> bool:
    return is_tensor(value) and type_of(value) is type_of(reference)


def _of_dtype(dtype: dtypes.dtype, or_cuda_float: bool = False) -> Test:
    """A CPU tensor goes with any reference. cutorch also took indices and masks as CudaTensors."""

    def accepts(value: Any, reference: Any) -> bool:
        if not is_tensor(value) or (value.is_cuda and not (reference is None or reference.is_cuda)):
            return False
        is_cuda_float = value.is_cuda and value.dtype is dtypes.float32
        return value.dtype is dtype or (or_cuda_float and is_cuda_float)

    return accepts


def _is_index(value: Any, reference: Any) -> bool:
    """cutorch also takes indices of the tensor's own type."""
    return _is_long_index(value, reference) or (_same_type(value, reference) and value.is_cuda)


def _is_number(value: Any, _reference: object = None) -> bool:
    return value.__class__ in (int, float)  # A symbol passes too, while a call is recorded.


def is_size(value: Any, _reference: object = None) -> bool:
    return type(value) in (int, float) or (isinstance(value, Storage) and value.type is LONG)


def _instance_of(kind: type) -> Test:
    return lambda value, _: isinstance(value, kind)


def _generator(given: Generator | None, reference: Tensor | None) -> Generator | None:
    """None on a GPU, which draws from its own."""
    on_gpu = defaults.type.device == "cuda" if reference is None else reference.is_cuda
    return given or (None if on_gpu else defaults.generator)


def _choice(letters: str) -> Kind:
    def convert(value: str, _reference: object) -> str:
        if len(value) != 1 or value not in letters:
            raise ArgError(f"expected {' or '.join(map(repr, letters))}: got {value!r}")
        return value

    return Kind(_instance_of(str), convert)


def _of_one_type(tensors: list[Any], result: Tensor | None) -> list[Tensor]:
    like = tensors[0] if tensors and result is None else result
    if not tensors or not all(is_tensor(like) and _same_type(each, like) for each in tensors):
        raise ArgError(f"expected tensors of one type: got ({', '.join(map(described, tensors))})")
    return tensors


def _power(value: float, tensor: Tensor) -> float:
    if tensor.is_floating_point():
        return value
    if value % 1:
        raise ArgError(f"integers take only whole powers: got {value} and {described(tensor)}")
    return int(value)


def _store(result: Tensor | None, value: Tensor) -> Tensor:
    return value if result is None else memory.store(result, value)


def _store_column_major(result: Tensor | None, value: Tensor) -> Tensor:
    """As LAPACK leaves a matrix."""
    if value.ndim != 2:
        return _store(result, value)
    if result is None:
        return value.t().contiguous().t()
    if result.shape == value.shape and not result.is_contiguous():
        return memory.store(result, value)
    return result.set_(memory.store(result, value.t()).t())


def _store_view(result: Tensor | None, value: Tensor) -> Tensor:
    return value if result is None or not value.ndim else result.set_(value)


_is_bytes = _of_dtype(dtypes.uint8)
_is_long_index = _of_dtype(dtypes.int64, or_cuda_float=True)
SIZES = Kind(is_size, sizes)
# Never given: the type of the reference, or without one the default type.
TYPE = Kind(lambda *_: False, lambda _, like: defaults.type if like is None else type_of(like))

_KINDS = {
    "self tensor tensor1 tensor2 src mat mat1 mat2 vec vec1 vec2 batch1 batch2 kernel A B tau": (
        Kind(_same_type, sets_type=True)
    ),
    "other": Kind(is_tensor),  # Of any type.
    "tensors": Kind(_instance_of(list), _of_one_type),
    "power": Kind(_is_number, _power),
    "index": Kind(_is_index),
    "mask": Kind(_of_dtype(dtypes.uint8, or_cuda_float=True), mask),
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
    "res": Kind(_same_type, sets_type=True, store=_store),
    "out out2 out3": Kind(_same_type, sets_type=True, store=_store_column_major),
    "view": Kind(_same_type, sets_type=True, store=_store_view),
    "indices": Kind(_of_dtype(dtypes.int64), store=lambda to, value: _store(to, value + 1)),
    "pivots": Kind(_of_dtype(dtypes.int32), store=_store),
    "flags": Kind(lambda *both: _same_type(*both) or _is_bytes(*both), store=_store),
}
KINDS = {name: kind for names, kind in _KINDS.items() for name in names.split()}
