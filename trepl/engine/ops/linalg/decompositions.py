"""Matrix decompositions: `cholesky`, `qr`, `lu`, `eigh` and `svd`."""

from __future__ import annotations

from typing import Any

import numpy as np

from trepl.core.arrays import Array
from trepl.core.errors import TensorError
from trepl.core.strides import Shape
from trepl.engine.autograd.recording import record, record_outputs, tracked
from trepl.engine.dispatch.registry import op, unlisted
from trepl.engine.dispatch.return_types import named_results
from trepl.engine.ops.linalg.lapack import (
    LinAlgError,
    are_small,
    check_matrices,
    check_square_matrices,
    identity_like,
    on_host,
    permutation_matrix,
    small_cholesky,
    small_lu,
)
from trepl.engine.ops.linalg.solvers import solve_triangular
from trepl.engine.ops.shape.cat_split import cat
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text

_QR = named_results("linalg_qr", "Q R")
_LU = named_results("linalg_lu", "P L U")
_LU_FACTOR = named_results("linalg_lu_factor", "LU pivots")
_EIGH = named_results("linalg_eigh", "eigenvalues eigenvectors")
_SVD = named_results("linalg_svd", "U S Vh")
_LEGACY_SVD = named_results("svd", "U S V")
_SVD_DRIVERS = (None, "gesvd", "gesvdj", "gesvda")


def _diagonal_shape(A: Tensor) -> Shape:
    shape = A._view.shape
    return *shape[:-2], min(shape[-2:])


def _numpy_cholesky(matrix: Any) -> Any:
    factor = np.linalg.cholesky(matrix)
    if np.isnan(factor).any():
        raise np.linalg.LinAlgError("Matrix is not positive definite")
    return factor


@unlisted(out=True)
def cholesky(A: Tensor, *, upper: bool = False) -> Tensor:
    """The lower triangle L with L @ L.mT = A, or its transpose."""
    check_square_matrices(A=A)
    if upper:
        return cholesky(A.mT).mT

    def gradient(grad: Tensor, result: Tensor) -> Tensor:
        lower = (result.mT @ grad).tril()
        halfway = solve_triangular(result.mT, (lower + lower.tril(-1).mT) / 2, upper=True)
        return solve_triangular(result, halfway, upper=False, left=False)

    result = small_cholesky(A) if are_small(A) else None
    if result is None or result.isnan().any():  # LAPACK reports a failure.
        (result,) = on_host(_numpy_cholesky, [A._view.shape], A=A)
    return record("cholesky", result, (A,), (gradient,))


def _square_qr_gradient(grad_q: Tensor, grad_r: Tensor, q: Tensor, r: Tensor) -> Tensor:
    mixed = r @ grad_r.mT - grad_q.mT @ q
    total = grad_q + q @ (mixed.tril() + mixed.tril(-1).mT)
    return solve_triangular(r.mT, total, upper=False, left=False)


@unlisted(out=True)
def qr(A: Tensor, mode: str = "reduced") -> Any:
    """Orthogonal Q and upper triangular R with Q @ R = A. `mode` may be "complete" or "r"."""
    check_matrices(A=A)
    checks.one_of(("reduced", "complete", "r"), mode=mode)
    *batch, rows, columns = A._view.shape
    inner, numpy_mode = (rows, mode) if mode == "complete" else (min(rows, columns), "reduced")
    q, r = on_host(np.linalg.qr, [(*batch, rows, inner), (*batch, inner, columns)], numpy_mode, A=A)

    def gradient(grads: list[Tensor], results: list[Tensor]) -> Tensor:
        (grad_q, grad_r), (q, r) = grads, results
        if rows > columns and mode == "complete":
            raise TensorError('mode "complete" has no gradient for a matrix taller than wide', "qr")
        if rows >= columns:
            return _square_qr_gradient(grad_q, grad_r, q, r)
        grad_q = grad_q + q @ r[..., rows:] @ grad_r[..., rows:].mT
        square = _square_qr_gradient(grad_q, grad_r[..., :rows], q, r[..., :rows])
        return cat([square, q @ grad_r[..., rows:]], -1)

    record_outputs("qr", [q, r], A, gradient, results=[q, r])
    return _QR(A.new_empty(0) if mode == "r" else q, r)


def _swap_rows(matrix: Array, swaps: list[int]) -> None:
    for row, other in enumerate(swaps):
        if row != other:
            matrix[row], matrix[other] = matrix[other], matrix[row].copy()


def _lu_in_place(matrix: Array) -> list[int]:
    """NumPy offers no LU. This is recursive, so that the work is matrix products.

    Row i was swapped with row result[i].
    """
    count = min(matrix.shape)
    if count == 1:
        column = matrix[:, 0]
        swaps = [int(abs(column).argmax())]
        _swap_rows(matrix, swaps)
        column[1:] /= column[0] or 1
        return swaps
    half = count // 2
    left, right = matrix[:, :half], matrix[:, half:]
    _swap_rows(right, first := _lu_in_place(left))
    if half > 1:
        right[:half] = np.linalg.solve(np.tril(left[:half], -1) + np.eye(half), right[:half])
    right[half:] -= left[half:] @ right[:half]
    _swap_rows(left[half:], later := _lu_in_place(right[half:]))
    return first + [row + half for row in later]


def _lu_batched(matrices: Array) -> tuple[Array, Array]:
    packed = matrices.copy()
    each = packed.reshape(-1, *packed.shape[-2:]) if packed.size else ()
    pivots = np.array([_lu_in_place(matrix) for matrix in each]) + 1
    return packed, pivots.reshape(*packed.shape[:-2], min(packed.shape[-2:]))


def _lu_gradient(grad: Tensor, result: Tensor, pivots: Tensor) -> Tensor:
    """A rectangular matrix is padded with the identity, and takes the formula for a square one."""
    *batch, rows, columns = result.shape
    size = max(rows, columns)
    identity = identity_like(result, size)
    packed, padded = identity.expand(*batch, size, size).clone(), grad.new_zeros(*batch, size, size)
    packed[..., :rows, :columns], padded[..., :rows, :columns] = result, grad
    lower, upper = packed.tril(-1) + identity, packed.triu()
    inner = (lower.mT @ padded.tril(-1)).tril(-1) + (padded.triu() @ upper.mT).triu()
    halfway = solve_triangular(lower.mT, inner, upper=True)
    square_grad = solve_triangular(upper.mT, halfway, upper=False, left=False)
    return permutation_matrix(pivots, result) @ square_grad[..., :rows, :columns]


def _lu_factor(A: Tensor, pivot: bool) -> tuple[Tensor, Tensor]:
    check_matrices(A=A)
    checks.require(pivot, "rows are always pivoted", pivot=pivot)
    if are_small(A):
        packed, pivots = small_lu(A)
    else:
        packed, swaps = on_host(_lu_batched, [A._view.shape, _diagonal_shape(A)], A=A)
        pivots = swaps.int()
    return record("lu", packed, (A,), (_lu_gradient,), pivots=pivots), pivots


@unlisted(out=True)
def lu_factor(A: Tensor, *, pivot: bool = True) -> Any:
    """L, without its unit diagonal, and U in one matrix; and the pivots, counting from 1."""
    packed, pivots = _lu_factor(A, pivot)
    if checks.any_true(packed.diagonal(0, -2, -1) == 0):
        raise LinAlgError(f"singular matrix: {arg_text(A=A)}")
    return _LU_FACTOR(packed, pivots)


@unlisted(out=True)
def lu(A: Tensor, *, pivot: bool = True) -> Any:
    """A permutation P, and lower and upper triangles with P @ L @ U = A."""
    packed, pivots = _lu_factor(A, pivot)
    count = pivots.size(-1)
    lower = packed[..., :count].tril(-1) + identity_like(A, A.size(-2))[:, :count]
    return _LU(permutation_matrix(pivots, packed), lower, packed[..., :count, :].triu())


def _divide_by_gaps(values: Tensor, spectrum: Tensor) -> Tensor:
    """values[i, j] / (spectrum[j] - spectrum[i]); 0 on the diagonal, and for 0 over 0."""
    gaps = spectrum.unsqueeze(-2) - spectrum.unsqueeze(-1)
    unused = identity_like(gaps, gaps.size(-1)).bool() | ((values == 0) & (gaps == 0))
    return (values / gaps.masked_fill(unused, 1)).masked_fill(unused, 0)


@unlisted(out=True)
def eigh(A: Tensor, UPLO: str = "L") -> Any:
    """The ascending eigenvalues and the eigenvectors of symmetric matrices, from one triangle."""
    check_square_matrices(A=A)
    checks.one_of(("L", "U", "l", "u"), UPLO=UPLO)
    results = on_host(np.linalg.eigh, [_diagonal_shape(A), A._view.shape], UPLO.upper(), A=A)

    def gradient(grads: list[Tensor], results: list[Tensor]) -> Tensor:
        values, vectors = results
        projected = vectors.mT @ grads[1]
        inner = _divide_by_gaps((projected - projected.mT) / 2, values) + grads[0].diag_embed()
        return vectors @ inner @ vectors.mT

    record_outputs("eigh", results, A, gradient, results=results)
    return _EIGH(*results)


@unlisted(out=True)
def eigvalsh(A: Tensor, UPLO: str = "L") -> Tensor:
    """The ascending eigenvalues of symmetric matrices."""
    return eigh(A, UPLO).eigenvalues  # type: ignore[no-any-return]


@unlisted(out=True)
def svd(A: Tensor, full_matrices: bool = True, *, driver: str | None = None) -> Any:
    """U, S and Vh with A = U @ diag(S) @ Vh. `driver` is a hint for speed."""
    check_matrices(A=A)
    checks.one_of(_SVD_DRIVERS, driver=driver)
    *batch, height, width = A._view.shape
    rank = min(height, width)
    left_count, right_count = (height, width) if full_matrices else (rank, rank)
    shapes = (*batch, height, left_count), (*batch, rank), (*batch, right_count, width)
    results = on_host(np.linalg.svd, shapes, full_matrices, A=A)

    def gradient(grads: list[Tensor], results: list[Tensor]) -> Tensor:
        left, values, right = results[0][..., :rank], results[1], results[2].mT[..., :rank]
        grad_left, grad_values, grad_right = grads[0][..., :rank], grads[1], grads[2].mT[..., :rank]
        columns, rows = values.unsqueeze(-2), values.unsqueeze(-1)
        left_proj, right_proj = left.mT @ grad_left, right.mT @ grad_right
        skew = (left_proj - left_proj.mT) * columns + rows * (right_proj - right_proj.mT)
        inner = _divide_by_gaps(skew, values * values) + grad_values.diag_embed()
        total = left @ inner @ right.mT
        # What the vectors' gradients have outside the span of the vectors themselves.
        inverse = columns.masked_fill(columns == 0, 1).reciprocal()
        total = total + ((grad_left - left @ left_proj) * inverse) @ right.mT
        return total + left @ ((grad_right - right @ right_proj) * inverse).mT

    record_outputs("svd", results, A, gradient, results=results)
    return _SVD(*results)


@unlisted(out=True)
def svdvals(A: Tensor, *, driver: str | None = None) -> Tensor:
    """The singular values, in descending order."""
    checks.one_of(_SVD_DRIVERS, driver=driver)
    if tracked(A):
        return svd(A, full_matrices=False).S  # type: ignore[no-any-return]
    check_matrices(A=A)
    return on_host(np.linalg.svdvals, [_diagonal_shape(A)], A=A)[0]


@op(out=True)
def _svd(input: Tensor, some: bool = True, compute_uv: bool = True) -> Any:
    """U, S and V with input = U @ diag(S) @ V.mT: the older form of `linalg.svd`."""
    check_matrices(input=input)
    if not compute_uv:
        values = svdvals(input)
        left, right = (input.new_zeros(*input.shape[:-2], size, size) for size in input.shape[-2:])
        return _LEGACY_SVD(left, values, right)
    left, values, right = svd(input, full_matrices=not some)
    return _LEGACY_SVD(left, values, right.mT)
