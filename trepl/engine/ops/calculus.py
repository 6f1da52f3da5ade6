"""Integrals and derivatives of sampled functions."""

from __future__ import annotations

from collections.abc import Sequence

from trepl.core.strides import replaced
from trepl.engine import checks, promotion
from trepl.engine.checks import NUMBERS, Dims, wrap_dim, wrap_dims
from trepl.engine.ops.joining import cat
from trepl.engine.promotion import Operand
from trepl.engine.registry import function
from trepl.engine.tensor import Tensor


def _doubled_areas(y: Tensor, x: Tensor | None, dx: float | None, dim: int) -> Tensor:
    checks.require_kind(NUMBERS, y=y)
    checks.require_min_rank(1, y=y)
    checks.require(x is None or dx is None, "give one of the two", x=x, dx=dx)
    dim = wrap_dim(dim, y) - y.ndim
    heights = y.movedim(dim, 0)
    sums = (heights[:-1] + heights[1:]).movedim(0, dim)
    if x is None:
        return sums * (1 if dx is None else promotion.number(dx, "dx"))
    checks.require_kind(NUMBERS, x=x)
    if x.ndim == 1:
        x = x.view(-1, *[1] * (-dim - 1))
    if x.ndim < -dim or (x.size(dim) != y.size(dim) and y.size(dim)):
        raise checks.size_mismatch("expected a point for each value", y=y, x=x)
    return sums * x.diff(dim=dim) if y.size(dim) else sums


@function("trapz")
def trapezoid(
    y: Tensor, x: Tensor | None = None, *, dx: float | None = None, dim: int = -1
) -> Tensor:
    """The integral along a dimension, of values at the points `x`, or `dx` apart."""
    return _doubled_areas(y, x, dx, dim).sum(wrap_dim(dim, y) - y.ndim) / 2


@function()
def cumulative_trapezoid(
    y: Tensor, x: Tensor | None = None, *, dx: float | None = None, dim: int = -1
) -> Tensor:
    """`trapezoid` up to each point after the first."""
    return _doubled_areas(y, x, dx, dim).cumsum(wrap_dim(dim, y) - y.ndim) / 2


def _derivative(values: Tensor, spacing: Operand, edge_order: int) -> Tensor:
    """Along dimension 0: the slope of the parabola through each point and its neighbours."""
    if isinstance(spacing, Tensor) and spacing.ndim:
        checks.require_rank(1, spacing=spacing)
        checks.same_device(input=values, spacing=spacing)
        if len(spacing) != len(values):
            raise checks.size_mismatch(f"expected {len(values)} points", spacing=spacing)
        gaps = spacing.diff().view(replaced((1,) * values.ndim, 0, -1))
        slopes = values.diff(dim=0) / gaps
        share = gaps[:-1] / (gaps[:-1] + gaps[1:])
    else:
        slopes = values.diff(dim=0) / spacing
        share = slopes.new_full((len(slopes) - 1, *[1] * (values.ndim - 1)), 0.5)
    bends, first, last = slopes.diff(dim=0), slopes[:1], slopes[-1:]
    if edge_order == 2:
        first, last = first - share[:1] * bends[:1], last + (1 - share[-1:]) * bends[-1:]
    return cat([first, slopes[:-1] + share * bends, last])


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
    checks.require(input.dtype.is_signed, "differences of uint8 would wrap", input=input)
    checks.one_of((1, 2), edge_order=edge_order)
    dims = tuple(range(input.ndim)) if dim is None else wrap_dims(dim, input)
    spacing = 1 if spacing is None else spacing
    spacings = spacing if isinstance(spacing, Sequence) else [spacing] * len(dims)
    rule = "expected a spacing for each dimension"
    checks.require(len(spacings) == len(dims), rule, spacing=spacing, dim=dims)
    rule = f"each dimension needs {edge_order + 1} points"
    checks.require_size(all(input.size(each) > edge_order for each in dims), rule, input=input)
    values = input.to(promotion.floating(input.dtype))
    return tuple(
        _derivative(values.movedim(each, 0), step, edge_order).movedim(0, each)
        for each, step in zip(dims, spacings, strict=True)
    )
