"""The groups of threads that share a row of a reduction or a scan: kernels/thread_groups.cuh."""

from struct import pack
from typing import NamedTuple

from trepl.core.strides import ceil_div
from trepl.gpu.templates import BLOCK, next_power_of_two

_WARP = 32

# Enough to fill any card. It is a constant, so that every card gives the same bits.
_WANTED_BLOCKS = 1024

# Fewer items than this do not pay for another thread, and twice this for another block.
_MIN_ITEMS = 8


class ThreadGroups(NamedTuple):
    chunk: int
    chunks: int
    size: int
    spacing: int
    blocks: int

    def to_bytes(self) -> bytes:
        return pack("qqii", self.chunk, self.chunks, self.size, self.spacing)


def plan_groups(rows: int, length: int, rows_are_dense: bool, max_items: int) -> ThreadGroups:
    """Groups whose threads take at most `max_items` of a row each.

    Neighbouring threads must read neighbouring memory: so they share a row if rows are dense,
    and otherwise take neighbouring rows.
    """
    size = min(BLOCK, next_power_of_two(ceil_div(length, _MIN_ITEMS)))
    if not rows_are_dense:
        enough_rows = rows >= _WANTED_BLOCKS * BLOCK // 4
        size = 1 if enough_rows else min(size, BLOCK // min(_WARP, next_power_of_two(rows)))
    row_blocks = ceil_div(rows, BLOCK // size)
    items = ceil_div(length, size * ceil_div(_WANTED_BLOCKS, row_blocks))
    items = min(max_items, max(2, ceil_div(items, _MIN_ITEMS)) * _MIN_ITEMS)
    chunks = ceil_div(length, items * size)
    spacing = 1 if rows_are_dense else BLOCK // size
    return ThreadGroups(items * size, chunks, size, spacing, row_blocks * chunks)
