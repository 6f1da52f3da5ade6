"""The stand-in for cuBLAS, called as C would call it. test_card.py covers the batched product."""

import ctypes
from ctypes import byref, c_float, c_size_t

import numpy as np
import pytest

from trepl.gpu.stand_ins.forwarding import export
from trepl.gpu.stand_ins.libcublas import Libcublas
from trepl.gpu.stand_ins.machine import Machine
from trepl.gpu.stand_ins.memory import Kind

pytestmark = pytest.mark.emulator

NAMES = "Create_v2 SetMatrix GetMatrix Sgemm_v2 Sgemv_v2 Saxpy_v2 Sscal_v2 Sdot_v2 Snrm2_v2"
A, B = np.arange(6.0).reshape(2, 3), np.arange(12.0).reshape(4, 3)


class Blas:
    def __init__(self):
        self.machine, self.failures = Machine(print), []
        api = Libcublas(self.machine, lambda _, work: work(), lambda *f: self.failures.append(f))
        names = [f"cublas{name}" for name in NAMES.split()]
        self.library, self.handle = export([api], names, "test.so", to_all=False), c_size_t()
        self.library.cublasCreate_v2(byref(self.handle))

    def __call__(self, name, *arguments):
        scalars = (byref(c_float(each)) if isinstance(each, float) else each for each in arguments)
        return self.library[f"cublas{name}_v2"](self.handle, *scalars)

    def put(self, matrix):
        host, (rows, columns) = np.asfortranarray(matrix, np.float32), matrix.shape
        address = c_size_t(self.machine.memory.allocate(0, host.nbytes, Kind.DEVICE))
        assert not self.library.cublasSetMatrix(rows, columns, 4, host.ctypes, rows, address, rows)
        return address

    def get(self, address, rows, columns):
        host = np.empty((rows, columns), np.float32, order="F")
        assert not self.library.cublasGetMatrix(rows, columns, 4, address, rows, host.ctypes, rows)
        return host.tolist()


@pytest.fixture(scope="module")
def blas():
    return Blas()


@pytest.mark.parametrize(("beta", "first"), [(0.0, np.nan), (3.0, 1.0)])
def test_gemm_reads_its_result_only_if_beta_is_not_zero(blas, beta, first):
    c = blas.put(np.full((2, 4), first))
    assert not blas("Sgemm", 0, 1, 2, 4, 3, 2.0, blas.put(A), 2, blas.put(B), 4, beta, c, 2)
    assert blas.get(c, 2, 4) == (2 * A @ B.T + beta).tolist()


def test_vectors_with_steps(blas):
    a, y, result = blas.put(A), blas.put(np.ones((3, 1))), ctypes.c_float()
    assert not blas("Sgemv", 1, 2, 3, 1.0, a, 2, a, 3, 1.0, y, 1)
    expected = A.T @ [0, 4] + 1
    assert not blas("Saxpy", 3, 2.0, a, -2, y, 1) and not blas("Sscal", 2, 10.0, y, 2)
    expected = (expected + 2 * A[0, ::-1]) * [10, 1, 10]
    assert blas.get(y, 1, 3) == [expected.tolist()]
    assert not blas("Sdot", 3, a, 2, y, 1, byref(result)) and result.value == A[0] @ expected
    assert not blas("Snrm2", 2, c_size_t(a.value + 4), 2, byref(result)) and result.value == 5


def test_a_matrix_that_overruns_its_allocation_is_refused(blas):
    assert (
        blas("Sgemm", 0, 1, 2, 4, 3, 1.0, blas.put(A), 3, blas.put(B), 4, 0.0, blas.put(B), 2) == 7
    )
    assert "32 bytes do not fit at byte 0 of 24 bytes" in str(blas.failures[-1][1])
