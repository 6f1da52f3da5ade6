"""PyTorch's CPU random streams and Torch7's, bit for bit, from the same Mersenne Twister.

The rules come first, and `compiled/sampling.py` follows them too. Then comes the stream in NumPy.
"""

import math
import struct
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any
from weakref import WeakSet

import numpy as np

from trepl.core import dtypes
from trepl.core.arrays import Array, cast
from trepl.core.backend import Distribution
from trepl.core.dtypes import dtype
from trepl.core.errors import TensorValueError
from trepl.core.process import forks
from trepl.core.view import View
from trepl.cpu.arrays import array_of

_CHUNK = 1 << 16  # Elements made at a time, so that the temporaries stay in cache.
_BLOCK = 16  # Normals are made in blocks of this many.
WORDS = 624
# PyTorch's layout after the seed, so that checkpoints resume both ways: one more than the words
# left, whether it is seeded, the position, the words, the spare normal, and whether there is one.
_STATE = struct.Struct(f"<iiQ{WORDS}Q8xd8xi12x")


def unit_bits(element: dtype, is_torch7: bool) -> int:
    """The random bits in a uniform number. More than 32 take two words."""
    return 32 if is_torch7 else 53 if element is dtypes.float64 else 24


def most_choices_in_a_word(distribution: Distribution, element: dtype, is_torch7: bool) -> int:
    """With more choices than these, an integer takes two words."""
    if distribution == "natural":
        return 0 if element.itemsize == 8 else 2**32
    return 2**32 if is_torch7 and distribution == "integer" else 2**28 - 1


def are_in_blocks(count: int, is_torch7: bool) -> bool:
    """Whether so many contiguous normals are made in blocks, and not in pairs."""
    return count >= _BLOCK and not is_torch7


def skipped_units(count: int, element: dtype) -> int:
    """What PyTorch draws for the normals after the whole blocks, and then writes a block over."""
    return 0 if element in dtypes.HALF_TYPES else count % _BLOCK


class Stream(ABC):
    """A Mersenne Twister, and the second of a pair of normals, which waits for the next draw."""

    is_torch7 = False  # Whether it gives Torch7's numbers, and not PyTorch's.

    @abstractmethod
    def _read(self) -> tuple[Sequence[int], int, float]:
        """The words, the position of the next, and the spare normal or NaN."""

    @abstractmethod
    def _write(self, words: Sequence[int], position: int, spare_normal: float) -> None: ...

    @abstractmethod
    def one_unit(self) -> float:
        """The next uniform number, for a loop that draws them singly."""

    def save(self) -> bytes:
        words, position, spare_normal = self._read()
        spare = (0, False) if math.isnan(spare_normal) else (spare_normal, True)
        return _STATE.pack(WORDS + 1 - position, True, position, *words, *spare)

    def restore(self, state: bytes) -> None:
        if len(state) != _STATE.size:
            raise TensorValueError(f"a CPU state has {_STATE.size} bytes: got {len(state)}")
        left, _, _, *words, spare, has_spare = _STATE.unpack(state)
        position = WORDS + 1 - left
        if not 0 < position <= WORDS or not 0 < max(words) < 2**32:
            raise TensorValueError("not the state of a CPU generator: its content is damaged")
        self._write(words, position, spare if has_spare else math.nan)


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


class MersenneStream(Stream):
    def __init__(self, seed: int) -> None:
        self._twister = np.random.RandomState(seed & 0xFFFFFFFF)
        self._spare_normal = math.nan
        _streams.add(self)

    def _read(self) -> tuple[Sequence[int], int, float]:
        state: Any = self._twister.get_state()
        return state[1], state[2], self._spare_normal

    def _write(self, words: Sequence[int], position: int, spare_normal: float) -> None:
        self._twister.set_state(("MT19937", np.array(words, np.uint32), position, 0, 0.0))
        self._spare_normal = spare_normal

    def _words(self, count: int) -> Array:
        return self._twister.randint(0, 2**32, count, dtype=np.uint32)

    def _wide_words(self, count: int) -> Array:
        pairs = self._words(2 * count).astype(np.uint64)
        return pairs[0::2] << np.uint64(32) | pairs[1::2]

    def _unit(self, count: int, precision: dtype) -> Array:
        bits = unit_bits(precision, self.is_torch7)
        if bits == 32:
            return self._words(count) * 2.0**-32
        if bits == 53:
            return (self._wide_words(count) & np.uint64(2**53 - 1)) * 2.0**-53
        return (self._words(count) & (2**24 - 1)).astype(np.float32) * np.float32(2**-24)

    def one_unit(self) -> float:
        return float(self._unit(1, dtypes.float64)[0])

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
        self._remainders("integer", out, low, high - low)

    def naturals(self, out: View, low: int, high: int) -> None:
        self._remainders("natural", out, low, high - low)

    def _remainders(self, distribution: Distribution, out: View, low: int, choices: int) -> None:
        wide = choices > most_choices_in_a_word(distribution, out.dtype, self.is_torch7)
        for chunk in _chunks(_flat(out)):
            draws = (self._wide_words if wide else self._words)(len(chunk))
            if choices < 1 << 8 * draws.itemsize:
                draws %= draws.dtype.type(choices)
            chunk[...] = cast(draws.astype(np.int64) + low, out.dtype)

    def normal(self, out: View, mean: float, std: float) -> None:
        flat = _flat(out)
        if not are_in_blocks(len(flat), self.is_torch7):
            self.normal_in_pairs(out, mean, std)
            return
        precision = dtypes.arithmetic_type(out.dtype)
        left_over = len(flat) % _BLOCK
        chunks = list(_chunks(flat[: len(flat) - left_over]))
        for chunk in chunks:
            chunk[...] = cast(self._blocks(len(chunk), precision) * std + mean, out.dtype)
        if left_over:
            self._unit(skipped_units(len(flat), out.dtype), precision)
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
        wide = count > most_choices_in_a_word("permutation", out.dtype, self.is_torch7)
        draws = (self._wide_words if wide else self._words)(count - 1)
        partners = (draws % np.arange(count, 1, -1, dtype=np.uint64)).astype(np.int64) + items[:-1]
        order = items.tolist()
        for position, partner in enumerate(partners.tolist()):
            order[position], order[partner] = order[partner], order[position]
        items[...] = order


def _box_muller(for_radius: Array, for_angle: Array) -> tuple[Array, Array]:
    radius = np.sqrt(-2 * np.log(1 - for_radius))
    angle = 2 * math.pi * for_angle
    return radius * np.cos(angle), radius * np.sin(angle)
