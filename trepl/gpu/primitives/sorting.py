"""A stable merge sort: sort_tiles.cu, then merge_runs.cu until each row is one run.

A top-k is the same, with every run cut at k. Only keys and positions move; the values are
gathered at the end, and so keep their exact bits.
"""

from __future__ import annotations

from functools import lru_cache
from struct import pack
from typing import TYPE_CHECKING

import numpy as np

from trepl.core import dtypes
from trepl.core.dtypes import dtype
from trepl.core.strides import Shape, ceil_div, coalesce_dims, contiguous_strides
from trepl.core.view import View
from trepl.gpu.launches import Launch
from trepl.gpu.layout import Layout
from trepl.gpu.templates import BLOCK, declare_unsigned, kernel, next_power_of_two

if TYPE_CHECKING:
    from trepl.gpu.backend import GpuBackend

_ITEMS = 8
_TILE = BLOCK * _ITEMS


def sort(
    gpu: GpuBackend, values: View, indices: View, source: View, dim: int, descending: bool
) -> None:
    wanted = indices.move_last(dim)
    order = wanted if wanted.is_contiguous else gpu.allocate(wanted.shape, dtypes.int64)
    argsort(gpu, order, source.move_last(dim), descending)
    if order is not wanted:
        gpu.copy(wanted, order)
    gpu.gather(values, source, dim, indices)


def argsort(gpu: GpuBackend, order: View, source: View, descending: bool) -> None:
    """Fill a contiguous view with the start of the sorted order along the last dimension."""
    steps = _plan(gpu, source.dtype, source.shape, source.strides, order.shape[-1], descending)
    inputs: tuple[View, ...] = (source,)
    for launch, count in steps[:-1]:
        keys = gpu.allocate((count,), _key_type(source.dtype))
        positions = gpu.allocate((count,), dtypes.int64)
        launch(keys, positions, *inputs)
        inputs = keys, positions
    steps[-1][0](None, order, *inputs)


def _key_type(stored: dtype) -> dtype:
    return dtypes.int64 if stored.itemsize == 8 else dtypes.int32


@lru_cache(maxsize=4096)
def _plan(
    gpu: GpuBackend, stored: dtype, shape: Shape, strides: Shape, keep: int, descending: bool
) -> list[tuple[Launch, int]]:
    """The launches, each with the number of keys that it leaves."""
    length, step = shape[-1], strides[-1]
    row_sizes, (row_strides,) = coalesce_dims(shape[:-1], (strides[:-1],))
    key = declare_unsigned("Key", _key_type(stored).itemsize)

    span = min(_TILE, max(_ITEMS, next_power_of_two(length)))
    run, row_length = _cut(length, span, keep)
    segments = Layout(
        (*row_sizes, ceil_div(length, span)),
        [
            (*row_strides, span * step),
            (*(0 for _ in row_sizes), span),
            (*(row_length * stride for stride in contiguous_strides(row_sizes)), run),
        ],
    )
    rows = segments.numel // segments.sizes[-1]
    bits = declare_unsigned("Bits", stored.itemsize)
    launch = gpu.prepare(
        kernel("sort_tiles", key, bits, ITEMS=_ITEMS, RANK=segments.rank),
        ceil_div(segments.numel * span, _TILE),
        "PPP",
        segments.to_bytes()
        + _ordering(stored, descending)
        + pack("qqii", length, step, span.bit_length() - 1, run),
    )
    steps = [(launch, rows * row_length)]

    while row_length > run:
        merged_run, merged_length = _cut(row_length, 2 * run, keep)
        pairs, tiles = ceil_div(row_length, 2 * run), ceil_div(merged_run, _TILE)
        fixed = pack("qqqqII", row_length, run, merged_length, merged_run, pairs, tiles)
        merge = kernel("merge_runs", key, ITEMS=_ITEMS)
        launch = gpu.prepare(merge, rows * pairs * tiles, "PPPP", fixed)
        steps.append((launch, rows * merged_length))
        run, row_length = merged_run, merged_length
    return steps


def _cut(length: int, part: int, keep: int) -> tuple[int, int]:
    """Split a row into parts and cut each at `keep`: the length of a run, and of the new row."""
    whole_parts, rest = divmod(length, part)
    run = min(part, keep)
    return run, whole_parts * run + min(rest, run)


def _ordering(stored: dtype, descending: bool) -> bytes:
    sign = stored.is_signed << 8 * stored.itemsize - 1
    infinity = 0
    if stored.is_floating_point:
        infinity = int(np.array(np.inf, stored._numpy).view(f"u{stored.itemsize}"))
    return pack("QQq", sign, infinity, -descending)
