"""The kernels for iota, scan and nonzero, against the NumPy back end and PyTorch."""

import itertools
import math

import numpy as np
import pytest
import torch

import trepl
from tests.cpu.sample_views import (
    LAYOUTS,
    NUMPY,
    assert_same_values,
    each_dtype,
    laid_out,
    needs_kernels,
    random_values,
)
from trepl.core import dtypes
from trepl.core.codegen.formula import MAXIMUM, MINIMUM, PRODUCT, SUM
from trepl.cpu.arrays import array_of
from trepl.engine.tensor.backends import CPU

pytestmark = needs_kernels

SHAPES = [(2,), (300,), (1, 5), (7, 8), (9, 2), (3, 4, 17), (17, 1030), (60, 300)]
CASES = [(shape, dim) for shape in SHAPES for dim in range(len(shape))]


def check_scan(combine, source, dim, result):
    ours, expected = CPU.allocate(source.shape, result), CPU.allocate(source.shape, result)
    CPU.scan(combine, ours, source, dim)
    NUMPY.scan(combine, expected, source, dim)
    assert_same_values(ours, expected)


@each_dtype
@pytest.mark.parametrize("combine", [SUM, PRODUCT, MAXIMUM, MINIMUM], ids=lambda each: each.name)
def test_scan(combine, dtype):
    for (shape, dim), layout, kind in itertools.product(CASES, LAYOUTS, ("spread", "special")):
        source = laid_out(random_values(shape, dtype, kind), dtype, layout)
        check_scan(combine, source, dim, dtype)


@each_dtype
@pytest.mark.parametrize("combine", [SUM, PRODUCT], ids=lambda each: each.name)
def test_scan_into_a_wider_dtype(combine, dtype):
    wider = [each for each in dtypes.ALL if dtypes.promote_types(dtype, each) is each]
    for result, dim in itertools.product(wider, (0, 1)):
        check_scan(combine, laid_out(random_values((9, 37), dtype, "tied"), dtype), dim, result)


@pytest.mark.parametrize("name", ["cumsum", "cumprod", "cummax", "cummin"])
@pytest.mark.parametrize("dim", [0, 1])
def test_signs_of_zeros_are_pytorchs(name, dim):
    zeros = np.random.default_rng(0).choice(np.float32([0.0, -0.0]), (20, 21))
    ours, theirs = (getattr(each.from_numpy(zeros), name)(dim) for each in (trepl, torch))
    if name.startswith("cumm"):
        ours, theirs = ours.values, theirs.values
    np.testing.assert_array_equal(np.signbit(ours.numpy()), np.signbit(theirs.numpy()))


def test_a_float32_sum_runs_in_float64():
    assert trepl.tensor([2.0**24, 1, 1]).cumsum(0)[-1].item() == 2**24 + 2


@pytest.mark.parametrize("count", [1, 17, 16384, 16385, 40000])
def test_iota(count):
    out = CPU.allocate((count,), dtypes.int64)
    CPU.iota(out)
    np.testing.assert_array_equal(array_of(out), np.arange(count))


@pytest.mark.parametrize("length", [1, 63, 64, 65, 128, 1000, 40001])
@pytest.mark.parametrize("density", [0, 0.01, 0.5, math.inf])
def test_nonzero(length, density):
    rng = np.random.default_rng(0)
    chosen = rng.random(length) < density
    chosen[rng.integers(length)] = True
    mask = laid_out(chosen, dtypes.bool)
    array_of(mask).view(np.uint8)[...] *= rng.integers(1, 256, length, np.uint8)  # Any byte.
    room = laid_out(np.full(chosen.sum() + 1, -1), dtypes.int64)
    CPU.nonzero(room.narrow(0, 0, int(chosen.sum())), mask)
    np.testing.assert_array_equal(array_of(room), [*np.flatnonzero(chosen), -1])
