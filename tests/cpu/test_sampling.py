"""The prebuilt random streams against NumPy's: the same numbers, and the same saved states."""

import subprocess
import sys

import numpy as np
import pytest

import trepl
from trepl import native
from trepl.core import dtypes
from trepl.cpu.backend import NumpyBackend
from trepl.engine.tensor.backends import CPU

pytestmark = pytest.mark.skipif(not native.is_available, reason="needs the C extension")

NUMPY = NumpyBackend()
FLOATS = [trepl.float16, trepl.bfloat16, trepl.float32, trepl.float64]
COUNTS = [1, 2, 15, 16, 17, 3, 511, 512, 513, 624, 1249, 5000]
SPARE_NORMAL = slice(-32, -24)


@pytest.fixture(params=[False, True], ids=["PyTorch", "Torch7"])
def streams(request):
    both = [backend.random_stream(2**63 + 12345) for backend in (CPU, NUMPY)]
    for stream in both:
        stream.is_torch7 = request.param
    return both


def draw(streams, distribution, dtype, count, a, b):
    results = []
    for backend, stream in zip((CPU, NUMPY), streams, strict=True):
        out = backend.allocate((count,), dtype)
        backend.random(distribution, out, a, b, stream)
        values = backend.download(out)
        results.append(values.astype(float) if dtype.is_floating_point else values)
    return results


def assert_same_draws(streams, distribution, dtype, a, b):
    for count in COUNTS:
        np.testing.assert_array_equal(*draw(streams, distribution, dtype, count, a, b), strict=True)
        assert streams[0].save() == streams[1].save()


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("bounds", [(0, 1), (-0.3, 0.7), (1000, 1000.001), (2, 2), (-1, 0)])
def test_uniforms(streams, dtype, bounds):
    assert_same_draws(streams, "uniform", dtype, *bounds)


@pytest.mark.parametrize("choices", [1, 7, 2**28 - 1, 2**28, 2**32, 2**32 + 1, 2**63 + 5])
def test_integers_either_side_of_a_word(streams, choices):
    assert_same_draws(streams, "integer", trepl.int64, -(choices // 2), choices - choices // 2)


def test_all_64_bits(streams):
    assert_same_draws(streams, "integer", trepl.int64, 0, 2**64)


@pytest.mark.parametrize(
    "dtype", [trepl.bool, trepl.uint8, trepl.int8, trepl.int16, trepl.int32, trepl.int64, *FLOATS]
)
def test_whole_numbers_of_every_dtype(streams, dtype):
    low, high = (-256, 256) if dtype.is_floating_point else dtypes.integer_range(dtype)
    assert_same_draws(streams, "natural", dtype, 0, high + 1)
    assert_same_draws(streams, "integer", dtype, low, high)


def test_permutations(streams):
    assert_same_draws(streams, "permutation", trepl.int64, 0, 0)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("distribution", ["normal", "strided normal"])
def test_normals_differ_by_rounding_alone(streams, distribution, dtype):
    tolerance = trepl.finfo(dtype).eps * (1 if dtype in dtypes.HALF_TYPES else 4)
    for count in COUNTS:
        ours, numpys = draw(streams, distribution, dtype, count, 0.5, 2.0)
        np.testing.assert_allclose(ours, numpys, rtol=tolerance, atol=tolerance)
        states = [bytearray(stream.save()) for stream in streams]
        spares = [np.frombuffer(state[SPARE_NORMAL]) for state in states]
        np.testing.assert_allclose(*spares, rtol=1e-15)
        states[0][SPARE_NORMAL] = states[1][SPARE_NORMAL]
        assert states[0] == states[1]


def test_single_numbers(streams):
    ours, numpys = ([stream.one_unit() for _ in range(700)] for stream in streams)
    assert ours == numpys


@pytest.mark.parametrize("source", [0, 1])
def test_a_state_resumes_on_the_other_back_end(streams, source):
    draw(streams, "normal", trepl.float64, 3, 0, 1)
    state = streams[source].save()
    draw(streams, "normal", trepl.float64, 701, 0, 1)
    for stream in streams:
        stream.restore(state)
        assert stream.save() == state
    np.testing.assert_array_equal(*draw(streams, "normal", trepl.float64, 1, 0, 1))
    assert_same_draws(streams, "uniform", trepl.float32, 0, 1)


def test_numpys_generators_are_not_imported():
    program = "import sys, trepl; trepl.manual_seed(0); trepl.randn(20); trepl.get_rng_state()\n"
    program += "sys.exit('numpy.random' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)
