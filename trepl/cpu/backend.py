"""Gives each primitive to compiled C or to NumPy."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from trepl.core.backend import Distribution, Operand, Scalar
from trepl.core.devices import device
from trepl.core.dtypes import dtype
from trepl.core.errors import OutOfMemoryError
from trepl.core.formula import Formula
from trepl.core.reclaim import making_room
from trepl.core.strides import Shape, contiguous_strides
from trepl.core.view import Storage, View
from trepl.cpu import compiled, portable, sorting
from trepl.cpu.arrays import QUIET, Array, array_of
from trepl.cpu.random import MersenneStream


class CpuBackend:
    """See `core.backend.Backend` for what each primitive means."""

    device = device("cpu")

    def __init__(self) -> None:
        # Below this many elements, calling C costs more than it saves. Tests set it to 0.
        self.compile_from = 1 << 16

    def allocate(self, shape: Shape, dtype: dtype) -> View:
        try:
            array = making_room(np.empty, shape, dtype._numpy)
        except MemoryError:
            wanted = prod(shape) * dtype.itemsize
            raise OutOfMemoryError(f"out of memory on cpu: asked for {wanted:,} bytes") from None
        view = View(Storage(self, array, array.nbytes), dtype, shape, contiguous_strides(shape))
        view.memo = array
        return view

    def address(self, view: View) -> int:
        start: int = view.storage.buffer.ctypes.data
        return start + view.offset * view.dtype.itemsize

    def upload(self, out: View, array: Array) -> None:
        array_of(out)[...] = array

    def download(self, source: View) -> Array:
        return array_of(source)

    def synchronize(self) -> None:
        """Nothing is ever queued."""

    def map(self, formula: Formula, compute: dtype, out: View, inputs: Sequence[Operand]) -> None:
        run = QUIET.copy().run
        if (
            prod(out.shape) < self.compile_from
            or run(compiled.run_formula, formula, compute, (out, *inputs), True) is None
        ):
            run(portable.map_elements, formula, compute, out, inputs)

    def any(self, formula: Formula, compute: dtype, inputs: Sequence[Operand]) -> bool:
        run = QUIET.copy().run
        assert isinstance(inputs[0], View)
        if inputs[0].numel >= self.compile_from:
            held = run(compiled.run_formula, formula, compute, inputs, False)
            if held is not None:
                return held
        return run(portable.holds_anywhere, formula, compute, inputs)

    def iota(self, out: View) -> None:
        array_of(out)[...] = np.arange(out.shape[0])

    def reduce(self, combine: Formula, out: View, source: View) -> None:
        run = QUIET.copy().run
        if source.numel < self.compile_from or not run(compiled.reduce, combine, out, source):
            run(portable.reduce, combine, out, source)

    def arg_reduce(
        self, combine: Formula, values: View, indices: View, source: View, dim: int
    ) -> None:
        run = QUIET.copy().run
        small = source.numel < self.compile_from
        if small or not run(compiled.reduce, combine, values, source, indices):
            run(portable.arg_reduce, combine, values, indices, source, dim)

    def scan(self, combine: Formula, out: View, source: View, dim: int) -> None:
        if source.numel < self.compile_from or not compiled.scan(combine, out, source, dim):
            QUIET.copy().run(portable.scan, combine, out, source, dim)

    def sort(self, values: View, indices: View, source: View, dim: int, descending: bool) -> None:
        QUIET.copy().run(sorting.sort, values, indices, source, dim, descending)

    def matmul(self, out: View, left: View, right: View) -> None:
        QUIET.copy().run(portable.matmul, out, left, right)

    def gather(self, out: View, source: View, dim: int, index: View) -> None:
        portable.gather(out, source, dim, index)

    def scatter(
        self, combine: Formula | None, out: View, dim: int, index: View, source: View
    ) -> None:
        small = index.numel < self.compile_from
        if combine is None or small or not compiled.scatter(combine, out, dim, index, source):
            QUIET.copy().run(portable.scatter, combine, out, dim, index, source)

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
