"""Runs CUDA C without a card: NVRTC compiles it to PTX, and an interpreter runs that."""

from trepl.gpu.emulator.driver import Emulator, Settings

__all__ = ["Emulator", "Settings"]
