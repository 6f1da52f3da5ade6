"""The interpreter against NumPy and against compiled C: every formula, dtype and layout."""

import ctypes
import math
import os
import re
import subprocess
import sys

import numpy as np
import pytest

from tests.cpu import all_formulas
from tests.cpu.sample_views import (
    LAYOUTS,
    NUMPY,
    assert_same_bits,
    assert_same_values,
    each_dtype,
    laid_out,
    random_values,
)
from trepl import native
from trepl.core import dtypes
from trepl.core.arrays import cast
from trepl.core.codegen.formula import COPY, MAXIMUM, MINIMUM, PRODUCT, SUM, Formula
from trepl.core.codegen.fusion import FusedOp, fuse_formulas
from trepl.core.codegen.toolchain import find_compiler
from trepl.cpu.arrays import array_of
from trepl.cpu.threads import set_thread_count, thread_count
from trepl.engine.tensor.backends import CPU

if not native.is_available:
    pytest.skip("the C kernels are not built", allow_module_level=True)

from tests.cpu.upgrades import launch_compiled
from trepl.cpu.compiled import interpreter, pointwise, reductions
from trepl.cpu.compiled.expressions import FormulaError
from trepl.cpu.compiled.instruction_sets import runnable_here
from trepl.cpu.compiled.interpreter import Interpreted

F32, F64, I64 = dtypes.float32, dtypes.float64, dtypes.int64
COMPUTE = [each for each in dtypes.ALL if each not in dtypes.HALF_TYPES]
FORMULAS = all_formulas.formulas()
ONLY_INTEGERS = r"~|>>|\w [&|^] \w|shift_|greatest_divisor|scrambled"
ONLY_FLOATS = r"(?<!\w)(?!absolute|truncated_|floored_|power|shift_|greatest|scr)\w+\(|/|FLOAT|\d\."
BLEND = Formula("blend", lambda a, b, c: a * b - c * (b + b), "a * b - c * (b + b)")
needs_compiler = pytest.mark.skipif(not find_compiler("c"), reason="there is no C compiler")


def numpy_code(formula):
    return getattr(formula.numpy, "__code__", (lambda: None).__code__)


def compute_dtypes(formula):
    is_for_integers = formula.name == "div" and "fmod" in numpy_code(formula).co_names
    if re.search(ONLY_INTEGERS, formula.c) or is_for_integers:
        return [I64] if formula.helpers else COMPUTE[1:6]
    return [F32, F64] if re.search(ONLY_FLOATS, formula.c) else COMPUTE[1:]


def operands_for(formula, compute, shape=(203,)):
    """The engine lets no integer divisor be 0, an integer exponent negative, or bounds cross."""
    count = max(all_formulas.arity(formula.c), numpy_code(formula).co_argcount)
    values = [random_values(shape, compute, "special", seed) for seed in range(count)]
    if compute.is_floating_point:
        values = [np.where(k % 2 or each > 0, each, each[::-1]) for k, each in enumerate(values)]
        values[0][::3] = random_values(shape, compute)[::3] * 3
    elif re.search("quotient|remainder", formula.c):
        values[1][values[1] == 0] = 1
    elif "power" in formula.c:
        values[1] &= 63
    if formula.name == "hardtanh":
        values[1:] = np.sort(np.nan_to_num(values[1:]), 0)
    return [laid_out(each, compute) for each in values]


def mapped(backend, formula, compute, inputs, stored=None):
    out = CPU.allocate(inputs[0].shape, stored or (dtypes.bool if formula.predicate else compute))
    backend.map(formula, compute, out, inputs)
    return out


def forget_kernels():
    for cache in (pointwise._kernel, reductions._reduction, reductions._fused):
        cache.cache_clear()


@pytest.fixture
def interpreted_and_compiled(monkeypatch):
    def run(program):
        forget_kernels()
        first = program()
        forget_kernels()
        with monkeypatch.context() as patch:
            patch.setattr(interpreter, "LEAST_PASSES", 0)
            patch.setattr(Interpreted, "launch", launch_compiled)
            return first, program()

    yield run
    forget_kernels()


def assert_same_bits_but_for_nans(ours, expected):
    """Where two NaNs meet, C does not say which one's sign and payload the result has."""
    for view in (ours, expected):
        if view.dtype.is_floating_point:
            array = array_of(view)
            array[array != array] = math.nan
    assert_same_bits(ours, expected)


@pytest.mark.parametrize("formula", FORMULAS, ids=lambda each: each.name)
def test_a_formula_agrees_with_numpy(formula):
    for compute in compute_dtypes(formula):
        inputs = operands_for(formula, compute)
        if not all_formulas.is_an_operation(formula):
            if compute.itemsize < 4:
                continue
            rng = np.random.default_rng(0)
            inputs = [laid_out(rng.integers(1, 9, 203), compute) for _ in inputs]
        ours, expected = (array_of(mapped(each, formula, compute, inputs)) for each in (CPU, NUMPY))
        if compute.is_floating_point and not formula.predicate:
            tolerance = 64 * np.finfo(ours.dtype).eps
            np.testing.assert_allclose(ours, expected, tolerance, tolerance, err_msg=str(compute))
        else:
            np.testing.assert_array_equal(ours, expected, str(compute))


@pytest.mark.parametrize("formula", FORMULAS, ids=lambda each: each.name)
def test_an_element_depends_on_neither_size_nor_position(formula):
    compute = compute_dtypes(formula)[-2:][0]
    inputs = operands_for(formula, compute, (2100,))
    whole = mapped(CPU, formula, compute, inputs)
    for start, length in [(0, 1), (7, 15), (2047, 53), (33, 515)]:
        part = mapped(CPU, formula, compute, [each.narrow(0, start, length) for each in inputs])
        assert_same_bits(part, whole.narrow(0, start, length))


def _some_formulas_and_dtypes():
    """Each takes a run of the compiler."""
    cases = [(formula, compute) for formula in FORMULAS for compute in compute_dtypes(formula)]
    for number, (formula, compute) in enumerate(cases):
        marks = [pytest.mark.exhaustive] if number % 37 else []
        yield pytest.param(formula, compute, id=f"{formula.name}-{compute._name}", marks=marks)


@needs_compiler
@pytest.mark.parametrize(("formula", "compute"), list(_some_formulas_and_dtypes()))
def test_a_formula_has_the_bits_of_compiled_c(interpreted_and_compiled, formula, compute):
    inputs = operands_for(formula, compute)
    results = interpreted_and_compiled(lambda: mapped(CPU, formula, compute, inputs))
    assert_same_bits_but_for_nans(*results)


@needs_compiler
@pytest.mark.parametrize(
    ("text", "compute"),
    [
        (
            "(a + b == 3) + ((a & b) != 0) + ((a - b ^ 7) | (a == 258)) + (a == (b | 2))",
            dtypes.uint8,
        ),
        ("((a != 0) & (b == 1)) + (a - b ^ 200) + (a == (b | 2))", dtypes.uint8),
        ("a * 0.1 + b * 1e-1f - 0x1.8p1 * -a", F32),
        ("(a * b + 7) / 3 - (a << 3 >> 1) % 5 + !a + (~b & 0xf0 | a ^ 3)", dtypes.int8),
        (
            "a - b < 0 ? (int64_)a * 3000000000 >> 30 : (a || b) + (a && b) + sizeof(T)",
            dtypes.uint8,
        ),
        ("(uint64_)a / 3 + ((uint64_)a > (uint64_)b) + (int16_)b + (uint8_)a + (a <= -1ULL)", I64),
        ("(a < b) + (a >= b) * 2 + ((a == b) | ((float)a != b)) - (b ? 1 : 2.5f)", F64),
    ],
)
def test_the_rules_of_c_are_followed(interpreted_and_compiled, text, compute):
    formula = Formula("rules", np.add, text)
    inputs = [
        laid_out(random_values((300,), compute, kind), compute) for kind in ("spread", "tied")
    ]
    assert_same_bits(*interpreted_and_compiled(lambda: mapped(CPU, formula, compute, inputs)))


@pytest.mark.parametrize("text", ["a + b", "a * b", "a & b", "a ^ b", "a == b", "a < b", "a == 0"])
def test_formulas_on_booleans(text):
    formula = Formula("logic", eval(f"lambda a, b: {text}"), text)
    inputs = [
        laid_out(random_values((99,), dtypes.bool, seed=seed), dtypes.bool) for seed in (0, 1)
    ]
    assert_same_bits(*(mapped(each, formula, dtypes.bool, inputs) for each in (CPU, NUMPY)))


@pytest.mark.parametrize(
    ("text", "helpers", "fault"),
    [
        ("cbrt(a)", "", "the function 'cbrt'"),
        ("pow(a)", "", "pow of 1 arguments"),
        ("a + ", "", "'\\)'"),
        ("a++", "", "'\\+\\+'"),
        ("a + 1u", "", "unsigned int"),
        ("a % a", "", "no instruction remainder_float32"),
        ("f(a)", "INLINE T f(T x) { while (x > 1) x = x / 2; return x; }", "starts with 'while'"),
    ],
)
def test_text_beyond_the_interpreter_fails_loudly(text, helpers, fault):
    formula = Formula("odd", np.negative, text, helpers=helpers)
    with pytest.raises(FormulaError, match=fault):
        mapped(CPU, formula, F32, [laid_out(np.ones(3), F32)])


@each_dtype
@pytest.mark.parametrize("target", dtypes.ALL, ids=str)
def test_casts(dtype, target):
    values = random_values((5, 37), dtype, "special")
    if dtype.is_floating_point and not target.is_floating_point:
        values = cast(np.abs(random_values((5, 37), F32)) * 20, dtype)
    for layout in LAYOUTS:
        source = [laid_out(values, dtype, layout)]
        for compute in {dtypes.arithmetic_type(dtype), dtypes.arithmetic_type(target)}:
            assert_same_values(
                *(mapped(each, COPY, compute, source, target) for each in (CPU, NUMPY))
            )


@needs_compiler
@pytest.mark.parametrize("stored", [dtypes.bfloat16, F32], ids=str)
def test_a_fused_formula_rounds_after_each_step(interpreted_and_compiled, stored):
    less = Formula("lt", np.less, "a < b", predicate=True)
    ops = (
        FusedOp(PRODUCT, F32, stored, (0, 1)),
        FusedOp(less, F32, dtypes.bool, (3, 1)),
        FusedOp(SUM, dtypes.bool, dtypes.bool, (4, 4)),
        FusedOp(BLEND, F32, stored, (3, 5, 0)),
    )
    fused = fuse_formulas(ops, 3, F32)
    inputs = [laid_out(random_values((99,), stored, seed=seed), stored) for seed in range(3)]
    for ours in interpreted_and_compiled(lambda: mapped(CPU, fused, F32, inputs, stored)):
        assert_same_values(ours, mapped(NUMPY, fused, F32, inputs, stored))


SHAPES = [
    (),
    (1, 1),
    (8, 10),
    (5, 5),
    (3, 2, 4, 3),
    (70, 33),
    (3, 700),
    (1500, 3),
    (2, 5000),
    (130, 3, 70),
    (5, 7, 3, 2, 2, 41),
    (3, 70001),
    (300, 300),
]


def random_view(rng, shape, dtype, kind="spread", broadcasts=True):
    """In any order of dimensions, with gaps, and perhaps with some dimensions of size 1."""
    if broadcasts and rng.random() < 0.5:
        shape = tuple(size if rng.random() < 0.5 else 1 for size in shape)
    order = rng.permutation(len(shape)) if rng.random() < 0.4 else np.arange(len(shape))
    steps = rng.choice([1, 1, 1, 1, 2, 3], len(shape)) if len(shape) < 4 else [1] * len(shape)
    room = [shape[dim] * int(steps[dim]) + int(rng.random() < 0.2) for dim in order]
    whole = CPU.allocate(tuple(room), dtype)
    array_of(whole)[...] = random_values(whole.shape, dtype, kind, int(rng.integers(1 << 30)))
    strides = whole.permute(tuple(np.argsort(order).tolist())).strides
    return whole.restride(
        shape, tuple(each * int(n) for each, n in zip(strides, steps, strict=True))
    )


def all_of(view):
    return view.restride((view.storage.nbytes // view.dtype.itemsize,), (1,))


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_maps_of_any_layout_write_their_elements_and_no_others(shape):
    for seed in range(24):
        rng = np.random.default_rng(seed)
        compute, *stored = ([F32] * 4, [F64, F32, dtypes.int8, F64], [I64, I64, I64, dtypes.int16])[
            seed % 3
        ]
        inputs = [random_view(rng, shape, each) for each in stored[:2]]
        inputs.append(3 if seed % 2 else random_view(rng, shape, compute))
        for formula, used in ((BLEND, inputs), (COPY, inputs[:1]), (COPY, inputs[2:])):
            outs = []
            for backend in (CPU, NUMPY):
                outs.append(
                    random_view(np.random.default_rng(seed), shape, stored[2], "tied", False)
                )
                backend.map(formula, compute, outs[-1], used)
            assert_same_bits(*map(all_of, outs))


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("layout", LAYOUTS[:3])
def test_a_map_in_place(shape, layout):
    values = random_values(shape, F32)
    x = laid_out(values, F32, layout)
    CPU.map(BLEND, F32, x, (x, 2.0, x))
    np.testing.assert_array_equal(array_of(x), BLEND.numpy(values, np.float32(2), values))


def random_kept(rng, shape):
    return tuple(size if rng.random() < 0.5 else 1 for size in shape)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_reductions_of_any_layout(shape):
    """The terms are halves, so their sums are exact in any order."""
    for seed in range(24):
        rng = np.random.default_rng(seed)
        inputs = [random_view(rng, shape, F32, "tied") for _ in range(3)]
        kept, combine = random_kept(rng, shape), (SUM, MAXIMUM, MINIMUM)[seed % 3]
        formula, used = (BLEND, inputs) if seed % 2 else (COPY, inputs[:1])
        outs = [CPU.allocate(kept, F32) for _ in range(2)]
        for backend, out in zip((CPU, NUMPY), outs, strict=True):
            backend.map_reduce(formula, F32, combine, out, shape, used)
        assert_same_values(*outs)


@each_dtype
@pytest.mark.parametrize("combine", [SUM, PRODUCT, MAXIMUM, MINIMUM], ids=lambda each: each.name)
def test_reductions_of_every_dtype(dtype, combine):
    for shape in [(3, 5), (4, 45), (140, 40), (2, 66000)]:
        values = random_values(shape, dtype, "tied" if dtype.is_floating_point else "special")
        if dtype.is_floating_point:
            values = (
                cast(np.sign(cast(values, F32) + 0.25), dtype) if combine is PRODUCT else values
            )
            values[0, -1] = math.nan
        source = laid_out(values, dtype)
        for kept in [(1, 1), (shape[0], 1), (1, shape[1])]:
            for result in {dtype, dtypes.bool, F64 if dtype.is_floating_point else I64}:
                outs = [CPU.allocate(kept, result) for _ in range(2)]
                for backend, out in zip((CPU, NUMPY), outs, strict=True):
                    backend.reduce(combine, out, source)
                assert_same_values(*outs)


@each_dtype
@pytest.mark.parametrize("combine", [MAXIMUM, MINIMUM], ids=lambda each: each.name)
def test_extremes_of_many_short_rows(dtype, combine):
    for width in range(2, 18):
        values = random_values((1100, width), dtype, "special")
        source = laid_out(values, dtype)
        out, expected, few = (CPU.allocate((rows, 1), dtype) for rows in (1100, 1100, 9))
        CPU.reduce(combine, out, source)
        NUMPY.reduce(combine, expected, source)
        assert_same_values(out, expected)
        CPU.reduce(combine, few, laid_out(values[:9], dtype))
        assert array_of(few).tobytes() == array_of(out)[:9].tobytes()


@pytest.mark.parametrize("kept", [(1, 1), (150, 1), (1, 900)], ids=str)
def test_a_wide_sum_has_the_bits_of_widened_terms(kept):
    values = np.exp(10 * np.random.default_rng(0).standard_normal((150, 900), np.float32))
    outs = [CPU.allocate(kept, F64) for _ in range(2)]
    for out, dtype in zip(outs, (F32, F64), strict=True):
        CPU.reduce(SUM, out, laid_out(values, dtype))
    assert_same_bits(*outs)


@pytest.mark.parametrize("count", [1, 17, 2049, 200_000])
def test_any_finds_one_element(count):
    is_negative = Formula("is_negative", np.less, "a < b", predicate=True)
    x = laid_out(np.zeros(count), I64)
    assert not CPU.any(is_negative, I64, (x, 0))
    for place in {0, count // 2, count - 1}:
        array_of(x)[...] = -1 * (np.arange(count) == place)
        assert CPU.any(is_negative, I64, (x, 0))


@pytest.mark.parametrize("dtype", [F32, F64], ids=str)
@pytest.mark.parametrize("shape", [(30_000_000, 1), (3_000_000, 3)], ids=str)
def test_a_long_sum_is_accurate(dtype, shape):
    tenth = laid_out(np.full((1, 1), 0.1), dtype)
    row = laid_out(np.ones((1, shape[1])), dtype)
    out = CPU.allocate((1, shape[1]), dtype)
    CPU.map_reduce(PRODUCT, dtype, SUM, out, shape, (tenth, row))
    exact = array_of(tenth).item() * shape[0]
    np.testing.assert_allclose(array_of(out), exact, 1e-7 if dtype is F32 else 2e-14)


def run_reduce_map(backend, program, inputs, kept, dtype=F64):
    compute = dtypes.arithmetic_type(dtype)
    out = CPU.allocate(inputs[0].shape, dtype)
    stats = [CPU.allocate(kept, compute) for _ in program.stages]
    backend.reduce_map(program, compute, out, stats, inputs)
    return out, *stats


def reduce_map_inputs(program, rng, shape, kept, dtype):
    """What a `finish` reads has one value for each row."""
    parts = [program.result, *(each for stage in program.stages for each in stage[1:] if each)]
    count = all_formulas.arity(*(part.c for part in parts)) - len(program.stages)
    finishes = " ".join(stage.finish.c for stage in program.stages if stage.finish)
    inputs = [random_view(rng, shape, dtype, broadcasts=False)]
    for name in "abcdefgh"[1:count]:
        inputs.append(
            random_view(rng, kept if re.search(rf"\b{name}\b", finishes) else shape, dtype)
        )
        array_of(inputs[-1])[...] = np.abs(array_of(inputs[-1])) + 0.5
    return inputs


each_reduce_map = pytest.mark.parametrize("program", all_formulas.reduce_maps(), ids=repr)


@each_reduce_map
def test_fused_reductions_of_any_layout(program):
    for seed, shape in enumerate(SHAPES * 3):
        rng = np.random.default_rng(seed)
        kept = random_kept(rng, shape)
        inputs = reduce_map_inputs(program, rng, shape, kept, F64)
        results = (run_reduce_map(each, program, inputs, kept) for each in (CPU, NUMPY))
        for ours, expected in zip(*results, strict=True):
            np.testing.assert_allclose(array_of(ours), array_of(expected), 1e-8, 1e-8)


@needs_compiler
@each_reduce_map
@pytest.mark.parametrize(
    ("shape", "kept", "dtype"),
    [
        ((70, 45), (70, 1), F32),
        pytest.param((9, 7), (9, 1), dtypes.float16, marks=pytest.mark.exhaustive),
        pytest.param((200, 50), (1, 50), F64, marks=pytest.mark.exhaustive),
    ],
    ids=str,
)
def test_fused_reductions_have_the_bits_of_compiled_c(
    interpreted_and_compiled, program, shape, kept, dtype
):
    inputs = reduce_map_inputs(program, np.random.default_rng(0), shape, kept, dtype)
    results = interpreted_and_compiled(lambda: run_reduce_map(CPU, program, inputs, kept, dtype))
    for pair in zip(*results, strict=True):
        assert_same_bits(*pair)


@pytest.mark.parametrize(
    "length", [3, 16, 17, 100, 2049, 70_000, pytest.param(1_200_000, marks=pytest.mark.exhaustive)]
)
@pytest.mark.parametrize("dtype", [F32, F64], ids=str)
def test_a_row_does_not_depend_on_the_other_rows_or_the_threads(length, dtype):
    rows = 9 if length > 50_000 else 70
    (softmax,) = (each for each in all_formulas.reduce_maps() if each.name == "softmax")
    x, before = laid_out(random_values((rows, length), dtype), dtype), thread_count()

    def results(view):
        total = CPU.allocate((view.shape[0], 1), dtype)
        CPU.reduce(SUM, total, view)
        return total, *run_reduce_map(CPU, softmax, [view], total.shape, dtype)

    alone = results(x.narrow(0, 5, 1))
    try:
        set_thread_count(3)
        together = results(x)
    finally:
        set_thread_count(before)
    for one, many in zip(alone, together, strict=True):
        assert_same_bits(one, many.narrow(0, 5, 1))


@pytest.mark.parametrize("count", [1, 5, 17, 63, 100])
def test_nothing_is_touched_past_an_operands_end(count):
    """The next page is closed."""
    import mmap

    import trepl

    memory = mmap.mmap(-1, 2 * mmap.PAGESIZE)
    floats = np.frombuffer(memory, np.float32, mmap.PAGESIZE // 4)
    closed = ctypes.c_void_p(floats.ctypes.data + mmap.PAGESIZE)
    assert not ctypes.CDLL(None).mprotect(closed, ctypes.c_size_t(mmap.PAGESIZE), 0)
    x = trepl.from_numpy(floats[-count:]).fill_(2).mul_(3).exp2_()
    assert (x.sum().item(), x.amax().item(), x.double()[-1].item()) == (64 * count, 64, 64)
    assert x.softmax(0)[-1].item() == pytest.approx(1 / count)


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", [each.name for each in runnable_here()[1:]])
def test_the_other_instruction_sets(name):
    command = [sys.executable, "-m", "pytest", "-qx", "-m", "not exhaustive", __file__]
    subprocess.run(command, env=os.environ | {"TREPL_INSTRUCTION_SET": name}, check=True)
