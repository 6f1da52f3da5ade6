"""Finite differences and integrals: `diff`, `gradient` and `trapezoid`."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from trepl.core import dtypes
from trepl.core.strides import replaced
from trepl.engine.dispatch.registry import function, op
from trepl.engine.ops.shape.cat_split import cat
from trepl.engine.rules import checks, promotion
from trepl.engine.rules.checks import NUMBERS, Dims, wrap_dim, wrap_dims
from trepl.engine.rules.precision import widened
from trepl.engine.rules.promotion import Operand
from trepl.engine.tensor import Tensor


@op(out=True)
def diff(
    input: Tensor,
    n: int = 1,
    dim: int = -1,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
) -> Tensor:
    """The differences of neighbours along a dimension, taken `n` times."""
    checks.require_min_rank(1, input=input)
    checks.require(checks.integer(n, "n") >= 0, "n cannot be negative", n=n)
    dim = wrap_dim(dim, input)
    result = cat([each for each in (prepend, input, append) if each is not None], dim)
    if n == 0:
        return input.clone()
    for _ in range(min(n, result.size(dim))):
        length = result.size(dim) - 1
        later, earlier = result.narrow(dim, 1, length), result.narrow(dim, 0, length)
        result = later ^ earlier if result.dtype is dtypes.bool else later - earlier
    return result


def _widen(values: Tensor) -> Tensor:
    """In a dtype in which the sums and differences of neighbours do not overflow."""
    if values.dtype is dtypes.uint64:
        return values.double()
    return widened(values) if values.is_floating_point() else values.long()


def _doubled_areas(y: Tensor, x: Tensor | None, dx: float | None, dim: int) -> Tensor:
    """`dim` counts from the end, so that it survives broadcasting."""
    heights = _widen(y).movedim(dim, 0)
    sums = (heights[:-1] + heights[1:]).movedim(0, dim)
    if x is None:
        return sums * (1 if dx is None else promotion.number(dx, "dx"))
    checks.require_kind(NUMBERS, x=x)
    if x.ndim == 1:
        x = x.view(-1, *[1] * (-dim - 1))
    if x.ndim < -dim or (x.size(dim) != y.size(dim) and y.size(dim)):
        raise checks.size_mismatch("expected a point for each value", y=y, x=x)
    return sums * _widen(x).diff(dim=dim) if y.size(dim) else sums


def _integral(
    total: Callable[[Tensor, int], Tensor], y: Tensor, x: Tensor | None, dx: float | None, dim: int
) -> Tensor:
    checks.require_kind(NUMBERS, y=y)
    checks.require_min_rank(1, y=y)
    checks.require(x is None or dx is None, "give one of the two", x=x, dx=dx)
    dim = wrap_dim(dim, y) - y.ndim
    areas = total(_doubled_areas(y, x, dx, dim), dim) / 2
    return areas.to(promotion.floating(promotion.common_type((y,) if x is None else (y, x))))


@function("trapz")
def trapezoid(
    y: Tensor, x: Tensor | None = None, *, dx: float | None = None, dim: int = -1
) -> Tensor:
    """The integral along a dimension, of values at the points `x`, or `dx` apart."""
    return _integral(Tensor.sum, y, x, dx, dim)


@function()
def cumulative_trapezoid(
    y: Tensor, x: Tensor | None = None, *, dx: float | None = None, dim: int = -1
) -> Tensor:
    """`trapezoid` up to each point after the first."""
    return _integral(Tensor.cumsum, y, x, dx, dim)


def _derivative(input: Tensor, spacing: Operand, edge_order: int) -> Tensor:
    """Along dimension 0: the slope of the parabola through each point and its neighbours."""
    spacing = spacing if isinstance(spacing, Tensor) else promotion.number(spacing, "spacing")
    values, dtype = _widen(input), promotion.floating(promotion.common_type((input, spacing)))
    if isinstance(spacing, Tensor) and spacing.ndim:
        checks.require_rank(1, spacing=spacing)
        checks.same_device(input=input, spacing=spacing)
        if len(spacing) != len(values):
            raise checks.size_mismatch(f"expected {len(values)} points", spacing=spacing)
        gaps = _widen(spacing).diff().view(replaced((1,) * values.ndim, 0, -1))
        slopes = values.diff(dim=0) / gaps
        middles = (slopes[:-1] * gaps[1:] + slopes[1:] * gaps[:-1]) / (gaps[:-1] + gaps[1:])
    else:
        slopes = values.diff(dim=0) / spacing
        middles = (values[2:] - values[:-2]) / spacing / 2
    first, last = slopes[:1], slopes[-1:]
    if edge_order == 2:  # A chord's slope is the mean of the parabola's at its ends.
        first, last = 2 * first - middles[:1], 2 * last - middles[-1:]
    return cat([first, middles, last]).to(dtype)


@function()
def gradient(
    input: Tensor,
    *,
    spacing: Operand | Sequence[Operand] | None = None,
    dim: Dims = None,
    edge_order: int = 1,
) -> tuple[Tensor, ...]:
    """The estimated derivative along each dimension. A spacing is a step, or a vector of points."""
    checks.require_kind(NUMBERS, input=input)
    checks.require(
        input.dtype.is_signed, f"differences of {input.dtype._name} would wrap", input=input
    )
    checks.one_of((1, 2), edge_order=edge_order)
    dims = tuple(range(input.ndim)) if dim is None else wrap_dims(dim, input)
    spacing = 1 if spacing is None else spacing
    spacings = spacing if isinstance(spacing, Sequence) else [spacing] * len(dims)
    rule = "expected a spacing for each dimension"
    checks.require(len(spacings) == len(dims), rule, spacing=spacing, dim=dims)
    rule = f"each dimension needs {edge_order + 1} points"
    checks.require_size(all(input.size(each) > edge_order for each in dims), rule, input=input)
    return tuple(
        _derivative(input.movedim(each, 0), step, edge_order).movedim(0, each).contiguous()
        for each, step in zip(dims, spacings, strict=True)
    )
