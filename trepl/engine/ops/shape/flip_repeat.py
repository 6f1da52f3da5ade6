"""Rearranged copies: `flip`, `roll`, `rot90`, `repeat`, `tile` and `repeat_interleave`."""

from __future__ import annotations

from collections.abc import Sequence

from trepl.core import dtypes
from trepl.core.strides import replaced
from trepl.engine.dispatch.pointwise_plan import OUTSIDE
from trepl.engine.dispatch.registry import method, op
from trepl.engine.ops.creation.ranges import arange_like
from trepl.engine.ops.indexing.selection import read_selection, slices_along
from trepl.engine.ops.shape.cat_split import cat
from trepl.engine.rules import checks
from trepl.engine.rules.checks import Dims, Sizes, integer, integers, wrap_dim, wrap_dims
from trepl.engine.tensor import Tensor, limits, primitives
from trepl.engine.tensor.memory_format import contiguous_format


@op()
def flip(input: Tensor, *order: Sizes, dims: Sizes | None = None) -> Tensor:
    """A copy with the given dimensions reversed."""
    result = input
    for dim in wrap_dims(checks.int_varargs(order, dims, "dims"), input):
        size = input._view.shape[dim] if input.ndim else 1
        if size > 1:
            backwards = size - 1 - arange_like(size, input)
            result = read_selection("flip", result, slices_along(result, dim, backwards))
    return input.clone() if result is input else result


@op()
def fliplr(input: Tensor) -> Tensor:
    """A copy with dimension 1 reversed."""
    checks.require_min_rank(2, input=input)
    return input.flip(1)


@op()
def flipud(input: Tensor) -> Tensor:
    """A copy with dimension 0 reversed."""
    checks.require_min_rank(1, input=input)
    return input.flip(0)


@op()
def roll(input: Tensor, shifts: Sizes, dims: Dims = None) -> Tensor:
    """Shift cyclically along dimensions, or along the flattened tensor."""
    amounts, axes = integers(shifts, "shifts"), () if dims is None else integers(dims, "dims")
    if not axes and len(amounts) == 1:
        return roll(input.flatten(), amounts, 0).view(input.shape)
    rule = "expected a shift for each dimension"
    checks.require(amounts and len(amounts) == len(axes), rule, shifts=shifts, dims=dims)
    for shift, dim in zip(amounts, axes, strict=True):
        size = input.size(dim)
        moved = shift % size if size else 0
        input = cat(input.split([size - moved, moved], dim)[::-1], dim)
    return input


@op()
def rot90(input: Tensor, k: int = 1, dims: Sequence[int] = (0, 1)) -> Tensor:
    """Turn by `k` right angles, from the first of `dims` towards the second."""
    checks.require_min_rank(2, input=input)
    checks.require(len(dims) == 2, "expected two dimensions", dims=dims)
    first, second = wrap_dims(dims, input)
    turns = integer(k, "k") % 4
    flipped = input.flip(((), (second,), (first, second), (first,))[turns])
    return flipped.transpose(first, second) if turns % 2 else flipped


@method()
def repeat(input: Tensor, *counts: Sizes, repeats: Sizes | None = None) -> Tensor:
    """Copies of the whole tensor side by side, so many along each dimension."""
    times = limits.check_shape(checks.int_varargs(counts, repeats, "repeats"))
    rule = "expected a count for each dimension"
    checks.require_size(len(times) >= input.ndim, rule, input=input, repeats=times)
    shape = (1,) * (len(times) - input.ndim) + input._view.shape
    dims = list(zip(times, shape, strict=True))
    # Each dimension is split into copies and positions. Sizes of 1 are left out, to stay under 64.
    pairs = [pair for count, size in dims for pair in ((1, count), (size, size))]
    pairs = [(before, after) for before, after in pairs if after != 1]
    expanded = input.reshape([each for each, _ in pairs]).expand([each for _, each in pairs])
    result_shape = [count * size for count, size in dims]
    return expanded.clone(memory_format=contiguous_format).view(result_shape)


@op()
def tile(input: Tensor, *counts: Sizes, dims: Sizes | None = None) -> Tensor:
    """`repeat`, with a count of 1 for the leading dimensions that get none."""
    times = checks.int_varargs(counts, dims, "dims")
    return input.repeat((1,) * (input.ndim - len(times)) + times)


@op()
def repeat_interleave(
    input: Tensor,
    repeats: Tensor | int | None = None,
    dim: int | None = None,
    *,
    output_size: int | None = None,
) -> Tensor:
    """Each slice along `dim`, or each element, so many times in a row.

    Given counts alone, it repeats their positions.
    """
    if repeats is None:
        input, repeats = arange_like(input.numel(), input).to(input.dtype), input
    if dim is None:
        input, dim = input.flatten(), 0
    size, dim = input.size(dim), wrap_dim(dim, input)
    if not isinstance(repeats, Tensor):
        repeats = integer(repeats, "repeats")
    else:
        checks.require_kind(checks.INTEGERS, repeats=repeats)
        checks.require_rank((0, 1), repeats=repeats)
    if not isinstance(repeats, Tensor) or (repeats.numel() == 1 and not repeats.is_meta):
        count = integer(repeats if isinstance(repeats, int) else repeats.item(), "repeats")
        checks.require(count >= 0, "repeats cannot be negative", repeats=count)
        expanded = input.unsqueeze(dim + 1).expand(replaced(input._view.shape, dim, size, count))
        result = expanded.clone(memory_format=contiguous_format).flatten(dim, dim + 1)
    else:
        if repeats.numel() not in (1, size):
            rule = "expected a count for each slice"
            raise checks.size_mismatch(rule, input=input, repeats=repeats)
        if primitives.holds_anywhere(OUTSIDE, dtypes.int64, repeats._view, 0, 2**61 // (size + 1)):
            checks.require(not (repeats < 0).any(), "repeats cannot be negative", repeats=repeats)
            rule = "the number of elements overflows 64 bits"
            checks.require_size(repeats.double().sum() < 2.0**62, rule, repeats=repeats)
        ends = repeats.expand(size).cumsum(0)
        if ends.is_meta and output_size is not None:
            total = integer(output_size, "output_size")
        else:
            total = int(ends[-1]) if size else 0
        ends = ends.to(input.device)
        # A slice starts where the one before it ends; several may start at one place.
        starts = ends.new_zeros(total + 1).index_add_(0, ends, ends.new_ones(()).expand(size))
        selection = slices_along(input, dim, starts[:-1].cumsum(0))
        result = read_selection("repeat_interleave", input, selection)
    if output_size not in (None, result.shape[dim]):
        raise checks.size_mismatch(result=result, output_size=output_size)
    return result
