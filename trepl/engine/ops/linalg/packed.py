"""Factorisations of one matrix, packed as by LAPACK. They run on the host, without autograd."""

import numpy as np

from trepl.core.arrays import Array
from trepl.engine.ops.linalg.lapack import check_matrices, on_host
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor


def geqrf(A: Tensor) -> tuple[Tensor, Tensor]:
    """R with Householder's reflectors below it, and their scales."""

    def factor(matrix: Array) -> tuple[Array, Array]:
        transposed, scales = np.linalg.qr(matrix, mode="raw")
        return transposed.T, scales

    check_matrices(A=A)
    packed, scales = on_host(factor, A=A)
    return packed, scales


def ormqr(A: Tensor, tau: Tensor, other: Tensor, transposed: bool) -> Tensor:
    """Q @ other, or Q.T @ other, for the square Q that `packed_qr` gave as A and tau."""

    def multiply(packed: Array, scales: Array, matrix: Array) -> Array:
        # All the reflectors at once: Q = I - V T V.T, where T is triangular.
        count = len(scales)
        vectors = np.tril(packed[:, :count], -1) + np.eye(len(packed), count)
        overlaps = np.triu(vectors.T @ vectors, 1)
        system = np.eye(count) + scales[:, None] * (overlaps.T if transposed else overlaps)
        shares = np.linalg.solve(system, scales[:, None] * (vectors.T @ matrix))
        return matrix - vectors @ shares

    check_matrices(A=A, other=other)
    fits = tau.ndim == 1 and len(tau) <= min(A.shape) and len(other) == len(A)
    checks.require_size(fits, "the reflectors do not fit", A=A, tau=tau, other=other)
    return on_host(multiply, A=A, tau=tau, other=other)[0]


def pstrf(A: Tensor, tolerance: float) -> tuple[Tensor, Tensor]:
    """L and an order with A[order][:, order] = L @ L.T, from the lower half of a semidefinite A.

    It stops at a pivot of `tolerance` or less; a negative one stands for the rounding error.
    """

    def factor(matrix: Array) -> tuple[Array, Array]:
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

    check_matrices(True, A=A)
    lower, order = on_host(factor, A=A)
    return lower, order.long()


def geev(A: Tensor) -> tuple[Tensor, Tensor]:
    """Eigenvalues as rows (real, imaginary), and eigenvectors as columns.

    The two columns of a conjugate pair hold the real and the imaginary part of its first vector.
    """

    def decompose(matrix: Array) -> tuple[Array, Array]:
        values, vectors = np.linalg.eig(matrix)
        parts = np.where(values.imag < 0, -vectors.imag, vectors.real)
        return np.stack([values.real, values.imag], axis=1), parts

    check_matrices(True, A=A)
    values, vectors = on_host(decompose, A=A)
    return values, vectors
