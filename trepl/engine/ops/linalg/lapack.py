"""The bridge to LAPACK. Factorisations run on the host through NumPy, whatever the device.
Small matrices on the CPU have kernels of their own, for the commonest routines.

The routines under LAPACK's own names serve Torch7's API. They take one matrix and have no gradient.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

import numpy as np

from trepl import native
from trepl.core import dtypes, replay
from trepl.core.arrays import QUIET, Array, cast
from trepl.core.errors import TensorError, TensorTypeError
from trepl.core.strides import Shape
from trepl.core.view import View, read_element
from trepl.engine.ops.creation.factories import eye
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.engine.tensor.backends import CPU, META
from trepl.engine.tensor.describe import arg_text

if native.is_available:
    from trepl.cpu.compiled import elimination

_REASON_BYTES = 128
_SMALL_MATRIX = 1024  # Elements. Beyond, LAPACK's blocks make up for the cost of calling it.

replay.describe_constants(type(np.linalg.inv))  # NumPy's functions have a class of their own.


class LinAlgError(TensorError):
    """A matrix is singular or not positive-definite, or a factorisation did not converge."""

    __module__ = "trepl.linalg"


def check_matrices(**matrices: Tensor) -> None:
    checks.same_type(**matrices)
    checks.require_min_rank(2, **matrices)
    for name, matrix in matrices.items():
        if matrix.dtype not in (dtypes.float32, dtypes.float64):
            raise TensorTypeError(f"expected float32 or float64: {arg_text(**{name: matrix})}")


def require_square(**matrices: Tensor) -> None:
    checks.require_min_rank(2, **matrices)
    for name, matrix in matrices.items():
        is_square = matrix.size(-1) == matrix.size(-2)
        checks.require_size(is_square, "expected square matrices", **{name: matrix})


def check_square_matrices(**matrices: Tensor) -> None:
    check_matrices(**matrices)
    require_square(**matrices)


def check_system(**operands: Tensor) -> None:
    """Check that A @ X = B can hold, given A and then B."""
    matrices, sides = operands.values()
    check_matrices(**operands)
    batch = checks.broadcast((matrices._view.shape[:-2], sides._view.shape[:-2]))
    if batch is None or matrices.size(-2) != sides.size(-2):
        raise checks.size_mismatch(**operands)


def system_batch(A: Tensor, B: Tensor) -> Shape:
    """The batch dimensions of the solution of a system that has been checked."""
    batch = checks.broadcast((A._view.shape[:-2], B._view.shape[:-2]))
    assert batch is not None
    return batch


@replay.host_call(has_effects=False)
def _run_routine(routine: Callable[..., Any], reason: View, count: int, *arguments: Any) -> None:
    """The arguments are `count` outputs and then the routine's own. A failure writes `reason`."""
    given = [primitives.to_host(each) if type(each) is View else each for each in arguments[count:]]
    try:
        results = QUIET.copy().run(routine, *given)
    except np.linalg.LinAlgError as error:
        text = str(error).encode().ljust(_REASON_BYTES)
        CPU.upload(reason, np.frombuffer(text, np.uint8, _REASON_BYTES))
        return
    for out, result in zip(arguments, results if count > 1 else (results,), strict=False):
        if result.size:
            out.storage.backend.upload(out, cast(np.asarray(result), out.dtype))


def on_host(
    routine: Callable[..., Any], shapes: Sequence[Shape], *options: Any, **operands: Tensor
) -> list[Tensor]:
    """What a NumPy routine makes of the operands and then the options.

    The results have these shapes, and the dtype and the device of the operands.
    """
    views = [operand._view for operand in operands.values()]
    element, backend = views[0].dtype, views[0].storage.backend
    results = [primitives.allocate(shape, element, backend) for shape in shapes]
    if backend is META:
        return [wrap(result) for result in results]
    reason = primitives.full((_REASON_BYTES,), 0, dtypes.uint8, CPU)
    _run_routine(routine, reason, len(results), *results, *views, *options)
    if read_element(reason.narrow(0, 0, 1)):
        text = primitives.to_host(reason).tobytes().decode().rstrip().replace("SVD", "the SVD")
        raise LinAlgError(f"{text[:1].lower()}{text[1:]}: {arg_text(**operands)}")
    return [wrap(result) for result in results]


def are_small(*matrices: Tensor) -> bool:
    """Whether the kernels of `elimination` serve them: on every device, for the same pivots."""
    sizes = (prod(each._view.shape[-2:]) for each in matrices)
    return native.is_available and max(sizes) <= _SMALL_MATRIX and not matrices[0].is_meta


def _working_copy(matrices: View) -> View:
    """On the host and in float64, as NumPy's LAPACK works too."""
    return primitives.cloned(primitives.moved(matrices, CPU), dtypes.float64)


def _result_like(like: Tensor, result: View, element: dtypes.dtype | None = None) -> Tensor:
    converted = primitives.converted(result, element or like.dtype)
    return wrap(primitives.moved(converted, like._view.storage.backend))


def small_lu(A: Tensor) -> tuple[Tensor, Tensor]:
    """The packed factors, and the pivots."""
    shape, packed = A._view.shape, _working_copy(A._view)
    pivots = primitives.allocate((*shape[:-2], min(shape[-2:])), dtypes.int32, CPU)
    elimination.lu_factor(packed, pivots)
    return _result_like(A, packed), _result_like(A, pivots, dtypes.int32)


def small_cholesky(A: Tensor) -> Tensor:
    """It has a NaN unless A is positive definite."""
    factor = _working_copy(A._view)
    elimination.cholesky(factor)
    return _result_like(A, factor)


def small_triangular_solution(A: Tensor, B: Tensor, upper: bool, unitriangular: bool) -> Tensor:
    batch, square = system_batch(A, B), A._view.shape[-2:]
    triangles = _working_copy(A._view).broadcast_to(batch + square)
    triangles = primitives.reshaped(triangles, (prod(batch), *square))
    solution = _working_copy(B._view.broadcast_to(batch + B._view.shape[-2:]))
    elimination.substitute(solution, triangles, upper, unitriangular)
    return _result_like(B, solution)


def identity_like(matrix: Tensor, size: int) -> Tensor:
    return eye(size, dtype=matrix.dtype, device=matrix.device)


def _swapped_identities(one_based: Array, size: int) -> Array:
    orders = []
    for swaps in one_based.reshape(prod(one_based.shape[:-1]), one_based.shape[-1]).tolist():
        order = [*range(size)]
        for row, other in enumerate(swaps):
            order[row], order[int(other) - 1] = order[int(other) - 1], order[row]
        orders.append(order)
    rows = np.array(orders, int).reshape(*one_based.shape[:-1], 1, size)
    is_one: Array = rows == np.arange(size)[:, None]
    return is_one


def permutation_matrix(pivots: Tensor, packed: Tensor) -> Tensor:
    """The P of P @ L @ U, from the pivots of an LU factorisation."""
    size = packed.size(-2)
    shape = *pivots._view.shape[:-1], size, size
    if not are_small(packed) or size * size > _SMALL_MATRIX:
        return on_host(_swapped_identities, [shape], size, pivots=pivots.to(packed.dtype))[0]
    matrices = _working_copy(identity_like(packed, size)._view.broadcast_to(shape))
    elimination.swap_columns(matrices, primitives.contiguous(primitives.moved(pivots._view, CPU)))
    return _result_like(packed, matrices)


def geqrf(A: Tensor) -> tuple[Tensor, Tensor]:
    """QR in packed form: R with the Householder reflectors below it, and their scales tau."""

    def factor(matrix: Array) -> tuple[Array, Array]:
        transposed, scales = np.linalg.qr(matrix, mode="raw")
        return transposed.T, scales

    check_matrices(A=A)
    packed, scales = on_host(factor, [A._view.shape, (min(A.shape),)], A=A)
    return packed, scales


def ormqr(A: Tensor, tau: Tensor, other: Tensor, transposed: bool) -> Tensor:
    """Q @ other, or Q.T @ other, for the square Q that `geqrf` gave as A and tau."""

    def multiply(packed: Array, scales: Array, matrix: Array, transposed: bool) -> Array:
        # All the reflectors at once: Q = I - V T V.T, where T is triangular.
        count = len(scales)
        vectors = np.tril(packed[:, :count], -1) + np.eye(len(packed), count)
        overlaps = np.triu(vectors.T @ vectors, 1)
        system = np.eye(count) + scales[:, None] * (overlaps.T if transposed else overlaps)
        coefficients = np.linalg.solve(system, scales[:, None] * (vectors.T @ matrix))
        return matrix - vectors @ coefficients

    check_matrices(A=A, other=other)
    fits = tau.ndim == 1 and len(tau) <= min(A.shape) and len(other) == len(A)
    checks.require_size(fits, "the reflectors do not fit", A=A, tau=tau, other=other)
    return on_host(multiply, [other._view.shape], transposed, A=A, tau=tau, other=other)[0]


def pstrf(A: Tensor, tolerance: float) -> tuple[Tensor, Tensor]:
    """L and an order with A[order][:, order] = L @ L.T, from the lower half of a semidefinite A.

    It stops at a pivot of `tolerance` or less; a negative one stands for the rounding error.
    """

    def factor(matrix: Array, tolerance: float) -> tuple[Array, Array]:
        size = len(matrix)
        rest, order = np.tril(matrix) + np.tril(matrix, -1).T, np.arange(size)
        rounding = size * np.finfo(rest.dtype).epsneg * rest.diagonal().max()
        for k in range(size):
            pivot = k + int(rest.diagonal()[k:].argmax())
            if rest[pivot, pivot] <= (tolerance if tolerance >= 0 else rounding):
                rest[k:, k:] = 0
                break
            for swapped in (order, rest, rest.T):
                swapped[[k, pivot]] = swapped[[pivot, k]]
            rest[k:, k] /= np.sqrt(rest[k, k])
            rest[k + 1 :, k + 1 :] -= np.outer(rest[k + 1 :, k], rest[k + 1 :, k])
        return np.tril(rest), order

    check_square_matrices(A=A)
    lower, order = on_host(factor, [A._view.shape, (len(A),)], tolerance, A=A)
    return lower, order.long()


def geev(A: Tensor) -> tuple[Tensor, Tensor]:
    """Eigenvalues as rows (real, imaginary), and eigenvectors as columns.

    The two columns of a conjugate pair hold the real and the imaginary part of its first vector.
    """

    def decompose(matrix: Array) -> tuple[Array, Array]:
        values, vectors = np.linalg.eig(matrix)
        parts = np.where(values.imag < 0, -vectors.imag, vectors.real)
        return np.stack([values.real, values.imag], axis=1), parts

    check_square_matrices(A=A)
    values, vectors = on_host(decompose, [(len(A), 2), A._view.shape], A=A)
    return values, vectors
