"""Functions of a whole matrix: `det`, `slogdet`, `logdet`, `matrix_power`, `matrix_exp`, `cond`."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from trepl.engine.autograd.recording import record
from trepl.engine.dispatch.registry import op, unlisted
from trepl.engine.dispatch.return_types import named_results
from trepl.engine.ops.linalg.decompositions import svd, svdvals
from trepl.engine.ops.linalg.lapack import (
    check_matrices,
    check_square_matrices,
    identity_like,
    on_host,
    require_square,
)
from trepl.engine.ops.linalg.norms import matrix_norm
from trepl.engine.ops.linalg.solvers import inv
from trepl.engine.ops.reductions.sums import product_of_others
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor

_SLOGDET = named_results("linalg_slogdet", "sign logabsdet")
_TAYLOR_TERMS = 18  # For a norm of 1 or less, the next is below float64's precision.


@op(out=True)
def det(A: Tensor) -> Tensor:
    """The determinant of each matrix."""
    check_square_matrices(A=A)

    def gradient(grad: Tensor, A: Tensor, result: Tensor) -> Tensor:
        if checks.all_true(result != 0):
            return (grad * result)[..., None, None] * inv(A).mT
        # The cofactors of a singular matrix, which has no inverse to give them.
        left, values, right = svd(A)
        signs = grad * det(left.detach()) * det(right.detach())
        cofactors = (left * product_of_others(values, -1).unsqueeze(-2)) @ right
        return signs[..., None, None] * cofactors  # type: ignore[no-any-return]

    (result,) = on_host(np.linalg.det, [A._view.shape[:-2]], A=A)
    return record("det", result, (A,), (gradient,), A=A)


@op(out=True)
def slogdet(A: Tensor) -> Any:
    """The sign of each determinant, and the logarithm of its magnitude."""
    check_square_matrices(A=A)
    sign, logarithm = on_host(np.linalg.slogdet, [A._view.shape[:-2]] * 2, A=A)
    record("slogdet", logarithm, (A,), (lambda grad, A: grad[..., None, None] * inv(A).mT,), A=A)
    return _SLOGDET(sign, logarithm)


@op()
def logdet(input: Tensor) -> Tensor:
    """The logarithm of each determinant: NaN for a negative one."""
    check_square_matrices(input=input)
    sign, logarithm = slogdet(input)
    return logarithm.masked_fill(sign < 0, np.nan)  # type: ignore[no-any-return]


@op(out=True)
def matrix_power(A: Tensor, n: int) -> Tensor:
    """Each matrix multiplied by itself `n` times; its inverse, for a negative `n`."""
    require_square(A=A)
    if checks.integer(n, "n") == 0:
        return A.clone().copy_(identity_like(A, A.size(-1)))
    base = inv(A) if n < 0 else A
    result = base.clone()
    for bit in f"{abs(n):b}"[1:]:
        result = result @ result @ base if bit == "1" else result @ result
    return result


@op()
def matrix_exp(A: Tensor) -> Tensor:
    """The exponential of each matrix, by scaling and squaring."""
    checks.require_kind(checks.FLOATS, A=A)
    require_square(A=A)
    if not A.numel() or A.size(-1) == 1:
        return A.exp()
    wide = A.double()
    norms = matrix_norm(wide.detach(), 1, keepdim=True)
    halvings = norms.log2().ceil().nan_to_num(0, 0).clamp_min(0)
    fraction = wide * (-halvings).exp2()
    result = identity = identity_like(wide, A.size(-1))
    for term in range(_TAYLOR_TERMS, 0, -1):
        result = identity + fraction @ result / term
    for done in range(0 if A.is_meta else int(halvings.amax())):
        # Mask the finished matrices before squaring, or they might overflow.
        unfinished = result.where(halvings > done, 0)
        result = (unfinished @ unfinished).where(halvings > done, result)
    return result.where(norms.isfinite(), math.nan).to(A.dtype)


@unlisted(out=True)
def cond(A: Tensor, p: float | str | None = None) -> Tensor:
    """The condition number of each matrix in a `matrix_norm`, by default the 2-norm."""
    checks.one_of((None, "fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf), p=p)
    check_matrices(A=A)
    if p not in (None, 2, -2):
        require_square(A=A)
    if not A.numel():
        return A.sum((-2, -1))
    if p is None or p in (2, -2):
        values = svdvals(A)
        return values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
    singular = slogdet(A.detach()).sign == 0
    regular = A.where(~singular[..., None, None], identity_like(A, A.size(-1)))
    return (matrix_norm(regular, p) * matrix_norm(inv(regular), p)).masked_fill(singular, math.inf)
