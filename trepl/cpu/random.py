"""PyTorch's CPU random streams and Torch7's, bit for bit, from the same Mersenne Twister."""

import math
import struct
from collections.abc import Iterator
from typing import Any
from weakref import WeakSet

import numpy as np

from trepl.core import dtypes
from trepl.core.arrays import Array, cast
from trepl.core.dtypes import dtype
from trepl.core.errors import TensorValueError
from trepl.core.process import forks
from trepl.core.view import View
from trepl.cpu.arrays import array_of

_CHUNK = 1 << 16  # Elements made at a time, so that the temporaries stay in cache.
_BLOCK = 16  # Normals are made in blocks of this many.
_WIDE_RANGE = 1 << 28  # From this many choices on, an integer takes two words.
_WORDS = 624
# PyTorch's layout after the seed, so that checkpoints resume both ways: one more than the words
# left, whether it is seeded, the position, the words, the spare normal, and whether there is one.
_STATE = struct.Struct(f"<iiQ{_WORDS}Q8xd8xi12x")


def _flat(out: View) -> Array:
    return array_of(out).reshape(-1)


def _chunks(array: Array) -> Iterator[Array]:
    return (array[start : start + _CHUNK] for start in range(0, len(array), _CHUNK))


_streams: "WeakSet[MersenneStream]" = WeakSet()


def _reset_locks() -> None:
    """NumPy draws under a lock and without the GIL, so another thread may hold one at a fork."""
    for stream in _streams:
        generator: Any = stream._twister._bit_generator
        generator.lock._at_fork_reinit()


forks.after_fork_in_child(_reset_locks)


class MersenneStream:
    def __init__(self, seed: int) -> None:
        self._twister = np.random.RandomState(seed & 0xFFFFFFFF)
        self._spare_normal = math.nan  # Normals come in pairs; the second waits for the next call.
        _streams.add(self)

    def save(self) -> bytes:
        state: Any = self._twister.get_state()
        words, position = state[1:3]
        spare = (0, False) if math.isnan(self._spare_normal) else (self._spare_normal, True)
        return _STATE.pack(_WORDS + 1 - position, True, position, *words, *spare)

    def restore(self, state: bytes) -> None:
        if len(state) != _STATE.size:
            raise TensorValueError(f"a CPU state has {_STATE.size} bytes: got {len(state)}")
        left, _, _, *words, spare, has_spare = _STATE.unpack(state)
        position = _WORDS + 1 - left
        if not 0 < position <= _WORDS or not 0 < max(words) < 2**32:
            raise TensorValueError("not the state of a CPU generator: its content is damaged")
        self._twister.set_state(("MT19937", np.array(words, np.uint32), position, 0, 0.0))
        self._spare_normal = spare if has_spare else math.nan

    def _words(self, count: int) -> Array:
        return self._twister.randint(0, 2**32, count, dtype=np.uint32)

    def _wide_words(self, count: int) -> Array:
        pairs = self._words(2 * count).astype(np.uint64)
        return pairs[0::2] << np.uint64(32) | pairs[1::2]

    def _unit(self, count: int, precision: dtype) -> Array:
        if precision is dtypes.float64:
            return (self._wide_words(count) & np.uint64(2**53 - 1)) * 2.0**-53
        return (self._words(count) & (2**24 - 1)).astype(np.float32) * np.float32(2**-24)

    def uniform(self, out: View, low: float, high: float) -> None:
        precision = dtypes.arithmetic_type(out.dtype)
        start, stop = np.array([low, high], precision._numpy)
        first, excluded = cast(np.array([low, high]), out.dtype)
        for chunk in _chunks(_flat(out)):
            # PyTorch fuses this multiply and add; for float32, float64 holds the product exactly.
            scaled = self._unit(len(chunk), precision) * np.float64(stop - start) + start
            chunk[...] = cast(scaled, out.dtype)
            chunk[chunk == excluded] = first

    def integers(self, out: View, low: int, high: int) -> None:
        self._remainders(out, low, high - low, wide=high - low >= _WIDE_RANGE)

    def naturals(self, out: View, low: int, high: int) -> None:
        self._remainders(out, low, high - low, wide=out.dtype.itemsize == 8)

    def _remainders(self, out: View, low: int, choices: int, wide: bool) -> None:
        for chunk in _chunks(_flat(out)):
            draws = (self._wide_words if wide else self._words)(len(chunk))
            if choices < 1 << 8 * draws.itemsize:
                draws %= draws.dtype.type(choices)
            chunk[...] = cast(draws.astype(np.int64) + low, out.dtype)

    def normal(self, out: View, mean: float, std: float) -> None:
        flat = _flat(out)
        if len(flat) < _BLOCK:
            self.normal_in_pairs(out, mean, std)
            return
        precision = dtypes.arithmetic_type(out.dtype)
        left_over = len(flat) % _BLOCK
        chunks = list(_chunks(flat[: len(flat) - left_over]))
        for chunk in chunks:
            chunk[...] = cast(self._blocks(len(chunk), precision) * std + mean, out.dtype)
        if left_over:
            if precision is out.dtype:
                self._unit(left_over, precision)  # PyTorch draws these, and then writes over them.
            flat[-_BLOCK:] = cast(self._blocks(_BLOCK, precision) * std + mean, out.dtype)

    def _blocks(self, count: int, precision: dtype) -> Array:
        halves = self._unit(count, precision).reshape(-1, 2, _BLOCK // 2)
        halves[:, 0], halves[:, 1] = _box_muller(halves[:, 0], halves[:, 1])
        return halves.reshape(-1)

    def normal_in_pairs(self, out: View, mean: float, std: float) -> None:
        for chunk in _chunks(_flat(out)):
            waiting = [] if math.isnan(self._spare_normal) else [self._spare_normal]
            pairs = (len(chunk) - len(waiting) + 1) // 2
            units = self._unit(2 * pairs, dtypes.float64)
            fresh = np.stack(_box_muller(units[1::2], units[0::2]), axis=1).reshape(-1)
            normals = np.concatenate([waiting, fresh, [math.nan]])
            chunk[...] = cast(normals[: len(chunk)] * std + mean, out.dtype)
            self._spare_normal = float(normals[len(chunk)])

    def permutation(self, out: View) -> None:
        items = _flat(out)
        count = len(items)
        items[...] = np.arange(count)
        draws = (self._words if count < _WIDE_RANGE else self._wide_words)(count - 1)
        partners = (draws % np.arange(count, 1, -1, dtype=np.uint64)).astype(np.int64) + items[:-1]
        order = items.tolist()
        for position, partner in enumerate(partners.tolist()):
            order[position], order[partner] = order[partner], order[position]
        items[...] = order


class Torch7Stream(MersenneStream):
    """Torch7 spends one word on each number, and makes all its normals in pairs."""

    def _unit(self, count: int, precision: dtype) -> Array:
        return self._words(count) * 2.0**-32

    def one_unit(self) -> float:
        """The next uniform number, for a loop that draws them singly."""
        return float(self._unit(1, dtypes.float64)[0])

    def integers(self, out: View, low: int, high: int) -> None:
        self._remainders(out, low, high - low, wide=high - low > 2**32)  # If one word is too few.

    def normal(self, out: View, mean: float, std: float) -> None:
        self.normal_in_pairs(out, mean, std)


def _box_muller(for_radius: Array, for_angle: Array) -> tuple[Array, Array]:
    radius = np.sqrt(-2 * np.log(1 - for_radius))
    angle = 2 * math.pi * for_angle
    return radius * np.cos(angle), radius * np.sin(angle)
