"""To be written."""

from trepl.cpu.backend import NumpyBackend

arg_reduce = NumpyBackend.arg_reduce
sort = NumpyBackend.sort
