"""The Backend protocol on the CPU in NumPy alone, for an install without the C extension.

`compiled/backend.py` replaces the primitives.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from trepl.core import fallbacks
from trepl.core.arrays import QUIET, Array
from trepl.core.backend import Distribution, Operand, RandomStream, Scalar
from trepl.core.codegen.formula import Formula
from trepl.core.codegen.reduce_map import ReduceMap
from trepl.core.devices import device
from trepl.core.dtypes import dtype
from trepl.core.process.low_memory import (
    out_of_memory,
    release_memory,
    require_memory,
    retry_on_oom,
)
from trepl.core.strides import Shape
from trepl.core.view import View, allocate
from trepl.cpu import numpy_kernels, sorting
from trepl.cpu.arrays import array_of, data_pointer
from trepl.cpu.random import MersenneStream

_PAGE = 4096  # Bytes. No system's page is smaller.
_IOTA_CHUNK = 1 << 16


def _try_to_allocate(nbytes: int) -> Array | None:
    try:
        return np.empty(nbytes, np.uint8)
    except MemoryError:
        return None  # Or NumPy's error would be chained to ours.


class NumpyBackend:
    """See `core.backend.Backend` for what each primitive means."""

    device = device("cpu")
    emulated = False
    allocate = allocate

    def new_buffer(self, nbytes: int) -> Any:
        if (array := _try_to_allocate(nbytes)) is None:
            require_memory(nbytes)
            release_memory()
            if (array := _try_to_allocate(nbytes)) is None:
                raise out_of_memory(nbytes)
        if require_memory(nbytes):
            array[::_PAGE] = 0  # Touch every page.
        return array

    def buffer_address(self, buffer: Any) -> int:
        return data_pointer(buffer)

    def upload(self, out: View, array: Array) -> None:
        array_of(out)[...] = array

    def download(self, source: View) -> Array:
        return array_of(source)

    def synchronize(self) -> None:
        """Nothing is ever queued."""

    def map(self, formula: Formula, compute: dtype, out: View, inputs: Sequence[Operand]) -> None:
        QUIET.copy().run(numpy_kernels.map_elements, formula, compute, out, inputs)

    def any(self, formula: Formula, compute: dtype, inputs: Sequence[Operand]) -> bool:
        return QUIET.copy().run(numpy_kernels.holds_anywhere, formula, compute, inputs)

    def iota(self, out: View) -> None:
        array = array_of(out)
        for start in range(0, len(array), _IOTA_CHUNK):
            stop = min(start + _IOTA_CHUNK, len(array))
            array[start:stop] = np.arange(start, stop)

    def reduce(self, combine: Formula, out: View, source: View) -> None:
        QUIET.copy().run(numpy_kernels.reduce, combine, out, source)

    def map_reduce(
        self,
        formula: Formula,
        compute: dtype,
        combine: Formula,
        out: View,
        shape: Shape,
        inputs: Sequence[Operand],
    ) -> None:
        QUIET.copy().run(numpy_kernels.map_reduce, formula, compute, combine, out, shape, inputs)

    def reduce_map(
        self,
        program: ReduceMap,
        compute: dtype,
        out: View,
        out_stats: Sequence[View],
        inputs: Sequence[Operand],
    ) -> None:
        QUIET.copy().run(numpy_kernels.reduce_map, program, compute, out, out_stats, inputs)

    def arg_reduce(
        self, combine: Formula, values: View, indices: View, source: View, dim: int
    ) -> None:
        QUIET.copy().run(numpy_kernels.arg_reduce, combine, values, indices, source, dim)

    def scan(self, combine: Formula, out: View, source: View, dim: int) -> None:
        QUIET.copy().run(numpy_kernels.scan, combine, out, source, dim)

    def sort(self, values: View, indices: View, source: View, dim: int, descending: bool) -> None:
        QUIET.copy().run(retry_on_oom, sorting.argsort, indices, source, dim, descending)
        self.gather(values, source, dim, indices)

    def matmul(self, out: View, left: View, right: View) -> None:
        QUIET.copy().run(numpy_kernels.matmul, out, left, right)

    def contract(self, out: View, left: View, right: View, batch: int, rows: int) -> None:
        fallbacks.contract(self, out, left, right, batch, rows)

    def gather(self, out: View, source: View, dim: int, index: View) -> None:
        numpy_kernels.gather(out, source, dim, index)

    def scatter(
        self, combine: Formula | None, out: View, dim: int, index: View, source: View
    ) -> None:
        QUIET.copy().run(numpy_kernels.scatter, combine, out, dim, index, source)

    def nonzero(self, out: View, mask: View) -> None:
        array_of(out)[...] = np.flatnonzero(array_of(mask))

    def random_stream(self, seed: int) -> RandomStream:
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
