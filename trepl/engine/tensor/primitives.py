"""The back ends' primitives, with their outputs allocated and empty views handled."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trepl.core import dtypes, replay
from trepl.core import strides as layout
from trepl.core.backend import Backend, Operand, Scalar
from trepl.core.codegen.formula import COPY, PRODUCT, SUM, Formula
from trepl.core.codegen.reduce_map import ReduceMap
from trepl.core.dtypes import arithmetic_type, dtype
from trepl.core.errors import SizeError
from trepl.core.process.low_memory import retry_on_oom
from trepl.core.strides import Shape
from trepl.core.view import Storage, View, read_element
from trepl.engine.tensor.backends import CPU, META
from trepl.engine.tensor.describe import size_text
from trepl.engine.tensor.limits import MAX_DIMS, MAX_INT64, check_shape
from trepl.engine.tensor.meta import no_values


def allocate(shape: Shape, element: dtype, backend: Backend, order: Shape | None = None) -> View:
    """New memory, with its dimensions laid out in `order`, the outermost first."""
    in_limits = len(shape) <= MAX_DIMS and 0 < prod(shape) * element.itemsize <= MAX_INT64
    if not in_limits and prod(filter(None, check_shape(shape))) * element.itemsize > MAX_INT64:
        raise SizeError(f"the number of bytes overflows 64 bits: size is {size_text(shape)}")
    if order is None:
        return backend.allocate(shape, element)
    permuted = backend.allocate(tuple(shape[dim] for dim in order), element)
    return permuted.permute(tuple(order.index(dim) for dim in range(len(order))))


def order_of(view: View) -> Shape | None:
    """The memory order that a result should take over from `view`; None for row-major."""
    if view.is_contiguous or 0 in view.strides:
        return None
    return layout.memory_order(view.strides)


def backend_of(view: View, *others: Operand | dtype) -> Backend:
    """What computes with these on the view's device: see Note [shell dtypes]."""
    backend = view.storage.backend
    for each in (view, *others):
        element = each.dtype if type(each) is View else each
        if type(element) is dtype and element._is_shell:
            from trepl.core.shell_backend import shell_backend  # Few programs need it.

            return shell_backend(backend)
    return backend


def map_into(out: View, formula: Formula, compute: dtype, inputs: Sequence[Operand]) -> View:
    if 0 not in out.shape:
        backend_of(out, compute, *inputs).map(formula, compute, out, inputs)
    return out


def holds_anywhere(predicate: Formula, compute: dtype, view: View, *others: Operand) -> bool:
    backend = backend_of(view, compute, *others)
    return 0 not in view.shape and backend.any(predicate, compute, (view, *others))


def fill(out: View, value: Scalar) -> View:
    return map_into(out, COPY, arithmetic_type(out.dtype), (value,))


def full(shape: Shape, value: Scalar, element: dtype, backend: Backend) -> View:
    return fill(allocate(shape, element, backend), value)


def copy(out: View, source: View) -> View:
    """Copy from any dtype and any device; `source` broadcasts."""
    source = moved(source, out.storage.backend)
    return map_into(out, COPY, arithmetic_type(source.dtype), (source,))


def cloned(source: View, element: dtype | None = None, order: Shape | None = None) -> View:
    out = allocate(source.shape, element or source.dtype, source.storage.backend, order)
    return copy(out, source)


def converted(source: View, element: dtype) -> View:
    return source if source.dtype is element else cloned(source, element)


def contiguous(source: View) -> View:
    return source if source.is_contiguous else cloned(source)


def reshaped(source: View, shape: Shape) -> View:
    strides = layout.reshaped_strides(source.shape, source.strides, shape)
    if strides is None:
        return cloned(source).restride(shape, layout.contiguous_strides(shape))
    return source.restride(shape, strides)


def unexpanded(view: View) -> View:
    """The view with each expanded dimension cut to size 1."""
    return view.restride(layout.distinct_shape(view.shape, view.strides), view.strides)


def to_host(source: View) -> NDArray[Any]:
    """The elements as an array, to be read only."""
    replay.refuse("it reads a tensor on the host")
    if 0 in source.shape:
        return np.empty(source.shape, source.dtype._numpy)
    if source.storage.backend is CPU:
        return CPU.download(source)
    return retry_on_oom(backend_of(source).download, source)


@replay.host_call(has_effects=False)
def _upload(out: View, array: NDArray[Any]) -> None:
    out.storage.backend.upload(out, array)


def from_host(array: NDArray[Any], element: dtype, backend: Backend) -> View:
    out = allocate(array.shape, element, backend)
    if array.size:
        _upload(out, array)
    return out


@replay.host_call(has_effects=False)
def _transfer(out: View, source: View) -> None:
    out.storage.backend.upload(out, to_host(source))


def moved(source: View, backend: Backend) -> View:
    if source.storage.backend is backend:
        return source
    if source.storage.backend is META:  # First, since there may be no room for it.
        raise no_values()
    out = allocate(source.shape, source.dtype, backend)
    if 0 not in source.shape and backend is not META:
        _transfer(out, source)
    return out


def iota(count: int, backend: Backend) -> View:
    out = allocate((count,), dtypes.int64, backend)
    if count:
        backend.iota(out)
    return out


def keepdim_shape(shape: Shape, dims: Shape) -> Shape:
    return tuple([1 if dim in dims else size for dim, size in enumerate(shape)])


def broadcast_dims(shape: Shape, rank: int) -> Shape:
    """The dimensions along which `shape` may have been broadcast to this rank."""
    padded = (1,) * (rank - len(shape)) + shape
    return tuple([dim for dim, size in enumerate(padded) if size == 1])


def reduce(combine: Formula, source: View, dims: Shape, result: dtype) -> View:
    """Reduced dimensions stay, with size 1. No elements give 0, or 1 for a product."""
    shape = keepdim_shape(source.shape, dims)
    out = allocate(shape, result, source.storage.backend)
    if 0 in source.shape:
        return fill(out, combine is PRODUCT)
    if shape == source.shape:
        return copy(out, source)
    backend_of(source, out).reduce(combine, out, source)
    return out


def map_reduce(
    formula: Formula, combine: Formula, kept: Shape, result: dtype, inputs: Sequence[Operand]
) -> View:
    """The first input, a non-empty view, gives the shape; `kept` is that shape after reduction."""
    first = inputs[0]
    assert isinstance(first, View)
    out, backend = first.storage.backend.allocate(kept, result), backend_of(first, result, *inputs)
    backend.map_reduce(formula, arithmetic_type(result), combine, out, first.shape, inputs)
    return out


def reduce_map(
    program: ReduceMap, dims: Shape, result: dtype, *inputs: Operand
) -> tuple[View, list[View]]:
    """The result and the row statistics, along `dims` of the first input, which gives the shape."""
    first = inputs[0]
    assert isinstance(first, View)
    backend, compute = first.storage.backend, arithmetic_type(result)
    kept = keepdim_shape(first.shape, dims)
    out = allocate(first.shape, result, backend, order_of(first))
    stats = [backend.allocate(kept, compute) for _ in program.stages]
    if 0 not in first.shape:
        backend_of(out, *inputs).reduce_map(program, compute, out, stats, inputs)
    return out, stats


def scan(combine: Formula, source: View, dim: int, result: dtype) -> View:
    out = allocate(source.shape, result, source.storage.backend)
    if source.numel <= 1:
        return copy(out, source)
    backend_of(source, out).scan(combine, out, source, dim)
    return out


def nonzero(mask: View) -> View:
    """The row-major positions of a boolean view's true elements."""
    backend = mask.storage.backend
    flat = contiguous(mask).restride((mask.numel,), (1,))
    count = int(read_element(reduce(SUM, flat, (0,), dtypes.int64)))
    out = allocate((count,), dtypes.int64, backend)
    if count:
        backend.nonzero(out, flat)
    return out


def gather(source: View, dim: int, index: View) -> View:
    out = allocate(index.shape, source.dtype, source.storage.backend)
    if 0 not in out.shape:
        backend_of(source).gather(out, source, dim, index)
    return out


def contract(out: View, left: View, right: View, batch: int, rows: int) -> View:
    if 0 in left.shape or 0 in right.shape:
        return fill(out, 0)
    backend_of(out).contract(out, left, right, batch, rows)
    return out


def bytes_of(storage: Storage) -> View:
    return View(storage, dtypes.uint8, (storage.nbytes,), (1,))
