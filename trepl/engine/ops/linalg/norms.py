"""Norms and distances: `norm`, `vector_norm`, `matrix_norm`, `dist`, `cdist` and `renorm`."""

from __future__ import annotations

import math
from collections.abc import Sequence

from trepl.core import dtypes
from trepl.core.dtypes import dtype as DType
from trepl.core.strides import replaced
from trepl.engine.dispatch.registry import function, op, unlisted
from trepl.engine.ops.linalg.decompositions import svdvals
from trepl.engine.ops.reductions.statistics import safe_sqrt
from trepl.engine.ops.reductions.sums import reduced_count, reduced_dims, squeeze_reduced
from trepl.engine.ops.shape.cat_split import cat
from trepl.engine.rules import checks
from trepl.engine.rules.checks import FLOATS, Dims, integers, wrap_dims
from trepl.engine.rules.precision import in_float32, widened
from trepl.engine.tensor import Tensor

_CDIST_BLOCK_ELEMENTS = 1 << 22


def _norm_input(input: Tensor, dtype: DType | None) -> Tensor:
    checks.require_kind(FLOATS, input=input)
    if dtype is None:
        return input
    loses = dtypes.promote_types(input.dtype, dtype) is not dtype
    checks.require(not loses, "dtype must hold every value of the input", input=input, dtype=dtype)
    return input.to(dtype)


def _safe_pow(magnitudes: Tensor, exponent: float) -> Tensor:
    """With a gradient of 0 at 0, where the true one may be infinite."""
    if not magnitudes.requires_grad:
        return magnitudes**exponent
    zero = magnitudes == 0
    powers = magnitudes.masked_fill(zero, 1) ** exponent
    return powers.masked_fill(zero, 0 if exponent > 0 else math.inf)


@unlisted(out=True)
def vector_norm(
    x: Tensor,
    ord: float = 2,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    """sum(|x|**ord)**(1/ord). ±inf give the extreme magnitudes, and 0 counts the nonzero."""
    x = _norm_input(x, dtype)
    values, dims = widened(x), reduced_dims(x, dim)
    if ord < 0 or ord == math.inf:
        checks.require_size(reduced_count(x, dims), "this norm needs an element", input=x, ord=ord)
    if ord == 2:
        result = safe_sqrt(values.square().sum(dims, keepdim))
    elif ord == 1:
        result = values.abs().sum(dims, keepdim)
    elif ord == 0:
        result = values.abs().sign().masked_fill(values.isnan(), 1).sum(dims, keepdim)
    elif math.isinf(ord):
        result = (values.abs().amax if ord > 0 else values.abs().amin)(dims, keepdim)
    else:
        result = _safe_pow(_safe_pow(values.abs(), ord).sum(dims, keepdim), 1 / ord)
    return result.to(x.dtype)


@unlisted(out=True)
def matrix_norm(
    input: Tensor,
    ord: float | str = "fro",
    dim: Sequence[int] = (-2, -1),
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    """A norm of each matrix: "fro", "nuc", or that which the vector norm ±1, ±2 or ±inf induces."""
    input = _norm_input(input, dtype)
    checks.require_min_rank(2, input=input)
    checks.one_of(("fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf), ord=ord)
    checks.require(len(integers(dim, "dim")) == 2, "expected two dimensions", dim=dim)
    row_dim, col_dim = dims = wrap_dims(dim, input)
    if ord == "fro":
        return vector_norm(input, 2, dims, keepdim)
    if ord in ("nuc", 2, -2):
        values = svdvals(input.movedim(dims, (-2, -1))).unsqueeze(-2).movedim((-2, -1), dims)
    else:
        values = vector_norm(input, 1, row_dim if ord in (1, -1) else col_dim, keepdim=True)
    if isinstance(ord, str) or (ord > 0 and not reduced_count(values, dims)):
        return values.sum(dims, keepdim)
    extreme = values.amax if ord > 0 else values.amin
    return squeeze_reduced(extreme(dims, keepdim=True), dims, keepdim)


@op(out=True)
def norm(
    input: Tensor,
    p: float | str | None = "fro",
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    """The p-norm of all elements or along dimensions; "fro" is 2, and "nuc" is for matrices."""
    if isinstance(p, str):
        checks.one_of(("fro", "nuc"), p=p)
    if p == "nuc":
        dims = tuple(range(input.ndim)) if dim is None else integers(dim, "dim")
        return matrix_norm(input, p, dims, keepdim, dtype=dtype)
    order = 2 if p is None or isinstance(p, str) else p
    return vector_norm(input, order, dim, keepdim, dtype=dtype)


@op()
def dist(input: Tensor, other: Tensor, p: float = 2) -> Tensor:
    """The p-norm of input - other."""
    return vector_norm(input - other, p)


@function()
def cdist(
    x1: Tensor,
    x2: Tensor,
    p: float = 2.0,
    compute_mode: str = "use_mm_for_euclid_dist_if_necessary",
) -> Tensor:
    """The p-norm distance between each row of x1 and each of x2.

    `compute_mode` is a hint for speed: the differences are always taken exactly.
    """
    modes = (
        "use_mm_for_euclid_dist_if_necessary",
        "use_mm_for_euclid_dist",
        "donot_use_mm_for_euclid_dist",
    )
    checks.one_of(modes, compute_mode=compute_mode)
    checks.same_type(x1=x1, x2=x2)
    checks.require_min_rank(2, x1=x1, x2=x2)
    checks.require(p >= 0, "p cannot be negative", p=p)
    batch = checks.broadcast((x1._view.shape[:-2], x2._view.shape[:-2]))
    if batch is None or x1.size(-1) != x2.size(-1):
        raise checks.size_mismatch(x1=x1, x2=x2)
    x1.new_empty(*batch, x1.size(-2), x2.size(-2))  # If it is too large, fail early.
    order = p if x1.size(-1) else 1
    rows = max(1, _CDIST_BLOCK_ELEMENTS // max(1, math.prod(batch) * x2.size(-2) * x2.size(-1)))
    blocks = [
        vector_norm(block.unsqueeze(-2) - x2.unsqueeze(-3), order, -1)
        for block in x1.split(rows, -2)
    ]
    return cat(blocks, -2)


@op(out=True, in_place=True)
@in_float32
def renorm(input: Tensor, p: float, dim: int, maxnorm: float) -> Tensor:
    """Each slice along `dim` scaled down, if it must be, to a p-norm of `maxnorm`."""
    checks.require_min_rank(2, input=input)
    checks.require(p > 0, "p must be positive", p=p)
    checks.require(maxnorm >= 0, "maxnorm cannot be negative", maxnorm=maxnorm)
    others = replaced(tuple(range(input.ndim)), checks.wrap_dim(dim, input))
    norms = vector_norm(input, p, others, keepdim=True)
    return input * (norms.clamp_max(maxnorm) / (norms + 1e-7)).where(norms > maxnorm, 1)
