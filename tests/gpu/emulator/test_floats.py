"""Float instructions, against exact fractions rounded as IEEE 754 and the PTX manual say."""

import itertools
import math
import operator
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

from tests.gpu.emulator.harness import evaluate
from tests.gpu.emulator.test_integers import TYPES, check, clamp, dtype, samples

pytestmark = [pytest.mark.emulator, pytest.mark.filterwarnings("ignore::RuntimeWarning")]

DTYPES = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}
ROUNDINGS = {"rn": round, "rz": math.trunc, "rm": math.floor, "rp": math.ceil}
NAN, INF = math.nan, math.inf


def numbers(type, special=True):
    info = ml_dtypes.finfo(DTYPES[type])
    eps, tiny = float(info.eps), float(info.smallest_subnormal)
    values = [1, -1 - eps, 1 - eps / 2, eps / 2, -2.5, 0.1, -1234.567, 3 * tiny, float(info.max)]
    return np.array(values + [0.0, -0.0, INF, -INF, NAN] * special).astype(DTYPES[type])


def rounded(exact, type, mode="rn"):
    if not exact or not isinstance(exact, Fraction):
        return float(exact)
    info = ml_dtypes.finfo(DTYPES[type])
    exponent = exact.numerator.bit_length() - exact.denominator.bit_length()
    exponent -= abs(exact) < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    result, sign = ROUNDINGS[mode](exact / unit) * unit, 1 if exact > 0 else -1
    if abs(result) > float(info.max):
        return sign * (INF if mode in ("rn", "rp" if sign > 0 else "rm") else float(info.max))
    return math.copysign(result, sign)


def exactly(x):
    return Fraction(x) if x and math.isfinite(x) else x


def compare(statements, type, model, *sources, zeros_have_signs=True, **settings):
    columns = [each.ravel() for each in np.meshgrid(*sources)]
    expected = np.array(list(map(model, *(each.tolist() for each in columns))), float)
    found = evaluate(statements, DTYPES[type], *columns, **settings).astype(float)
    np.testing.assert_array_equal(found, expected, statements)
    zeros = (expected == 0) & zeros_have_signs
    np.testing.assert_array_equal(np.signbit(found[zeros]), np.signbit(expected[zeros]), statements)


MODELS = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "rcp": lambda a: 1 / a,
    "fma": lambda a, b, c: a * b + c,
}


@pytest.mark.parametrize(
    ("type", "mode"), [("f16", "rn"), ("bf16", "rn"), *itertools.product(("f32", "f64"), ROUNDINGS)]
)
def test_arithmetic_is_rounded_once(type, mode):
    for name, model in MODELS.items():
        if name in ("div", "rcp") and "16" in type:
            continue
        count = {"rcp": 1, "fma": 3}.get(name, 2)

        def expected(*values, model=model):
            return rounded(model(*map(Fraction, values)), type, mode)

        statement = f"{name}.{mode}.{type} d, {', '.join('abc'[:count])}"
        compare(statement, type, expected, *[numbers(type, False)] * count, zeros_have_signs=False)


@pytest.mark.parametrize("type", DTYPES)
def test_zeros_infinities_and_nans(type):
    values = numbers(type)
    special = values[-5:]
    for name in ("add", "sub", "mul"):
        compare(f"{name}.{type} d, a, b", type, MODELS[name], special, values)

    def ordered(a, b):
        kept = [each for each in (a, b) if not math.isnan(each)] or [NAN]
        return sorted(kept, key=lambda x: (x, math.copysign(1, x)))

    compare(f"min.{type} d, a, b", type, lambda a, b: ordered(a, b)[0], values, values)
    compare(f"max.{type} d, a, b", type, lambda a, b: ordered(a, b)[-1], values, values)
    compare(f"neg.{type} d, a", type, operator.neg, values)
    compare(f"abs.{type} d, a", type, abs, values)
    if type != "f64":
        compare(f"max.NaN.{type} d, a, b", type, np.maximum, values, values, zeros_have_signs=False)
        made = evaluate(f"sub.{type} d, a, a", f"u{values.itemsize}", special[2:])
        assert made.tolist() == [2 ** (8 * values.itemsize - 1) - 1] * 3


@pytest.mark.parametrize("type", DTYPES)
def test_comparisons(type):
    values = numbers(type)
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        for suffix in ("", "u"):

            def model(a, b, name=name, suffix=suffix):
                return (
                    bool(suffix)
                    if math.isnan(a) or math.isnan(b)
                    else getattr(operator, name)(a, b)
                )

            check(f"setp.{name}{suffix}.{type} d, a, b", "pred", model, values, values)
    check(f"setp.nan.{type} d, a, b", "pred", lambda a, b: a != a or b != b, values, values)
    if type != "f64":
        compare(f"set.lt.{type}.{type} d, a, b", type, operator.lt, values, values)


@pytest.mark.parametrize("type", ["f32", "f64"])
def test_classes_signs_and_roots(type):
    values, tiny = numbers(type), np.finfo(DTYPES[type]).tiny
    classes = {
        "finite": math.isfinite,
        "infinite": math.isinf,
        "notanumber": math.isnan,
        "number": lambda a: a == a,
        "subnormal": lambda a: 0 < abs(a) < tiny,
        "normal": lambda a: a == 0 or tiny <= abs(a) < INF,
    }
    for name, model in classes.items():
        check(f"testp.{name}.{type} d, a", "pred", model, values)
    compare(f"copysign.{type} d, b, a", type, math.copysign, values, values)
    compare(f"sqrt.rn.{type} d, a", type, lambda a: np.sqrt(DTYPES[type](a)), values)
    below, above = (
        evaluate(f"sqrt.{m}.{type} d, a", values.dtype, values[5:6]) for m in ("rm", "rp")
    )
    assert Fraction(below.item()) ** 2 < values[5].item() < Fraction(above.item()) ** 2
    assert np.nextafter(below, above) == above


@pytest.mark.parametrize("type", ["f16", "f32"])
def test_flushing_and_saturation(type):
    values, tiny = numbers(type), float(np.finfo(DTYPES[type]).tiny)
    values = np.append(values, DTYPES[type](tiny))

    def flushed(x):
        return math.copysign(0, x) if abs(x) < tiny else x

    def product(a, b):
        return rounded(exactly(a * b), type)

    def flushed_product(a, b):
        return flushed(product(flushed(a), flushed(b)))

    def saturated(a, b):
        return min(product(a, b), 1) if product(a, b) > 0 else 0

    compare(f"mul.ftz.{type} d, a, b", type, flushed_product, values, values)
    compare(f"mul.sat.{type} d, a, b", type, saturated, values, values)
    check(
        f"setp.eq.ftz.{type} d, a, b", "pred", lambda a, b: flushed(a) == flushed(b), values, values
    )


@pytest.mark.parametrize("type", ["f16", "bf16"])
def test_pairs_are_two_of_a_kind(type):
    a, b, c = (np.random.default_rng(n).choice(numbers(type), 128) for n in range(3))
    for form in ("add.{} d, a, b", "fma.rn.relu.{} d, a, b, c", "min.{} d, a, b", "neg.{} d, a"):
        pairs = evaluate(form.format(f"{type}x2"), "u4", *(each.view("u4") for each in (a, b, c)))
        assert pairs.view("u2").tolist() == evaluate(form.format(type), "u2", a, b, c).tolist()
    packed = evaluate(f"cvt.rn.relu.{type}x2.f32 d, a, b", "u4", np.float32([3]), np.float32([-2]))
    assert packed.view(DTYPES[type]).tolist() == [0, 3]


@pytest.mark.parametrize("type", ["f16", "bf16"])
def test_every_16_bit_float_and_every_tie_between_two(type):
    every = np.arange(1 << 16, dtype=np.uint16).view(DTYPES[type])
    wide = every.astype(np.float32)
    np.testing.assert_array_equal(evaluate(f"cvt.f32.{type} d, a", "f4", every), wide)
    ties = (wide[:-1] / 2 + wide[1:] / 2).astype(np.float32)
    near = np.concatenate([wide, ties, np.nextafter(ties, 0), np.nextafter(ties, INF)])
    found = evaluate(f"cvt.rn.{type}.f32 d, a", DTYPES[type], near)
    np.testing.assert_array_equal(found.astype("f4"), near.astype(DTYPES[type]).astype("f4"))


@pytest.mark.parametrize("mode", ROUNDINGS)
def test_conversions_to_floats(mode):
    # These would go astray if they were rounded twice.
    traps = [1 + 2.0**-bits + sign * 2.0**-40 for bits in (8, 11, 24) for sign in (1, -1)]
    doubles = np.concatenate([traps, *(numbers(each).astype(float) for each in DTYPES), [65520]])
    sources = {"f64": doubles, "f32": doubles.astype("f4")} | {
        each: samples(each) for each in TYPES
    }
    for (source, values), target in itertools.product(sources.items(), DTYPES):
        if source != target and not (target == "bf16" and source in ("s64", "u64")):

            def model(a, target=target):
                return rounded(exactly(a), target, mode)

            compare(f"cvt.{mode}.{target}.{source} d, a", target, model, np.append(values, -values))


@pytest.mark.parametrize("mode", ROUNDINGS)
@pytest.mark.parametrize("source", ["f16", "f32", "f64"])
def test_conversions_to_integers_saturate(mode, source):
    edges = [0.5, 1.5, 127.5, 255.5, 2**15, 2**31 - 0.5, 2**31, 2**32, 2**63, 2**64]
    values = np.concatenate([numbers(source), edges, np.negative(edges)]).astype(DTYPES[source])
    for target in ("s8", "u8", *TYPES):

        def model(a, target=target):
            if math.isnan(a):
                return ("64" in source + target) << 8 * dtype(target).itemsize - 1
            return clamp(a if math.isinf(a) else ROUNDINGS[mode](a), target)

        check(f"cvt.{mode}i.{target}.{source} d, a", target, model, values)

    def integral(a):
        return math.copysign(ROUNDINGS[mode](a), a) if math.isfinite(a) else a

    compare(f"cvt.{mode}i.{source}.{source} d, a", source, integral, values)


def test_approximations():
    x = np.concatenate([numbers("f32"), np.linspace(-151, 129, 999)]).astype(np.float32)
    models = {"ex2": np.exp2, "lg2": np.log2, "sin": np.sin, "cos": np.cos, "tanh": np.tanh}
    models |= {"rsqrt": lambda a: 1 / np.sqrt(a), "sqrt": np.sqrt, "rcp": np.reciprocal}
    for name, model in models.items():
        expected = model(x.astype(float)).astype(np.float32)
        np.testing.assert_allclose(evaluate(f"{name}.approx.f32 d, a", "f4", x), expected, 2.5e-7)
    divisors = np.float32([4, 2.0**127])
    assert evaluate("div.approx.f32 d, a, a", "f4", divisors).tolist() == [1, 0]
    assert evaluate("div.full.f32 d, a, a", "f4", divisors).tolist() == [1, 1]
    ties = np.float32([1 + 2.0**-11, -1 - 2.0**-12])
    assert evaluate("cvt.rna.tf32.f32 d, a", "f4", ties).tolist() == [1 + 2.0**-10, -1]


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("mul.f32 t, a, b; add.f32 d, t, -1.0", -1),
        ("mul.f32 t, a, b; sub.f32 d, t, 1.0", -1),
        ("mul.f32 t, a, b; sub.f32 d, 1.0, t", 1),
        ("mul.rn.f32 t, a, b; sub.f32 d, t, 1.0", 0),
        ("mul.f32 t, a, b; sub.rn.f32 d, t, 1.0", 0),
        ("mul.f32 t, a, b; sub.f32 d, t, t", 0),
        ("mul.f32 t, a, b; mov.f32 a, 5.0; sub.f32 d, t, 1.0", 0),
    ],
)
def test_a_product_with_one_use_is_fused(statements, expected):
    a, b = np.float32([1 + 2.0**-13]), np.float32([1 - 2.0**-13])
    assert evaluate(f".reg .f32 t; {statements}", "f4", a, b) == expected * 2.0**-26
    assert evaluate(f".reg .f32 t; {statements}", "f4", a, b, fuse=False) == 0
