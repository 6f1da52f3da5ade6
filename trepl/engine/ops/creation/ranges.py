"""Evenly spaced values: `arange`, `linspace` and `logspace`."""

from __future__ import annotations

import math
from types import EllipsisType

import numpy as np

from trepl.core import dtypes
from trepl.core.backend import Scalar
from trepl.core.codegen.formula import Formula
from trepl.core.dtypes import dtype as DType
from trepl.core.strides import replaced
from trepl.engine.dispatch.arguments import requires_upper_bound
from trepl.engine.dispatch.registry import function
from trepl.engine.ops.creation.factories import make_empty
from trepl.engine.rules import checks, promotion
from trepl.engine.rules.promotion import Operand
from trepl.engine.tensor import Tensor, limits, primitives, wrap
from trepl.engine.tensor.backends import META, DeviceLike
from trepl.engine.tensor.settings import resolve_backend, resolve_dtype

_ARANGE = Formula("arange", lambda a, b, c: b + a * c, "b + a * c")
# Each half is measured from its own end, so both ends are exact.
_LINSPACE = Formula(
    "linspace",
    lambda a, b, c, d, e: np.where(a < np.floor((e + 1) / 2), b + a * d, c - (e - a) * d),
    "a < floor((e + 1) / 2) ? b + a * d : c - (e - a) * d",
)


def _map_indices(result: Tensor, formula: Formula, compute: DType, *scalars: Scalar) -> Tensor:
    indices = primitives.iota(len(result), result._view.storage.backend)
    primitives.map_into(result._view, formula, compute, (indices, *scalars))
    return result


def _numeric_dtype(dtype: DType | None, fallback: DType | None = None) -> DType:
    out_dtype = resolve_dtype(dtype, fallback)
    if out_dtype is dtypes.bool:
        raise checks.wrong_kind(checks.NUMBERS, dtype=out_dtype)
    return out_dtype


@function(factory=True)
@requires_upper_bound("start", "end")
def arange(
    start: Operand | EllipsisType = ...,
    end: Operand | None = None,
    step: Operand = 1,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
) -> Tensor:
    """start, start + step... up to but not including end. One argument alone is the end."""
    if start is ...:
        start = 0
    elif end is None:
        start, end = 0, start
    given = {"start": start, "end": end, "step": step}
    bounds = {name: promotion.number(value, name) for name, value in given.items()}
    first, last, stride = bounds.values()
    integral = not any(isinstance(value, float) for value in bounds.values())
    out_dtype = _numeric_dtype(dtype, dtypes.int64 if integral else None)
    finite = math.isfinite(first) and math.isfinite(last)
    checks.require(finite, "the ends must be finite", **bounds)
    if out_dtype is dtypes.int64 and not integral:
        first, last, stride, integral = int(first), int(last), int(stride), True  # As in PyTorch.
    checks.require(abs(stride) > 0, "step must be nonzero", **bounds)
    reaches_end = first == last or (first < last) == (stride > 0)
    checks.require(reaches_end, "step points away from end", **bounds)
    count = -((first - last) // stride) if integral else (last - first) / stride
    checks.require_size(count <= limits.MAX_INT64, "the length overflows 64 bits", **bounds)
    length = math.ceil(count)
    if length and not out_dtype.is_floating_point:
        first, stride = int(first), int(stride)
        checks.require(stride or length == 1, f"step is 0 as {out_dtype}", **bounds)
        low, high = promotion.lowest_accepted(out_dtype), dtypes.integer_range(out_dtype)[1]
        fits = all(low <= value <= high for value in (first, first + (length - 1) * stride))
        checks.require(fits, f"the values do not fit {out_dtype}", **bounds)
    exact = integral and max(abs(first), abs(last), abs(stride)) <= limits.MAX_INT64
    compute = dtypes.int64 if exact or not out_dtype.is_floating_point else dtypes.float64
    if out_dtype is dtypes.uint64:  # It wraps round to the right values, whatever the signs.
        compute, first = out_dtype, first % 2**64
    stride = promotion.as_operand(stride if length > 1 else 0, compute, "step")
    return _map_indices(make_empty(length, out_dtype, device), _ARANGE, compute, first, stride)


def _end_point(value: Operand, name: str, device: DeviceLike | None) -> float:
    if isinstance(value, Tensor):
        checks.require_rank(0, **{name: value})
        if value.is_meta and resolve_backend(device) is META:
            return 0  # The result's size does not depend on it.
    return promotion.number(value, name)


def _linspace(
    start: float, end: float, steps: int, dtype: DType, device: DeviceLike | None
) -> Tensor:
    checks.require(checks.integer(steps, "steps") >= 0, "steps cannot be negative", steps=steps)
    result = make_empty(steps, dtype, device)
    if steps == 1:
        return result.fill_(start)
    step = (end - start) / (steps - 1)
    return _map_indices(result, _LINSPACE, dtypes.float64, start, end, step, steps - 1)


@function(factory=True)
def linspace(
    start: Operand,
    end: Operand,
    steps: int,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
) -> Tensor:
    """`steps` evenly spaced values from start to end, both included."""
    out_dtype = _numeric_dtype(dtype)
    first = promotion.as_bound(_end_point(start, "start", device), out_dtype, "start")
    last = promotion.as_bound(_end_point(end, "end", device), out_dtype, "end")
    if out_dtype.is_floating_point or max(abs(first), abs(last)) < 2**53:
        return _linspace(first, last, steps, out_dtype, device)
    # float64 is not exact past 2**53, so use Python's integers.
    gaps = max(len(make_empty(steps, out_dtype, device)) - 1, 1)
    values = [first + (last - first) * position // gaps for position in range(steps)]
    return make_empty((), out_dtype, device).new_tensor(values)


@function(factory=True)
def logspace(
    start: Operand,
    end: Operand,
    steps: int,
    base: float = 10.0,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
) -> Tensor:
    """`base` raised to each value of `linspace(start, end, steps)`."""
    out_dtype = _numeric_dtype(dtype)
    ends = [_end_point(start, "start", device), _end_point(end, "end", device)]
    first, last = ends if out_dtype.is_floating_point else map(int, ends)
    exponents = _linspace(first, last, steps, dtypes.float64, device)
    # A GPU's pow gives 2.999... for 3 ** 1, which an integer dtype would cut to 2.
    on_host = exponents.is_cuda and not out_dtype.is_floating_point
    powers = base ** (exponents.cpu() if on_host else exponents)
    return powers.to(exponents.device, out_dtype)


def arange_like(count: int, like: Tensor) -> Tensor:
    """`arange(count)` on the device of `like`."""
    return wrap(primitives.iota(count, like._view.storage.backend))


def arange_along(dim: int, like: Tensor) -> Tensor:
    """The indices along `dim`, shaped to broadcast against `like`."""
    size = like._view.shape[dim]
    return arange_like(size, like).view(replaced((1,) * like.ndim, dim % like.ndim, size))
