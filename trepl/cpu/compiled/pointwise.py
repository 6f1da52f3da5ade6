"""To be written."""

from trepl.cpu.backend import NumpyBackend

map_formula = NumpyBackend.map
