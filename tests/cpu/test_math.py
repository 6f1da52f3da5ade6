"""The CPU's math functions: their accuracy, their special values, and that their bits are fixed."""

import ctypes
import ctypes.util
import math

import numpy as np
import pytest

import trepl

pytestmark = [pytest.mark.native, pytest.mark.filterwarnings("ignore::RuntimeWarning")]

# The greatest error in ulps, with FMA or without.
ULPS = {
    **dict.fromkeys(["exp", "log", "pow"], 1.0),
    **dict.fromkeys(["exp2", "expm1", "log1p", "tanh", "tan", "hypot", "asin", "acos"], 1.5),
    **dict.fromkeys(["sinh", "cosh", "asinh", "atan"], 1.5),
    **dict.fromkeys(["sin", "cos", "atan2", "atanh", "erf"], 1.75),
    **dict.fromkeys(["log2", "log10", "erfc"], 2.0),
    "acosh": 2.25,
}
BINARY = {"pow", "atan2", "hypot", "fmod", "nextafter", "copysign"}
NUMPY_NAMES = {"pow": "power"} | {name: f"arc{name[1:]}" for name in ULPS if name[0] == "a"}

each_function = pytest.mark.parametrize("name", sorted(ULPS))
each_type = pytest.mark.parametrize("dtype", [np.float32, np.float64])


class LongDouble(ctypes.c_longdouble):
    """ctypes would round its own class to a Python float."""


def from_libm(name, values):
    function = ctypes.CDLL(ctypes.util.find_library("m"))[f"{name}l"]
    function.argtypes, function.restype = [ctypes.c_longdouble], LongDouble
    return np.frombuffer(b"".join(map(bytes, map(function, values.tolist()))), np.longdouble)


def reference(name, *operands):
    """The result in a wider type."""
    wide = np.float64 if operands[0].dtype == np.float32 else np.longdouble
    if np.finfo(wide).nmant <= np.finfo(operands[0].dtype).nmant:
        pytest.skip("this machine's long double is a double")
    if name in ("erf", "erfc"):
        return from_libm(name, *operands)
    return getattr(np, NUMPY_NAMES.get(name, name))(*(each.astype(wide) for each in operands))


def compute(name, *operands):
    return getattr(trepl, name)(*map(trepl.from_numpy, operands)).numpy()


def assert_accurate(name, *operands):
    """Within the function's bound. Signs, zeros, infinities and NaNs must be just right."""
    actual, exact = compute(name, *operands), reference(name, *operands)
    info, rounded = np.finfo(actual.dtype), exact.astype(actual.dtype)
    exponent = np.maximum(np.frexp(exact)[1] - 1, info.minexp)
    ulps = abs(actual - exact) / np.ldexp(np.ones_like(exact), exponent - info.nmant)
    good = np.where(np.isfinite(rounded) & (exact != 0), ulps <= ULPS[name], actual == rounded)
    good &= np.signbit(actual) == np.signbit(rounded)
    bad = np.flatnonzero(~np.where(np.isnan(exact), np.isnan(actual), good))
    assert not bad.size, [([x[k] for x in operands], actual[k], exact[k]) for k in bad[:5]]


def around(centres, dtype, reach=2):
    """Each number and its nearest neighbours."""
    rows = [np.asarray(centres).astype(dtype)]
    for _ in range(reach):
        rows = [np.nextafter(rows[0], -math.inf), *rows, np.nextafter(rows[-1], math.inf)]
    return np.concatenate(rows)


def special_values(dtype):
    info = np.finfo(dtype)
    limits = [info.smallest_subnormal, info.tiny, info.max]
    whole = [2.0**info.nmant, 2.0 ** (info.nmant + 1), info.maxexp, info.nmant - info.minexp + 1]
    logs = abs(np.log(np.array(limits, np.float64)))
    values = around([0, 0.5, 1, 2, 3, *limits, *whole, *logs, *(logs + math.log(2))], dtype)
    values = np.append(values, dtype(math.nan))
    return np.concatenate([values, -values])


def sample(dtype, count, random):
    """Numbers of every magnitude, and more where the functions change their method."""
    info = np.finfo(dtype)
    parts = [random.uniform(-limit, limit, count) for limit in (1, 2, 6, 30, info.maxexp * 1.2)]
    parts.append(1 + random.normal(size=count) * 2 ** random.uniform(-info.nmant, 0, count))
    for least, greatest in (-30, 30), (info.minexp - info.nmant, info.maxexp):
        parts.append(random.choice([-1, 1], count) * 2 ** random.uniform(least, greatest, count))
    return np.concatenate(parts).astype(dtype)


def sampled_operands(name, dtype, count, seed=0):
    random = np.random.default_rng(seed)
    x = sample(dtype, count, random)
    if name not in BINARY:
        return [x]
    y = sample(dtype, count, random)
    seconds = [y, random.permutation(y), np.rint(y)]
    if name == "pow":  # Exponents that spread the results over the type's whole range.
        seconds.append(random.uniform(-1.2, 1.1, x.size) * np.finfo(dtype).maxexp / np.log2(abs(x)))
    return [np.tile(x, len(seconds)), np.concatenate(seconds).astype(dtype)]


def special_operands(name, dtype):
    values = special_values(dtype)
    return [each.ravel() for each in np.meshgrid(*[values] * (1 + (name in BINARY)))]


@each_type
@each_function
def test_accuracy(name, dtype):
    assert_accurate(name, *sampled_operands(name, dtype, 1000))


@pytest.mark.exhaustive
@each_type
@each_function
def test_accuracy_densely(name, dtype):
    for seed in range(1, 5):
        assert_accurate(name, *sampled_operands(name, dtype, 25_000, seed))


@each_type
@each_function
def test_special_values_and_thresholds(name, dtype):
    assert_accurate(name, *special_operands(name, dtype))


@each_type
@pytest.mark.parametrize("name", ["sin", "cos", "tan"])
def test_angles_next_to_multiples_of_a_quarter_turn(name, dtype):
    quarters = np.rint(np.geomspace(1, 2.0**30, 5000)).astype(np.longdouble)
    assert_accurate(name, around(quarters * np.arccos(np.longdouble(0)), dtype))


@each_type
def test_results_that_the_type_holds_are_exact(dtype):
    info = np.finfo(dtype)
    n = np.arange(info.minexp - info.nmant, info.maxexp)
    powers, n = np.ldexp(dtype(1), n), n.astype(dtype)
    tens = np.array([10**k for k in range(23) if 5**k < 2**info.nmant], dtype)
    whole = [(x, y, x**y) for x in range(-99, 100) for y in range(20) if abs(x**y) < 2**info.nmant]
    x, y, x_to_y = np.array(whole, dtype).T.copy()
    roots = np.arange(4000, dtype=dtype)
    anything = sample(dtype, 100, np.random.default_rng(0))
    for name, operands, expected in [
        ("exp2", [n], powers),
        ("log2", [powers], n),
        ("log10", [tens], np.arange(tens.size)),
        ("pow", [np.full_like(n, 2), n], powers),
        ("pow", [x, y], x_to_y),
        ("pow", [roots * roots, np.full_like(roots, 0.5)], roots),
        ("pow", [anything, np.ones_like(anything)], anything),
        ("hypot", [3 * roots[:800], 4 * roots[:800]], 5 * roots[:800]),
        *((name, [np.zeros(1, dtype)], 1) for name in ("exp", "cos", "cosh", "erfc")),
        *((name, [np.array([20, math.inf], dtype)], 1) for name in ("tanh", "erf")),
        ("expm1", [np.array([-50, -math.inf], dtype)], -1),
        ("erfc", [np.array([-10, -math.inf], dtype)], 2),
        ("atan2", [np.zeros(1, dtype), -np.ones(1, dtype)], dtype(math.pi)),
        ("acos", [-np.ones(1, dtype)], dtype(math.pi)),
        ("asin", [np.ones(1, dtype)], dtype(math.pi / 2)),
        ("atan", [np.array([1, math.inf], dtype)], np.array([math.pi / 4, math.pi / 2], dtype)),
    ]:
        np.testing.assert_array_equal(compute(name, *operands), expected, err_msg=name)


@each_type
@pytest.mark.parametrize("name", sorted({*ULPS, *BINARY, "lgamma"}))
def test_bits_depend_on_neither_size_nor_position_nor_neighbours(name, dtype):
    random = np.random.default_rng(0)
    both = zip(sampled_operands(name, dtype, 50), special_operands(name, dtype), strict=True)
    operands = [np.concatenate(pair) for pair in both]
    bits = f"u{np.dtype(dtype).itemsize}"
    expected = compute(name, *operands).view(bits)
    for size in [*range(1, 36), 63, 257, 70_001]:
        chosen = random.integers(expected.size, size=size)
        actual = compute(name, *(each[chosen] for each in operands))
        np.testing.assert_array_equal(actual.view(bits), expected[chosen])
    strided = getattr(trepl, name)(*(trepl.from_numpy(each)[::3] for each in operands))
    np.testing.assert_array_equal(strided.numpy().view(bits), expected[::3])
