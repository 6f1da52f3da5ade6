"""To be written."""

from trepl.cpu.backend import NumpyBackend

matmul = NumpyBackend.matmul
contract = NumpyBackend.contract
