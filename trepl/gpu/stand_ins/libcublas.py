"""cuBLAS's common real routines, in NumPy. The names are cublas_api.h's. It is column-major."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trepl.gpu import cublas
from trepl.gpu.stand_ins.forwarding import (
    Api,
    Handle,
    Long,
    Pointer,
    Unsupported,
    c_string,
    store,
    store_int,
)
from trepl.gpu.stand_ins.machine import Machine
from trepl.gpu.stand_ins.memory import Rows, Side
from trepl.gpu.stand_ins.status import Refusal, Status, require

_SUCCESS, _NOT_INITIALIZED, _INVALID_VALUE = 0, 1, 7
_STATUS_NAMES = {
    _SUCCESS: "SUCCESS",
    _NOT_INITIALIZED: "NOT_INITIALIZED",
    _INVALID_VALUE: "INVALID_VALUE",
}
_TYPES = {number: dtype for dtype, number in cublas.DATA_TYPES.items()}
_LETTERS = {"S": cublas.CUDA_R_32F, "D": cublas.CUDA_R_64F, "H": cublas.CUDA_R_16F}
# The type of alpha and beta, by cublasComputeType_t, where it is not float.
_SCALARS = {
    64: cublas.CUDA_R_16F,
    65: cublas.CUDA_R_16F,
    70: cublas.CUDA_R_64F,
    71: cublas.CUDA_R_64F,
}
_COMPUTE = {cublas.CUDA_R_16F: 64, cublas.CUDA_R_32F: 68, cublas.CUDA_R_64F: 70}


@dataclass
class Session:
    stream: int = 0
    math_mode: int = 0


class Libcublas(Api):
    names = re.compile(r"cublas[A-Z]")

    def __init__(
        self,
        machine: Machine,
        submit: Callable[[int, Callable[[], object]], None],
        report: Callable[[str, BaseException], object],
    ) -> None:
        """`submit` puts work in a stream, and `report` hears of each call that fails."""
        self.machine, self._memory, self.handles = machine, machine.memory, machine.handles
        self._submit, self._report = submit, report

    def status_of(self, name: str, error: BaseException) -> int:
        self._report(name, error)
        is_stale = isinstance(error, Refusal) and error.status is Status.InvalidResourceHandle
        return _NOT_INITIALIZED if is_stale else _INVALID_VALUE

    def __getattr__(self, name: str) -> Callable[..., None]:
        """A routine such as cublasSgemm is `_gemm`, with the type that its letter gives."""
        form = re.fullmatch(r"cublas([SDH])(gemm(StridedBatched)?|gemv|axpy|scal|dot|nrm2)", name)
        if not form:
            raise AttributeError(name)
        return partial(getattr(self, f"_{form[2]}"), _LETTERS[form[1]])

    def cublasGetStatusName(self, status: int) -> Pointer:
        return c_string(f"CUBLAS_STATUS_{_STATUS_NAMES.get(status, 'INTERNAL_ERROR')}")

    cublasGetStatusString = cublasGetStatusName

    def cublasCreate(self, out: Pointer) -> None:
        store(out, self.handles.add(Session()))

    def cublasDestroy(self, handle: Handle) -> None:
        self.handles.remove(handle, Session)

    cublasLtCreate, cublasLtDestroy = cublasCreate, cublasDestroy

    def cublasSetStream(self, handle: Handle, stream: Handle) -> None:
        self.handles.get(handle, Session).stream = stream

    def cublasSetMathMode(self, handle: Handle, mode: int) -> None:
        self.handles.get(handle, Session).math_mode = mode

    def cublasGetMathMode(self, handle: Handle, out: Pointer) -> None:
        store_int(out, self.handles.get(handle, Session).math_mode)

    def cublasSetMatrix(
        self, rows: int, columns: int, size: int, a: Pointer, lda: int, b: Pointer, ldb: int
    ) -> None:
        sides = Rows(b, Side.EITHER, ldb * size), Rows(a, Side.EITHER, lda * size)
        self._submit(0, self._memory.copying(*sides, rows * size, columns))
        self.machine.synchronize()

    def cublasSetVector(
        self, n: int, size: int, x: Pointer, incx: int, y: Pointer, incy: int
    ) -> None:
        self.cublasSetMatrix(1, n, size, x, incx, y, incy)

    cublasGetMatrix, cublasGetVector = cublasSetMatrix, cublasSetVector

    def _matrix(
        self,
        name: str,
        address: int,
        kind: int,
        shape: tuple[int, int],
        leading: int,
        turn: int = 0,
    ) -> NDArray[Any]:
        """Of that shape after any transposition."""
        if kind not in _TYPES:
            raise Unsupported("the emulator's cuBLAS has only real floating-point types")
        (rows, columns), dtype = shape[::-1] if turn else shape, _TYPES[kind]._numpy
        require(min(shape) >= 0, f"{name} has a negative size")
        require(
            leading >= max(rows, 1), f"{name} has {rows} rows, {leading} being its leading size"
        )
        require(not address % dtype.itemsize, f"{name} is misaligned")
        if 0 in shape:
            return np.empty(shape, dtype)
        place = Rows(address, Side.DEVICE, leading * dtype.itemsize)
        view = self._memory.view(place, rows * dtype.itemsize, columns, f"operand {name}")
        return view.view(dtype) if turn else view.view(dtype).T

    def _vector(self, name: str, address: int, kind: int, n: int, step: int) -> NDArray[Any]:
        vector: NDArray[Any] = self._matrix(name, address, kind, (1, n), abs(step))[0]
        return vector[::-1] if step < 0 else vector

    def _scalar(self, address: int, kind: int) -> NDArray[Any]:
        dtype = _TYPES[kind]._numpy
        view = self._memory.view(Rows(address, Side.HOST), dtype.itemsize, 1, "scalar")
        return view.view(dtype).reshape(())

    def _update(
        self, handle: int, out: NDArray[Any], beta: float, term: Callable[[], NDArray[Any]]
    ) -> None:
        """With beta = 0, `out` is not read."""

        def work() -> None:
            with np.errstate(all="ignore"):
                out[...] = term() + beta * _wide(out) if beta else term()

        self._submit(self.handles.get(handle, Session).stream, work)

    # fmt: off
    def cublasGemmStridedBatchedEx(
        self, handle: Handle, turn_a: int, turn_b: int, m: int, n: int, k: int, alpha: Pointer,
        a: Pointer, type_a: int, lda: int, stride_a: Long,
        b: Pointer, type_b: int, ldb: int, stride_b: Long, beta: Pointer,
        c: Pointer, type_c: int, ldc: int, stride_c: Long, batches: int, compute: int,
    ) -> None:
        scalar = _SCALARS.get(compute, cublas.CUDA_R_32F)
        scale, kept = (float(self._scalar(each, scalar)) for each in (alpha, beta))
        for batch in range(batches):
            left = self._matrix("A", _nth(batch, a, type_a, stride_a), type_a, (m, k), lda, turn_a)
            right = self._matrix("B", _nth(batch, b, type_b, stride_b), type_b, (k, n), ldb, turn_b)
            out = self._matrix("C", _nth(batch, c, type_c, stride_c), type_c, (m, n), ldc)
            self._update(handle, out, kept, partial(_product, scale, left, right))

    def cublasGemmEx(
        self, handle: Handle, turn_a: int, turn_b: int, m: int, n: int, k: int, alpha: Pointer,
        a: Pointer, type_a: int, lda: int, b: Pointer, type_b: int, ldb: int, beta: Pointer,
        c: Pointer, type_c: int, ldc: int, compute: int,
    ) -> None:
        self.cublasGemmStridedBatchedEx(
            handle, turn_a, turn_b, m, n, k, alpha, a, type_a, lda, 0, b, type_b, ldb, 0,
            beta, c, type_c, ldc, 0, 1, compute,
        )

    def _gemmStridedBatched(
        self, kind: int, handle: Handle, turn_a: int, turn_b: int, m: int, n: int, k: int,
        alpha: Pointer, a: Pointer, lda: int, stride_a: Long, b: Pointer, ldb: int, stride_b: Long,
        beta: Pointer, c: Pointer, ldc: int, stride_c: Long, batches: int,
    ) -> None:
        self.cublasGemmStridedBatchedEx(
            handle, turn_a, turn_b, m, n, k, alpha, a, kind, lda, stride_a, b, kind, ldb, stride_b,
            beta, c, kind, ldc, stride_c, batches, _COMPUTE[kind],
        )

    def _gemm(
        self, kind: int, handle: Handle, turn_a: int, turn_b: int, m: int, n: int, k: int,
        alpha: Pointer, a: Pointer, lda: int, b: Pointer, ldb: int, beta: Pointer,
        c: Pointer, ldc: int,
    ) -> None:
        self._gemmStridedBatched(
            kind, handle, turn_a, turn_b, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0, 1
        )

    def _gemv(
        self, kind: int, handle: Handle, turn: int, m: int, n: int, alpha: Pointer,
        a: Pointer, lda: int, x: Pointer, incx: int, beta: Pointer, y: Pointer, incy: int,
    ) -> None:
        rows, columns = (n, m) if turn else (m, n)
        matrix = self._matrix("A", a, kind, (rows, columns), lda, turn)
        vector = self._vector("x", x, kind, columns, incx)
        out = self._vector("y", y, kind, rows, incy)
        scale, kept = (float(self._scalar(each, kind)) for each in (alpha, beta))
        self._update(handle, out, kept, partial(_product, scale, matrix, vector))

    def _axpy(
        self, kind: int, handle: Handle, n: int, alpha: Pointer,
        x: Pointer, incx: int, y: Pointer, incy: int,
    ) -> None:
        scale, vector = float(self._scalar(alpha, kind)), self._vector("x", x, kind, n, incx)
        self._update(handle, self._vector("y", y, kind, n, incy), 1, lambda: scale * vector)

    def _dot(
        self, kind: int, handle: Handle, n: int,
        x: Pointer, incx: int, y: Pointer, incy: int, out: Pointer,
    ) -> None:
        vectors = self._vector("x", x, kind, n, incx), self._vector("y", y, kind, n, incy)
        self._update(handle, self._scalar(out, kind), 0, partial(_product, 1, *vectors))
        self.machine.synchronize()
    # fmt: on

    def _scal(
        self, kind: int, handle: Handle, n: int, alpha: Pointer, x: Pointer, inc: int
    ) -> None:
        scale, vector = float(self._scalar(alpha, kind)), self._vector("x", x, kind, n, inc)
        self._update(handle, vector, 0, lambda: scale * vector)

    def _nrm2(self, kind: int, handle: Handle, n: int, x: Pointer, inc: int, out: Pointer) -> None:
        vector = self._vector("x", x, kind, n, inc)
        self._update(handle, self._scalar(out, kind), 0, lambda: np.hypot.reduce(_wide(vector)))
        self.machine.synchronize()


def _nth(batch: int, start: int, kind: int, stride: int) -> int:
    return start + batch * stride * _TYPES[kind].itemsize if kind in _TYPES else start


def _wide(array: NDArray[Any]) -> NDArray[np.float64]:
    return array.astype(np.float64, copy=False)


def _product(scale: float, left: NDArray[Any], right: NDArray[Any]) -> NDArray[np.float64]:
    return scale * (_wide(left) @ _wide(right))
