"""Runs CUDA C on the host: the same source, built by the host's C++ compiler."""

from trepl.gpu.emulator.driver import Emulator, Settings

__all__ = ["Emulator", "Settings"]
