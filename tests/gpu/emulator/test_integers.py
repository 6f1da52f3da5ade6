"""Integer instructions, against the PTX manual's definitions in Python's unbounded integers."""

import itertools
import operator

import numpy as np
import pytest

from tests.gpu.emulator.harness import evaluate

pytestmark = pytest.mark.emulator

TYPES = [f"{kind}{bits}" for kind in "su" for bits in (16, 32, 64)]
WORDS = ["s32", "u32", "s64", "u64"]


def dtype(type):
    return np.dtype(f"{'i' if type[0] == 's' else 'u'}{int(type[1:]) // 8}")


def wrapped(values, type):
    bits = int(type[1:])
    return np.array([each % (1 << bits) for each in values], f"u{bits // 8}").view(dtype(type))


def samples(type):
    top = 1 << int(type[1:]) - 1
    drawn = np.random.default_rng(0).integers(1 << 64, size=3, dtype=np.uint64).tolist()
    return wrapped([0, 1, -1, 7, -100, 300, top, top - 1, top >> 4, *drawn], type)


def check(statements, result, model, *sources):
    """On every combination of the sources. Each is a type, or the values themselves."""
    sources = [samples(each) if isinstance(each, str) else each for each in sources]
    columns = [each.ravel() for each in np.meshgrid(*sources)]
    expected = list(map(model, *(each.tolist() for each in columns)))
    expected = np.array(expected, bool) if result == "pred" else wrapped(expected, result)
    np.testing.assert_array_equal(
        evaluate(statements, expected.dtype, *columns), expected, statements
    )


def clamp(value, type):
    limits = np.iinfo(dtype(type))
    return min(max(value, limits.min), limits.max)


def quotient(a, b):
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1) if b else -1


COUNTS = np.array([0, 1, 5, 15, 16, 31, 32, 33, 63, 64, 200, 257, 2**32 - 1], np.uint32)


@pytest.mark.parametrize("type", TYPES)
def test_arithmetic(type):
    bits = int(type[1:])
    models = {
        "add": operator.add,
        "sub": operator.sub,
        "mul.lo": operator.mul,
        "mul.hi": lambda a, b: a * b >> bits,
        "div": quotient,
        "rem": lambda a, b: a - b * quotient(a, b) if b else -1,
        "min": min,
        "max": max,
    }
    for name, model in models.items():
        check(f"{name}.{type} d, a, b", type, model, type, type)
    check(f"mad.lo.{type} d, a, b, c", type, lambda a, b, c: a * b + c, *[type] * 3)
    check(f"mad.hi.{type} d, a, b, c", type, lambda a, b, c: (a * b >> bits) + c, *[type] * 3)
    check(f"sad.{type} d, a, b, c", type, lambda a, b, c: abs(a - b) + c, *[type] * 3)
    if bits < 64:
        wide = f"{type[0]}{2 * bits}"
        check(f"mul.wide.{type} d, a, b", wide, operator.mul, type, type)
        check(f"mad.wide.{type} d, a, b, c", wide, lambda a, b, c: a * b + c, type, type, wide)
    if type[0] == "s":
        check(f"abs.{type} d, a", type, abs, type)
        check(f"neg.{type} d, a", type, operator.neg, type)


def test_saturation_and_24_bit_products():
    check("add.sat.s32 d, a, b", "s32", lambda a, b: clamp(a + b, "s32"), "s32", "s32")
    check("sub.sat.s32 d, a, b", "s32", lambda a, b: clamp(a - b, "s32"), "s32", "s32")

    def low(a):
        return (a + 2**23) % 2**24 - 2**23

    check("mul24.hi.s32 d, a, b", "s32", lambda a, b: low(a) * low(b) >> 16, "s32", "s32")
    check("mad24.lo.u32 d, a, b, 5", "u32", lambda a, b: a % 2**24 * (b % 2**24) + 5, "u32", "u32")


@pytest.mark.parametrize(
    ("chain", "model"),
    [
        ("add.cc.u32 x, a0, b0; addc.u32 y, a1, b1", operator.add),
        ("sub.cc.u32 x, a0, b0; subc.u32 y, a1, b1", operator.sub),
        (
            "add.cc.u32 x, a0, b0; addc.cc.u32 x, a1, b1; addc.u32 x, 0, 0; mov.b32 y, 0",
            lambda a, b: a + b >> 64,
        ),
        (
            "sub.cc.u32 x, a0, b0; subc.cc.u32 x, a1, b1; subc.u32 x, 0, 0; mov.b32 y, x",
            lambda a, b: a - b >> 64,
        ),
        (
            "mad.lo.cc.u32 x, a0, a1, b0; madc.hi.u32 y, a0, a1, b1",
            lambda a, b: a % 2**32 * (a >> 32) + b,
        ),
    ],
)
def test_carries(chain, model):
    split = ".reg .b32 a<2>, b<2>, x, y; mov.b64 {a0, a1}, a; mov.b64 {b0, b1}, b"
    check(f"{split}; {chain}; mov.b64 d, {{x, y}}", "u64", model, "u64", "u64")


@pytest.mark.parametrize("type", TYPES)
def test_logic_shifts_and_comparisons(type):
    raw = f"b{type[1:]}"
    for name in ("and", "or", "xor"):
        check(f"{name}.{raw} d, a, b", type, getattr(operator, f"__{name}__"), type, type)
    check(f"not.{raw} d, a", type, operator.invert, type)
    check(f"cnot.{raw} d, a", type, operator.not_, type)
    check(f"shl.{raw} d, a, b", type, lambda a, b: a << min(b, 64), type, COUNTS)
    check(f"shr.{type} d, a, b", type, operator.rshift, type, COUNTS)
    for count in (0, 3, 17, 40, 64):
        check(f"shl.{raw} d, a, {count}", type, lambda a, n=count: a << n, type)
        check(f"shr.{type} d, a, {count}", type, lambda a, n=count: a >> n, type)
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        check(f"setp.{name}.{type} d, a, b", "pred", getattr(operator, name), type, type)
    check(f"set.lt.u32.{type} d, a, b", "u32", lambda a, b: -(a < b), type, type)
    check(f"slct.{type}.s32 d, a, 9, b", type, lambda a, b: a if b >= 0 else 9, type, "s32")


def test_predicates():
    truths = np.array([False, True])
    check("setp.lt.xor.s32 q|d, a, 7, !b", "pred", lambda a, b: (a >= 7) == b, "s32", truths)
    check("not.pred q, a; or.pred d, q, b", "pred", operator.le, truths, truths)
    check("mov.b32 d, 1; @!b add.s32 d, a, 2", "s32", lambda a, b: 1 if b else a + 2, "s32", truths)


@pytest.mark.parametrize("type", WORDS)
def test_bit_fields(type):
    bits = int(type[1:])
    raw, unsigned = f"b{bits}", f"u{bits}"

    def extracted(a, start, length):
        start, length = start & 255, length & 255
        sign = type[0] == "s" and length and a >> min(start + length - 1, bits - 1) & 1
        taken = (
            a >> start + i & 1 if i < length and start + i < bits else sign for i in range(bits)
        )
        return sum(bit << i for i, bit in enumerate(taken))

    def inserted(a, start, length):
        mask = (1 << (length & 255)) - 1 << (start & 255)
        return a << (start & 255) & mask | 0x55AA55AA & ~mask

    def top(a):
        return (~a if a < 0 else a).bit_length() - 1

    check(f"bfe.{type} d, a, b, c", type, extracted, type, COUNTS, COUNTS)
    check(f"bfi.{raw} d, a, 0x55AA55AA, b, c", type, inserted, type, COUNTS, COUNTS)
    check(f"bfind.{type} d, a", "s32", top, type)
    check(
        f"bfind.shiftamt.{type} d, a",
        "s32",
        lambda a: -1 if top(a) < 0 else bits - 1 - top(a),
        type,
    )
    check(f"popc.{raw} d, a", "u32", int.bit_count, unsigned)
    check(f"clz.{raw} d, a", "u32", lambda a: bits - a.bit_length(), unsigned)
    check(f"brev.{raw} d, a", unsigned, lambda a: int(f"{a:0{bits}b}"[::-1], 2), unsigned)


def test_funnels_masks_and_tables():
    for mode, amount in {"wrap": lambda n: n & 31, "clamp": lambda n: min(n, 32)}.items():

        def left(a, b, n, amount=amount):
            return (b << 32 | a) << amount(n) >> 32

        def right(a, b, n, amount=amount):
            return (b << 32 | a) >> amount(n)

        def mask(start, length, amount=amount):
            return (1 << amount(length)) - 1 << amount(start)

        check(f"shf.l.{mode}.b32 d, a, b, c", "u32", left, "u32", "u32", COUNTS)
        check(f"shf.r.{mode}.b32 d, a, b, c", "u32", right, "u32", "u32", COUNTS)
        check(f"bmsk.{mode}.b32 d, a, b", "u32", mask, COUNTS, COUNTS)
    check("szext.wrap.s32 d, a, 8", "s32", lambda a: (a + 128) % 256 - 128, "s32")
    table = (0xF0 & 0xCC | ~0xAA) & 0xFF
    check(f"lop3.b32 d, a, b, c, {table}", "u32", lambda a, b, c: a & b | ~c, *["u32"] * 3)
    # The manual's examples.
    bases, offsets = np.int32([3, 3, 2, 2]), np.int32([1, -1, 1, -1])
    assert evaluate("fns.b32 d, 0xaaaaaaaa, a, b", "i4", bases, offsets).tolist() == [3, 3, 3, 1]


def test_permutations_of_bytes():
    def permuted(a, b, selectors):
        source = (b << 32 | a).to_bytes(8, "little")
        picks = [selectors >> 4 * n & 15 for n in range(4)]
        return int.from_bytes(
            [255 * (source[p & 7] >> 7) if p & 8 else source[p] for p in picks], "little"
        )

    check("prmt.b32 d, a, b, c", "u32", permuted, *["u32"] * 3)
    sources = {
        "f4e": lambda c, n: c + n,
        "b4e": lambda c, n: (c - n) % 8,
        "rc8": lambda c, n: c,
        "ecl": max,
        "ecr": min,
        "rc16": lambda c, n: c % 2 * 2 + n % 2,
    }
    for mode, source in sources.items():

        def model(c, source=source):
            return sum(source(c % 4, n) << 8 * n for n in range(4))

        check(
            f"prmt.b32.{mode} d, 0x03020100, 0x07060504, a", "u32", model, np.arange(8, dtype="u4")
        )


def test_packing():
    halves = ".reg .b16 h<4>; mov.b64 {h0, h1, h2, h3}, a; mov.b64 d, {h1, h2, h3, h0}"
    check(halves, "u64", lambda a: a >> 16 | a << 48, "u64")
    check("mov.b32 {_, d}, a", "u16", lambda a: a >> 16, "u32")


def test_conversions_between_integers():
    for target, source in itertools.product(["s8", "u8", *TYPES], repeat=2):
        check(f"cvt.{target}.{source} d, a", target, int, source)
        check(f"cvt.sat.{target}.{source} d, a", target, lambda a, t=target: clamp(a, t), source)
    # A register may be wider than the type.
    check("cvt.s8.s32 d, a", "s64", lambda a: (a + 128) % 256 - 128, "s32")
    check("cvt.u32.u8 d, a", "u32", lambda a: a % 256, "s64")
