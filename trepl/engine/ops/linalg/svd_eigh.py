"""Eigenvalues and singular values, and what follows from them."""

from __future__ import annotations

from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.engine.autograd.recording import record, record_outputs, tracked
from trepl.engine.dispatch.registry import op, unlisted
from trepl.engine.dispatch.return_types import named_results
from trepl.engine.ops.linalg.lapack import check_matrices, identity_like, on_host
from trepl.engine.rules import checks
from trepl.engine.rules.promotion import Operand
from trepl.engine.rules.type_info import finfo
from trepl.engine.tensor import Tensor

_EIGH = named_results("linalg_eigh", "eigenvalues eigenvectors")
_SVD = named_results("linalg_svd", "U S Vh")
_SVD_DRIVERS = (None, "gesvd", "gesvdj", "gesvda")


def _divide_by_gaps(values: Tensor, spectrum: Tensor) -> Tensor:
    """values[i, j] / (spectrum[j] - spectrum[i]); 0 on the diagonal, and for 0 over 0."""
    gaps = spectrum.unsqueeze(-2) - spectrum.unsqueeze(-1)
    unused = identity_like(gaps, gaps.size(-1)).bool() | ((values == 0) & (gaps == 0))
    return (values / gaps.masked_fill(unused, 1)).masked_fill(unused, 0)


@unlisted(out=True)
def eigh(A: Tensor, UPLO: str = "L") -> Any:
    """The rising eigenvalues and the eigenvectors of symmetric matrices, given by one triangle."""
    check_matrices(True, A=A)
    checks.one_of(("L", "U", "l", "u"), UPLO=UPLO)
    triangle: Any = UPLO.upper()
    results = on_host(lambda matrix: np.linalg.eigh(matrix, triangle), A=A)

    def gradient(grads: list[Tensor], results: list[Tensor]) -> Tensor:
        values, vectors = results
        turned = vectors.mT @ grads[1]
        inner = _divide_by_gaps((turned - turned.mT) / 2, values) + grads[0].diag_embed()
        return vectors @ inner @ vectors.mT

    record_outputs("eigh", results, A, gradient, results=results)
    return _EIGH(*results)


@unlisted(out=True)
def eigvalsh(A: Tensor, UPLO: str = "L") -> Tensor:
    """The rising eigenvalues of symmetric matrices."""
    return eigh(A, UPLO).eigenvalues  # type: ignore[no-any-return]


@unlisted(out=True)
def svd(A: Tensor, full_matrices: bool = True, *, driver: str | None = None) -> Any:
    """U, S and Vh with A = U @ diag(S) @ Vh. `driver` is a hint for speed."""
    check_matrices(A=A)
    checks.one_of(_SVD_DRIVERS, driver=driver)
    results = on_host(lambda matrix: np.linalg.svd(matrix, full_matrices), A=A)
    rank = min(A.shape[-2:])

    def gradient(grads: list[Tensor], results: list[Tensor]) -> Tensor:
        left, values, right = results[0][..., :rank], results[1], results[2].mT[..., :rank]
        of_left, of_values, of_right = grads[0][..., :rank], grads[1], grads[2].mT[..., :rank]
        columns, rows = values.unsqueeze(-2), values.unsqueeze(-1)
        left_turn, right_turn = left.mT @ of_left, right.mT @ of_right
        turns = (left_turn - left_turn.mT) * columns + rows * (right_turn - right_turn.mT)
        total = left @ (_divide_by_gaps(turns, values * values) + of_values.diag_embed()) @ right.mT
        # What the vectors' gradients have outside the span of the vectors themselves.
        inverse = columns.masked_fill(columns == 0, 1).reciprocal()
        total = total + ((of_left - left @ left_turn) * inverse) @ right.mT
        return total + left @ ((of_right - right @ right_turn) * inverse).mT

    record_outputs("svd", results, A, gradient, results=results)
    return _SVD(*results)


@unlisted(out=True)
def svdvals(A: Tensor, *, driver: str | None = None) -> Tensor:
    """The falling singular values."""
    checks.one_of(_SVD_DRIVERS, driver=driver)
    if tracked(A):
        return svd(A, full_matrices=False).S  # type: ignore[no-any-return]
    check_matrices(A=A)
    return on_host(lambda matrix: np.linalg.svd(matrix, compute_uv=False), A=A)[0]


def _above_tolerance(
    sizes: Tensor, A: Tensor, atol: Operand | None, rtol: Operand | None
) -> Tensor:
    """Which singular values count as more than rounding error."""
    if not sizes.size(-1):
        return sizes.bool()
    absolute = sizes.new_tensor(0 if atol is None else atol, dtype=dtypes.float64)
    usual = absolute.new_tensor(finfo(A.dtype).eps * max(A.shape[-2:])).where(absolute <= 0, 0)
    relative = usual if rtol is None else absolute.new_tensor(rtol)
    return sizes > absolute.maximum(relative * sizes.amax(-1)).unsqueeze(-1)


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
    sizes = eigvalsh(A.detach()).abs() if hermitian else svdvals(A.detach())
    return _above_tolerance(sizes, A, atol, rtol).sum(-1)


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
