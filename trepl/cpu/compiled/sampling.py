"""Random numbers: random.c, by the rules of cpu/random.py."""

from collections.abc import Sequence
from functools import cache, lru_cache
from math import prod
from struct import Struct, pack
from typing import Any

from trepl.core import dtypes
from trepl.core.backend import Backend, Distribution, RandomStream, Scalar
from trepl.core.dtypes import dtype
from trepl.core.strides import Shape
from trepl.core.view import Storage, View
from trepl.cpu import random as rules
from trepl.cpu.compiled.library import prebuilt
from trepl.native import extension

_RELEASES_GIL = 2048  # Elements.
_TWISTER = Struct(f"qd{rules.WORDS}I")
_TYPES = {
    dtypes.bool: 0,
    dtypes.uint8: 0,
    dtypes.int8: 0,
    dtypes.int16: 1,
    dtypes.int32: 2,
    dtypes.int64: 3,
    dtypes.float16: 4,
    dtypes.bfloat16: 5,
    dtypes.float32: 6,
    dtypes.float64: 7,
}


class CompiledStream(rules.Stream):
    """The memory has a `Twister`, and after it room for one number."""

    def __init__(self, cpu: Backend, seed: int) -> None:
        nbytes = _TWISTER.size + 8
        self._memory: Any = extension.HostBuffer(nbytes)
        self.twister = View(Storage(cpu, self._memory, nbytes), dtypes.float64, (), ())
        _seeding()(self.twister, seed)

    def _read(self) -> tuple[Sequence[int], int, float]:
        position, spare, *words = _TWISTER.unpack_from(self._memory)
        return words, position, spare

    def _write(self, words: Sequence[int], position: int, spare_normal: float) -> None:
        _TWISTER.pack_into(self._memory, 0, position, spare_normal, *words)

    def one_unit(self) -> float:
        out = self.twister.restride((), (), _TWISTER.size // 8)
        _plan("uniform", dtypes.float64, (), self.is_torch7)(self.twister, out, 0, 1)
        return memoryview(self._memory).cast("d")[-1]


def random_stream(cpu: Backend, seed: int) -> RandomStream:
    return CompiledStream(cpu, seed)


def sample(
    cpu: Backend, distribution: Distribution, out: View, a: Scalar, b: Scalar, stream: Any
) -> None:
    _plan(distribution, out.dtype, out.shape, stream.is_torch7)(stream.twister, out, a, b)


@cache
def _seeding() -> extension.Launch:
    return extension.HostLaunch(prebuilt("seed_twister"), b"", 1, "I", False)


@lru_cache(maxsize=1024)
def _plan(
    distribution: Distribution, element: dtype, shape: Shape, is_torch7: bool
) -> extension.Launch:
    count, precision, scalars = prod(shape), element, "d"
    if distribution == "uniform":
        kernel = "draw_uniform"
    elif distribution == "normal" and rules.are_in_blocks(count, is_torch7):
        kernel = "draw_normal_blocks"
    elif distribution in ("normal", "strided normal"):
        kernel, precision = "draw_normal_pairs", dtypes.float64
    else:
        kernel = "draw_permutation" if distribution == "permutation" else "draw_integers"
        scalars = "Q"
    plan = pack(
        "5q",
        count,
        _TYPES[element],
        rules.unit_bits(precision, is_torch7),
        rules.most_choices_in_a_word(distribution, element, is_torch7),
        rules.skipped_units(count, element),
    )
    return extension.HostLaunch(prebuilt(kernel), plan, 1, scalars, count >= _RELEASES_GIL)
