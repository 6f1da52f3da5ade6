"""Functions of matrices that are composed from products and factorisations."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

from trepl.core import dtypes
from trepl.engine.autograd.recording import record
from trepl.engine.dispatch.registry import op, unlisted
from trepl.engine.dispatch.return_types import named_results
from trepl.engine.ops.linalg import svd_eigh
from trepl.engine.ops.linalg.lapack import check_matrices, check_system, identity_like
from trepl.engine.ops.linalg.norms import matrix_norm
from trepl.engine.ops.linalg.solvers import inv, slogdet, solve_triangular
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor

_LEGACY_SVD = named_results("svd", "U S V")
_TAYLOR_TERMS = 18  # For a norm of 1 or less, the next is below float64's precision.


@op(out=True)
def svd(input: Tensor, some: bool = True, compute_uv: bool = True) -> Any:
    """U, S and V with input = U @ diag(S) @ V.mT: the older form of `linalg.svd`."""
    check_matrices(input=input)
    if not compute_uv:
        values = svd_eigh.svdvals(input)
        left, right = (input.new_zeros(*input.shape[:-2], size, size) for size in input.shape[-2:])
        return _LEGACY_SVD(left, values, right)
    left, values, right = svd_eigh.svd(input, full_matrices=not some)
    return _LEGACY_SVD(left, values, right.mT)


@op(out=True)
def cholesky_solve(input: Tensor, input2: Tensor, upper: bool = False) -> Tensor:
    """X with A @ X = input, given A's Cholesky factor as `input2`."""
    check_system(True, input2=input2, input=input)
    lower = input2.mT if upper else input2
    halfway = solve_triangular(lower.detach(), input.detach(), upper=False)
    result = solve_triangular(lower.detach().mT, halfway, upper=True)

    def of_factor(grad: Tensor, lower: Tensor, result: Tensor) -> Tensor:
        """As in PyTorch, of the whole matrix and not of its triangle alone."""
        of_product = -cholesky_solve(grad, lower) @ result.mT
        return (of_product + of_product.mT) @ lower

    gradients = (lambda grad, lower: cholesky_solve(grad, lower), of_factor)
    return record("cholesky_solve", result, (input, lower), gradients, lower=lower)


@op(out=True)
def cholesky_inverse(input: Tensor, upper: bool = False) -> Tensor:
    """The inverse of each matrix, given its Cholesky factor."""
    check_matrices(True, input=input)
    return cholesky_solve(identity_like(input, input.size(-1)), input, upper)


@op()
def matrix_exp(A: Tensor) -> Tensor:
    """The exponential of each matrix: that of a small fraction of it, squared again and again."""
    checks.require_kind(checks.FLOATS, A=A)
    checks.require_min_rank(2, A=A)
    checks.require_size(A.size(-1) == A.size(-2), "expected square matrices", A=A)
    if not A.numel() or A.size(-1) == 1:
        return A.exp()
    wide = A.double()
    norms = matrix_norm(wide.detach(), 1, keepdim=True)
    halvings = norms.log2().ceil().nan_to_num(0, 0).clamp_min(0)
    fraction = wide * (-halvings).exp2()
    result = identity = identity_like(wide, A.size(-1))
    for term in range(_TAYLOR_TERMS, 0, -1):
        result = identity + fraction @ result / term
    for done in range(int(halvings.amax())):
        # A finished matrix is not squared even in passing: it might overflow.
        unfinished = result.where(halvings > done, 0)
        result = (unfinished @ unfinished).where(halvings > done, result)
    return result.where(norms.isfinite(), math.nan).to(A.dtype)


@unlisted(out=True)
def cond(A: Tensor, p: float | str | None = None) -> Tensor:
    """The condition number of each matrix in a `matrix_norm`, by default the 2-norm."""
    checks.one_of((None, "fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf), p=p)
    check_matrices(p not in (None, 2, -2), A=A)
    if not A.numel():
        return A.sum((-2, -1))
    if p is None or p in (2, -2):
        values = svd_eigh.svdvals(A)
        return values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
    singular = slogdet(A.detach()).sign == 0
    regular = A.where(~singular[..., None, None], identity_like(A, A.size(-1)))
    return (matrix_norm(regular, p) * matrix_norm(inv(regular), p)).masked_fill(singular, math.inf)


@unlisted(out=True)
def multi_dot(tensors: Sequence[Tensor]) -> Tensor:
    """The product of several matrices, in the order that is least work. The ends may be vectors."""
    named = checks.tensor_list(tensors)
    checks.require(len(named) > 1, "expected at least two tensors", **named)
    checks.same_type(**named)
    for place, (name, each) in enumerate(named.items()):
        checks.require_rank((1, 2) if place in (0, len(named) - 1) else 2, **{name: each})
        if place and tensors[place - 1].size(-1) != len(each):
            pair = {f"tensors[{place - 1}]": tensors[place - 1], name: each}
            raise checks.size_mismatch("the inner sizes differ", **pair)
    sizes = [tensors[0].shape[:-1].numel(), *map(len, tensors[1:]), tensors[-1].shape[1:].numel()]

    @functools.cache
    def best_cut(start: int, stop: int) -> tuple[int, int]:
        """The multiplications that these factors need, and where to cut them."""
        ends = sizes[start] * sizes[stop]
        choices = (
            (best_cut(start, cut)[0] + best_cut(cut, stop)[0] + ends * sizes[cut], cut)
            for cut in range(start + 1, stop)
        )
        return min(choices, default=(0, stop))

    def product(start: int, stop: int) -> Tensor:
        cut = best_cut(start, stop)[1]
        return tensors[start] if cut == stop else product(start, cut) @ product(cut, stop)

    return product(0, len(tensors))


@unlisted(out=True)
def vecdot(x: Tensor, y: Tensor, *, dim: int = -1) -> Tensor:
    """The dot products along a dimension, after broadcasting."""
    checks.same_type(x=x, y=y)
    checks.require_kind(checks.FLOATS, x=x)
    checks.common_shape(x=x, y=y)
    wide = dtypes.arithmetic_type(x.dtype)
    return (x.to(wide) * y.to(wide)).sum(dim).to(x.dtype)
