"""The LU factorisation, which NumPy uses but does not offer."""

from __future__ import annotations

from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.arrays import Array
from trepl.engine.autograd.recording import record
from trepl.engine.dispatch.registry import unlisted
from trepl.engine.dispatch.return_types import named_results
from trepl.engine.ops.linalg.lapack import (
    LinAlgError,
    check_matrices,
    check_system,
    identity_like,
    on_host,
)
from trepl.engine.ops.linalg.solvers import solve_triangular
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text

_LU = named_results("linalg_lu", "P L U")
_LU_FACTOR = named_results("linalg_lu_factor", "LU pivots")


def swap_rows(matrix: Array, swaps: Array) -> None:
    for row, other in enumerate(swaps):
        matrix[[row, other]] = matrix[[other, row]]


def _lu_in_place(matrix: Array) -> Array:
    """In place, by halves so that the work is matrix products. Row i was swapped with result[i]."""
    count = min(matrix.shape)
    if count <= 1:
        swaps = np.abs(matrix[:, :1]).argmax(0) if count else np.empty(0, int)
        swap_rows(matrix, swaps)
        matrix[1:, :1] /= np.where(matrix[:1, :1] == 0, 1, matrix[:1, :1])
        return swaps
    half = count // 2
    left, right = matrix[:, :half], matrix[:, half:]
    swap_rows(right, first := _lu_in_place(left))
    right[:half] = np.linalg.solve(np.tril(left[:half], -1) + np.eye(half), right[:half])
    right[half:] -= left[half:] @ right[:half]
    swap_rows(left[half:], later := _lu_in_place(right[half:]))
    return np.concatenate([first, later + half])


def _lu_batched(matrices: Array) -> tuple[Array, Array]:
    packed = matrices.copy()
    pivots = np.empty((*packed.shape[:-2], min(packed.shape[-2:])))
    for place in np.ndindex(packed.shape[:-2]):
        pivots[place] = _lu_in_place(packed[place]) + 1
    return packed, pivots


def permutation_matrix(pivots: Tensor, packed: Tensor) -> Tensor:
    """The matrix P that undoes the swaps."""

    def swapped_identities(counted_from_one: Array) -> Array:
        result = np.tile(np.eye(packed.size(-2)), (*counted_from_one.shape[:-1], 1, 1))
        for place in np.ndindex(result.shape[:-2]):
            swap_rows(result[place], counted_from_one[place].astype(int) - 1)
        return result

    return on_host(swapped_identities, pivots=pivots.to(packed.dtype))[0].mT.contiguous()


def _lu_gradient(grad: Tensor, result: Tensor, pivots: Tensor) -> Tensor:
    """That of a square matrix, to which any other is padded with the identity."""
    *batch, rows, columns = result.shape
    size = max(rows, columns)
    identity = identity_like(result, size)
    packed, padded = identity.expand(*batch, size, size).clone(), grad.new_zeros(*batch, size, size)
    packed[..., :rows, :columns], padded[..., :rows, :columns] = result, grad
    lower, upper = packed.tril(-1) + identity, packed.triu()
    inner = (lower.mT @ padded.tril(-1)).tril(-1) + (padded.triu() @ upper.mT).triu()
    halfway = solve_triangular(lower.mT, inner, upper=True)
    whole = solve_triangular(upper.mT, halfway, upper=False, left=False)
    return permutation_matrix(pivots, result) @ whole[..., :rows, :columns]


def _lu_factor(A: Tensor, pivot: bool) -> tuple[Tensor, Tensor]:
    check_matrices(A=A)
    checks.require(pivot, "rows are always pivoted", pivot=pivot)
    packed, swaps = on_host(_lu_batched, A=A)
    pivots = swaps.int()
    return record("lu", packed, (A,), (_lu_gradient,), pivots=pivots), pivots


@unlisted(out=True)
def lu_factor(A: Tensor, *, pivot: bool = True) -> Any:
    """L, without its unit diagonal, and U in one matrix; and the rows swapped, counting from 1."""
    packed, pivots = _lu_factor(A, pivot)
    if (packed.diagonal(0, -2, -1) == 0).any():
        raise LinAlgError(f"singular matrix: {arg_text(A=A)}")
    return _LU_FACTOR(packed, pivots)


@unlisted(out=True)
def lu(A: Tensor, *, pivot: bool = True) -> Any:
    """A permutation P, and lower and upper triangles with P @ L @ U = A."""
    packed, pivots = _lu_factor(A, pivot)
    count = pivots.size(-1)
    lower = packed[..., :count].tril(-1) + identity_like(A, A.size(-2))[:, :count]
    return _LU(permutation_matrix(pivots, packed), lower, packed[..., :count, :].triu())


@unlisted(out=True)
def lu_solve(
    LU: Tensor, pivots: Tensor, B: Tensor, *, left: bool = True, adjoint: bool = False
) -> Tensor:
    """`solve`, given what `lu_factor` made of A. With `adjoint` it is for A's transpose."""
    check_matrices(B=B)
    if not left:
        return lu_solve(LU, pivots, B.mT, adjoint=not adjoint).mT
    check_system(True, LU=LU, B=B)
    checks.same_device(LU=LU, pivots=pivots)
    fits = pivots.dtype is dtypes.int32 and pivots.shape == LU.shape[:-1]
    valid = fits and ((pivots > 0) & (pivots <= LU.size(-1))).all()
    checks.require(valid, "expected the pivots that lu_factor gave", LU=LU, pivots=pivots)
    order = permutation_matrix(pivots, LU)
    if adjoint:
        halfway = solve_triangular(LU.mT, B, upper=False)
        return order @ solve_triangular(LU.mT, halfway, upper=True, unitriangular=True)
    halfway = solve_triangular(LU, order.mT @ B, upper=False, unitriangular=True)
    return solve_triangular(LU, halfway, upper=True)
