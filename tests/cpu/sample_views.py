"""Seeded views of every dtype and layout, for comparing the C kernels with the NumPy back end."""

import math

import numpy as np
import pytest

from trepl import native
from trepl.core import dtypes
from trepl.core.arrays import cast
from trepl.cpu.arrays import array_of
from trepl.cpu.backend import NumpyBackend
from trepl.engine.tensor.backends import CPU

NUMPY = NumpyBackend()
LAYOUTS = ("contiguous", "reversed", "gapped", "expanded")
SPECIAL = (0.0, -0.0, math.inf, -math.inf, math.nan, -math.nan, 1e-40, -1e-40)

needs_kernels = pytest.mark.skipif(not native.is_available, reason="the C kernels are not built")
each_dtype = pytest.mark.parametrize("dtype", dtypes.ALL, ids=str)


def random_values(shape, dtype, kind="spread", seed=0):
    """`spread` has few ties, `tied` has many, and `special` also has each dtype's oddest values."""
    rng = np.random.default_rng(seed)
    if dtype is dtypes.bool:
        return rng.random(shape) < 0.5
    if dtype.is_floating_point:
        values = rng.normal(size=shape) if kind == "spread" else rng.integers(-3, 4, shape) / 2
        special = np.array(SPECIAL)
    else:
        least, greatest = dtypes.integer_range(dtype)
        ends = (least, greatest) if kind == "spread" else (max(least, -3), 3)
        values = rng.integers(*ends, shape, endpoint=True)
        special = np.array([least, least + 1, greatest - 1, greatest])
    if kind == "special":
        values = np.where(rng.random(shape) < 0.2, rng.choice(special, shape), values)
    with np.errstate(all="ignore"):
        return cast(values, dtype)


def laid_out(values, dtype, layout="contiguous"):
    """A view of the values. An expanded one repeats their first slice."""
    shape, backwards = values.shape, tuple(reversed(range(values.ndim)))
    if layout == "reversed":
        view = CPU.allocate(shape[::-1], dtype).permute(backwards)
    elif layout == "gapped":
        wide = CPU.allocate((*shape, 2), dtype)
        view = wide.restride(shape, wide.strides[:-1], 1)
    else:
        view = CPU.allocate(shape, dtype)
    array_of(view)[...] = values
    return view.narrow(0, 0, 1).broadcast_to(shape) if layout == "expanded" else view


def assert_same_bits(ours, expected):
    bits = f"u{ours.dtype.itemsize}"
    np.testing.assert_array_equal(array_of(ours).view(bits), array_of(expected).view(bits))


def assert_same_values(ours, expected):
    """Any NaN equals any other, and the two zeros are equal."""
    wide = dtypes.float64 if ours.dtype.is_floating_point else ours.dtype
    np.testing.assert_array_equal(cast(array_of(ours), wide), cast(array_of(expected), wide))
