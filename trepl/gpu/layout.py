"""Shapes and strides in the form that kernels/layout.cuh and kernels/pack.cuh take."""

from collections.abc import Sequence
from math import prod
from struct import pack
from typing import NamedTuple

from trepl.core.strides import Shape, ceil_div

PACK_BYTES = 16  # The widest vectorised access that a thread can make.

# Below this a launch costs more than its work, and packs are not worth another compilation.
PACKED_FROM = 1 << 14

_RANK_STEP = 4


class Layout(NamedTuple):
    """The sizes of a loop's dimensions, outermost first, and each operand's strides along them."""

    sizes: Shape
    strides: Sequence[Shape]

    @property
    def numel(self) -> int:
        return prod(self.sizes)

    @property
    def rank(self) -> int:
        """The dimensions that a kernel must have room for. In steps, to save compilations."""
        return ceil_div(len(self.sizes), _RANK_STEP) * _RANK_STEP

    def to_bytes(self, rank: int | None = None) -> bytes:
        words = [self.numel, len(self.sizes)]
        for size, *strides in reversed(list(zip(self.sizes, *self.strides, strict=True))):
            words += [size, *_divider(size), *strides]
        unused = ((rank or self.rank) - len(self.sizes)) * (3 + len(self.strides))
        return pack(f"{len(words)}Q{8 * unused}x", *words)

    def can_pack(self, width: int) -> bool:
        """Whether, from aligned addresses, the innermost dimension splits into aligned packs.

        An operand may also be broadcast along it. Only a 1-D loop may end in a short pack.
        """
        if len(self.sizes) > 1 and self.sizes[-1] % width:
            return False
        return all(
            inner == 0 or (inner == 1 and not any(stride % width for stride in outer))
            for *outer, inner in self.strides
        )

    def in_packs(self, width: int) -> tuple["Layout", int]:
        """The same loop over packs, and the length of the last one."""
        sizes = (*self.sizes[:-1], ceil_div(self.sizes[-1], width))
        strides = [(*outer, inner * width) for *outer, inner in self.strides]
        return Layout(sizes, strides), self.sizes[-1] % width or width


def _divider(divisor: int) -> tuple[int, int]:
    """Granlund and Montgomery's multiplier and shift, exact for every dividend below 2**63."""
    shift = (divisor - 1).bit_length()
    return 2**64 * (2**shift - divisor) // divisor + 1, shift
