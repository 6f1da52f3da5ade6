"""How the threads of a reduction or a scan share its rows: kernels/team.cuh."""

from struct import pack
from typing import NamedTuple

from trepl.core.strides import ceil_div
from trepl.gpu.templates import BLOCK, next_power_of_two

_WARP = 32

# Enough to fill any card. It is not asked of the card, so that all give the same bits.
_WANTED_BLOCKS = 1024

# Fewer items than this do not pay for another thread, and twice this for another block.
_FEWEST_ITEMS = 8


class Teams(NamedTuple):
    chunk: int
    chunks: int
    size: int
    spacing: int
    blocks: int

    def to_bytes(self) -> bytes:
        return pack("qqii", self.chunk, self.chunks, self.size, self.spacing)


def form_teams(rows: int, length: int, rows_are_dense: bool, most_items: int) -> Teams:
    """Teams whose threads take at most `most_items` of a row each.

    Neighbouring threads must read neighbouring memory: so they share a row if rows are dense,
    and otherwise take neighbouring rows.
    """
    size = min(BLOCK, next_power_of_two(ceil_div(length, _FEWEST_ITEMS)))
    if not rows_are_dense:
        enough_rows = rows >= _WANTED_BLOCKS * BLOCK // 4
        size = 1 if enough_rows else min(size, BLOCK // min(_WARP, next_power_of_two(rows)))
    groups = ceil_div(rows, BLOCK // size)
    items = ceil_div(length, size * ceil_div(_WANTED_BLOCKS, groups))
    items = min(most_items, max(2, ceil_div(items, _FEWEST_ITEMS)) * _FEWEST_ITEMS)
    chunks = ceil_div(length, items * size)
    spacing = 1 if rows_are_dense else BLOCK // size
    return Teams(items * size, chunks, size, spacing, groups * chunks)
