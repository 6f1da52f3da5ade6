"""Positions past 2^24, where floats lose count, and past 2^31, where integers do."""

import numpy as np
import pytest

from tests.gpu.harness import ON_CARD, assert_same, filled, put
from trepl.core import dtypes
from trepl.core.codegen.formula import MAXIMUM, SUM, Formula
from trepl.gpu import open_backend
from trepl.gpu.backend import GpuBackend
from trepl.gpu.emulator import Emulator, Settings
from trepl.gpu.layout import _divider

EQUAL = Formula("equal", np.equal, "a == b", predicate=True)


@pytest.fixture
def gpu():
    """Without the emulator's checks, which would take many times as long."""
    backend = open_backend(0) if ON_CARD else GpuBackend(Emulator(Settings()), 0)
    yield backend
    backend.memory.empty_cache()


@pytest.mark.parametrize(
    "position",
    [
        pytest.param(2**24 + 1, marks=pytest.mark.slow),
        pytest.param(2**31 + 1, marks=pytest.mark.exhaustive),
    ],
)
def test_every_primitive_reaches_a_far_position(gpu, position):
    vector = filled(gpu, (position + 4,), dtypes.uint8, 0)
    where, seven = put(gpu, np.array([position, position])), put(gpu, np.uint8([3, 7]))
    value, index = gpu.allocate((1,), dtypes.uint8), gpu.allocate((1,), dtypes.int64)

    gpu.scatter(None, vector, 0, where, seven)
    assert_same(gpu, vector.narrow(0, position - 1, 3), np.uint8([0, 7, 0]))
    gpu.gather(value, vector, 0, where.narrow(0, 0, 1))
    assert_same(gpu, value, np.uint8([7]))
    assert gpu.any(EQUAL, dtypes.uint8, [vector, 7])
    gpu.arg_reduce(MAXIMUM, value, index, vector, 0)
    assert_same(gpu, index, np.array([position]))

    mask = gpu.allocate(vector.shape, dtypes.bool)
    gpu.map(EQUAL, dtypes.uint8, mask, [vector, 7])
    gpu.nonzero(index := gpu.allocate((1,), dtypes.int64), mask)
    assert_same(gpu, index, np.array([position]))
    del mask

    gpu.sort(value, index := gpu.allocate((1,), dtypes.int64), vector, 0, True)
    assert_same(gpu, index, np.array([position]))
    running = gpu.allocate(vector.shape, dtypes.uint8)
    gpu.scan(SUM, running, vector, 0)
    assert_same(gpu, running.narrow(0, position - 1, 5), np.uint8([0, 7, 7, 7, 7]))


def test_division_by_multiplication_is_exact_up_to_2_63():
    for divisor in (1, 2, 3, 7, 641, 2**31 - 1, 2**32 + 1, 2**62 + 1):
        magic, shift = _divider(divisor)
        assert magic < 2**64
        last_multiple = (2**63 - 1) // divisor * divisor
        for x in (0, divisor - 1, divisor, 2**32, last_multiple - 1, last_multiple, 2**63 - 1):
            assert (x * magic >> 64) + x >> shift == x // divisor
