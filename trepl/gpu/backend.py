"""The Backend protocol on a GPU. Memory, copies and launches are here; the rest in primitives/."""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trepl.core import fallbacks
from trepl.core.codegen.formula import COPY
from trepl.core.devices import device
from trepl.core.dtypes import arithmetic_type, dtype
from trepl.core.process.low_memory import require_memory
from trepl.core.strides import Shape, distinct_shape
from trepl.core.view import View, allocate
from trepl.gpu.block_cache import Buffer
from trepl.gpu.driver import Driver, Launcher
from trepl.gpu.launches import Launch, function_launch, kernel_launch
from trepl.gpu.memory import Memory
from trepl.gpu.primitives import gemm, indexing, pointwise, reductions, sampling, scans, sorting
from trepl.gpu.templates import Kernel


class GpuBackend:
    def __init__(self, driver: Driver, index: int) -> None:
        self.driver = driver
        self.device = device("cuda", index)
        self.emulated = driver.emulated
        self.memory = Memory(driver, str(self.device))
        self.new_buffer = self.memory.allocate
        self._clear = function_launch(driver.clear)
        self._launchers: dict[Kernel, Launcher] = {}

    allocate = allocate

    def buffer_address(self, buffer: Buffer) -> int:
        return buffer.address

    def upload(self, out: View, array: NDArray[Any]) -> None:
        self.driver.write(out.address, _as_bytes(np.ascontiguousarray(array)))

    def download(self, source: View) -> NDArray[Any]:
        # Expanded dimensions are copied once: a view may be far larger than its storage.
        distinct = distinct_shape(source.shape, source.strides)
        dense = self.contiguous(source.restride(distinct, source.strides))
        require_memory(prod(distinct) * source.dtype.itemsize)
        array = np.empty(distinct, source.dtype._numpy)
        self.driver.read(_as_bytes(array), dense.address)
        return array if distinct == source.shape else np.broadcast_to(array, source.shape)

    def synchronize(self) -> None:
        if not self.driver.is_out_of_service:  # Or no statement could end, even on the CPU.
            self.driver.synchronize()

    def prepare(self, kernel: Kernel, blocks: int, varying: str, fixed: bytes = b"") -> Launch:
        """Load a kernel on this device, and give its `kernel_launch`."""
        launcher = self._launchers.get(kernel)
        if launcher is None:
            launcher = self.memory.retry_on_oom(self.driver.load, kernel.source, kernel.name)
            self._launchers[kernel] = launcher
        return kernel_launch(launcher, blocks, varying, fixed)

    def zeros(self, shape: Shape, element: dtype) -> View:
        view = self.allocate(shape, element)
        self._clear(view, prod(shape) * element.itemsize)
        return view

    def copy(self, out: View, source: View) -> None:
        self.map(COPY, arithmetic_type(out.dtype), out, (source,))

    def contiguous(self, view: View) -> View:
        if view.is_contiguous:
            return view
        dense = self.allocate(view.shape, view.dtype)
        self.copy(dense, view)
        return dense

    map = pointwise.map_formula
    any = pointwise.any_true
    iota = pointwise.iota
    reduce = reductions.reduce
    map_reduce = reductions.map_reduce
    reduce_map = reductions.reduce_map
    arg_reduce = reductions.arg_reduce
    scan = scans.scan
    nonzero = scans.nonzero
    sort = sorting.sort
    matmul = gemm.matmul
    contract = fallbacks.contract
    gather = indexing.gather
    scatter = indexing.scatter
    random = sampling.sample

    def random_stream(self, seed: int) -> sampling.PhiloxStream:
        return sampling.PhiloxStream(seed)


def _as_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    return array.reshape(-1).view(np.uint8)
