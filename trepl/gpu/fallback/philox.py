"""random_floats.cu and random_integers.cu in NumPy, so that a seed gives a GPU's numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trepl.core import dtypes
from trepl.core.arrays import cast
from trepl.core.backend import Backend, Distribution, Scalar
from trepl.core.dtypes import dtype
from trepl.core.strides import ceil_div
from trepl.core.view import View
from trepl.cpu.arrays import array_of
from trepl.gpu.primitives.sampling import SAME_AS, PhiloxStream, per_counter, representable_bounds

Words = NDArray[np.uint64]

_CHUNK = 1 << 14  # Counters at a time, whose temporaries fit in the processor's cache.
_LOW = 2**32 - 1


def sample(
    backend: Backend,
    distribution: Distribution,
    out: View,
    a: Scalar,
    b: Scalar,
    stream: PhiloxStream,
) -> None:
    distribution = SAME_AS.get(distribution, distribution)
    if distribution == "permutation":
        keys, in_order = (backend.allocate(out.shape, dtypes.int64) for _ in range(2))
        sample(backend, "integer", keys, 0, 2**64, stream)
        backend.sort(in_order, out, keys, 0, False)
        return
    flat, width = array_of(out).reshape(-1), per_counter(distribution, out.dtype)
    counters = ceil_div(len(flat), width)
    seed, first = stream.take(counters)
    draw = {"integer": _integers, "uniform": _uniform, "normal": _normal}[distribution]
    for start in range(0, counters, _CHUNK):
        bits = _philox(seed, np.arange(start, min(start + _CHUNK, counters), dtype="u8") + first)
        part = flat[start * width : (start + _CHUNK) * width]
        with np.errstate(all="ignore"):
            part[...] = cast(draw(bits, out.dtype, a, b).reshape(-1)[: len(part)], out.dtype)


def _philox(key: int, counters: Words) -> Words:
    """A row of four 32-bit words for each counter."""
    key0, key1 = key & _LOW, key >> 32
    x0, x1, x2, x3 = counters & _LOW, counters >> 32, counters & 0, counters & 0
    for _ in range(10):
        product0, product2 = x0 * 0xD2511F53, x2 * 0xCD9E8D57
        x0, x1 = product2 >> 32 ^ x1 ^ key0, product2 & _LOW
        x2, x3 = product0 >> 32 ^ x3 ^ key1, product0 & _LOW
        key0, key1 = key0 + 0x9E3779B9 & _LOW, key1 + 0xBB67AE85 & _LOW
    return np.stack([x0, x1, x2, x3], axis=1)


def _halves(bits: Words) -> Words:
    return np.asarray(bits[:, 1::2] << 32 | bits[:, ::2], np.uint64)


def _high_product(words: Words, factor: int) -> Words:
    """CUDA's __umul64hi."""
    low, high = words & _LOW, words >> 32
    middle = high * (factor & _LOW) + (low * (factor & _LOW) >> 32)
    other = low * (factor >> 32) + (middle & _LOW)
    return np.asarray(high * (factor >> 32) + (middle >> 32) + (other >> 32), np.uint64)


def _integers(bits: Words, stored: dtype, low: Scalar, high: Scalar) -> NDArray[Any]:
    bottom, top = _halves(bits).T
    if span := (int(high) - int(low)) % 2**64:
        middle = top * span
        top = _high_product(top, span) + (middle + _high_product(bottom, span) < middle)
    return np.asarray(top + int(low) % 2**64).view(np.int64)


def _unit(bits: Words, stored: dtype) -> NDArray[Any]:
    if stored is dtypes.float64:
        return (_halves(bits) >> 11) * 2.0**-53
    return (bits >> 8).astype(np.float32) * 2.0**-24


def _positive_unit(bits: Words, stored: dtype) -> NDArray[Any]:
    if stored is dtypes.float64:
        return (_halves(bits) + 0.5) * 2.0**-64
    return (bits.astype(np.float32) + 0.5) * 2.0**-32


def _uniform(bits: Words, stored: dtype, low: Scalar, high: Scalar) -> NDArray[Any]:
    share, bounds = _unit(bits, stored), representable_bounds(stored, low, high)
    return np.asarray(np.clip(low * (1 - share) + high * share, *bounds))


def _normal(bits: Words, stored: dtype, mean: Scalar, deviation: Scalar) -> NDArray[Any]:
    radius = deviation * np.sqrt(-2 * np.log(_positive_unit(bits, stored)[:, ::2]))
    angle = 2 * np.pi * _unit(bits, stored)[:, 1::2].astype(np.float64)
    directions = np.stack([np.cos(angle), np.sin(angle)], axis=2).astype(radius.dtype)
    return np.asarray(mean + radius[..., None] * directions)
