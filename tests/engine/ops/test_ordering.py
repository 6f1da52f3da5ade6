"""Searches, sets, order statistics and histograms, on both sides of their thresholds."""

import itertools
import math

import numpy as np
import pytest
import torch

import trepl

DTYPES = ["uint8", "int64", "float16", "float32", "float64"]


def numbers(shape, dtype, high=40, seed=0):
    """Whole numbers with ties. Those of int64 lie where float64 cannot tell them apart."""
    values = np.random.default_rng(seed).integers(0, high, shape)
    return values + 2**60 if dtype == "int64" else values.astype(dtype)


def check(call, device, *arrays):
    """`call` takes the library, and then the arrays as its tensors."""
    ours = call(trepl, *(trepl.from_numpy(each).to(device) for each in arrays))
    theirs = call(torch, *map(torch.from_numpy, arrays))
    pairs = zip(ours, theirs, strict=True) if isinstance(theirs, tuple) else [(ours, theirs)]
    for own, expected in pairs:
        np.testing.assert_array_equal(own.cpu().numpy(), expected.numpy(), strict=True)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("right", [False, True])
def test_searchsorted(device, dtype, right):
    def call(library, rows, values):
        return library.searchsorted(rows, values, right=right, out_int32=right)

    for length, count in itertools.product([0, 1, 2, 3, 7, 8, 33], [0, 5, 1100]):
        rows, values = np.sort(numbers((2, length), dtype)), numbers((2, count), dtype, 42, 1)
        check(call, device, rows, values)
        check(call, device, rows[0], values)


@pytest.mark.parametrize("repeats", [1, 500])
@pytest.mark.parametrize("nans", [0, 1, 9])
def test_a_value_goes_before_the_first_greater_element_or_at_the_end(device, repeats, nans):
    rows = trepl.tensor([-math.inf, 1, 2] + [math.nan] * nans, device=device)
    values = trepl.tensor([-math.inf, 1.5, 2, 3, math.nan] * repeats, device=device)
    assert trepl.searchsorted(rows, values).tolist() == [0, 2, 2, 3 + nans, 3 + nans] * repeats


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float32"])
@pytest.mark.parametrize("invert", [False, True])
def test_isin(device, dtype, invert):
    for count, members in itertools.product([0, 6, 1100], [0, 1, 2, 21]):
        values, pool = numbers((2, count), dtype), numbers(members, dtype, seed=1)
        if dtype == "float32":
            values[:, ::3], pool[1::2] = math.nan, math.nan
        check(lambda library, *pair: library.isin(*pair, invert=invert), device, values, pool)


@pytest.mark.parametrize("dtype", ["bool", "int64", "float32"])
@pytest.mark.parametrize("name", ["unique", "unique_consecutive"])
@pytest.mark.parametrize("dim", [None, 0, 1])
def test_unique(device, dtype, name, dim):
    def call(library, input):
        return getattr(input, name)(return_inverse=True, return_counts=True, dim=dim)

    for shape in [(1, 1), (7, 1), (32, 3), (33, 3), (9, 2, 2)]:
        check(call, device, numbers(shape, dtype, 2))


@pytest.mark.parametrize("copies", [1, 20])
def test_rows_with_nan_sort_last_and_are_distinct(device, copies):
    rows = [[math.nan, 1], [math.nan, 0], [2, math.nan]] + [[2, math.inf], [-0.0, 5]] * copies
    found = trepl.tensor([*rows, [0, 4]], device=device).unique(dim=0).cpu().numpy()
    expected = [[0, 4], [0, 5], [2, math.inf], [2, math.nan], [math.nan, 0], [math.nan, 1]]
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("dim", [0, 1, 2])
def test_mode_and_running_extremes(device, dtype, dim):
    def call(library, input):
        return input.mode(dim).values, *input.cummax(dim), *input.cummin(dim)

    check(call, device, numbers((9, 1, 70), dtype, 5))


@pytest.mark.parametrize("count", [0, 1, 4096, 4097])
@pytest.mark.parametrize("ends", [(0, 0), (3, 19), (50, 60)])
def test_histc(device, count, ends):
    values = numbers(count, "float32", 33)
    if ends[0]:
        values[1::7] = math.nan
    check(lambda library, input: input.histc(8, *ends), device, values)


@pytest.mark.parametrize("bad", [math.inf, -math.inf, math.nan])
def test_histc_refuses_data_without_a_finite_range(device, bad):
    with pytest.raises(ValueError, match="finite range"):
        trepl.tensor([1, bad], device=device).histc()


@pytest.mark.parametrize("minlength", [0, 40, 41, 300])
def test_bincount(device, minlength):
    check(lambda library, input: input.bincount(minlength=minlength), device, numbers(200, "uint8"))


def test_a_quantiles_rank_is_not_rounded_to_16_bits(device):
    values = trepl.zeros(2052, dtype=trepl.float16, device=device)
    values[0] = 7
    assert values.quantile(1.0).item() == 7


def test_masked_terms_do_not_spoil_the_gradient_of_logcumsumexp(device):
    terms = trepl.tensor([-math.inf, -math.inf, 0, -math.inf, 0], device=device).requires_grad_()
    terms.logcumsumexp(0)[2:].sum().backward()
    assert terms.grad.tolist() == [0, 0, 2.5, 0, 0.5]


@pytest.mark.parametrize("name", ["tril_indices", "triu_indices"])
def test_triangle_indices(device, name):
    for arguments in itertools.product([0, 1, 4], [0, 1, 3, 6], range(-6, 8)):
        expected = getattr(torch, name)(*arguments).tolist()
        assert getattr(trepl, name)(*arguments, device=device).tolist() == expected
