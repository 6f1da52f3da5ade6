"""To be written."""

from trepl.cpu.backend import NumpyBackend

gather = NumpyBackend.gather
scatter = NumpyBackend.scatter
