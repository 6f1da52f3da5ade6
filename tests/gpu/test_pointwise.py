import numpy as np
import pytest
import torch

from tests.gpu.harness import assert_same, dtype_of, every_dtype, put, sample
from trepl.core import dtypes
from trepl.core.codegen.formula import COPY, SUM, Formula
from trepl.gpu.layout import PACKED_FROM

LESS = Formula("less", np.less, "a < b", predicate=True)
ARITHMETIC = Formula("arithmetic", lambda a, b, c: (a * b + c) / b - a, "(a * b + c) / b - a")

UNARY = """exp exp2 expm1 log log2 log10 log1p sqrt sin cos tan asin acos atan sinh cosh tanh asinh
    acosh atanh erf erfc lgamma floor ceil trunc rint fabs""".split()  # noqa: SIM905
BINARY = ["atan2", "hypot", "pow", "fmod", "copysign", "nextafter"]
CALLS = {name: f"{name}(a)" for name in UNARY} | {name: f"{name}(a, b)" for name in BINARY}
# The third operand picks the function, so that they all fit one compilation.
ANY_FUNCTION = Formula(
    "any_function",
    NotImplemented,
    "".join(f"c == {number} ? {call} : " for number, call in enumerate(CALLS.values())) + "c",
)


def mapped(gpu, formula, *inputs, compute=None, stored=None):
    arrays = [each for each in inputs if isinstance(each, np.ndarray)]
    given = dtype_of(arrays[0])
    out = gpu.allocate(arrays[0].shape, stored or given)
    operands = [put(gpu, each) if isinstance(each, np.ndarray) else each for each in inputs]
    gpu.map(formula, compute or dtypes.arithmetic_type(given), out, operands)
    return out


@every_dtype
@pytest.mark.parametrize("length", [1, 1025, PACKED_FROM + 19])
def test_adds_views_and_scalars(gpu, dtype, length):
    a, b = sample(length, dtype), sample(length, dtype, seed=1)
    assert_same(gpu, mapped(gpu, SUM, a, b), a + b)
    assert_same(gpu, mapped(gpu, SUM, b[0].item(), a), b[0] + a)


@pytest.mark.parametrize("extra", [-1, 0, 1, 2, 3, 4, 2047, 2048, 2049])
@pytest.mark.parametrize("offset", [0, 1, 4])
def test_writes_its_own_elements_only_at_any_alignment(gpu, extra, offset):
    length = PACKED_FROM + extra
    memory, other = sample(length + 8), sample(length, seed=1)
    whole = put(gpu, memory)
    part = whole.narrow(0, offset, length)
    gpu.map(SUM, dtypes.float32, part, [part, put(gpu, other)])
    memory[offset : offset + length] += other
    assert_same(gpu, whole, memory)


@pytest.mark.parametrize(
    "other",
    [
        lambda x: x[0],
        lambda x: x[:, 1:2],
        lambda x: x[3:4, 5:6],
        lambda x: x.T.copy().T,
        lambda x: np.pad(x, [(0, 0), (0, 1)])[:, :-1],
        lambda x: np.pad(x, [(0, 0), (4, 0)])[:, 4:],
        lambda x: np.pad(x, [(0, 0), (1, 3)])[:, 1:-3],
        lambda x: x.repeat(2, axis=1)[:, ::2],
    ],
)
@pytest.mark.parametrize("shape", [(7, 9), (130, 132), (130, 131)])
def test_follows_strides_and_broadcasts(gpu, other, shape):
    a, b = sample(shape), other(sample(shape, seed=1))
    assert_same(gpu, mapped(gpu, SUM, a, b), a + b)


def test_writes_into_a_strided_output(gpu):
    memory, source = sample((200, 400)), sample((200, 200), seed=1)
    whole = put(gpu, memory)
    gpu.map(COPY, dtypes.float32, whole.restride((200, 200), (2, 400)), [put(gpu, source)])
    memory[:, ::2] = source.T
    assert_same(gpu, whole, memory)


def test_takes_64_dimensions_of_which_13_do_not_merge(gpu):
    a = sample((2,) * 13 + (1,) * 51)
    b = a.transpose(*range(12, -1, -1), *range(13, 64))
    assert_same(gpu, mapped(gpu, SUM, a, b), a + b)


@pytest.mark.parametrize("dtype", [dtypes.float32, dtypes.float64])
def test_arithmetic_is_never_fused(gpu, dtype):
    a, b, c = (sample(3000, dtype, seed) for seed in range(3))
    assert_same(gpu, mapped(gpu, ARITHMETIC, a, b, c), ARITHMETIC.numpy(a, b, c))


def test_takes_eight_operands_of_mixed_types(gpu):
    formula = Formula("eight", NotImplemented, "a - b + c - d + e - f + g * h")
    kinds = [dtypes.int8, dtypes.float16, dtypes.bool, dtypes.int32, dtypes.bfloat16, dtypes.uint8]
    arrays = [sample(PACKED_FROM + 1, kind, seed) for seed, kind in enumerate(kinds)]
    a, b, c, d, e, f = (each.astype(np.float64) for each in arrays)
    out = mapped(gpu, formula, *arrays, 0.5, 3, compute=dtypes.float64, stored=dtypes.float64)
    assert_same(gpu, out, a - b + c - d + e - f + 1.5)


@pytest.mark.parametrize("dtype", [dtypes.float32, dtypes.float64])
def test_has_the_math_library(gpu, dtype):
    a, b = sample(500, dtype) / 4, sample(500, dtype, seed=1)
    for number, name in enumerate(CALLS):
        function = getattr(torch, {"rint": "round", "fabs": "abs"}.get(name, name))
        operands = (a, b) if name in BINARY else (a,)
        found = gpu.download(mapped(gpu, ANY_FUNCTION, a, b, number))
        torch.testing.assert_close(
            torch.tensor(found), function(*map(torch.tensor, operands)), equal_nan=True, msg=name
        )


@every_dtype
def test_casts_from_and_to_the_widest_types(gpu, dtype):
    narrow = sample(300, dtype)
    widest = dtypes.float64 if dtype.is_floating_point else dtypes.int64
    assert_same(gpu, mapped(gpu, COPY, narrow, stored=widest), narrow.astype(widest._numpy))
    floats = np.abs(sample(300)) * 7 * (np.arange(300) % 9 > 0)
    assert_same(gpu, mapped(gpu, COPY, floats, stored=dtype), floats.astype(dtype._numpy))


def test_a_copy_keeps_every_bit(gpu):
    every_half = np.arange(2**16, dtype=np.uint16).view(np.float16)
    assert gpu.download(mapped(gpu, COPY, every_half)).tobytes() == every_half.tobytes()


def test_a_copy_still_goes_through_its_compute_type(gpu):
    floats = sample(9)
    assert_same(gpu, mapped(gpu, COPY, floats, compute=dtypes.int32), np.trunc(floats) + 0)


def test_an_int64_scalar_never_passes_through_a_float(gpu):
    assert_same(gpu, mapped(gpu, SUM, np.array([2]), 2**62 + 1), np.array([2**62 + 3]))


def test_predicates_give_booleans(gpu):
    a, b = sample(PACKED_FROM + 3), sample(PACKED_FROM + 3, seed=1)
    assert_same(gpu, mapped(gpu, LESS, a, b, stored=dtypes.bool), a < b)


@pytest.mark.parametrize("length", [1, 1025, PACKED_FROM + 3])
def test_any_finds_a_single_element_and_nothing_beyond(gpu, length):
    for position in {0, length // 2, length - 1, length}:
        values = np.ones(length + 1, np.int64)
        values[position] = -1
        assert gpu.any(LESS, dtypes.int64, [put(gpu, values[:-1]), 0]) is (position < length)


def test_any_takes_a_broadcast_first_input(gpu):
    column = np.arange(1, 5)[:, None]
    first = put(gpu, np.broadcast_to(column, (4, PACKED_FROM)))
    assert gpu.any(LESS, dtypes.int64, [first, 2])
    assert not gpu.any(LESS, dtypes.int64, [first, put(gpu, column)])


@pytest.mark.parametrize("length", [1, 1024, 1025])
def test_iota(gpu, length):
    out = gpu.allocate((length,), dtypes.int64)
    gpu.iota(out)
    assert_same(gpu, out, np.arange(length))


@every_dtype
def test_copies_keep_the_order_of_elements(gpu, dtype):
    fortran = sample((5, 3), dtype).T
    view = gpu.allocate((3, 5), dtype)
    gpu.upload(view, fortran)
    assert_same(gpu, view, fortran)
    assert_same(gpu, view.permute((1, 0)), fortran.T)
    assert_same(gpu, view.restride((), (), 7), np.array(fortran[1, 2]))


def test_a_download_does_not_spell_out_a_broadcast(gpu):
    found = gpu.download(put(gpu, np.arange(3)).broadcast_to((2**40, 3)))
    assert (found.shape, found[-1].tolist()) == ((2**40, 3), [0, 1, 2])
