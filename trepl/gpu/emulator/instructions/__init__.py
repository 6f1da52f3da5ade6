"""The rules that turn each PTX statement into calls of the handlers in c/."""

from trepl.gpu.emulator.instructions import (
    arithmetic,
    asynchronous,
    bits,
    comparisons,
    control,
    conversions,
    matrices,
    memory,
    packed,
    warps,
)

__all__ = [
    "arithmetic",
    "asynchronous",
    "bits",
    "comparisons",
    "control",
    "conversions",
    "matrices",
    "memory",
    "packed",
    "warps",
]
