"""Sums, products, extremes and truth, over all elements or along dimensions."""

from __future__ import annotations

import builtins
from math import prod
from typing import Any

from trepl.core import dtypes
from trepl.core.codegen.formula import MAXIMUM, MINIMUM, PRODUCT, SUM, Formula
from trepl.core.dtypes import dtype as DType
from trepl.core.errors import TensorIndexError
from trepl.core.strides import Shape, contiguous_strides, replaced
from trepl.core.view import View
from trepl.engine.autograd.recording import record
from trepl.engine.dispatch import fast_paths
from trepl.engine.dispatch.pointwise import require_tensors
from trepl.engine.dispatch.registry import method, op, publish
from trepl.engine.dispatch.return_types import named_results
from trepl.engine.ops.indexing.common import (
    Selection,
    as_vector_if_scalar,
    elements_along,
    write_selection,
)
from trepl.engine.ops.pointwise import conditional
from trepl.engine.ops.pointwise.arithmetic import DIV
from trepl.engine.rules import checks
from trepl.engine.rules.checks import Dims, Sizes, wrap_dim, wrap_dims
from trepl.engine.rules.precision import as_floats
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.settings import resolve_dtype


def reduced_dims(input: Tensor, dim: Dims) -> Shape:
    """No dimensions named means all of them."""
    return (dim is not None and wrap_dims(dim, input)) or tuple(range(len(input._view.shape)))


def reduced_count(input: Tensor, dims: Shape) -> int:
    return prod(size for dim, size in enumerate(input._view.shape) if dim in dims)


def wrap_reduced(kept: View, dims: Shape, keepdim: bool) -> Tensor:
    if keepdim:
        return wrap(kept)
    shape = tuple([size for dim, size in enumerate(kept.shape) if dim not in dims])
    return wrap(kept.restride(shape, contiguous_strides(shape)))


def squeeze_reduced(kept: Tensor, dims: Shape, keepdim: bool) -> Tensor:
    """For compositions, which reduce with `keepdim=True`."""
    return kept if keepdim else kept.squeeze(dims)


def sum_dtype(input: Tensor, dtype: DType | None) -> DType:
    """Small integers add up in int64."""
    return resolve_dtype(dtype, input.dtype if input.is_floating_point() else dtypes.int64)


def cast_for_sum(input: Tensor, result: DType) -> Tensor:
    """`dtype=` casts before it sums; a back end can do so on the way only if nothing is lost."""
    return input if dtypes.promote_types(input.dtype, result) is result else input.to(result)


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


publish(["sum"], fast_paths.total(_sum))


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
    """`sum`, passing over NaN."""
    return input.masked_fill(input.isnan(), 0).sum(dim, keepdim, dtype=dtype)


@op(out=True)
def nanmean(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """`mean`, passing over NaN."""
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

    return record(
        "prod", wrap_reduced(kept, dims, keepdim), (factors,), (gradient,), factors=factors
    )


def product_of_others(factors: Tensor, dim: int) -> Tensor:
    """By running products from both ends: a division would fail at a zero."""

    def before(values: Tensor) -> Tensor:
        shifted = values.roll(1, dim)
        shifted.narrow(dim, 0, builtins.min(1, values.size(dim))).fill_(1)
        return shifted.cumprod(dim)

    return before(factors) * before(factors.flip(dim)).flip(dim)


def _all_or_any(combine: Formula, input: Tensor, dim: Dims, keepdim: bool) -> Tensor:
    dims = reduced_dims(input, None) if dim is None else wrap_dims(dim, input)
    kept = primitives.reduce(
        combine, primitives.converted(input._view, dtypes.bool), dims, dtypes.bool
    )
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


def require_nonempty(input: Tensor, dims: Shape) -> None:
    for dim in dims:
        if input.ndim and input._view.shape[dim] == 0:
            rule = f"there is nothing to choose from along dimension {dim}"
            raise TensorIndexError(f"{rule}: {arg_text(input=input)}")


def _min_max(operation: str, combine: Formula, input: Tensor, dim: Dims, keepdim: bool) -> Tensor:
    dims = reduced_dims(input, dim)
    require_nonempty(input, dims)
    kept = primitives.reduce(combine, input._view, dims, input.dtype)
    keepdim_shape = kept.shape

    def gradient(grad: Tensor, input: Tensor, result: Tensor) -> Tensor:
        """Equal extremes share it."""
        wins = (input == result.reshape(keepdim_shape)) | input.isnan()
        return (grad.reshape(keepdim_shape) / wins.sum(dims, keepdim=True)).where(wins, 0)

    return record(operation, wrap_reduced(kept, dims, keepdim), (input,), (gradient,), input=input)


def record_gather(
    operation: str, values: Tensor, input: Tensor, dim: int, indices: Tensor
) -> Tensor:
    """Record that `values` are the elements of `input` at `indices`, which keep `dim`."""
    shape = input._view.shape

    def gradient(grad: Tensor, indices: Tensor) -> Tensor:
        places: Selection = elements_along(dim, indices)
        return write_selection(
            operation, grad.new_zeros(shape), places, grad.reshape(indices.shape), SUM
        )

    return record(operation, values, (input,), (gradient,), indices=indices)


def _min_max_with_indices(
    operation: str, combine: Formula, input: Tensor, dim: int, keepdim: bool
) -> tuple[Tensor, Tensor]:
    dim = wrap_dim(dim, input)
    require_nonempty(input, (dim,))
    source, backend = as_vector_if_scalar(input._view), input._view.storage.backend
    values = primitives.allocate(replaced(source.shape, dim, 1), source.dtype, backend)
    indices = primitives.allocate(values.shape, dtypes.int64, backend)
    if values.numel:
        backend.arg_reduce(combine, values, indices, source, dim)
    keepdim = keepdim and input.ndim > 0
    picked = record_gather(
        operation, wrap_reduced(values, (dim,), keepdim), input, dim, wrap(indices)
    )
    return picked, wrap_reduced(indices, (dim,), keepdim)


def _define_min_max(name: str, word: str, combine: Formula, pairwise: Any) -> None:
    results = named_results(name)

    def over_dims(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
        return _min_max(f"a{name}", combine, input, dim, keepdim)

    def overloaded(
        input: Tensor,
        dim: int | Tensor | None = None,
        keepdim: bool | None = None,
        *,
        other: Tensor | None = None,
    ) -> Any:
        if (isinstance(dim, Tensor) and keepdim is None) or other is not None:
            checks.require(keepdim is None, "no dimension is reduced", other=other, keepdim=keepdim)
            checks.require(
                dim is None or other is None, "give one of the two", dim=dim, other=other
            )
            require_tensors("neither", input, dim if other is None else other)
            return pairwise(input, dim if other is None else other)
        if dim is None:
            return _min_max(name, combine, input, None, bool(keepdim))
        axis = checks.integer(dim, "dim")
        return results(*_min_max_with_indices(name, combine, input, axis, bool(keepdim)))

    def position(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
        checks.require_kind(checks.NUMBERS, input=input)
        if dim is not None:
            return _min_max_with_indices(name, combine, input.detach(), dim, keepdim)[1]
        flat = position(input.detach().flatten(), 0)
        return flat.view((1,) * input.ndim) if keepdim else flat

    over_dims.__name__, over_dims.__doc__ = f"a{name}", f"The {word} values along dimensions."
    position.__name__ = f"arg{name}"
    position.__doc__ = f"Where the {word} value first stands: along `dim`, or in all, flattened."
    overloaded.__name__ = name
    overloaded.__doc__ = (
        f"The {word} element; along `dim`, the {word} values and where each first stands; "
        f"with a second tensor, the {word} of each pair. NaN wins."
    )
    for form in (over_dims, overloaded, position):
        op(out=True)(form)


_define_min_max("max", "greatest", MAXIMUM, conditional.POINTWISE_MAX)
_define_min_max("min", "least", MINIMUM, conditional.POINTWISE_MIN)

_AMINMAX = named_results("aminmax", "min max")


@op(out=True)
def aminmax(input: Tensor, *, dim: int | None = None, keepdim: bool = False) -> Any:
    """The least and the greatest values."""
    return _AMINMAX(input.amin(dim, keepdim), input.amax(dim, keepdim))


@op()
def trace(input: Tensor) -> Tensor:
    """The sum of a matrix's diagonal."""
    checks.require_rank(2, input=input)
    checks.require_kind(checks.NUMBERS, input=input)
    return input.diagonal().sum()
