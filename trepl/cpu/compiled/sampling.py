"""To be written."""

from trepl.cpu.backend import NumpyBackend

random_stream = NumpyBackend.random_stream
sample = NumpyBackend.random
