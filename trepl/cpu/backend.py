"""The Backend protocol on the CPU: chooses between compiled C and NumPy for each call."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from trepl.core import dtypes, fallbacks
from trepl.core.arrays import QUIET, Array
from trepl.core.backend import Distribution, Operand, Scalar
from trepl.core.codegen.formula import COPY, MAXIMUM, Formula
from trepl.core.codegen.reduce_map import ReduceMap
from trepl.core.devices import device
from trepl.core.dtypes import arithmetic_type, dtype
from trepl.core.process.low_memory import (
    CHECK_THRESHOLD,
    out_of_memory,
    release_memory,
    require_memory,
    retry_on_oom,
)
from trepl.core.strides import Shape, contiguous_strides
from trepl.core.view import Storage, View
from trepl.cpu import numpy_kernels, sorting
from trepl.cpu.arrays import SMALL, address_of, array_of
from trepl.cpu.compiled import gemm, indexing, pointwise, reductions
from trepl.cpu.random import MersenneStream

# NumPy is good at single ufuncs and at products, so C takes over at a multiple of `compile_from`.
_ONE_PASS_FACTOR = 8
_MATMUL_FACTOR = 64

_PAGE = 4096  # Bytes. No system's page is smaller.
_IOTA_CHUNK = 1 << 16


def _retry_allocation(shape: Shape, dtype: dtype) -> Array:
    wanted = prod(shape) * dtype.itemsize
    require_memory(wanted)
    release_memory()
    try:
        return np.empty(shape, dtype._numpy)
    except MemoryError:
        raise out_of_memory(wanted) from None


class CpuBackend:
    """See `core.backend.Backend` for what each primitive means."""

    device = device("cpu")
    emulated = False
    address = staticmethod(address_of)

    def __init__(self) -> None:
        self.compile_from = SMALL  # Tests set it to 0.

    def allocate(self, shape: Shape, dtype: dtype) -> View:
        try:
            array = np.empty(shape, dtype._numpy)
        except MemoryError:
            array = None  # Retried below, or NumPy's error would be chained to ours.
        if array is None:
            array = _retry_allocation(shape, dtype)
        nbytes = array.nbytes
        if nbytes >= CHECK_THRESHOLD and require_memory(nbytes):
            array.reshape(-1)[:: _PAGE // dtype.itemsize] = 0  # Touch every page.
        view = View(Storage(self, array, nbytes), dtype, shape, contiguous_strides(shape))
        view.cached = array
        return view

    def view_of(self, array: Array) -> View:
        """Take over a new, small, contiguous array of floats."""
        element = dtypes.float32 if array.itemsize == 4 else dtypes.float64
        shape = array.shape
        view = View(Storage(self, array, array.nbytes), element, shape, contiguous_strides(shape))
        view.cached = array
        return view

    def upload(self, out: View, array: Array) -> None:
        array_of(out)[...] = array

    def download(self, source: View) -> Array:
        return array_of(source)

    def synchronize(self) -> None:
        """Nothing is ever queued."""

    def _is_large(self, shape: Shape) -> bool:
        return prod(shape) >= self.compile_from

    def map(self, formula: Formula, compute: dtype, out: View, inputs: Sequence[Operand]) -> None:
        run = QUIET.copy().run
        threshold = self.compile_from * (_ONE_PASS_FACTOR if formula.is_one_pass else 1)
        is_large = prod(out.shape) >= threshold
        if not (is_large and run(pointwise.map_elements, formula, compute, out, inputs)):
            run(numpy_kernels.map_elements, formula, compute, out, inputs)

    def any(self, formula: Formula, compute: dtype, inputs: Sequence[Operand]) -> bool:
        run = QUIET.copy().run
        assert isinstance(inputs[0], View)
        shape = inputs[0].shape
        if prod(shape) >= self.compile_from * _ONE_PASS_FACTOR:
            flag = self.allocate((1,) * len(shape), dtypes.bool)
            if run(reductions.map_reduce, formula, compute, MAXIMUM, flag, shape, inputs):
                return bool(array_of(flag))
        return run(numpy_kernels.holds_anywhere, formula, compute, inputs)

    def iota(self, out: View) -> None:
        array = array_of(out)
        for start in range(0, len(array), _IOTA_CHUNK):
            stop = min(start + _IOTA_CHUNK, len(array))
            array[start:stop] = np.arange(start, stop)

    def reduce(self, combine: Formula, out: View, source: View) -> None:
        run = QUIET.copy().run
        arguments = COPY, arithmetic_type(out.dtype), combine, out, source.shape, (source,)
        if not (self._is_large(source.shape) and run(reductions.map_reduce, *arguments)):
            run(numpy_kernels.reduce, combine, out, source)

    def map_reduce(
        self,
        formula: Formula,
        compute: dtype,
        combine: Formula,
        out: View,
        shape: Shape,
        inputs: Sequence[Operand],
    ) -> None:
        run, arguments = QUIET.copy().run, (formula, compute, combine, out, shape, inputs)
        if not (self._is_large(shape) and run(reductions.map_reduce, *arguments)):
            run(numpy_kernels.map_reduce, *arguments)

    def reduce_map(
        self,
        program: ReduceMap,
        compute: dtype,
        out: View,
        out_stats: Sequence[View],
        inputs: Sequence[Operand],
    ) -> None:
        run, arguments = QUIET.copy().run, (program, compute, out, out_stats, inputs)
        if not self._is_large(out.shape):
            run(numpy_kernels.reduce_map, *arguments)
        elif not run(reductions.reduce_map, *arguments):
            fallbacks.reduce_map(self, *arguments)

    def arg_reduce(
        self, combine: Formula, values: View, indices: View, source: View, dim: int
    ) -> None:
        run, arguments = QUIET.copy().run, (combine, values, indices, source)
        if not (self._is_large(source.shape) and run(reductions.arg_reduce, *arguments)):
            run(numpy_kernels.arg_reduce, *arguments, dim)

    def scan(self, combine: Formula, out: View, source: View, dim: int) -> None:
        if not (self._is_large(out.shape) and reductions.scan(combine, out, source, dim)):
            QUIET.copy().run(numpy_kernels.scan, combine, out, source, dim)

    def sort(self, values: View, indices: View, source: View, dim: int, descending: bool) -> None:
        if not (self._is_large(source.shape) and indexing.topk(indices, source, dim, descending)):
            QUIET.copy().run(retry_on_oom, sorting.argsort, indices, source, dim, descending)
        self.gather(values, source, dim, indices)

    def matmul(self, out: View, left: View, right: View) -> None:
        run = QUIET.copy().run
        large = left.numel * out.shape[2] >= self.compile_from * _MATMUL_FACTOR
        by_vector = large and 1 in out.shape[1:] and out.dtype.is_floating_point
        if not (by_vector and run(gemm.matrix_by_vector, out, left, right)):
            run(numpy_kernels.matmul, out, left, right)

    def contract(self, out: View, left: View, right: View, batch: int, rows: int) -> None:
        count, width = prod(out.shape[:batch]), prod(out.shape[batch + rows :])
        work = prod(left.shape[batch:]) * width
        compiles = (
            work >= self.compile_from
            and count * work >= self.compile_from * _MATMUL_FACTOR
            and 1 < width < prod(out.shape[batch:])
            and out.dtype.is_floating_point
        )
        if compiles and self._contract_compiled(out, left, right, batch, rows):
            return
        small = count * work < self.compile_from * _MATMUL_FACTOR
        if small and len(left.shape) == len(right.shape) == batch + rows + 1 == batch + 2:
            QUIET.copy().run(numpy_kernels.matmul, out, left, right)
        else:
            fallbacks.contract(self, out, left, right, batch, rows)

    def _contract_compiled(self, out: View, left: View, right: View, batch: int, rows: int) -> bool:
        compute = arithmetic_type(out.dtype)
        sums = out if compute is out.dtype else self.allocate(out.shape, compute)
        ran = gemm.contract(sums, left, right, batch, rows)
        if ran and sums is not out:
            self.map(COPY, compute, out, (sums,))
        return ran

    def gather(self, out: View, source: View, dim: int, index: View) -> None:
        if not (self._is_large(out.shape) and indexing.gather(out, source, dim, index)):
            numpy_kernels.gather(out, source, dim, index)

    def scatter(
        self, combine: Formula | None, out: View, dim: int, index: View, source: View
    ) -> None:
        arguments = combine, out, dim, index, source
        if not (self._is_large(index.shape) and indexing.scatter(*arguments)):
            QUIET.copy().run(numpy_kernels.scatter, *arguments)

    def nonzero(self, out: View, mask: View) -> None:
        array_of(out)[...] = np.flatnonzero(array_of(mask))

    def random_stream(self, seed: int) -> MersenneStream:
        return MersenneStream(seed)

    def random(
        self, distribution: Distribution, out: View, a: Scalar, b: Scalar, stream: Any
    ) -> None:
        if distribution == "permutation":
            stream.permutation(out)
            return
        fill = {
            "uniform": stream.uniform,
            "normal": stream.normal,
            "strided normal": stream.normal_in_pairs,
            "integer": stream.integers,
            "natural": stream.naturals,
        }
        QUIET.copy().run(fill[distribution], out, a, b)
