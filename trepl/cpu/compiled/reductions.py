"""To be written."""

from trepl.cpu.backend import NumpyBackend

any_true = NumpyBackend.any
reduce = NumpyBackend.reduce
map_reduce = NumpyBackend.map_reduce
reduce_map = NumpyBackend.reduce_map
