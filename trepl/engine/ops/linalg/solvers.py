"""Square systems and inverses: `solve`, `solve_triangular`, `lu_solve`, `cholesky_solve`, `inv`."""

from __future__ import annotations

import numpy as np

from trepl.core import dtypes
from trepl.engine.autograd.recording import record
from trepl.engine.dispatch.registry import make_operation, op, publish, unlisted
from trepl.engine.ops.linalg.lapack import (
    are_small,
    check_matrices,
    check_square_matrices,
    check_system,
    identity_like,
    on_host,
    permutation_matrix,
    small_triangular_solution,
    system_batch,
)
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor


def is_vector_rhs(A: Tensor, B: Tensor) -> bool:
    return B.ndim == 1 or B.shape == A.shape[:-1]


def _solve(A: Tensor, B: Tensor) -> Tensor:
    check_system(A=A, B=B)
    gradients = (
        lambda grad, A, result: -_solve(A.mT, grad) @ result.mT,
        lambda grad, A: _solve(A.mT, grad),
    )
    (result,) = on_host(np.linalg.solve, [system_batch(A, B) + B._view.shape[-2:]], A=A, B=B)
    return record("solve", result, (A, B), gradients, A=A)


@unlisted(out=True)
def solve(A: Tensor, B: Tensor, *, left: bool = True) -> Tensor:
    """X with A @ X = B; or X @ A = B, without `left`. B may hold vectors."""
    check_square_matrices(A=A)
    if is_vector_rhs(A, B):
        checks.require(left, "vectors need left=True", B=B)
        return _solve(A, B.unsqueeze(-1)).squeeze(-1)
    return _solve(A, B) if left else _solve(A.mT, B.mT).mT


def _substitute(A: Tensor, B: Tensor, upper: bool, unitriangular: bool) -> Tensor:
    check_system(A=A, B=B)

    def grad_sides(grad: Tensor, A: Tensor) -> Tensor:
        return _substitute(A.mT, grad, not upper, unitriangular)

    def grad_triangle(grad: Tensor, A: Tensor, result: Tensor) -> Tensor:
        whole, first = -grad_sides(grad, A) @ result.mT, int(unitriangular)
        return whole.triu(first) if upper else whole.tril(-first)

    result = small_triangular_solution(A, B, upper, unitriangular)
    return record("solve_triangular", result, (A, B), (grad_triangle, grad_sides), A=A)


@unlisted(out=True)
def solve_triangular(
    A: Tensor, B: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Tensor:
    """`solve`, for one triangle of A; `unitriangular` takes its diagonal as 1."""
    check_square_matrices(A=A)
    check_matrices(B=B)
    if not left:
        return solve_triangular(A.mT, B.mT, upper=not upper, unitriangular=unitriangular).mT
    if are_small(A, B) and (unitriangular or A.detach().diagonal(0, -2, -1).all()):
        return _substitute(A, B, upper, unitriangular)  # LAPACK reports a singular one.
    if not upper:
        # Elimination on an upper triangle swaps no rows: it is plain back substitution.
        A, B = A.flip(-2, -1), B.flip(-2)
        return solve_triangular(A, B, upper=True, unitriangular=unitriangular).flip(-2)
    return _solve(A.triu(1) + identity_like(A, A.size(-1)) if unitriangular else A.triu(), B)


@unlisted(out=True)
def lu_solve(
    LU: Tensor, pivots: Tensor, B: Tensor, *, left: bool = True, adjoint: bool = False
) -> Tensor:
    """`solve`, given what `lu_factor` made of A. With `adjoint` it is for A's transpose."""
    check_matrices(B=B)
    if not left:
        return lu_solve(LU, pivots, B.mT, adjoint=not adjoint).mT
    check_square_matrices(LU=LU)
    check_system(LU=LU, B=B)
    checks.same_device(LU=LU, pivots=pivots)
    fits = pivots.dtype is dtypes.int32 and pivots.shape == LU.shape[:-1]
    valid = fits and checks.all_true((pivots > 0) & (pivots <= LU.size(-1)))
    checks.require(valid, "expected the pivots that lu_factor gave", LU=LU, pivots=pivots)
    order = permutation_matrix(pivots, LU)
    if adjoint:
        halfway = solve_triangular(LU.mT, B, upper=False)
        return order @ solve_triangular(LU.mT, halfway, upper=True, unitriangular=True)
    halfway = solve_triangular(LU, order.mT @ B, upper=False, unitriangular=True)
    return solve_triangular(LU, halfway, upper=True)


@op(out=True)
def cholesky_solve(input: Tensor, input2: Tensor, upper: bool = False) -> Tensor:
    """X with A @ X = input, given A's Cholesky factor as `input2`."""
    check_square_matrices(input2=input2)
    check_system(input2=input2, input=input)
    lower = input2.mT if upper else input2
    halfway = solve_triangular(lower.detach(), input.detach(), upper=False)
    result = solve_triangular(lower.detach().mT, halfway, upper=True)

    def grad_factor(grad: Tensor, lower: Tensor, result: Tensor) -> Tensor:
        """As in PyTorch, the gradient covers the whole matrix and not only its triangle."""
        grad_product = -cholesky_solve(grad, lower) @ result.mT
        return (grad_product + grad_product.mT) @ lower

    gradients = (lambda grad, lower: cholesky_solve(grad, lower), grad_factor)
    return record("cholesky_solve", result, (input, lower), gradients, lower=lower)


@op(out=True)
def cholesky_inverse(input: Tensor, upper: bool = False) -> Tensor:
    """The inverse of each matrix, given its Cholesky factor."""
    check_square_matrices(input=input)
    return cholesky_solve(identity_like(input, input.size(-1)), input, upper)


@unlisted(out=True)
def inv(A: Tensor) -> Tensor:
    """The inverse of each matrix."""
    check_square_matrices(A=A)
    (result,) = on_host(np.linalg.inv, [A._view.shape], A=A)
    return record("inv", result, (A,), (lambda grad, result: -result.mT @ grad @ result.mT,))


publish(["inverse"], lambda: make_operation("inv", inv))
