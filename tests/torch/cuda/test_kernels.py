"""Users' kernels give the right answers. test_card.py runs these on the real PyCUDA too."""

import math
from pathlib import Path

import numpy as np
import pytest

import trepl
from trepl import SizeError, TensorTypeError, cuda

pytestmark = pytest.mark.slow
SOURCE = Path(__file__).with_name("correct.cu").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def module():
    return cuda.compile(SOURCE)


def gpu(values, dtype=np.float32):
    return trepl.from_numpy(np.array(values, dtype)).cuda()


def test_a_launch_takes_views_names_and_null(module):
    a, out = gpu(range(12)), gpu([0] * 12)
    module.add[2, 3](a[2:], a[:10], out[1:11], np.int64(10))
    assert out.tolist() == [0, *range(2, 22, 2), 0]
    module.add[(1,), [4, 1]](a, None, n=12, out=out)
    assert out.tolist() == a.tolist()
    module.add[1, 4, 0, cuda.Stream()](a, a, a, 12)
    module.add[1, 1](a[:0], a[:0], a[:0], 0)
    assert a.tolist() == list(range(0, 24, 2))


def test_tiles_of_shared_memory(module):
    a, b = np.random.default_rng(0).integers(-3, 4, (2, 8, 8))
    out = gpu(np.zeros((8, 8)))
    module.tiled[(2, 2), (4, 4)](gpu(a), gpu(b), out, 8)
    assert out.tolist() == (a @ b).tolist()


@pytest.mark.parametrize("shared_bytes", [4 * 128, 60_000])
def test_extern_shared_memory_shuffles_and_atomics(module, shared_bytes):
    out = gpu([0])
    module.total[3, 128, shared_bytes](gpu(range(384)), out)
    assert out.item() == sum(range(384))


def test_atomics_in_shared_memory_and_votes(module):
    values = np.random.default_rng(0).integers(0, 4, 70)
    counts, most = gpu([0] * 4, np.int32), gpu([0, 0])
    module.histogram[1, 70](gpu(values, np.uint8), counts, most)
    assert (counts.tolist(), most.tolist()) == (list(np.bincount(values)), [3, sum(values % 2)])


def test_shuffles_keep_within_their_width(module):
    out, t = gpu(np.zeros((4, 32)), np.int32), np.arange(32)
    module.segments[1, 32](out)
    up, down = np.where(t % 8 >= 2, t - 2, t), np.where(t % 8 < 6, t + 2, t)
    assert (
        out.tolist() == np.array([t // 8 * 8 + 1, up, down, 1 + 4 * np.bitwise_count(t)]).tolist()
    )


def test_variables_are_set_and_read_and_shared_with_templates(module):
    out = gpu([0] * 3)
    module.launches.set(10)
    module.taps.set(gpu([1, 10, 100]))
    module.scale[1, 1](out, 2)
    module.smooth[1, 3](gpu([1, 2, 3]), out, 3)
    assert (out.tolist(), module.launches.get().item()) == ([211, 321, 332], 12)
    module.grid2.set([9, 8, 7])
    assert module.grid2.get().tolist() == [[9, 8], [7, 4]]
    with pytest.raises(SizeError, match=r"taps.set: the variable is of size 3: .* size 4"):
        module.taps.set(trepl.ones(4))
    with pytest.raises(TensorTypeError, match=r"holds torch.float32: value is torch.Long"):
        module.taps.set(trepl.arange(3))


def test_a_managed_variable_is_set_and_read_like_any_other(module):
    x = gpu([8], np.int32)
    module.trade[1, 1](x)
    assert (x.item(), module.swapped.get().item()) == (3, 8)


def test_a_parameter_that_cards_place_differently_is_refused(module):
    with pytest.raises(TensorTypeError, match=r"at most 16 bytes, .*: got `Wide by_value`"):
        module.wide[1, 1](0, ([0] * 8,))


def test_templates(module):
    halves, whole = gpu([1, 2], np.float16), gpu([0, 0], np.int32)
    module.scale[1, 2](halves, 1.5)
    module.fill[1, 2](whole)
    module.scale.instantiate(POWER=3)[1, 2](whole, 2)
    assert (halves.tolist(), whole.tolist()) == ([1.5, 3], [56, 56])
    with pytest.raises(TensorTypeError, match=r"`T\* x` takes a torch.CudaTensor"):
        module.scale.instantiate(trepl.float32)[1, 2](whole, 2)
    with pytest.raises(TensorTypeError, match=r"`int COUNT` .* unknown.instantiate\(COUNT="):
        module.unknown[1, 1](whole)
    with pytest.raises(TensorTypeError, match="its template takes <T, POWER>"):
        module.scale.instantiate(N=1)


def test_structs_vectors_and_halves(module):
    out, points = gpu([[0, 0]]), gpu([[3, 4], [5, 12]])
    matrix = {"width": 2, "height": 1, "elements": out}
    module.shapes[1, 2](matrix, points, (2, 0, 50), True, 0.5, "\1")
    assert out.tolist() == [[114.5, 106.5]]
    with pytest.raises(TensorTypeError, match=r"`float\* elements` .* m.elements is torch.Float"):
        module.shapes[1, 2]((2, 1, out.cpu()), points, (2, 0, 50), True, 0.5, 1)
    with pytest.raises(TensorTypeError, match=r"`float3 shift` takes a tuple of \(x, y, z\)"):
        module.shapes[1, 2](matrix, points, 2, True, 0.5, 1)
    pairs = gpu([0] * 4, np.float16)
    module.vectors[1, 2](gpu(range(8)), pairs, 0.25)
    assert pairs.tolist() == [1.25, 6.25, 9.25, 42.25]


def test_mathematics(module):
    x = gpu([0.5, 2])
    module.maths[1, 2](x)
    wanted = [math.exp(v) + v**-0.5 + math.tanh(v) + v * v + math.pi for v in (0.5, 2)]
    assert x.tolist() == pytest.approx(wanted, rel=1e-5)


def test_printf_reaches_pythons_output(module, capsys):
    module.hello[1, 2]()
    lines = sorted(capsys.readouterr().out.splitlines())
    assert lines == [f"héllo {t} of __global__, 0.5" for t in range(2)]


def test_the_preprocessor_chooses(module):
    line = gpu([0], np.int32)
    module.chosen[1, 1](line)
    assert "__LINE__" in SOURCE.splitlines()[line.item() - 1]
    with pytest.raises(AttributeError, match=r"no kernel absent: it has .* add, tiled"):
        module.absent  # noqa: B018


def test_a_write_is_seen_by_autograd_and_a_read_is_not(module):
    x = gpu([1, 2]).requires_grad_()
    saved = x.exp()
    module.add[1, 2](saved, None, gpu([0, 0]), 2)
    saved.sum().backward(retain_graph=True)
    module.add[1, 2](x, None, saved[1:], 1)
    with pytest.raises(RuntimeError, match="modified"):
        saved.sum().backward()


@pytest.mark.skipif(cuda.device_count() < 2, reason="needs two GPUs")
def test_a_launch_goes_to_its_tensors_device(module):
    there = gpu([1, 2]).to("cuda:1")
    module.add[1, 2](there, there, there, 2)
    assert there.tolist() == [2, 4]
    with pytest.raises(TensorTypeError, match=r"`float \*out` must be on cuda:1, as a is"):
        module.add[1, 2](there, there, gpu([0, 0]), 2)


@pytest.mark.parametrize(
    ("place", "make", "message"),
    [
        (
            0,
            lambda x: x.double(),
            r"`const real\* __restrict__ a` takes a torch.CudaTensor, .*Double",
        ),
        (1, lambda x: x.cpu(), r"`const real b\[\]` takes a tensor on the GPU, so call .cuda"),
        (2, lambda x: x[::2], r"`float \*out` takes a contiguous .* with strides \(2,\)"),
        (2, lambda x: np.ones(4), r"`float \*out` takes a torch.CudaTensor: out is ndarray"),
        (2, lambda x: 0, r"`float \*out` takes a torch.CudaTensor: out is 0"),
        (3, lambda x: 4.0, "`size_t n` takes an int: n is 4.0"),
        (3, lambda x: -1, "`size_t n` holds 0 to 18446744073709551615: n is -1"),
        (3, lambda x: x[0], "`size_t n` takes an int, so call .item"),
    ],
)
def test_an_argument_is_checked_against_its_parameter(module, place, make, message):
    x = gpu([1] * 4)
    arguments = [x, x, x, 4]
    arguments[place] = make(x)
    with pytest.raises(TensorTypeError, match="^add: " + message):
        module.add[1, 4](*arguments)
    assert x.tolist() == [1] * 4


@pytest.mark.parametrize(
    ("launch", "message"),
    [
        (lambda k: k[1, 1](None), r"takes 4 arguments \(const real.*, size_t n\): got 1"),
        (lambda k: k(None), r"needs its shape: add\[grid, block\]"),
        (lambda k: k[1], r"launch as add\[grid, block\]"),
        (lambda k: k[8 / 4, 1], "a grid is counted in ints, so divide with //"),
        (lambda k: k[0, 1], "a grid runs from 1"),
        (lambda k: k[1, (1, 1, 1, 1)], "a block has 1 to 3 dimensions"),
        (lambda k: k[1, (64, 32)], "at most 1024 threads"),
        (lambda k: k[1, 1, 0, 256], "the fourth item is a torch.cuda.Stream"),
        (lambda k: k[1, 1, -4], "shared memory is a number of bytes"),
    ],
)
def test_a_launch_is_checked(module, launch, message):
    with pytest.raises((TensorTypeError, SizeError), match=message):
        launch(module.add)


def test_a_compile_error_quotes_the_users_line():
    source = "\ufeff#include <stdio.h>\r\n// é\r\n__global__ void k() {\r\n\tint a = nonsense;\r\n}"
    with pytest.raises(cuda.CompileError, match=r"nonsense.*\n  line 4: int a = nonsense;"):
        cuda.compile(source)


def test_a_source_may_have_host_functions_that_no_kernel_calls():
    source = """
    #include <iostream>
    constexpr int squared(int n) { return n * n; }
    int blocks_for(int n) { std::cout << n; return (n + 31) / 32; }
    __global__ void k(int* x) { *x = squared(*x) + __LINE__; }"""
    cuda.compile(source).k[1, 1](x := gpu([3], np.int32))
    assert x.item() == 9 + 5


def test_a_header_of_the_users_is_read_afresh(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    out = gpu([0], np.int32)
    for value in (1, 2):
        Path("my válue.cuh").write_text(f"#pragma once\n#define VALUE {value}\n", encoding="utf-8")
        source = (
            '#include "my válue.cuh"\n__global__ void k(int* x) { *x = VALUE * 10 + __LINE__; }'
        )
        cuda.compile(source).k[1, 1](out)
        assert out.item() == value * 10 + 2
