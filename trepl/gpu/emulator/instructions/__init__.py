"""The rules that turn each PTX statement into calls of the handlers in c/."""

from trepl.gpu.emulator.instructions import (
    arithmetic,
    bits,
    comparisons,
    control,
    conversions,
    memory,
    warps,
)

__all__ = ["arithmetic", "bits", "comparisons", "control", "conversions", "memory", "warps"]
