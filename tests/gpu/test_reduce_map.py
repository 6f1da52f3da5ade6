"""`reduce_map`, fused reductions and transposed copies, against NumPy in float64."""

import numpy as np
import pytest

from tests.gpu.harness import assert_same, put, sample, small_integers
from trepl.core import dtypes
from trepl.core.codegen.formula import COPY, MAXIMUM, PRODUCT, SUM
from trepl.core.codegen.reduce_map import ReduceMap, Reduction

CENTRED_SHARES = ReduceMap(
    "test",
    "x weight count",
    top=Reduction(MAXIMUM, lambda x: x),
    mean=Reduction(SUM, lambda x, top: top - x, lambda mean, count: mean / count),
    result=lambda x, weight, top, mean: (top - x) / (mean + 1) * weight,
)


@pytest.mark.parametrize(
    ("shape", "dims"),
    [
        *(((rows, length), (1,)) for rows, length in [(70, 3), (9, 130), (5, 1031), (33, 520)]),
        ((1, 16_001), (1,)),  # Packs with a tail.
        ((2, 20_001), (1,)),  # Too long for one block.
        ((40, 50), (0,)),
        ((6, 5, 700), (0, 2)),
    ],
    ids=str,
)
def test_reduce_map(gpu, shape, dims):
    x, weight = sample(shape), sample(shape[-1:], seed=1)
    x.flat[7] = np.nan if x.size % 2 == 0 else 0
    top = x.astype(np.float64).max(dims, keepdims=True)
    mean = (top - x).mean(dims, keepdims=True)
    out = gpu.allocate(shape, dtypes.float32)
    totals = [gpu.allocate(top.shape, dtypes.float32) for _ in range(2)]
    inputs = [put(gpu, x), put(gpu, weight), x.size / top.size]
    gpu.reduce_map(CENTRED_SHARES, dtypes.float32, out, totals, inputs)
    for view, expected in zip(
        [*totals, out], [top, mean, (top - x) / (mean + 1) * weight], strict=True
    ):
        np.testing.assert_allclose(gpu.download(view), expected, rtol=2e-6)


@pytest.mark.parametrize("kept", [(1, 1), (130, 1), (1, 516)], ids=str)
def test_a_sum_of_products(gpu, kept):
    x, row = small_integers((130, 516)), small_integers((516,), seed=1)
    out = gpu.allocate(kept, dtypes.float32)
    gpu.map_reduce(PRODUCT, dtypes.float32, SUM, out, x.shape, [put(gpu, x), put(gpu, row)])
    dims = tuple(dim for dim, size in enumerate(kept) if size == 1)
    assert_same(gpu, out, (x * row).sum(dims, keepdims=True))


@pytest.mark.parametrize("dtype", [dtypes.float32, dtypes.int8], ids=str)
@pytest.mark.parametrize("order", [(0, 2, 1), (2, 0, 1), (2, 1, 0)], ids=str)
def test_a_transposed_copy(gpu, dtype, order):
    x = sample((35, 67, 131), dtype)[:, 1:].transpose(order)
    out = gpu.allocate(x.shape, dtype)
    gpu.map(COPY, dtype, out, [put(gpu, x)])
    assert_same(gpu, out, x)
