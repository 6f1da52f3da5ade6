"""Linear systems, inverses, determinants, and the Cholesky and QR factorisations."""

from __future__ import annotations

from typing import Any

import numpy as np

from trepl.core.errors import TensorError
from trepl.engine.autograd.recording import record, record_outputs
from trepl.engine.dispatch.registry import op, publish, unlisted
from trepl.engine.dispatch.return_types import named_results
from trepl.engine.ops.linalg.lapack import check_matrices, check_system, identity_like, on_host
from trepl.engine.ops.linalg.svd_eigh import svd
from trepl.engine.ops.reductions.basic import product_of_others
from trepl.engine.ops.shape.cat_split import cat
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor

_SLOGDET = named_results("linalg_slogdet", "sign logabsdet")
_QR = named_results("linalg_qr", "Q R")


def is_vector_rhs(A: Tensor, B: Tensor) -> bool:
    return B.ndim == 1 or B.shape == A.shape[:-1]


def _solve(A: Tensor, B: Tensor) -> Tensor:
    check_system(True, A=A, B=B)
    gradients = (
        lambda grad, A, result: -_solve(A.mT, grad) @ result.mT,
        lambda grad, A: _solve(A.mT, grad),
    )
    return record("solve", on_host(np.linalg.solve, A=A, B=B)[0], (A, B), gradients, A=A)


@unlisted(out=True)
def solve(A: Tensor, B: Tensor, *, left: bool = True) -> Tensor:
    """X with A @ X = B; or X @ A = B, without `left`. B may hold vectors."""
    check_matrices(True, A=A)
    if is_vector_rhs(A, B):
        checks.require(left, "vectors need left=True", B=B)
        return _solve(A, B.unsqueeze(-1)).squeeze(-1)
    return _solve(A, B) if left else _solve(A.mT, B.mT).mT


@unlisted(out=True)
def solve_triangular(
    A: Tensor, B: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Tensor:
    """`solve`, for one triangle of A; `unitriangular` takes its diagonal as 1."""
    check_matrices(True, A=A)
    check_matrices(B=B)
    if not left:
        return solve_triangular(A.mT, B.mT, upper=not upper, unitriangular=unitriangular).mT
    if not upper:
        # Elimination on an upper triangle swaps no rows: it is plain back substitution.
        turned = solve_triangular(
            A.flip(-2, -1), B.flip(-2), upper=True, unitriangular=unitriangular
        )
        return turned.flip(-2)
    return _solve(A.triu(1) + identity_like(A, A.size(-1)) if unitriangular else A.triu(), B)


@unlisted(out=True)
def inv(A: Tensor) -> Tensor:
    """The inverse of each matrix."""
    check_matrices(True, A=A)
    (result,) = on_host(np.linalg.inv, A=A)
    return record("inv", result, (A,), (lambda grad, result: -result.mT @ grad @ result.mT,))


publish(["inverse"], inv)


@op(out=True)
def det(A: Tensor) -> Tensor:
    """The determinant of each matrix."""
    check_matrices(True, A=A)

    def gradient(grad: Tensor, A: Tensor, result: Tensor) -> Tensor:
        if (result != 0).all():
            return (grad * result)[..., None, None] * inv(A).mT
        # The cofactors of a singular matrix, which has no inverse to give them.
        left, values, right = svd(A)
        signs = grad * det(left.detach()) * det(right.detach())
        cofactors = (left * product_of_others(values, -1).unsqueeze(-2)) @ right
        return signs[..., None, None] * cofactors  # type: ignore[no-any-return]

    return record("det", on_host(np.linalg.det, A=A)[0], (A,), (gradient,), A=A)


@op(out=True)
def slogdet(A: Tensor) -> Any:
    """The sign of each determinant, and the logarithm of its magnitude."""
    check_matrices(True, A=A)
    sign, logarithm = on_host(np.linalg.slogdet, A=A)
    record("slogdet", logarithm, (A,), (lambda grad, A: grad[..., None, None] * inv(A).mT,), A=A)
    return _SLOGDET(sign, logarithm)


@op()
def logdet(input: Tensor) -> Tensor:
    """The logarithm of each determinant: NaN for a negative one."""
    check_matrices(True, input=input)
    sign, logarithm = slogdet(input)
    return logarithm.masked_fill(sign < 0, np.nan)  # type: ignore[no-any-return]


@op(out=True)
def matrix_power(A: Tensor, n: int) -> Tensor:
    """Each matrix multiplied by itself `n` times; its inverse, for a negative `n`."""
    checks.require_min_rank(2, A=A)
    checks.require_size(A.size(-1) == A.size(-2), "expected square matrices", A=A)
    if checks.integer(n, "n") == 0:
        return A.clone().copy_(identity_like(A, A.size(-1)))
    base = inv(A) if n < 0 else A
    result = base.clone()
    for bit in f"{abs(n):b}"[1:]:
        result = result @ result @ base if bit == "1" else result @ result
    return result


def _numpy_cholesky(matrix: Any) -> Any:
    factor = np.linalg.cholesky(matrix)
    if np.isnan(factor).any():
        raise np.linalg.LinAlgError("Matrix is not positive definite")
    return factor


@unlisted(out=True)
def cholesky(A: Tensor, *, upper: bool = False) -> Tensor:
    """The lower triangle L with L @ L.mT = A, or its transpose."""
    check_matrices(True, A=A)
    if upper:
        return cholesky(A.mT).mT

    def gradient(grad: Tensor, result: Tensor) -> Tensor:
        lower = (result.mT @ grad).tril()
        halfway = solve_triangular(result.mT, (lower + lower.tril(-1).mT) / 2, upper=True)
        return solve_triangular(result, halfway, upper=False, left=False)

    return record("cholesky", on_host(_numpy_cholesky, A=A)[0], (A,), (gradient,))


def _square_qr_gradient(of_q: Tensor, of_r: Tensor, q: Tensor, r: Tensor) -> Tensor:
    mixed = r @ of_r.mT - of_q.mT @ q
    total = of_q + q @ (mixed.tril() + mixed.tril(-1).mT)
    return solve_triangular(r.mT, total, upper=False, left=False)


@unlisted(out=True)
def qr(A: Tensor, mode: str = "reduced") -> Any:
    """Orthogonal Q and upper triangular R with Q @ R = A. `mode` may be "complete" or "r"."""
    check_matrices(A=A)
    checks.one_of(("reduced", "complete", "r"), mode=mode)
    rows, columns = A.shape[-2:]
    shape: Any = "complete" if mode == "complete" else "reduced"
    q, r = on_host(lambda matrix: np.linalg.qr(matrix, shape), A=A)

    def gradient(grads: list[Tensor], results: list[Tensor]) -> Tensor:
        (of_q, of_r), (q, r) = grads, results
        if rows > columns and mode == "complete":
            raise TensorError('mode "complete" has no gradient for a matrix taller than wide', "qr")
        if rows >= columns:
            return _square_qr_gradient(of_q, of_r, q, r)
        of_q = of_q + q @ r[..., rows:] @ of_r[..., rows:].mT
        square = _square_qr_gradient(of_q, of_r[..., :rows], q, r[..., :rows])
        return cat([square, q @ of_r[..., rows:]], -1)

    record_outputs("qr", [q, r], A, gradient, results=[q, r])
    return _QR(A.new_empty(0) if mode == "r" else q, r)
