"""A tensor's layout, and views of its storage."""

import math

from trepl.core.strides import Shape
from trepl.core.view import View
from trepl.engine.dispatch.registry import Replay
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.lua.api import memory
from trepl.lua.api.parameters import dimension, out_of_range
from trepl.lua.api.signatures import METHODS, Function, define
from trepl.lua.api.storages import long_storage
from trepl.lua.api.subscripts import select, slice_range
from trepl.lua.api.types import Storage, described, shape_of
from trepl.lua.errors import ArgError


def _untracked_view(take: Function) -> Function:
    """An engine view, without the link to its base that only autograd needs."""
    return lambda *arguments: wrap(take(*arguments)._view)


def _narrow(tensor: Tensor, dim: int, first: int, size: int) -> Tensor:
    view = tensor._view
    if not 1 <= first <= view.shape[dim]:
        raise out_of_range(first, dim, tensor)
    if not 1 <= size <= view.shape[dim] - first + 1:
        place = f"dimension {dim + 1} of {described(tensor)}"
        raise ArgError(f"{size} elements from index {first} are out of range for {place}")
    return wrap(view.narrow(dim, first - 1, size))


def _select(tensor: Tensor, axis: int, index: int) -> Tensor:
    """Of a vector it gives a number, whatever dimension is named."""
    dim = 0 if len(shape_of(tensor)) == 1 and axis > 0 else dimension(axis, tensor)
    if index < 1:
        raise out_of_range(index, dim, tensor)
    return wrap(select(tensor._view, dim, index, tensor, dim))


def _sub(tensor: Tensor, bounds: Shape) -> Tensor:
    view: View = tensor._view
    if len(bounds) % 2 or len(bounds) > 2 * len(shape_of(tensor)):
        rule = "expected a first and a last index for each of some dimensions"
        raise ArgError(f"{rule}: got {len(bounds)} for {described(tensor)}")
    for dim in range(len(bounds) // 2):
        view = slice_range(view, dim, bounds[2 * dim : 2 * dim + 2], tensor, dim)
    return wrap(view)


def _t(tensor: Tensor) -> Tensor:
    if len(shape_of(tensor)) != 2:
        raise ArgError(f"expected a matrix: got {described(tensor)}")
    return wrap(tensor._view.permute((1, 0)))


def _permute(tensor: Tensor, order: Shape) -> Tensor:
    if sorted(order) != list(range(1, len(shape_of(tensor)) + 1)):
        raise ArgError(f"expected each dimension once: got {list(order)} for {described(tensor)}")
    return wrap(tensor._view.permute(tuple(dim - 1 for dim in order)))


def _view(tensor: Tensor, shape: Shape) -> Tensor:
    if not tensor._view.is_contiguous:
        raise ArgError(f"expected a contiguous tensor; use contiguous(): got {described(tensor)}")
    return wrap(tensor.view(shape)._view)


def _expand(tensor: Tensor, shape: Shape) -> Tensor:
    own = shape_of(tensor)
    if len(own) != len(shape) or any(old not in (1, new) for old, new in zip(own, shape)):  # noqa: B905
        rule = "expected a size for each dimension, and only a size of 1 can change"
        raise ArgError(f"{rule}: got {list(shape)} for {described(tensor)}")
    return wrap(tensor.expand(shape)._view)


def _squeeze(tensor: Tensor, dim: int | None = None) -> Tensor:
    """A last lone element comes out as a number."""
    return wrap((tensor.squeeze() if dim is None else tensor.squeeze(dim))._view)


def _untracked_views(cut: Function) -> Function:
    return lambda *arguments: [wrap(piece._view) for piece in cut(*arguments)]


def _resize(tensor: Tensor, shape: Shape) -> Tensor:
    return memory.resize(tensor, (0,) if 0 in shape else shape)


def _storage(tensor: Tensor) -> Storage | None:
    return Storage.under(tensor) if tensor._view.storage.nbytes else None


def _strides(tensor: Tensor) -> Storage:
    return long_storage(tensor._view.strides if shape_of(tensor) else ())


def _contiguous(tensor: Tensor) -> Tensor:
    return tensor if tensor._view.is_contiguous else _clone(tensor)


def _clone(tensor: Tensor) -> Tensor:
    return wrap(primitives.cloned(tensor._view))


def _sizes(tensor: Tensor) -> Storage:
    return long_storage(shape_of(tensor))


_METHODS: dict[str, dict[str, Function]] = {
    "dim nDimension": {"self": lambda tensor: len(shape_of(tensor))},
    "size": {"self dim": lambda tensor, dim: tensor._view.shape[dim], "self": _sizes},
    "stride": {"self dim": lambda tensor, dim: tensor._view.strides[dim], "self": _strides},
    "elementSize": {"self": Tensor.element_size},
    "getDevice": {"self": lambda tensor: Storage.under(tensor).device_number},
    "storage": {"self": _storage},
    "storageOffset": {"self": lambda tensor: tensor._view.offset + 1},
    "isContiguous": {"self": lambda tensor: tensor._view.is_contiguous},
    "isSize": {"self sizes": lambda tensor, shape: (shape_of(tensor) or (0,)) == shape},
    "isSameSizeAs": {"self other": lambda one, other: shape_of(one) == shape_of(other)},
    "isSetTo": {"self tensor": lambda one, other: bool(shape_of(one)) and one.is_set_to(other)},
    "contiguous": {"self": _contiguous},
    "clone": {"self": _clone},
    "resize": {"self sizes": _resize},
    "resizeAs": {"self tensor": lambda tensor, like: _resize(tensor, like._view.shape)},
    "narrow": {"self dim first size": _narrow},
    "select": {"self axis n": _select},
    "sub": {"self sizes": _sub},
    "t": {"self": _t},
    "transpose": {"self dim1 dim2": _untracked_view(Tensor.transpose)},
    "unfold": {"self dim size n": _untracked_view(Tensor.unfold)},
}
_FUNCTIONS: dict[str, dict[str, Function]] = {
    "nElement numel": {"self": lambda tensor: math.prod(tensor._view.shape)},
    "permute": {"tensor sizes": _permute},
    "view": {"[view] tensor sizes": _view},
    "viewAs": {"[view] tensor other": lambda tensor, like: _view(tensor, like._view.shape)},
    "expand": {"[view] tensor sizes": _expand},
    "expandAs": {"[view] tensor other": lambda tensor, like: _expand(tensor, like._view.shape)},
    "squeeze": {"[view] tensor": _squeeze, "[view] tensor dim": _squeeze},
    "split": {"tensor size [dim=1]": _untracked_views(Tensor.split)},
    "chunk": {"tensor n [dim=1]": _untracked_views(Tensor.chunk)},
}
# The others take positions that seldom repeat, or give a storage, which no record holds.
_REPLAYED = {
    **dict.fromkeys(["dim nDimension", "nElement numel", "size", "isContiguous"], Replay.QUERY),
    **dict.fromkeys(["t", "transpose", "view", "viewAs", "expand", "expandAs"], Replay.DEFAULT),
    **dict.fromkeys(["clone", "contiguous", "resize", "resizeAs"], Replay.DEFAULT),
}
for _names, _forms in (_METHODS | _FUNCTIONS).items():
    define(
        _names, _forms, function=_names in _FUNCTIONS, replay=_REPLAYED.get(_names, Replay.NEVER)
    )
METHODS["__len__"] = lambda tensor, *_: _sizes(tensor)
