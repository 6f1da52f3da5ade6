"""Matrices that may lack full rank: `matrix_rank`, `pinv` and `lstsq`."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.arrays import Array
from trepl.engine.autograd.recording import record
from trepl.engine.dispatch.registry import op, unlisted
from trepl.engine.dispatch.return_types import named_results
from trepl.engine.ops.linalg.decompositions import eigh, eigvalsh, svd, svdvals
from trepl.engine.ops.linalg.lapack import check_matrices, check_system, on_host
from trepl.engine.ops.linalg.solvers import is_vector_rhs
from trepl.engine.rules import checks
from trepl.engine.rules.promotion import Operand
from trepl.engine.rules.type_info import finfo
from trepl.engine.tensor import Tensor

_LSTSQ = named_results("linalg_lstsq", "solution residuals rank singular_values")


def _above_tolerance(
    singular_values: Tensor, A: Tensor, atol: Operand | None, rtol: Operand | None
) -> Tensor:
    """Which singular values count as more than rounding error."""
    if not singular_values.size(-1):
        return singular_values.bool()
    absolute = singular_values.new_tensor(0 if atol is None else atol, dtype=dtypes.float64)
    default = absolute.new_tensor(finfo(A.dtype).eps * max(A.shape[-2:])).where(absolute <= 0, 0)
    relative = default if rtol is None else absolute.new_tensor(rtol)
    return singular_values > absolute.maximum(relative * singular_values.amax(-1)).unsqueeze(-1)


@unlisted(out=True)
def matrix_rank(
    A: Tensor,
    tol: Operand | None = None,
    hermitian: bool = False,
    *,
    atol: Operand | None = None,
    rtol: Operand | None = None,
) -> Tensor:
    """How many singular values exceed both `atol` and `rtol` times the largest."""
    if tol is not None:
        checks.require(atol is None and rtol is None, "give tol, or atol and rtol", tol=tol)
        atol, rtol = tol, 0
    singular_values = eigvalsh(A.detach()).abs() if hermitian else svdvals(A.detach())
    return _above_tolerance(singular_values, A, atol, rtol).sum(-1)


@unlisted(out=True)
def pinv(
    A: Tensor,
    rcond: Operand | None = None,
    hermitian: bool = False,
    *,
    atol: Operand | None = None,
    rtol: Operand | None = None,
) -> Tensor:
    """The Moore-Penrose pseudo-inverse. The tolerances are those of `matrix_rank`."""
    if rcond is not None:
        checks.require(atol is None and rtol is None, "give rcond, or atol and rtol", rcond=rcond)
        rtol = rcond
    if hermitian:
        values, left = eigh(A.detach())
        right = left.mT
    else:
        left, values, right = svd(A.detach(), full_matrices=False)
    inverted = values.reciprocal().where(_above_tolerance(values.abs(), A, atol, rtol), 0)
    result: Tensor = (right.mT * inverted.unsqueeze(-2)) @ left.mT
    return record("pinv", result, (A,), (_pinv_gradient,), A=A)


@op(out=True)
def pinverse(
    A: Tensor,
    rcond: Operand | None = None,
    hermitian: bool = False,
    *,
    atol: Operand | None = None,
    rtol: Operand | None = None,
) -> Tensor:
    """`linalg.pinv`, but without a tolerance `rcond` is 1e-15, whatever the dtype."""
    if rcond is None and atol is None and rtol is None:
        rcond = 1e-15
    return pinv(A, rcond, hermitian, atol=atol, rtol=rtol)


def _pinv_gradient(grad: Tensor, A: Tensor, result: Tensor) -> Tensor:
    outside_columns = grad.mT - A @ (result @ grad.mT)
    outside_rows = grad.mT - (grad.mT @ result) @ A
    return (
        outside_columns @ (result @ result.mT)
        + (result.mT @ result) @ outside_rows
        - result.mT @ grad @ result.mT
    )


def _pinv_by_qr(matrices: Array) -> Array:
    """The pseudo-inverses of matrices of full rank. As in LAPACK, zeros give zeros."""
    rows, columns = matrices.shape[-2:]
    if rows < columns:
        return _pinv_by_qr(matrices.mT).mT
    nonzero = matrices.any((-2, -1), keepdims=True)
    q, r = np.linalg.qr(np.where(nonzero, matrices, np.eye(rows, columns)))
    rounding = rows * np.finfo(r.dtype).eps * np.abs(r).max(-2, initial=0)
    if (np.abs(r.diagonal(0, -2, -1)) <= rounding).any():
        raise np.linalg.LinAlgError('driver "gels" needs a matrix of full rank')
    return np.linalg.solve(r, q.mT) * nonzero


def _pinv_by_svd(matrices: Array, rcond: float) -> tuple[Array, Array, Array]:
    """The pseudo-inverses, the ranks and the singular values."""
    left, values, right = np.linalg.svd(matrices.astype(np.float64), full_matrices=False)
    kept = values > rcond * values[..., :1]
    inverted = np.where(kept, 1 / values, 0)[..., None, :]
    return (right.mT * inverted) @ left.mT, np.asarray(kept.sum(-1)), values


def _update_estimate(
    estimate: tuple[float, Array], column: Array, diagonal: float, which: int
) -> tuple[float, Array]:
    """One step of Bischof's incremental estimate of an extreme singular value and its vector."""
    value, vector = estimate
    rotation, values, _ = np.linalg.svd(np.array([[value, vector @ column], [0, diagonal]]))
    return values[which], np.append(rotation[0, which] * vector, rotation[1, which])


def _pivoted_basis(matrix: Array, rcond: float) -> Array:
    """Q.T of a QR with column pivoting, stopped when the condition number passes 1 / rcond."""
    rest = matrix.astype(np.float64)
    basis = np.empty((min(matrix.shape), len(matrix)))
    for rank in range(len(basis)):
        pivot = np.einsum("ij,ij->j", rest, rest).argmax()
        column = basis[:rank] @ matrix[:, pivot]
        residual = rest[:, pivot] - (basis[:rank] @ rest[:, pivot]) @ basis[:rank]
        length = float(np.linalg.norm(residual))
        if not length:
            return basis[:rank]
        if not rank:
            largest = least = length, np.ones(1)
        else:
            largest = _update_estimate(largest, column, length, 0)
            least = _update_estimate(least, column, length, -1)
            if largest[0] * rcond > least[0]:
                return basis[:rank]
        basis[rank] = residual / length
        rest -= np.outer(basis[rank], basis[rank] @ rest)
        rest[:, pivot] = 0
    return basis


def _pinv_by_pivoted_qr(matrices: Array, rcond: float) -> tuple[Array, Array, Array]:
    """Pivoting is slow in NumPy, so the SVD serves for matrices that are clearly of full rank."""
    rows, columns = matrices.shape[-2:]
    margin = 1 if rows >= columns else 2 * math.sqrt(columns)  # QR sees only the pivot columns.
    inverses, ranks, values = _pinv_by_svd(matrices, rcond * margin)
    for batch in map(tuple, np.argwhere(ranks < min(rows, columns))):
        matrix = matrices[batch] / (values[batch][0] or 1)  # So that no square overflows.
        basis = _pivoted_basis(matrix, rcond)
        inverses[batch] = _pinv_by_svd(basis @ matrices[batch], 0)[0] @ basis
        ranks[batch] = len(basis)
    return inverses, ranks, values


def _effective_rcond(A: Tensor, rcond: float | None, driver: str | None) -> float:
    """Each LAPACK driver has its own way to ask for the machine's precision."""
    eps = finfo(A.dtype).eps
    if rcond is None:
        return eps * max(A.shape[-2:])
    if driver == "gelsd" and not 0 < rcond < 1:
        return eps / 2
    return eps if driver == "gelss" and rcond < 0 else max(float(rcond), 0)


@unlisted(out=True)
def lstsq(A: Tensor, B: Tensor, rcond: float | None = None, *, driver: str | None = None) -> Any:
    """The least X that minimises |A @ X - B|.

    "gelsy", the default, drops columns until the condition number is at most 1 / `rcond`. "gelsd"
    and "gelss" drop the singular values up to `rcond` times the largest. "gels" drops nothing.
    """
    checks.one_of((None, "gels", "gelsy", "gelsd", "gelss"), driver=driver)
    check_matrices(A=A)
    checks.require_rank((A.ndim - 1, A.ndim), B=B)
    vectors = is_vector_rhs(A, B)
    targets = B.unsqueeze(-1) if vectors else B
    check_system(A=A, B=targets)
    *batch, rows, columns = A._view.shape
    shapes = (*batch, columns, rows), (*batch,), (*batch, min(rows, columns))
    by_svd = driver in ("gelsd", "gelss")
    if driver == "gels":
        (inverse,) = on_host(_pinv_by_qr, shapes[:1], A=A)
        rank, values, has_residuals = A.new_empty(0), A.new_empty(0), rows > columns
    else:
        invert = _pinv_by_svd if by_svd else _pinv_by_pivoted_qr
        cutoff = _effective_rcond(A, rcond, driver)
        inverse, rank, values = on_host(invert, shapes, cutoff, A=A)
        has_residuals = by_svd and rows > columns and bool((rank == columns).all())
    solution = record("lstsq", inverse, (A,), (_pinv_gradient,), A=A) @ targets
    return _LSTSQ(
        solution.squeeze(-1) if vectors else solution,
        (A @ solution - targets).square().sum(-2) if has_residuals else A.new_empty(0),
        rank.to(dtypes.int64),
        values if by_svd else A.new_empty(0),
    )
