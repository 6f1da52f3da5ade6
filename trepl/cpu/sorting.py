"""Stable sorting and top-k."""

import numpy as np

from trepl.core import dtypes
from trepl.core.arrays import Array, cast
from trepl.core.process.low_memory import require_memory
from trepl.core.strides import ceil_div
from trepl.core.view import View
from trepl.cpu.arrays import array_of

_SHORT_ROW = 64
_CHUNK = 1 << 15


def argsort(indices: View, source: View, dim: int, descending: bool) -> None:
    """Some rows at a time, so that the keys stay in the cache."""
    # NumPy sorts at most 32 dimensions, so those of size 1 are squeezed.
    rows, target = (array_of(view.move_last(dim)) for view in (source, indices))
    size_one = tuple(axis for axis in range(rows.ndim - 1) if rows.shape[axis] == 1)
    rows, target = np.atleast_2d(rows.squeeze(size_one), target.squeeze(size_one))
    compute = dtypes.arithmetic_type(source.dtype)
    packable = compute.itemsize <= 4 and _SHORT_ROW < rows.shape[-1] <= 2**32
    require_memory(rows[0].size * (16 if packable else 24))  # For the keys and the order.
    step = ceil_div(_CHUNK, rows[0].size)
    for start in range(0, len(rows), step):
        keys = cast(rows[start : start + step], compute)
        found = (_packed_order if packable else _stable_order)(keys, target.shape[-1], descending)
        target[start : start + step] = found


def _stable_order(rows: Array, count: int, descending: bool) -> Array:
    if not descending:
        return rows.argsort(kind="stable")[..., :count]
    # Reversing before and after keeps equal values in their first order.
    backwards = rows[..., ::-1].argsort(kind="stable")[..., ::-1]
    order: Array = rows.shape[-1] - 1 - backwards[..., :count]
    return order


def _packed_order(rows: Array, count: int, descending: bool) -> Array:
    """Pack key and position in one integer: no two are equal, so NumPy's SIMD sort is stable."""
    keys = _integer_keys(rows)
    packed = np.left_shift(~keys if descending else keys, 32, dtype=np.int64, order="C")
    packed |= np.arange(rows.shape[-1])
    if count < rows.shape[-1]:
        packed.partition(count - 1)
        packed = packed[..., :count]
    packed.sort()
    packed &= 0xFFFFFFFF
    return packed


def _integer_keys(rows: Array) -> Array:
    """int32 values in the same order as `rows`, with NaN last and the two zeros equal."""
    if rows.dtype.kind != "f":
        return rows.astype(np.int32, copy=False)
    keys: Array = (rows + np.float32(0)).view(np.int32)
    keys ^= (keys >> 31) & 0x7FFFFFFF
    keys[np.isnan(rows)] = 0x7FFFFFFF
    return keys
