"""The Backend protocol on the CPU, by C kernels. Memory and transfers are NumPy's."""

from typing import Any

from trepl.core.process.low_memory import CHECK_THRESHOLD
from trepl.cpu.backend import NumpyBackend
from trepl.cpu.compiled import gemm, indexing, pointwise, reductions, sampling, scans, sorting
from trepl.native import extension


class CompiledBackend(NumpyBackend):
    def new_buffer(self, nbytes: int) -> Any:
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
