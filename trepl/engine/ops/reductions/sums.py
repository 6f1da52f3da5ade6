"""Sums, products and counts: `sum`, `mean`, `prod`, `all`, `any` and `count_nonzero`.

The handling of `dim` and `keepdim` that all reductions share comes first.
"""

from __future__ import annotations

from math import prod

from trepl.core import dtypes
from trepl.core.codegen.formula import MAXIMUM, MINIMUM, PRODUCT, SUM, Formula
from trepl.core.dtypes import dtype as DType
from trepl.core.strides import Shape, contiguous_strides
from trepl.core.view import View
from trepl.engine.autograd.recording import record
from trepl.engine.dispatch.registry import method, op
from trepl.engine.ops.pointwise.arithmetic import DIV
from trepl.engine.rules import checks
from trepl.engine.rules.checks import Dims, Sizes, wrap_dim, wrap_dims
from trepl.engine.rules.precision import as_floats
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.engine.tensor.settings import resolve_dtype


def reduced_dims(input: Tensor, dim: Dims) -> Shape:
    """No dimensions named means all of them."""
    return (dim is not None and wrap_dims(dim, input)) or tuple(range(len(input._view.shape)))


def reduced_count(input: Tensor, dims: Shape) -> int:
    return prod(size for dim, size in enumerate(input._view.shape) if dim in dims)


def wrap_reduced(kept: View, dims: Shape, keepdim: bool) -> Tensor:
    """The result of a back end's reduction, which always keeps the reduced dimensions."""
    if keepdim:
        return wrap(kept)
    shape = tuple([size for dim, size in enumerate(kept.shape) if dim not in dims])
    return wrap(kept.restride(shape, contiguous_strides(shape)))


def squeeze_reduced(kept: Tensor, dims: Shape, keepdim: bool) -> Tensor:
    """Apply `keepdim` to a composite's result, which was reduced with `keepdim=True`."""
    return kept if keepdim else kept.squeeze(dims)


def sum_dtype(input: Tensor, dtype: DType | None) -> DType:
    """Small integers add up in int64."""
    return resolve_dtype(dtype, input.dtype if input.is_floating_point() else dtypes.int64)


def cast_for_sum(input: Tensor, result: DType) -> Tensor:
    """`dtype=` casts before summing. The back end can fuse that cast only if it is lossless."""
    return input if dtypes.promotes_to(input.dtype, result) else input.to(result)


def _sum_dims(input: Tensor, dims: Shape, keepdim: bool, result: DType) -> Tensor:
    kept = primitives.reduce(SUM, input._view, dims, result)
    shape, keepdim_shape = input._view.shape, kept.shape
    total = wrap_reduced(kept, dims, keepdim)
    return record("sum", total, (input,), (lambda grad: grad.reshape(keepdim_shape).expand(shape),))


@op(out="dtype")
def _sum(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """The sum of all elements, or along dimensions."""
    result = sum_dtype(input, dtype)
    return _sum_dims(cast_for_sum(input, result), reduced_dims(input, dim), keepdim, result)


@method()
def sum_to_size(input: Tensor, *size: Sizes) -> Tensor:
    """Sum away the dimensions along which `size` would broadcast to this tensor."""
    shape = checks.int_varargs(size)
    if not checks.broadcasts_to(shape, input._view.shape):
        raise checks.size_mismatch(input=input, size=shape)
    if shape and shape == input._view.shape:  # A scalar is summed all the same, as in PyTorch.
        return input
    dims = primitives.broadcast_dims(shape, input.ndim)
    return _sum_dims(input, dims, True, sum_dtype(input, None)).view(shape)


@op(out=True)
def mean(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """The mean of all elements, or along dimensions."""
    floats, dims = as_floats(input, dtype), reduced_dims(input, dim)
    # The sum stays wide until it is divided, so that the mean of a constant is that constant.
    wide = dtypes.float32 if floats.dtype in dtypes.HALF_TYPES else dtypes.float64
    total, count = primitives.reduce(SUM, floats._view, dims, wide), reduced_count(input, dims)
    shape, keepdim_shape = floats._view.shape, total.shape
    kept = primitives.allocate(keepdim_shape, floats.dtype, total.storage.backend)
    primitives.map_into(kept, DIV.formula, wide, (total, float(count)))
    gradients = (lambda grad: (grad / count).reshape(keepdim_shape).expand(shape),)
    return record("mean", wrap_reduced(kept, dims, keepdim), (floats,), gradients)


@op(out=True)
def nansum(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """`sum`, ignoring NaN."""
    return input.masked_fill(input.isnan(), 0).sum(dim, keepdim, dtype=dtype)


@op(out=True)
def nanmean(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """`mean`, ignoring NaN."""
    floats = as_floats(as_floats(input, None), dtype)
    total = floats.nansum(dim, keepdim, dtype=dtypes.arithmetic_type(floats.dtype))
    return (total / (~floats.isnan()).sum(dim, keepdim)).to(floats.dtype)


@op(out=True)
def _prod(
    input: Tensor, dim: int | None = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """The product of all elements, or along a dimension."""
    result = sum_dtype(input, dtype)
    factors = cast_for_sum(input, result)
    axis = None if dim is None else wrap_dim(dim, input)
    dims = reduced_dims(input, axis)
    kept = primitives.reduce(PRODUCT, factors._view, dims, result)
    keepdim_shape = kept.shape

    def gradient(grad: Tensor, factors: Tensor) -> Tensor:
        if axis is None or not factors.ndim:
            return grad * product_of_others(factors.flatten(), 0).view(factors.shape)
        return grad.reshape(keepdim_shape) * product_of_others(factors, axis)

    product = wrap_reduced(kept, dims, keepdim)
    return record("prod", product, (factors,), (gradient,), factors=factors)


def product_of_others(factors: Tensor, dim: int) -> Tensor:
    """By running products from both ends: a division would fail at a zero."""

    def before(values: Tensor) -> Tensor:
        shifted = values.roll(1, dim)
        shifted.narrow(dim, 0, min(1, values.size(dim))).fill_(1)
        return shifted.cumprod(dim)

    return before(factors) * before(factors.flip(dim)).flip(dim)


def _all_or_any(combine: Formula, input: Tensor, dim: Dims, keepdim: bool) -> Tensor:
    dims = reduced_dims(input, None) if dim is None else wrap_dims(dim, input)
    flags = primitives.converted(input._view, dtypes.bool)
    kept = primitives.reduce(combine, flags, dims, dtypes.bool)
    if combine is MINIMUM and not input._view.numel:
        primitives.fill(kept, True)
    result = wrap_reduced(kept, dims, keepdim)
    return result.byte() if input.dtype is dtypes.uint8 else result


@op(out=True)
def _all(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    """Whether no element is zero."""
    return _all_or_any(MINIMUM, input, dim, keepdim)


@op(out=True)
def _any(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    """Whether some element is not zero."""
    return _all_or_any(MAXIMUM, input, dim, keepdim)


@op()
def count_nonzero(input: Tensor, dim: Dims = None) -> Tensor:
    """How many elements are not zero."""
    return input.bool().sum(dim)
