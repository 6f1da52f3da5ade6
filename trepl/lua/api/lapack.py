"""The functions named after LAPACK's. A system A X = B is given with B first."""

from typing import Any

import trepl as torch
from trepl.engine.ops.linalg import lapack
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.lua.api.signatures import Function, define


def _columns(B: Tensor) -> Tensor:
    return B.unsqueeze(1) if B.ndim == 1 else B


def _lower(A: Tensor, uplo: str) -> Tensor:
    """A matrix whose lower half is the half of A that `uplo` names; and back again."""
    return A.t() if uplo == "U" else A


def _identity(A: Tensor, columns: int) -> Tensor:
    return torch.eye(len(A), columns, dtype=A.dtype, device=A.device)


def _gesv(B: Tensor, A: Tensor) -> tuple[Tensor, Tensor]:
    return torch.linalg.solve(A, _columns(B)), torch.linalg.lu_factor(A).LU


def _gels(B: Tensor, A: Tensor) -> tuple[Tensor, Tensor]:
    solution = torch.linalg.lstsq(A, _columns(B), driver="gels").solution
    is_wide = A.size(0) < A.size(1)
    return solution, lapack.geqrf(A.t())[0].t() if is_wide else lapack.geqrf(A)[0]


def _trtrs(B: Tensor, A: Tensor, uplo: str, trans: str, diag: str) -> tuple[Tensor, Tensor]:
    checks.require(diag == "U" or A.diagonal().all(), "the matrix is singular", A=A)
    solution = torch.linalg.solve_triangular(
        A.t() if trans == "T" else A,
        _columns(B),
        upper=(uplo == "U") != (trans == "T"),
        unitriangular=diag == "U",
    )
    return solution, A.clone()


def _symeig(A: Tensor, vectors: str, uplo: str) -> Any:
    return torch.linalg.eigh(A, uplo)


def _eig(A: Tensor, vectors: str) -> tuple[Tensor, Tensor]:
    values, basis = lapack.geev(A)
    return values, basis if vectors == "V" else A.new_empty(0)


def _svd(A: Tensor, extent: str) -> tuple[Tensor, Tensor, Tensor]:
    left, singular_values, right = torch.linalg.svd(A, full_matrices=extent == "A")
    return left, singular_values, right.t()


def _potrs(B: Tensor, A: Tensor, uplo: str) -> Tensor:
    lower = _lower(A, uplo)
    halfway = _trtrs(B, lower, "L", "N", "N")[0]
    return _trtrs(halfway, lower, "L", "T", "N")[0]


def _pstrf(A: Tensor, uplo: str, tolerance: float) -> tuple[Tensor, Tensor]:
    lower, order = lapack.pstrf(_lower(A, uplo), tolerance)
    return _lower(lower, uplo), (order + 1).int()


def _ormqr(A: Tensor, tau: Tensor, mat: Tensor, side: str, trans: str) -> Tensor:
    if side == "L":
        return lapack.ormqr(A, tau, mat, trans == "T")
    return lapack.ormqr(A, tau, mat.t(), trans == "N").t()


_ROUTINES: dict[str, tuple[str, Function]] = {
    "gesv": ("[out] [out2] B A", _gesv),
    "gels": ("[out] [out2] B A", _gels),
    "trtrs": ("[out] [out2] B A [uplo='U'] [trans='N'] [diag='N']", _trtrs),
    "symeig": ("[out] [out2] A [vectors='N'] [uplo='U']", _symeig),
    "eig": ("[out] [out2] A [vectors='N']", _eig),
    "svd": ("[out] [out2] [out3] A [extent='S']", _svd),
    "inverse": ("[out] A", torch.inverse),
    "potrf": (
        "[out] A [uplo='U']",
        lambda A, uplo: _lower(torch.linalg.cholesky(_lower(A, uplo)), uplo),
    ),
    "potrs": ("[out] B A [uplo='U']", _potrs),
    "potri": ("[out] A [uplo='U']", lambda A, uplo: _potrs(_identity(A, len(A)), A, uplo)),
    "pstrf": ("[out] [pivots] A [uplo='U'] [tolerance=-1]", _pstrf),
    "qr": ("[out] [out2] A", lambda A: torch.linalg.qr(A)),
    "geqrf": ("[out] [out2] A", lapack.geqrf),
    "orgqr": (
        "[out] A tau",
        lambda A, tau: lapack.ormqr(A, tau, _identity(A, min(A.shape)), False),
    ),
    "ormqr": ("[out] A tau mat [side='L'] [trans='N']", _ormqr),
}


def _unbatched(position: int, routine: Function) -> Function:
    """The engine would take a batch."""

    def run(*arguments: Any) -> Any:
        checks.require_rank(2, A=arguments[position])
        return routine(*arguments)

    return run


for _name, (_signature, _routine) in _ROUTINES.items():
    define(_name, {_signature: _unbatched(int(" B " in _signature), _routine)}, floats=True)
