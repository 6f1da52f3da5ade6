"""Checks of sizes, dimensions, dtypes and devices that many operations share.

Arguments are passed by the names that the user knows, which the messages repeat.
"""

import operator
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex

from trepl.core import dtypes
from trepl.core.backend import Backend
from trepl.core.dtypes import Kind
from trepl.core.errors import Need, SizeError, TensorIndexError, TensorTypeError, TensorValueError
from trepl.core.strides import Shape
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.limits import MAX_INT64, check_shape

_SEQUENCES = (tuple, list, range)

Dims = int | Sequence[int] | None
Sizes = int | Sequence[int]

ANY_KIND = (Kind.BOOL, Kind.INTEGER, Kind.FLOAT)
NUMBERS = (Kind.INTEGER, Kind.FLOAT)
FLOATS = (Kind.FLOAT,)
INTEGERS = (Kind.INTEGER,)
INTEGRAL = (Kind.BOOL, Kind.INTEGER)
BOOLS = (Kind.BOOL,)
_KIND_NAMES: dict[Kind, Need] = {
    Kind.BOOL: "boolean",
    Kind.INTEGER: "integer",
    Kind.FLOAT: "floating-point",
}


def integer(value: Any, name: str) -> int:
    if type(value) is int:
        return value
    boolean = isinstance(value, bool) or getattr(value, "dtype", None) is dtypes.bool
    if boolean or not isinstance(value, SupportsIndex):
        raise TensorTypeError(f"expected an integer: {arg_text(**{name: value})}")
    return operator.index(value)


def position(value: Any, name: str) -> int:
    """An `integer` that may stay a symbol, so that one record serves every position."""
    return value if value.__class__ is int else integer(value, name)


def require_flags(**values: Any) -> None:
    """A number in a flag's place was most likely meant for another parameter."""
    for name, value in values.items():
        if type(value) is not bool and getattr(value, "dtype", None) not in (dtypes.bool, bool):
            hint = "; several dimensions go in a tuple" * (name in ("keepdim", "unbiased"))
            raise TensorTypeError(f"expected True or False{hint}: {arg_text(**{name: value})}")


def integers(values: Any, name: str) -> Shape:
    """One integer or a sequence of them, as a tuple."""
    is_sequence = isinstance(values, _SEQUENCES) or getattr(values, "ndim", 0) == 1
    given = values if is_sequence else (values,)
    if isinstance(given, Tensor):
        given = given.unbind()
    return tuple([value if type(value) is int else integer(value, name) for value in given])


def int_varargs(arguments: tuple[Any, ...], keyword: Any = None, name: str = "size") -> Shape:
    """The integers of `f(2, 3)`, `f((2, 3))` or `f(size=(2, 3))`."""
    if keyword is not None and arguments:
        raise TensorTypeError(f"{name} is given twice: {arguments} and {keyword}")
    given = keyword if keyword is not None else arguments[0] if len(arguments) == 1 else arguments
    if isinstance(given, Tensor) and given.numel() != 1:  # As in `zeros(labels)`, for `zeros_like`.
        rule = "expected integers, not a tensor of them"
        raise TensorTypeError(f"{rule}: {arg_text(**{name: given})}")
    return integers(given, name)


def wrap_dim(dim: Any, tensor: Tensor, added: int = 0) -> int:
    """`dim` counted from the front. A scalar has a dimension 0 for this purpose, as in PyTorch."""
    rank = len(tensor._view.shape) + added or 1
    if type(dim) is not int:
        dim = integer(dim, "dim")
    if not -rank <= dim < rank:
        rule = f"dimension out of range [{-rank}, {rank - 1}]"
        raise TensorIndexError(f"{rule}: {arg_text(dim=dim, input=tensor)}")
    return dim + rank if dim < 0 else dim  # type: ignore[no-any-return]


def wrap_dims(dims: Any, tensor: Tensor) -> Shape:
    wrapped = tuple([wrap_dim(dim, tensor) for dim in integers(dims, "dim")])
    if len(set(wrapped)) < len(wrapped):
        raise TensorValueError(f"a dimension appears twice: {arg_text(dim=dims, input=tensor)}")
    return wrapped


def broadcast(shapes: Iterable[Shape]) -> Shape | None:
    """The shape that all broadcast to, or None if there is none."""
    result: Shape = ()
    for shape in shapes:
        if shape == result or not shape:
            continue
        longer, shorter = (shape, result) if len(shape) > len(result) else (result, shape)
        sizes = list(longer)
        for dim, size in enumerate(shorter, len(longer) - len(shorter)):
            if sizes[dim] == 1:
                sizes[dim] = size
            elif size not in (1, sizes[dim]):
                return None
        result = tuple(sizes)
    return result


def broadcasts_to(shape: Shape, target: Shape) -> bool:
    return target[len(target) - len(shape) :] == shape or broadcast((shape, target)) == target


def size_mismatch(rule: str = "", /, **arguments: object) -> SizeError:
    rule = f"{rule}: " if rule else ""
    error = SizeError(f"inconsistent tensor size: {rule}{arg_text(**arguments)}")
    return error._with_mismatch("size", arguments)


def common_shape(**tensors: Tensor) -> Shape:
    shape = broadcast(tensor._view.shape for tensor in tensors.values())
    if shape is None:
        raise size_mismatch(**tensors)
    return shape


def require_rank(ranks: int | tuple[int, ...], /, **tensors: Tensor) -> None:
    allowed = (ranks,) if isinstance(ranks, int) else ranks
    for name, tensor in tensors.items():
        if len(tensor._view.shape) not in allowed:
            wanted = " or ".join(f"{rank}-D" for rank in allowed)
            raise SizeError(f"expected a {wanted} tensor: {arg_text(**{name: tensor})}")


def require_min_rank(rank: int, /, **tensors: Tensor) -> None:
    for name, tensor in tensors.items():
        if len(tensor._view.shape) < rank:
            raise SizeError(f"expected a tensor of {rank}-D or more: {arg_text(**{name: tensor})}")


def wrong_kind(kinds: Sequence[Kind], /, **arguments: object) -> TensorTypeError:
    wanted = " or ".join(_KIND_NAMES[kind] for kind in kinds)
    error = TensorTypeError(f"expected {wanted} values: {arg_text(**arguments)}")
    return error._with_mismatch(_KIND_NAMES[kinds[0]], arguments)


def require_kind(kinds: Sequence[Kind], /, **tensors: Tensor) -> None:
    for name, tensor in tensors.items():
        if tensor._view.dtype._kind not in kinds:
            raise wrong_kind(kinds, **{name: tensor})


def refuse_wide_unsigned(**tensors: Tensor) -> None:
    """For an operation that negates or subtracts on its way to floats, and would wrap unseen."""
    for tensor in tensors.values():
        if tensor._view.dtype._is_shell and not tensor.is_floating_point():
            raise dtypes.unsupported(tensor.dtype)


def device_mismatch(**arguments: object) -> TensorTypeError:
    if len({each.device for each in arguments.values() if isinstance(each, Tensor)}) == 1:
        rule = "cannot be fused: it is not pointwise, or its tensors are not all arguments"
        return TensorTypeError(f"{rule}: {arg_text(**arguments)}")
    error = TensorTypeError(f"expected tensors on one device: {arg_text(**arguments)}")
    return error._with_mismatch("device", arguments)


def dtype_mismatch(**arguments: object) -> TensorTypeError:
    error = TensorTypeError(f"expected tensors of one dtype: {arg_text(**arguments)}")
    return error._with_mismatch("dtype", arguments)


def same_device(**tensors: Tensor | None) -> Backend:
    given = {name: tensor for name, tensor in tensors.items() if tensor is not None}
    backend, *others = {tensor._view.storage.backend for tensor in given.values()}
    if others:
        raise device_mismatch(**given)
    return backend


def same_type(**tensors: Tensor | None) -> Backend:
    """Require one device and one dtype."""
    first, *others = [tensor._view for tensor in tensors.values() if tensor is not None]
    for view in others:
        if view.dtype is not first.dtype or view.storage.backend is not first.storage.backend:
            same_device(**tensors)
            raise dtype_mismatch(**{key: each for key, each in tensors.items() if each is not None})
    return first.storage.backend


def require(condition: object, rule: str, /, **arguments: object) -> None:
    """Raise a ValueError that states the rule and shows the arguments, unless `condition` holds."""
    if not condition:
        raise TensorValueError(f"{rule}: {arg_text(**arguments)}")


def all_true(mask: Tensor) -> bool:
    """`mask.all()` for a check of values, which a meta tensor always passes."""
    return mask.is_meta or bool(mask.all())


def any_true(mask: Tensor) -> bool:
    """`mask.any()` for a search for bad or rare values, of which a meta tensor has none."""
    return not mask.is_meta and bool(mask.any())


def require_size(condition: object, rule: str, /, **arguments: object) -> None:
    if not condition:
        raise SizeError(f"{rule}: {arg_text(**arguments)}")


def one_of(choices: Iterable[object], /, **argument: object) -> None:
    (value,) = argument.values()
    allowed = list(choices)
    require(value in allowed, f"expected one of {', '.join(map(repr, allowed))}", **argument)


def tensor_list(tensors: Any, name: str = "tensors") -> dict[str, Tensor]:
    """A non-empty sequence of tensors, each under the name that an error would give it."""
    if not isinstance(tensors, tuple | list):
        raise TensorTypeError(f"expected a list of tensors: {arg_text(**{name: tensors})}")
    require(tensors, "expected at least one tensor", **{name: tensors})
    named = {f"{name}[{number}]": tensor for number, tensor in enumerate(tensors)}
    for label, tensor in named.items():
        if not isinstance(tensor, Tensor):
            raise TensorTypeError(f"expected a tensor: {arg_text(**{label: tensor})}")
    return named


def layout(size: Any, stride: Any) -> tuple[Shape, Shape]:
    """The checked `size` and `stride` arguments of `as_strided` and its kin."""
    shape, strides = check_shape(integers(size, "size")), integers(stride, "stride")
    require_size(len(shape) == len(strides), "expected a stride per size", size=size, stride=stride)
    require(min(strides, default=0) >= 0, "a stride cannot be negative", stride=stride)
    rule = "a stride in bytes overflows 64 bits"
    require_size(max(strides, default=0) <= MAX_INT64 // 8, rule, stride=stride)
    return shape, strides
