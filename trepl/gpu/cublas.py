"""Matrix products through cuBLAS, which PyCUDA does not wrap. The names are cublas_api.h's."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from ctypes import byref, c_double, c_float, c_int, c_longlong, c_void_p
from typing import Any, NamedTuple

from trepl.core import dtypes
from trepl.core.dtypes import dtype
from trepl.core.errors import DeviceError, OutOfMemoryError
from trepl.core.strides import Shape
from trepl.gpu import toolkit

CUBLAS_STATUS_ALLOC_FAILED = 3
CUBLAS_OP_N, CUBLAS_OP_T = 0, 1
CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_64F = 68, 70
CUBLAS_GEMM_DEFAULT = -1
CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16
CUDA_R_32F, CUDA_R_64F, CUDA_R_16F, CUDA_R_16BF = 0, 1, 2, 14

DATA_TYPES = {
    dtypes.float32: CUDA_R_32F,
    dtypes.float64: CUDA_R_64F,
    dtypes.float16: CUDA_R_16F,
    dtypes.bfloat16: CUDA_R_16BF,
}
_INT_MAX = 2**31 - 1
_OLDEST_VERSION = 12
_MATRICES = (c_void_p, c_int, c_int, c_longlong)  # Address, type, leading dimension and stride.

SIGNATURES: dict[str, tuple[Any, ...]] = {
    "cublasCreate_v2": (c_void_p,),
    "cublasSetStream_v2": (c_void_p, c_void_p),
    "cublasSetMathMode": (c_void_p, c_int),
    "cublasGemmStridedBatchedEx": (
        *(c_void_p, c_int, c_int, c_int, c_int, c_int),
        *(c_void_p, *_MATRICES, *_MATRICES, c_void_p, *_MATRICES),
        *(c_int, c_int, c_int),
    ),
}


class Matrices(NamedTuple):
    """A batch of matrices as BLAS sees them. It is column-major, so it reads each transposed."""

    operation: int
    leading: int
    batch_stride: int

    @classmethod
    def describe(cls, shape: Shape, strides: Shape) -> Matrices | None:
        """None unless the rows or the columns are dense, and do not overlap."""
        (batches, rows, columns), (batch_stride, down, across) = shape, strides
        for operation, lines, line_stride, length, step in (
            (CUBLAS_OP_N, rows, down, columns, across),
            (CUBLAS_OP_T, columns, across, rows, down),
        ):
            leading = line_stride if lines > 1 else length
            if (step == 1 or length == 1) and length <= leading <= _INT_MAX:
                return cls(operation, leading, batch_stride if batches > 1 else 0)
        return None


class Cublas:
    """A handle on one stream. `in_context` wraps a function, to run in the device's context."""

    def __init__(
        self,
        library: ctypes.CDLL,
        in_context: Callable[[Any], Callable[..., Any]],
        stream: int,
        capability: tuple[int, int],
    ) -> None:
        for name, parameters in SIGNATURES.items():
            getattr(library, name).argtypes = parameters
        library.cublasGetStatusName.restype = ctypes.c_char_p
        self._library = library
        self._functions = {name: in_context(getattr(library, name)) for name in SIGNATURES}
        self._has_bfloat16 = capability >= (8, 0)
        self._handle = c_void_p()
        self._call("cublasCreate_v2", byref(self._handle))
        self._call("cublasSetStream_v2", self._handle, stream)
        # The default mode has no TF32, but may add up partial sums in 16 bits.
        self._call(
            "cublasSetMathMode", self._handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION
        )

    def can_multiply(self, stored: dtype, sizes: Shape) -> bool:
        return max(sizes) <= _INT_MAX and (self._has_bfloat16 or stored is not dtypes.bfloat16)

    def product(
        self, stored: dtype, sizes: Shape, left: Matrices, right: Matrices
    ) -> Callable[[int, int, int], None]:
        """A function of the addresses of out = left @ right. It asks for outᵀ = rightᵀ @ leftᵀ."""
        batches, rows, columns, inner = sizes
        data = DATA_TYPES[stored]
        is_double = stored is dtypes.float64
        number = c_double if is_double else c_float
        compute = CUBLAS_COMPUTE_64F if is_double else CUBLAS_COMPUTE_32F
        problem = self._handle, right.operation, left.operation, columns, rows, inner
        one, zero = byref(number(1)), byref(number(0))

        def multiply(out_address: int, left_address: int, right_address: int) -> None:
            self._call(
                "cublasGemmStridedBatchedEx",
                *(*problem, one),
                *(right_address, data, right.leading, right.batch_stride),
                *(left_address, data, left.leading, left.batch_stride),
                *(zero, out_address, data, columns, rows * columns),
                *(batches, compute, CUBLAS_GEMM_DEFAULT),
            )

        return multiply

    def _call(self, name: str, *arguments: object) -> None:
        if status := self._functions[name](*arguments):
            error = OutOfMemoryError if status == CUBLAS_STATUS_ALLOC_FAILED else DeviceError
            raise error(f"{name} failed: {self._library.cublasGetStatusName(status).decode()}")


def find_library(driver_major: int) -> ctypes.CDLL | None:
    """The newest cuBLAS that the driver can run."""
    for major in range(driver_major, _OLDEST_VERSION - 1, -1):
        name = f"libcublas.so.{major}"
        for place in (name, *toolkit.libraries(name)):  # One that is loaded already comes first.
            try:
                return ctypes.CDLL(str(place))
            except OSError:
                continue
    return None
