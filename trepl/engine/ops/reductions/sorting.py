"""Sorting and order statistics: `sort`, `topk`, `kthvalue`, `median`, `mode` and `quantile`.

NaN sorts as the greatest value.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.codegen.formula import MAXIMUM, formula_of
from trepl.core.strides import replaced
from trepl.engine.autograd.recording import record
from trepl.engine.dispatch.registry import op
from trepl.engine.dispatch.return_types import named_results
from trepl.engine.ops.creation.ranges import arange_along
from trepl.engine.ops.indexing.selection import elements_along, read_selection
from trepl.engine.ops.reductions.min_max import record_gather, require_nonempty
from trepl.engine.ops.reductions.positions import map_positions
from trepl.engine.ops.reductions.sums import reduced_dims, squeeze_reduced
from trepl.engine.rules import checks
from trepl.engine.rules.checks import integer, wrap_dim
from trepl.engine.tensor import Tensor, primitives, wrap

MAX_TOPK_SLICE = 2**31 - 1

_SORT, _TOPK, _KTHVALUE, _MODE = map(named_results, ("sort", "topk", "kthvalue", "mode"))
_POSITION_IF_UNEQUAL = formula_of("position_if_unequal", lambda a, b, c: np.where(a != b, c, 0))


def _length(input: Tensor, dim: int) -> int:
    return input._view.shape[dim] if input.ndim else 1


def _sorted_prefix(
    operation: str, input: Tensor, dim: int, count: int, descending: bool
) -> tuple[Tensor, Tensor]:
    """The first `count` values of the sorted order, and their indices."""
    if not input.ndim:
        return input.clone(), input.new_zeros((), dtype=dtypes.int64)
    source, backend = input._view, input._view.storage.backend
    values = primitives.allocate(replaced(source.shape, dim, count), source.dtype, backend)
    indices = primitives.allocate(values.shape, dtypes.int64, backend)
    if values.numel:
        primitives.backend_of(source).sort(values, indices, source, dim, bool(descending))
    return record_gather(operation, wrap(values), input, dim, wrap(indices)), wrap(indices)


@op(out=True)
def sort(input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False) -> Any:
    """The sorted values along a dimension, and their indices. It is always stable."""
    dim = wrap_dim(dim, input)
    return _SORT(*_sorted_prefix("sort", input, dim, _length(input, dim), descending))


@op(out=True)
def argsort(input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False) -> Tensor:
    """The indices that sort along a dimension."""
    return sort(input.detach(), dim, descending).indices  # type: ignore[no-any-return]


@op(out=True)
def msort(input: Tensor) -> Tensor:
    """The values sorted along dimension 0."""
    return sort(input, 0).values  # type: ignore[no-any-return]


@op(out=True)
def topk(input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    """The `k` greatest or least values along a dimension, in order, and their indices."""
    dim, k = wrap_dim(dim, input), integer(k, "k")
    length = _length(input, dim)
    rule = f"a slice may have at most {MAX_TOPK_SLICE} elements"
    checks.require_size(length <= MAX_TOPK_SLICE, rule, input=input, dim=dim)
    checks.require_size(0 <= k <= length, "k is out of range", input=input, k=k, dim=dim)
    return _TOPK(*_sorted_prefix("topk", input, dim, k, largest))


def _gather(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """For an index that needs no check."""
    return read_selection("gather", input, elements_along(dim, index))


def _values_and_indices(
    input: Tensor, dim: int, indices: Tensor, keepdim: bool
) -> tuple[Tensor, Tensor]:
    values = _gather(input, dim, indices)
    return squeeze_reduced(values, (dim,), keepdim), squeeze_reduced(indices, (dim,), keepdim)


def _kth_index(input: Tensor, dim: int, rank: int) -> Tensor:
    """The index of the element of that rank, with `dim` kept."""
    order = _sorted_prefix("sort", input.detach(), dim, rank + 1, descending=False)[1]
    return order.narrow(dim, rank, 1).contiguous() if input.ndim else order


@op(out=True)
def kthvalue(input: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> Any:
    """The `k`th least value along a dimension, counting from 1, and its index."""
    dim, k = wrap_dim(dim, input), integer(k, "k")
    checks.require_kind(checks.NUMBERS, input=input)
    require_nonempty(input, (dim,))
    checks.require_size(1 <= k <= _length(input, dim), "k is out of range", input=input, k=k)
    return _KTHVALUE(*_values_and_indices(input, dim, _kth_index(input, dim, k - 1), keepdim))


def _define_median(name: str, doc: str, skips_nan: bool) -> None:
    results = named_results(name)

    def median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
        checks.require_kind(checks.NUMBERS, input=input)
        if dim is None:
            checks.require(not keepdim, "keepdim needs a dim", keepdim=keepdim)
            if not input.numel():
                checks.require_size(input.is_floating_point(), "there are no elements", input=input)
                return input.mean()
            return _record_split_on_ties(name, median(input.detach().flatten(), 0).values, input)
        dim = wrap_dim(dim, input)
        require_nonempty(input, (dim,))
        if skips_nan:
            middles = ((~input.isnan()).sum(dim, keepdim=True) - 1).clamp_min(0) // 2
            indices = _gather(argsort(input, dim), dim, middles)
        else:
            has_nan, first_nan = input.isnan().max(dim, keepdim=True)
            middle = _kth_index(input, dim, (_length(input, dim) - 1) // 2)
            indices = first_nan.where(has_nan, middle)
        return results(*_values_and_indices(input, dim, indices, keepdim))

    median.__name__ = name
    median.__doc__ = f"The lower median; along `dim`, also its index. {doc}"
    op(out=True)(median)


def _record_split_on_ties(operation: str, value: Tensor, input: Tensor) -> Tensor:
    if not input.requires_grad:
        return value
    ties = (input == value) | (input.isnan() & value.isnan())
    gradients = (lambda grad, ties: grad / ties.sum() * ties,)
    return record(operation, value, (input,), gradients, ties=ties)


_define_median("median", "NaN if there is one.", skips_nan=False)
_define_median("nanmedian", "NaNs do not count.", skips_nan=True)


@op(out=True)
def mode(input: Tensor, dim: int = -1, keepdim: bool = False) -> Any:
    """The least of the most frequent values along a dimension, and its last index."""
    dim = wrap_dim(dim, input)
    require_nonempty(input, (dim,))
    ordered, order = sort(input.detach(), dim)
    if input.ndim:
        positions = arange_along(dim, input)
        starts, rest = order.new_zeros(order.shape)._view, input.size(dim) - 1
        out, later, places = (
            each.narrow(dim, 1, rest) for each in (starts, ordered._view, positions._view)
        )
        map_positions(out, _POSITION_IF_UNEQUAL, later, ordered._view.narrow(dim, 0, rest), places)
        run_starts = wrap(primitives.scan(MAXIMUM, starts, dim, dtypes.int64))
        order = _gather(order, dim, run_starts.sub_(positions).argmin(dim, keepdim=True))
    return _MODE(*_values_and_indices(input, dim, order, keepdim))


def _checked_fractions(input: Tensor, q: float | Tensor) -> Tensor:
    if isinstance(q, float) and 0 <= q <= 1:
        return input.new_full((), q)
    fractions = q if isinstance(q, Tensor) else input.new_tensor(q)
    checks.same_type(input=input, q=fractions)
    checks.require_rank((0, 1), q=fractions)
    given = fractions if isinstance(q, Tensor) else input.new_tensor(q, device="cpu")
    checks.require(checks.all_true((given >= 0) & (given <= 1)), "q must lie in [0, 1]", q=q)
    return fractions


def _define_quantile(name: str, doc: str, skips_nan: bool) -> None:
    def quantile(
        input: Tensor,
        q: float | Tensor,
        dim: int | None = None,
        keepdim: bool = False,
        *,
        interpolation: str = "linear",
    ) -> Tensor:
        checks.require_kind(checks.FLOATS, input=input)
        checks.require_size(input.numel(), "there are no elements", input=input)
        methods = ("linear", "lower", "higher", "midpoint", "nearest")
        checks.one_of(methods, interpolation=interpolation)
        fractions = _checked_fractions(input, q)
        dims = reduced_dims(input, dim)
        shape = primitives.keepdim_shape(input._view.shape, dims)
        shape = tuple(size for axis, size in enumerate(shape) if keepdim or axis not in dims)
        rows = input.flatten() if dim is None or not input.ndim else input.movedim(dim, -1)
        ordered, last = sort(rows).values, rows.size(-1) - 1
        # float32 ranks round as PyTorch's do, but cannot tell positions apart past 2**24.
        exact = dtypes.float64 if last >= 2**24 else dtypes.arithmetic_type(input.dtype)
        ranks, axis = fractions.reshape(-1).to(exact), rows.ndim - 1
        if skips_nan:
            ranks = ranks * (last - rows.isnan().sum(-1, keepdim=True)).clamp_min(0)
        else:
            ranks = (ranks * last).masked_fill(ordered[..., -1:].isnan(), last)  # NaNs sort last.
        rounded = {"higher": ranks.ceil, "nearest": ranks.round}.get(interpolation, ranks.floor)()
        result = _gather(ordered, axis, rounded.long())
        if interpolation in ("linear", "midpoint"):
            remainder = (ranks - rounded.detach()).to(input.dtype)
            weight = remainder if interpolation == "linear" else 0.5
            result = result.lerp(_gather(ordered, axis, ranks.ceil().long()), weight)
        return result.movedim(-1, 0).reshape(fractions.shape + shape)

    quantile.__name__ = name
    quantile.__doc__ = (
        f"The values below which the fractions `q` lie; several `q` come first. {doc}"
    )
    op(out=True)(quantile)


_define_quantile("quantile", "NaN if there is one.", skips_nan=False)
_define_quantile("nanquantile", "NaNs do not count.", skips_nan=True)
