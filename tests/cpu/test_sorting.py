"""The kernels for sort, top-k and arg_reduce, against the NumPy back end and PyTorch."""

import itertools
import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import trepl
from tests.cpu.sample_views import (
    LAYOUTS,
    NUMPY,
    assert_same_bits,
    each_dtype,
    laid_out,
    needs_kernels,
    random_values,
)
from trepl.core import dtypes
from trepl.core.codegen.formula import MAXIMUM, MINIMUM
from trepl.core.strides import replaced
from trepl.cpu.compiled.instruction_sets import runnable_here
from trepl.engine.tensor.backends import CPU

pytestmark = needs_kernels

KINDS = ("spread", "tied", "special")


@pytest.fixture
def by_kernel(monkeypatch):
    """Keep even large sorts from NumPy, which is the oracle."""
    monkeypatch.setattr("trepl.cpu.compiled.sorting._QUICKSORT_FROM", math.inf)


def check(primitive, source, dim, k):
    """`primitive` takes a back end and the two outputs."""
    shape = replaced(source.shape, dim, k)
    outs = [[CPU.allocate(shape, each) for each in (source.dtype, dtypes.int64)] for _ in range(2)]
    primitive(CPU, *outs[0])
    primitive(NUMPY, *outs[1])
    for ours, expected in zip(*outs, strict=True):
        assert_same_bits(ours, expected)


def check_sort(source, dim, k):
    check(lambda backend, *outs: backend.sort(*outs, source, dim, False), source, dim, k)
    check(lambda backend, *outs: backend.sort(*outs, source, dim, True), source, dim, k)


def check_arg_reduce(source, dim):
    check(lambda backend, *outs: backend.arg_reduce(MAXIMUM, *outs, source, dim), source, dim, 1)
    check(lambda backend, *outs: backend.arg_reduce(MINIMUM, *outs, source, dim), source, dim, 1)


@each_dtype
@pytest.mark.parametrize("kind", KINDS)
def test_sort_at_each_length(by_kernel, dtype, kind):
    for length in [*range(1, 10), 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 129, 1024, 1040, 9000]:
        source = laid_out(random_values((3, length), dtype, kind), dtype)
        for k in {1, 4, 5, 64, 65, length // 2 + 1, length}:
            check_sort(source, 1, min(k, length))


@pytest.mark.parametrize("dtype", [dtypes.uint8, dtypes.float32, dtypes.int64], ids=str)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_sort_in_each_layout(by_kernel, dtype, layout):
    source = laid_out(random_values((70, 9, 33), dtype, "special"), dtype, layout)
    for dim, size in enumerate(source.shape):
        check_sort(source, dim, 2)
        check_sort(source, dim, size)


@pytest.mark.parametrize(
    "values",
    [
        np.arange(5000),
        np.arange(5000) // 100,
        np.arange(5000) % 71,
        np.full(5000, 7),
        np.tile(1 << np.arange(63), 80),
        np.append(np.arange(5000), [-(2**63), 2**63 - 1]),
        np.tile(np.append(1 << np.arange(63), np.zeros(7, int)), 10),
    ],
    ids=["sorted", "steps", "sawtooth", "constant", "powers", "outliers", "deep"],
)
def test_sort_of_patterns(values):
    for k in (10, 100, len(values)):
        check_sort(laid_out(values, dtypes.int64), 0, k)


def test_lines_too_long_for_the_kernel_are_sorted_by_numpy(monkeypatch):
    monkeypatch.setattr("trepl.cpu.compiled.sorting._LONGEST", 99)
    source = laid_out(random_values((2, 100), dtypes.float32, "special"), dtypes.float32)
    check_sort(source, 1, 100)
    check_arg_reduce(source, 1)


@each_dtype
@pytest.mark.parametrize("kind", KINDS)
def test_arg_reduce(dtype, kind):
    shapes = [
        (1,),
        (15,),
        (16,),
        (33,),
        (2049,),
        (4100,),
        (33, 7),
        (8, 65),
        (3, 1, 1030),
        (130, 131),
    ]
    for shape, layout in itertools.product(shapes, LAYOUTS):
        source = laid_out(random_values(shape, dtype, kind), dtype, layout)
        for dim in range(len(shape)):
            check_arg_reduce(source, dim)


@pytest.mark.parametrize("shape", [(800001,), (3, 270001), (40001, 20)])
@pytest.mark.parametrize("kind", KINDS)
def test_arg_reduce_of_lines_cut_into_pieces(shape, kind):
    source = laid_out(random_values(shape, dtypes.float32, kind), dtypes.float32)
    check_arg_reduce(source, shape.index(max(shape)))


@pytest.mark.parametrize("extreme", [9.0, -9.0, math.nan])
def test_arg_reduce_finds_an_extreme_at_the_edge_of_a_block(extreme):
    positions = [0, 1, 15, 16, 2047, 2048, 2049, 4083, 4084, 4095, 4096, 4099]
    values = np.zeros((len(positions), 4100), np.float32)
    values[range(len(positions)), positions] = extreme
    check_arg_reduce(laid_out(values, dtypes.float32), 1)


@pytest.mark.parametrize("length", [20, 1023, 1024])
@pytest.mark.parametrize("descending", [False, True])
def test_the_order_is_pytorchs(length, descending):
    values = random_values((4, length), dtypes.float32, "special")
    ours, theirs = trepl.from_numpy(values), torch.from_numpy(values)
    orders = (each.argsort(dim=1, descending=descending, stable=True) for each in (ours, theirs))
    assert next(orders).tolist() == next(orders).tolist()
    name = "argmax" if descending else "argmin"
    assert getattr(ours, name)(1).tolist() == getattr(theirs, name)(1).tolist()


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", [each.name for each in runnable_here()[1:]])
@pytest.mark.parametrize("file", ["test_indexing.py", "test_scans.py", "test_sorting.py"])
def test_the_other_instruction_sets(name, file):
    path = Path(__file__).with_name(file)
    command = [sys.executable, "-m", "pytest", "-qx", "-m", "not exhaustive", path]
    subprocess.run(command, env=os.environ | {"TREPL_INSTRUCTION_SET": name}, check=True)
