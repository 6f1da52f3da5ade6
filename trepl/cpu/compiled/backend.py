"""The Backend protocol on the CPU, by C kernels. Memory and transfers are NumPy's."""

import ctypes
from functools import cache
from typing import Any

from trepl.core.process.low_memory import CHECK_THRESHOLD
from trepl.cpu.backend import NumpyBackend
from trepl.cpu.compiled import gemm, indexing, pointwise, reductions, sampling, scans, sorting
from trepl.native import extension

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # From <malloc.h>.
_MAPPED_FROM = 1 << 16  # Bytes. From about here, glibc may give a block back to the system.


@cache
def _tune_malloc() -> None:
    """By default glibc gives a training step's temporaries back, and they page-fault in anew."""
    libc = ctypes.CDLL(None)
    if hasattr(libc, "gnu_get_libc_version"):
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 256 << 20)


class CompiledBackend(NumpyBackend):
    def new_buffer(self, nbytes: int) -> Any:
        if nbytes >= _MAPPED_FROM:
            _tune_malloc()
        small = nbytes < CHECK_THRESHOLD
        return extension.HostBuffer(nbytes) if small else super().new_buffer(nbytes)

    map = pointwise.map_formula
    any = reductions.any_true
    reduce = reductions.reduce
    map_reduce = reductions.map_reduce
    reduce_map = reductions.reduce_map
    arg_reduce = sorting.arg_reduce
    sort = sorting.sort
    iota = scans.iota
    scan = scans.scan
    nonzero = scans.nonzero
    matmul = gemm.matmul
    contract = gemm.contract
    gather = indexing.gather
    scatter = indexing.scatter
    random_stream = sampling.random_stream
    random = sampling.sample
