import math
import struct

import numpy as np
import pytest

from tests.gpu.harness import assert_same, every_dtype, every_float
from trepl.core import dtypes
from trepl.core.codegen import csource
from trepl.core.errors import TensorValueError
from trepl.gpu.sources import read_with_includes

COUNT = 20_001
# A Kolmogorov-Smirnov distance that a true sample passes 999 times in 1000.
LIKELY_DISTANCE = 1.95 / math.sqrt(COUNT)

# Counter, key and result, from Random123's kat_vectors.
KNOWN_ANSWERS = [
    (
        "00000000 00000000 00000000 00000000",
        "00000000 00000000",
        "6627e8d5 e169c58d bc57ac4c 9b00dbd8",
    ),
    (
        "ffffffff ffffffff ffffffff ffffffff",
        "ffffffff ffffffff",
        "408f276d 41c83b0e a20bc7c6 6d5451fd",
    ),
    (
        "243f6a88 85a308d3 13198a2e 03707344",
        "a4093822 299f31d0",
        "d16cfe09 94fdcceb 5001e420 24126ea1",
    ),
]
ONE_DRAW = """
KERNEL draw(RandomBits* out, uint64_ key, uint64_ low, uint64_ high) {
  *out = philox(key, low, high);
}
"""


def draw(gpu, distribution, dtype, a, b, count=COUNT, stream=None):
    out = gpu.allocate((count,), dtype)
    gpu.random(distribution, out, a, b, stream or gpu.random_stream(7))
    values = gpu.download(out)
    return values.astype(np.float64) if dtype.is_floating_point else values


def distance_from_uniform(shares):
    return np.abs(np.sort(shares) - (np.arange(len(shares)) + 0.5) / len(shares)).max()


@pytest.mark.parametrize(("counter", "key", "result"), KNOWN_ANSWERS)
def test_philox_gives_the_known_answers(gpu, counter, key, result):
    def words(text):
        return np.array([int(word, 16) for word in text.split()], np.uint32)

    headers = [read_with_includes(f"kernels/{name}.cuh") for name in ("launch", "philox")]
    prologue = [csource.types_header(), "#define BLOCK 1", "#define ITEMS 1"]
    launch = gpu.driver.load("\n".join([*prologue, *headers, ONE_DRAW]), "draw")
    out = gpu.allocate((4,), dtypes.int32)
    arguments = struct.pack("P", out.address) + words(f"{key} {counter}").tobytes()
    launch((1, 1, 1), (1, 1, 1), arguments)
    assert_same(gpu, out, words(result).view(np.int32))


@pytest.mark.parametrize("dtype", [dtypes.float32, dtypes.float64])
def test_floats_have_their_distribution_and_are_independent(gpu, dtype):
    uniform = (draw(gpu, "uniform", dtype, -3, 5) + 3) / 8
    normal = draw(gpu, "normal", dtype, 10, 2)
    normal = np.array([(1 + math.erf((x - 10) / 2 / math.sqrt(2))) / 2 for x in normal])
    for shares in (uniform, normal):
        assert distance_from_uniform(shares) < LIKELY_DISTANCE
        for lag in (1, 2, 4, 1024):
            assert distance_from_uniform((shares - np.roll(shares, lag)) % 1) < LIKELY_DISTANCE


@every_float
@pytest.mark.parametrize(("low", "high"), [(0, 1), (0.1, 0.103), (-6e4, 6e4), (1000, 1008)])
def test_uniform_stays_in_range_after_rounding(gpu, dtype, low, high):
    values = draw(gpu, "uniform", dtype, low, high)
    assert low <= values.min() < values.max() < high


def test_uniform_takes_the_widest_and_the_narrowest_range(gpu):
    values = draw(gpu, "uniform", dtypes.float32, -3e38, 3e38)
    assert distance_from_uniform((values + 3e38) / 6e38) < LIKELY_DISTANCE
    assert set(draw(gpu, "uniform", dtypes.float32, 2.5, 2.5)) == {2.5}


@every_dtype
def test_integers_fill_their_range(gpu, dtype):
    low, high = (0, 2) if dtype is dtypes.bool else (-3 if dtype.is_signed else 250, 256)
    high = min(high, low + 9)
    assert set(draw(gpu, "integer", dtype, low, high, count=1025)) == set(range(low, high))


@pytest.mark.parametrize("size", [2**64, 3 * 2**62])
def test_the_widest_integers_are_not_biased(gpu, size):
    offsets = [int(x) + 2**63 for x in draw(gpu, "integer", dtypes.int64, -(2**63), size - 2**63)]
    assert distance_from_uniform(np.array([x / size for x in offsets])) < LIKELY_DISTANCE
    assert abs(sum(x % 3 == 0 for x in offsets) / COUNT - 1 / 3) < LIKELY_DISTANCE


def test_a_permutation_is_shuffled(gpu):
    values = draw(gpu, "permutation", dtypes.int64, 0, 0)
    np.testing.assert_array_equal(np.sort(values), np.arange(COUNT))
    assert distance_from_uniform((values - np.arange(COUNT)) % COUNT / COUNT) < LIKELY_DISTANCE


def test_a_stream_advances_and_can_be_restored(gpu):
    def next_values(stream):
        return set(draw(gpu, "uniform", dtypes.float64, 0, 1, 5, stream))

    stream, other = gpu.random_stream(2**64 - 1), gpu.random_stream(2**32 - 1)
    first, state, second = next_values(stream), stream.save(), next_values(stream)
    assert len(first | second | next_values(other)) == 15
    other.restore(state)
    assert next_values(other) == second
    with pytest.raises(TensorValueError, match="has 16 bytes: got 3"):
        other.restore(b"abc")
