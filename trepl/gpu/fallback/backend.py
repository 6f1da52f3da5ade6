"""A GPU's allocator, copies and random numbers, with the CPU's other primitives."""

from collections.abc import Callable
from typing import Any

import numpy as np

from trepl import native
from trepl.core.activity import activity
from trepl.cpu.arrays import data_pointer
from trepl.gpu.backend import GpuBackend
from trepl.gpu.block_cache import Buffer
from trepl.gpu.fallback import philox
from trepl.gpu.fallback.driver import HostDriver
from trepl.gpu.launches import function_launch

if native.is_available:
    from trepl.cpu.compiled.backend import CompiledBackend as CpuBackend
else:
    from trepl.cpu.backend import NumpyBackend as CpuBackend  # type: ignore[assignment]


@function_launch  # So that a replay counts too.
def _count_call() -> None:
    activity.emulated_calls += 1


def _counted(primitive: Callable[..., Any]) -> Callable[..., Any]:
    def run(*arguments: Any) -> Any:
        _count_call()
        return primitive(*arguments)

    return run


class _Loan:
    """A block of the allocator, which lives as long as the arrays that are made from it."""

    def __init__(self, block: Buffer, nbytes: int) -> None:
        self._block = block
        data = block.address, False
        self.__array_interface__ = {
            "version": 3,
            "typestr": "|u1",
            "shape": (nbytes,),
            "data": data,
        }


class FallbackBackend(GpuBackend):
    def __init__(self, obstacle: str, index: int) -> None:
        super().__init__(HostDriver(obstacle), index)
        self.new_buffer = self._new_array  # type: ignore[assignment]

    def _new_array(self, nbytes: int) -> Any:
        """The CPU's primitives expect a buffer that NumPy can read."""
        if not nbytes:
            return np.empty(0, np.uint8)
        return np.asarray(_Loan(self.memory.allocate(nbytes), nbytes))

    def buffer_address(self, buffer: Any) -> int:
        return data_pointer(buffer) if len(buffer) else 0

    map = _counted(CpuBackend.map)
    any = _counted(CpuBackend.any)
    iota = _counted(CpuBackend.iota)
    reduce = _counted(CpuBackend.reduce)
    map_reduce = _counted(CpuBackend.map_reduce)
    reduce_map = _counted(CpuBackend.reduce_map)
    arg_reduce = _counted(CpuBackend.arg_reduce)
    scan = _counted(CpuBackend.scan)
    nonzero = _counted(CpuBackend.nonzero)
    sort = _counted(CpuBackend.sort)
    matmul = _counted(CpuBackend.matmul)
    contract = _counted(CpuBackend.contract)
    gather = _counted(CpuBackend.gather)
    scatter = _counted(CpuBackend.scatter)
    random = _counted(philox.sample)
