"""Extremes: `max`, `min`, `amax`, `amin`, `argmax`, `argmin` and `aminmax`."""

from __future__ import annotations

from typing import Any

from trepl.core import dtypes
from trepl.core.codegen.formula import MAXIMUM, MINIMUM, SUM, Formula
from trepl.core.errors import TensorIndexError
from trepl.core.strides import Shape, replaced
from trepl.engine.autograd.recording import record
from trepl.engine.dispatch.pointwise import require_tensors
from trepl.engine.dispatch.registry import op
from trepl.engine.dispatch.return_types import named_results
from trepl.engine.ops.indexing.selection import as_vector_if_scalar, elements_along, write_selection
from trepl.engine.ops.pointwise.clamp import POINTWISE_MAX, POINTWISE_MIN
from trepl.engine.ops.reductions.sums import reduced_dims, wrap_reduced
from trepl.engine.rules import checks
from trepl.engine.rules.checks import Dims, wrap_dim
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.engine.tensor.describe import arg_text


def require_nonempty(input: Tensor, dims: Shape) -> None:
    for dim in dims:
        if input.ndim and input._view.shape[dim] == 0:
            rule = f"there is nothing to choose from along dimension {dim}"
            raise TensorIndexError(f"{rule}: {arg_text(input=input)}")


def record_gather(
    operation: str, values: Tensor, input: Tensor, dim: int, indices: Tensor
) -> Tensor:
    """Record the gradient of `values` as `input.gather(dim, indices)`; `indices` keeps `dim`."""
    shape = input._view.shape

    def gradient(grad: Tensor, indices: Tensor) -> Tensor:
        zeros, selection = grad.new_zeros(shape), elements_along(dim, indices)
        return write_selection(operation, zeros, selection, grad.reshape(indices.shape), SUM)

    return record(operation, values, (input,), (gradient,), indices=indices)


def _min_max(operation: str, combine: Formula, input: Tensor, dim: Dims, keepdim: bool) -> Tensor:
    dims = reduced_dims(input, dim)
    require_nonempty(input, dims)
    kept = primitives.reduce(combine, input._view, dims, input.dtype)
    keepdim_shape = kept.shape

    def gradient(grad: Tensor, input: Tensor, result: Tensor) -> Tensor:
        """Ties share the gradient equally."""
        wins = (input == result.reshape(keepdim_shape)) | input.isnan()
        return (grad.reshape(keepdim_shape) / wins.sum(dims, keepdim=True)).where(wins, 0)

    return record(operation, wrap_reduced(kept, dims, keepdim), (input,), (gradient,), input=input)


def _min_max_with_indices(
    operation: str, combine: Formula, input: Tensor, dim: int, keepdim: bool
) -> tuple[Tensor, Tensor]:
    dim = wrap_dim(dim, input)
    require_nonempty(input, (dim,))
    source, backend = as_vector_if_scalar(input._view), input._view.storage.backend
    values = primitives.allocate(replaced(source.shape, dim, 1), source.dtype, backend)
    indices = primitives.allocate(values.shape, dtypes.int64, backend)
    if values.numel:
        primitives.backend_of(source).arg_reduce(combine, values, indices, source, dim)
    keepdim = keepdim and input.ndim > 0
    extremes = wrap_reduced(values, (dim,), keepdim)
    extremes = record_gather(operation, extremes, input, dim, wrap(indices))
    return extremes, wrap_reduced(indices, (dim,), keepdim)


def _define_min_max(name: str, word: str, combine: Formula, pairwise: Any) -> None:
    results = named_results(name)

    def values_only(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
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
            rule = "give one of the two"
            checks.require(dim is None or other is None, rule, dim=dim, other=other)
            second = dim if other is None else other
            require_tensors("neither", input, second)
            return pairwise(input, second)
        if dim is None:
            return _min_max(name, combine, input, None, bool(keepdim))
        axis = checks.integer(dim, "dim")
        return results(*_min_max_with_indices(name, combine, input, axis, bool(keepdim)))

    def arg_extreme(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
        checks.require_kind(checks.NUMBERS, input=input)
        if dim is not None:
            return _min_max_with_indices(name, combine, input.detach(), dim, keepdim)[1]
        flat = arg_extreme(input.detach().flatten(), 0)
        return flat.view((1,) * input.ndim) if keepdim else flat

    values_only.__name__, values_only.__doc__ = f"a{name}", f"The {word} values along dimensions."
    arg_extreme.__name__ = f"arg{name}"
    arg_extreme.__doc__ = f"The first index of the {word} value: along `dim`, or else flattened."
    overloaded.__name__ = name
    overloaded.__doc__ = (
        f"The {word} element; along `dim`, the {word} values and their first indices; "
        f"with a second tensor, the {word} of each pair. NaN propagates."
    )
    for form in (values_only, overloaded, arg_extreme):
        op(out=True)(form)


_define_min_max("max", "greatest", MAXIMUM, POINTWISE_MAX)
_define_min_max("min", "least", MINIMUM, POINTWISE_MIN)

_AMINMAX = named_results("aminmax", "min max")


@op(out=True)
def aminmax(input: Tensor, *, dim: int | None = None, keepdim: bool = False) -> Any:
    """The least and the greatest values."""
    return _AMINMAX(input.amin(dim, keepdim), input.amax(dim, keepdim))
