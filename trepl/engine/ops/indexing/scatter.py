"""Writing by index tensors and masks: `scatter`, `index_add`, `index_copy`, `masked_scatter`...

Where an index repeats, the last write wins.
"""

from __future__ import annotations

import math

from trepl.core import dtypes
from trepl.core.backend import Scalar
from trepl.core.codegen.formula import MAXIMUM, MINIMUM, PRODUCT, SUM, Formula
from trepl.core.strides import replaced
from trepl.engine.autograd.recording import record
from trepl.engine.dispatch import writes
from trepl.engine.dispatch.registry import in_place_op, method, op
from trepl.engine.ops.indexing.gather import check_index_fits, flat_nonzero, vector_index
from trepl.engine.ops.indexing.selection import (
    Selection,
    checked_index,
    elements_along,
    flat_elements,
    on_device_of,
    read_selection,
    slices_along,
    write_selection,
)
from trepl.engine.ops.pointwise.where import as_fill_value
from trepl.engine.rules import checks, promotion
from trepl.engine.rules.checks import wrap_dim
from trepl.engine.rules.promotion import Operand
from trepl.engine.tensor import Tensor


def as_fill_tensor(target: Tensor, value: Operand) -> Tensor:
    element = as_fill_value(value, target)
    return element if isinstance(element, Tensor) else target.new_full((), element)


def _slices(input: Tensor, dim: int, vector: Tensor) -> Selection:
    return slices_along(input, dim, vector) if input.ndim else elements_along(0, vector)


def _checked_slices(input: Tensor, dim: int, index: Tensor, source: Tensor) -> Selection:
    checks.same_type(input=input, source=source)
    dim = wrap_dim(dim, input)
    checks.require_rank((0, 1), index=index)
    if (source._view.shape or (1,)) != replaced(input._view.shape, dim, index.numel()):
        rule = f"source needs a slice of input's size for each index, along dimension {dim}"
        raise checks.size_mismatch(rule, input=input, index=index, source=source)
    return _slices(input, dim, vector_index(input, dim, index))


@in_place_op
def index_copy_(input: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    """Copy the slices of `source` to the positions in `index` along a dimension."""
    selection = _checked_slices(input, dim, index, source)
    return write_selection("index_copy", input, selection, source, None)


@in_place_op
def index_add_(
    input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Scalar = 1
) -> Tensor:
    """Add alpha times the slices of `source` at the positions in `index` along a dimension."""
    selection = _checked_slices(input, dim, index, source)
    if alpha != 1:
        source = source * promotion.as_element(alpha, input.dtype, "alpha")
    return write_selection("index_add", input, selection, source, SUM)


@in_place_op
def index_fill_(input: Tensor, dim: int, index: Tensor, value: Operand) -> Tensor:
    """Fill the slices at the positions in `index` along a dimension."""
    dim = wrap_dim(dim, input)
    vector = vector_index(input, dim, index, allow_negative=True)
    if isinstance(value, Tensor) and value.requires_grad:
        vector = vector.unique()  # A slice counts once in the value's gradient.
    selection = _slices(input, dim, vector)
    return write_selection("index_fill", input, selection, as_fill_tensor(input, value), None)


def _checked_elements(
    input: Tensor, dim: int, index: Tensor, src: Operand
) -> tuple[Selection, Tensor]:
    dim = wrap_dim(dim, input)
    if isinstance(src, Tensor):
        checks.same_type(input=input, src=src)
    if not index.numel():
        nothing = src.flatten()[:0] if isinstance(src, Tensor) else input.new_empty(0)
        return elements_along(dim, index.flatten()), nothing
    check_index_fits(index, dim, input=input)
    if isinstance(src, Tensor):
        check_index_fits(index, None, src=src)
        if src.shape != index.shape:
            src = src[tuple(map(slice, index.shape or (1,)))] if src.ndim else src
            src = src.reshape(index.shape)
    else:
        src = as_fill_tensor(input, src)
    return elements_along(dim, checked_index(index, input, dim)), src


@in_place_op
def scatter_(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Operand | None = None,
    *,
    value: Scalar | None = None,
    reduce: str | None = None,
) -> Tensor:
    """input[i][index[i][j]] = src[i][j], for dim 1; `reduce` may be "add" or "multiply"."""
    checks.one_of((None, "add", "multiply"), reduce=reduce)
    source = value if src is None else src
    checks.require((src is None) != (value is None), "expected src or value", src=src, value=value)
    assert source is not None
    selection, values = _checked_elements(input, dim, index, source)
    if reduce == "multiply":
        writes.check_target(input, values)
        return input.copy_(_scatter_prod(input.clone(), selection, values))
    return write_selection("scatter", input, selection, values, SUM if reduce else None)


@in_place_op
def scatter_add_(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """input[i][index[i][j]] += src[i][j], for dim 1."""
    checks.same_type(input=input, src=src)
    return write_selection("scatter_add", input, *_checked_elements(input, dim, index, src), SUM)


def _scatter_reduce(
    start: Tensor, selection: Selection, values: Tensor, combine: Formula
) -> Tensor:
    if combine is not SUM:  # The caller records the gradient.
        start, values = start.detach(), values.detach()
    return write_selection("scatter_reduce", start.clone(), selection, values, combine)


def _scatter_prod(start: Tensor, selection: Selection, values: Tensor) -> Tensor:
    shape, locate, indices = selection

    def grad_start(grad: Tensor, values: Tensor, indices: list[Tensor]) -> Tensor:
        return _scatter_prod(grad, Selection(shape, locate, indices), values)

    def grad_values(grad: Tensor, start: Tensor, values: Tensor, indices: list[Tensor]) -> Tensor:
        # The product of the other factors, found without dividing by a zero.
        selected, zero = Selection(shape, locate, indices), values == 0
        nonzero = values + zero
        zeros = _scatter_reduce(start.new_zeros(start.shape), selected, zero.to(start.dtype), SUM)
        products = _scatter_prod(grad * start, selected, nonzero)
        others = read_selection("scatter_reduce", products, selected) / nonzero
        return others * (read_selection("scatter_reduce", zeros, selected) == zero)

    result = _scatter_reduce(start, selection, values, PRODUCT)
    saved = {"start": start, "values": values, "indices": indices}
    return record("scatter_reduce", result, (start, values), (grad_start, grad_values), **saved)


def _scatter_min_max(
    start: Tensor, selection: Selection, values: Tensor, combine: Formula
) -> Tensor:
    """Ties share the gradient equally."""
    result = _scatter_reduce(start, selection, values, combine)
    if not (start.requires_grad or values.requires_grad):
        return result
    start_wins = start == result
    value_wins = values == read_selection("scatter_reduce", result, selection)
    winners = _scatter_reduce(
        start_wins.to(start.dtype), selection, value_wins.to(start.dtype), SUM
    )
    shape, locate, indices = selection

    def grad_values(grad: Tensor, wins: Tensor, winners: Tensor, indices: list[Tensor]) -> Tensor:
        selected = Selection(shape, locate, indices)
        return wins * read_selection("scatter_reduce", grad / winners, selected)

    return record(
        "scatter_reduce",
        result,
        (start, values),
        (lambda grad, start_wins, winners: start_wins * grad / winners, grad_values),
        start_wins=start_wins,
        wins=value_wins,
        winners=winners,
        indices=indices,
    )


@in_place_op
def scatter_reduce_(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    """`scatter`, reducing the values for one index by "sum", "prod", "mean", "amax" or "amin"."""
    dtype = input.dtype
    low, high = (-math.inf, math.inf) if dtype.is_floating_point else dtypes.integer_range(dtype)
    identities = {"sum": 0, "prod": 1, "mean": 0, "amax": low, "amin": high}
    checks.one_of(identities, reduce=reduce)
    checks.same_type(input=input, src=src)
    selection, values = _checked_elements(input, dim, index, src)
    writes.check_target(input, src)
    start = input.clone()
    if not include_self:
        identity = input.new_full((), identities[reduce])
        write_selection("scatter_reduce", start, selection, identity, None)
    if reduce == "prod":
        return input.copy_(_scatter_prod(start, selection, values))
    if reduce in ("amax", "amin"):
        combine = MAXIMUM if reduce == "amax" else MINIMUM
        return input.copy_(_scatter_min_max(start, selection, values, combine))
    total = _scatter_reduce(start, selection, values, SUM)
    if reduce == "mean":
        checks.require_kind(checks.NUMBERS, input=input)
        counts = input.new_full(input.shape, include_self, dtype=dtypes.int64)
        counts = _scatter_reduce(counts, selection, counts.new_ones(()), SUM).clamp_min(1)
        total = total.div(counts, rounding_mode=None if dtype.is_floating_point else "floor")
    return input.copy_(total)


@in_place_op
def index_reduce_(
    input: Tensor,
    dim: int,
    index: Tensor,
    source: Tensor,
    reduce: str,
    *,
    include_self: bool = True,
) -> Tensor:
    """`index_copy`, reducing the slices for one index by "prod", "mean", "amax" or "amin"."""
    checks.one_of(("prod", "mean", "amax", "amin"), reduce=reduce)
    _checked_slices(input, dim, index, source)
    along_dim = replaced((1,) * source.ndim, wrap_dim(dim, input), -1) if source.ndim else ()
    expanded = index.view(along_dim).expand(source.shape)
    return scatter_reduce_(input, dim, expanded, source, reduce, include_self=include_self)


@in_place_op
def put_(input: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    """Write or add `source` at `index`, which indexes the flattened tensor."""
    checks.same_type(input=input, source=source)
    if index.numel() != source.numel():
        raise checks.size_mismatch(index=index, source=source)
    flat_index = checked_index(index.flatten(), input, None, allow_negative=True)
    selection = flat_elements(input, flat_index)
    return write_selection("put", input, selection, source.flatten(), SUM if accumulate else None)


@method()
def masked_scatter_(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    """Copy the elements of `source`, in order, to where the boolean mask is true."""
    checks.require_kind(checks.BOOLS, mask=mask)
    checks.same_type(input=input, source=source)
    if not checks.broadcasts_to(mask._view.shape, input._view.shape):
        raise checks.size_mismatch(input=input, mask=mask)
    mask = on_device_of(input, mask).expand(input.shape)
    if mask.is_meta:  # Any count that fits gives the same sizes.
        chosen = mask.new_empty(min(source.numel(), input.numel()), dtype=dtypes.int64)
    else:
        chosen = flat_nonzero(mask)
    if source.numel() < len(chosen):
        raise checks.size_mismatch(f"the mask picks {len(chosen)} elements", source=source)
    values = source.flatten()[: len(chosen)]
    return write_selection("masked_scatter", input, flat_elements(input, chosen), values, None)


@op()
def masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    """A copy with the elements of `source`, in order, where the boolean mask is true."""
    shape = checks.common_shape(input=input, mask=mask)
    return masked_scatter_(input.expand(shape).clone(), mask, source)
