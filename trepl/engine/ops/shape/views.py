"""Views of a whole tensor: `view`, `reshape`, `flatten`, `squeeze`, `transpose`, `expand`..."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

from trepl.core.dtypes import dtype as DType
from trepl.core.errors import SizeError
from trepl.core.strides import Shape, replaced, reshaped_strides
from trepl.core.view import View
from trepl.engine.autograd.recording import derive_view, record
from trepl.engine.dispatch.registry import attribute, function, method, op
from trepl.engine.rules import checks
from trepl.engine.rules.checks import Dims, Sizes, int_varargs, integers, wrap_dim, wrap_dims
from trepl.engine.tensor import Tensor, limits, primitives, wrap
from trepl.engine.tensor.describe import arg_text, size_text
from trepl.engine.tensor.size import Size


def _reshaped_view(operation: str, input: Tensor, shape: Shape, strides: Shape) -> Tensor:
    """A view of all the elements in their order."""
    before = input._view.shape
    view = input._view.restride(shape, strides)
    return derive_view(operation, input, view, lambda grad: grad.reshape(before))


def _infer_size(shape: Shape, count: int, input: Tensor) -> Shape:
    """`shape` with its -1 filled in, so that it holds `count` elements."""
    known = -prod(shape)
    filled = shape
    if shape.count(-1) == 1 and known > 0:
        filled = replaced(shape, shape.index(-1), count // known)
    if prod(filled) != count or min(filled, default=0) < 0:
        rule = f"size {list(shape)} is invalid for {count} elements"
        raise checks.size_mismatch(rule, input=input)
    return limits.check_shape(filled)


def _view_as_dtype(input: Tensor, dtype: DType) -> Tensor:
    view = input._view
    before, after = view.dtype.itemsize, dtype.itemsize
    if before == after:
        return wrap(View(view.storage, dtype, view.shape, view.strides, view.offset))
    rescaled = [each * before for each in (view.offset, *view.shape[-1:], *view.strides[:-1])]
    if view.strides[-1:] != (1,) or any(each % after for each in rescaled):
        raise SizeError(f"the last dimension cannot be read as {dtype}: {arg_text(input=input)}")
    offset, last, *strides = (each // after for each in rescaled)
    return wrap(View(view.storage, dtype, (*view.shape[:-1], last), (*strides, 1), offset))


@method()
def view(
    input: Tensor, *shape: Sizes | DType, size: Sizes | None = None, dtype: DType | None = None
) -> Tensor:
    """The same memory in another shape, where one size may be -1; or its bits as another dtype."""
    out_dtype = shape[0] if len(shape) == 1 else dtype
    if isinstance(out_dtype, DType):
        return _view_as_dtype(input, out_dtype)
    source = input._view
    wanted = _infer_size(int_varargs(shape, size), source.numel, input)
    strides = reshaped_strides(source.shape, source.strides, wanted)
    if strides is None:
        rule = f"size {size_text(wanted)} is not compatible with the strides; use reshape()"
        raise SizeError(f"{rule}: {arg_text(input=input, strides=source.strides)}")
    return _reshaped_view("view", input, wanted, strides)


@op()
def reshape(input: Tensor, *sizes: Sizes, shape: Sizes | None = None) -> Tensor:
    """The elements in another shape, where one size may be -1: a view if possible, else a copy."""
    source = input._view
    wanted = _infer_size(int_varargs(sizes, shape, "shape"), source.numel, input)
    strides = reshaped_strides(source.shape, source.strides, wanted)
    if strides is not None:
        return _reshaped_view("reshape", input, wanted, strides)
    before = source.shape
    copy = wrap(primitives.reshaped(source, wanted))
    return record("reshape", copy, (input,), (lambda grad: grad.reshape(before),))


@method()
def view_as(input: Tensor, other: Tensor) -> Tensor:
    """`view` in the shape of `other`."""
    return input.view(other._view.shape)


@method()
def reshape_as(input: Tensor, other: Tensor) -> Tensor:
    """`reshape` to the shape of `other`."""
    return input.reshape(other._view.shape)


@op()
def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    """Join the dimensions from `start_dim` to `end_dim` into one."""
    first, last = wrap_dim(start_dim, input), wrap_dim(end_dim, input)
    checks.require(first <= last, "start_dim comes after end_dim", start_dim=first, end_dim=last)
    shape = input._view.shape
    if shape and first == last:
        return input
    return input.reshape(*shape[:first], prod(shape[first : last + 1]), *shape[last + 1 :])


@op()
def ravel(input: Tensor) -> Tensor:
    """All the elements as a contiguous vector."""
    return input.contiguous().view(-1)


@op()
def unflatten(input: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    """Split one dimension into several, of which one may be -1."""
    checks.require_min_rank(1, input=input)
    dim, shape = wrap_dim(dim, input), input._view.shape
    checks.require(len(sizes), "expected at least one size", sizes=sizes)
    filled = _infer_size(integers(sizes, "sizes"), shape[dim], input)
    return input.view(replaced(shape, dim, *filled))


@op()
def squeeze(input: Tensor, *dims: Dims, dim: Dims = None) -> Tensor:
    """Drop the dimensions of size 1: all of them, or those among `dim`."""
    source = input._view
    everything = dims in ((), (None,)) and dim is None
    chosen = (
        range(len(source.shape)) if everything else wrap_dims(int_varargs(dims, dim, "dim"), input)
    )
    kept = tuple(axis for axis, size in enumerate(source.shape) if size != 1 or axis not in chosen)
    squeezed = source.permute(kept)
    return _reshaped_view("squeeze", input, squeezed.shape, squeezed.strides)


@op()
def unsqueeze(input: Tensor, dim: int) -> Tensor:
    """Insert a dimension of size 1."""
    shape, strides = input._view.shape, input._view.strides
    dim = wrap_dim(dim, input, added=1)
    step = shape[dim] * strides[dim] if dim < len(shape) else 1
    shape, strides = (*shape[:dim], 1, *shape[dim:]), (*strides[:dim], step, *strides[dim:])
    return _reshaped_view("unsqueeze", input, shape, strides)


def permuted_view(operation: str, input: Tensor, order: Shape) -> Tensor:
    def gradient(grad: Tensor) -> Tensor:
        return permuted_view(operation, grad, tuple(map(order.index, range(len(order)))))

    return derive_view(operation, input, input._view.permute(order), gradient)


@op()
def permute(input: Tensor, *order: Sizes, dims: Sizes | None = None) -> Tensor:
    """The dimensions in another order."""
    wanted = int_varargs(order, dims, "dims")
    rule = "expected each dimension"
    checks.require_size(len(wanted) == input.ndim, rule, input=input, dims=wanted)
    return permuted_view("permute", input, wrap_dims(wanted, input))


@op("swapdims", "swapaxes")
def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """Swap two dimensions."""
    first, second = wrap_dim(dim0, input), wrap_dim(dim1, input)
    swapped = {first: second, second: first}
    order = tuple([swapped.get(dim, dim) for dim in range(input.ndim)])
    return permuted_view("transpose", input, order)


@op()
def t(input: Tensor) -> Tensor:
    """The transpose of a matrix; a vector or a scalar as it is."""
    checks.require_rank((0, 1, 2), input=input)
    return input.transpose(0, -1)


@attribute
def T(input: Tensor) -> Tensor:
    """The dimensions in reverse order."""
    return permuted_view("transpose", input, tuple(reversed(range(input.ndim))))


@attribute
def mT(input: Tensor) -> Tensor:
    """The transpose of each matrix in a batch."""
    if not input.ndim:
        return input.T
    checks.require_min_rank(2, input=input)
    return input.transpose(-2, -1)


@op()
def adjoint(input: Tensor) -> Tensor:
    """`mT`, since no tensor is complex."""
    return input.mT


@attribute
def mH(input: Tensor) -> Tensor:
    """`mT`, since no tensor is complex."""
    return input.mT


@attribute
def H(input: Tensor) -> Tensor:
    """The transpose of a matrix, since no tensor is complex."""
    checks.require_rank((0, 2), input=input)
    return input.T


@op("moveaxis")
def movedim(input: Tensor, source: Sizes, destination: Sizes) -> Tensor:
    """Move dimensions to new places; the others keep their order."""
    origins, places = wrap_dims(source, input), wrap_dims(destination, input)
    rule = "expected a destination for each source"
    checks.require(len(origins) == len(places), rule, source=source, destination=destination)
    moved = dict(zip(places, origins, strict=True))
    others = (dim for dim in range(input.ndim) if dim not in origins)
    order = tuple(moved[dim] if dim in moved else next(others) for dim in range(input.ndim))
    return permuted_view("movedim", input, order)


@method()
def expand(input: Tensor, *sizes: Sizes, size: Sizes | None = None) -> Tensor:
    """Repeat dimensions of size 1 and add leading ones, without copying. -1 keeps a size."""
    source, wanted = input._view, int_varargs(sizes, size)
    added = len(wanted) - len(source.shape)
    shape = tuple(
        source.shape[dim - added] if each == -1 and dim >= added >= 0 else each
        for dim, each in enumerate(wanted)
    )
    if not checks.broadcasts_to(source.shape, limits.check_shape(shape)):
        raise checks.size_mismatch("only a size of 1 can expand", input=input, size=wanted)
    return derive_view("expand", input, source.broadcast_to(shape), lambda grad: grad)


@method()
def expand_as(input: Tensor, other: Tensor) -> Tensor:
    """`expand` to the shape of `other`."""
    return input.expand(other._view.shape)


@op()
def broadcast_to(input: Tensor, size: Sizes) -> Tensor:
    """`expand` to a shape."""
    return input.expand(size)


@function()
def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    """Each tensor expanded to their common shape."""
    shape = checks.common_shape(**checks.tensor_list(tensors)) if tensors else ()
    return tuple(tensor.expand(shape) for tensor in tensors)


@function()
def broadcast_shapes(*shapes: Sizes) -> Size:
    """The shape that all of these broadcast to."""
    shape = checks.broadcast(limits.check_shape(integers(each, "shapes")) for each in shapes)
    if shape is None:
        raise checks.size_mismatch(shapes=shapes)
    return Size(shape)


def _at_least(rank: int, tensors: tuple[Any, ...]) -> Any:
    several = len(tensors) != 1 or isinstance(tensors[0], tuple | list)
    results = []
    for tensor in tensors[0] if several and len(tensors) == 1 else tensors:
        for dim in (0, 0, 2)[tensor.ndim : rank]:
            tensor = tensor.unsqueeze(dim)
        results.append(tensor)
    return tuple(results) if several else results[0]


@function()
def atleast_1d(*tensors: Tensor) -> Any:
    """Each tensor, with a scalar made a vector."""
    return _at_least(1, tensors)


@function()
def atleast_2d(*tensors: Tensor) -> Any:
    """Each tensor, with a scalar or a vector made a row."""
    return _at_least(2, tensors)


@function()
def atleast_3d(*tensors: Tensor) -> Any:
    """Each tensor, with sizes of 1 added until it has three dimensions."""
    return _at_least(3, tensors)
