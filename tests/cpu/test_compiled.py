"""Operations on the C kernels against NumPy's, at sizes that cross their blocks and vectors."""

import math
import os
import subprocess
import sys

import numpy as np
import pytest

import trepl
from trepl.core.replay import suspended
from trepl.cpu.backend import NumpyBackend
from trepl.engine.tensor.backends import CPU

SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, 7.0, -2.5, 1e30, 1e-40, math.inf, -math.inf, math.nan]


PRIMITIVES = ("map", "any", "reduce", "map_reduce", "arg_reduce", "scan", "gather", "scatter")


@pytest.fixture
def both(monkeypatch):
    """The results through C, and then through NumPy."""

    def run(program):
        in_c = program()
        with suspended(), monkeypatch.context() as patch:
            for name in PRIMITIVES:
                patch.setattr(type(CPU), name, getattr(NumpyBackend, name))
            in_numpy = program()
        return [[each.numpy() for each in results] for results in (in_c, in_numpy)]

    return run


def normals(*shape):
    return trepl.from_numpy(np.random.default_rng(0).normal(size=shape).astype(np.float32))


@pytest.mark.parametrize("dtype", [trepl.float32, trepl.int64, trepl.int8])
def test_arithmetic_equals_numpys_exactly(both, dtype):
    whole = (
        []
        if dtype.is_floating_point
        else [trepl.iinfo(dtype).min, trepl.iinfo(dtype).max, -1, 1, 7, -3]
    )
    values = trepl.tensor((whole or SPECIAL) * 20, dtype=dtype)
    a, b = values[:, None], values[None]

    def program():
        exact = [a + b, a * b, a / b, a // b, a % b, a.fmod(b), a.div(b, rounding_mode="trunc")]
        return [*exact, a.add(b, alpha=3), a.maximum(b), a < b, a.abs(), a.sign()]

    for ours, numpys in zip(*both(program), strict=True):
        np.testing.assert_array_equal(ours, numpys, strict=True)


@pytest.mark.parametrize(
    "name", ["exp", "log", "sin", "tanh", "erf", "sigmoid", "sqrt", "expm1", "atan"]
)
def test_transcendentals_are_within_4_ulp(both, name):
    x = trepl.cat([normals(40001) * 5, trepl.tensor(SPECIAL)])
    (ours, _), (_, truth) = both(lambda: [getattr(x, name)(), getattr(x.double(), name)().float()])
    np.testing.assert_array_equal(np.isnan(ours), np.isnan(truth))
    np.testing.assert_array_max_ulp(np.nan_to_num(ours), np.nan_to_num(truth), 4)


def test_every_half_converts_alike(both):
    halves = trepl.from_numpy(np.arange(2**16, dtype=np.uint16).view(np.float16))
    floats = trepl.from_numpy(np.arange(0, 2**32, 4096, dtype=np.uint32).view(np.float32))
    for ours, numpys in zip(
        *both(lambda: [halves.float(), floats.half(), floats.bfloat16().float(), floats.int()]),
        strict=True,
    ):
        np.testing.assert_array_equal(ours, numpys)


@pytest.mark.parametrize("shape", [(1, 1, 300001), (3, 70001, 2), (1500, 1, 67), (37, 41, 43)])
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
def test_reductions(both, shape, order):
    x = (normals(*shape) * 3).round().permute(order)[:, :, :: 1 + order[0] // 2]
    holed = x.masked_fill(x == 9, math.nan)

    def program():
        sums = [x.sum(dims) for dims in (0, 1, 2, (0, 2), None)]
        return [
            *sums,
            *(part for dim in range(3) for part in holed.max(dim)),
            x.argmin(),
            (x > 11).any(1),
        ]

    for ours, numpys in zip(*both(program), strict=True):
        np.testing.assert_array_equal(ours, numpys, strict=True)


@pytest.mark.parametrize("dim", [0, 1, 2])
def test_scans_and_scatters(both, dim):
    x = normals(70, 9, 131).transpose(0, 1)
    index = (x.abs() * 100).long() % x.size(dim)
    line = index.movedim(dim, 0)[:, 0, 0]

    def program():
        scans = [x.cumsum(dim), x.char().cumprod(dim), *x.cummin(dim)]
        sums = [x.scatter_add(dim, index, x), x.contiguous().index_add(dim, line, x.contiguous())]
        return [*scans, *sums, index.scatter_reduce(dim, index, index * 3, "amax")]

    for ours, numpys in zip(*both(program), strict=True):
        np.testing.assert_array_equal(ours, numpys, strict=True)


def test_a_sum_does_not_depend_on_the_threads():
    x, before = normals(1000003).double().exp(), trepl.get_num_threads()
    sums = set()
    for threads in (1, 2, 3, before):
        trepl.set_num_threads(threads)
        sums.add(x.sum().item())
    assert len(sums) == 1


def run_python(program, **environment):
    command = [sys.executable, "-W", "error::UserWarning", "-c", f"import trepl\n{program}"]
    return subprocess.check_output(
        command, env=os.environ | environment, text=True, timeout=120
    ).strip()


@pytest.mark.parametrize("compiler", ["no-such-compiler", "false"])
def test_large_tensors_need_no_compiler(compiler):
    assert (
        run_python("print((trepl.ones(20_000_000, 2) * 2).sum(0).tolist())", CC=compiler)
        == "[40000000.0, 40000000.0]"
    )


def test_a_forked_child_computes_after_threads_have_run():
    program = """
import os
x = trepl.ones(1 << 20) + 1
if not os.fork():
    print((x + 1).sum(), flush=True)
    os._exit(0)
os.wait()
"""
    assert float(run_python(program, OMP_NUM_THREADS="2")) == 3 << 20


@pytest.mark.parametrize(
    "replace_buffer",
    [lambda x: x.resize_(4096), lambda x: x.share_memory_()],
    ids=["resize_", "share_memory_"],
)
def test_a_cached_address_follows_a_replaced_buffer(replace_buffer):
    x = trepl.zeros(64)
    view = x[8:]
    view.add_(1)
    replace_buffer(x)
    view.add_(1)
    assert view.data_ptr() == view.numpy().ctypes.data
    assert view.tolist() == [2] * 56
