"""The benchmark runs, on the GPU's path too, and notices a wrong result. No time is judged."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks.timing import check_agreement
from benchmarks.workloads import WORKLOADS
from tests.opdb.catalogue import NAMES

pytestmark = pytest.mark.slow


def rows(*arguments):
    command = [sys.executable, "-m", "benchmarks", "--rounds=1", "--threads=1", *arguments]
    printed = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    return printed, [line.split(" | ")[0][2:] for line in printed.splitlines() if line[:1] == "|"]


@pytest.mark.parametrize(
    "words",
    [
        ["small add", "gather", "fused"],
        pytest.param(["small", "large", "fused", "training"], marks=pytest.mark.exhaustive),
    ],
)
def test_the_gpu_path_on_the_emulator(words):
    printed, names = rows("speed", "--device=cuda", "--scale=0.01", "--only", *words)
    chosen = {each.name for each in WORKLOADS if {each.group, each.name} & set(words)}
    assert printed.startswith("EMULATED")
    assert chosen | {"of which the bounds check"} <= set(names)


@pytest.mark.exhaustive
def test_the_other_tables():
    _, names = rows("memory", "cold", "launch", "--scale=0.1", "--only", "softmax")
    assert names.count("softmax") == 2 and {"terminal", "kernel"} <= set(names)


def test_the_loaders():
    _, names = rows("speed", "--scale=0.01", "--only", "loading")
    assert {"loader, Python transform", "loader, images"} <= set(names)


@pytest.mark.exhaustive
def test_every_covered_operation():
    _, names = rows("operations")
    assert names[-1] == f"**all {len(NAMES)}, geometric mean**"


@pytest.mark.parametrize("wrong", [[1.0, 2.001], [1.0], [1, 2], [1.0, np.nan]])
def test_a_wrong_result_is_noticed(wrong):
    right = np.array([1.0, 2.0])
    check_agreement("planted", [right + 1e-6], [right])
    with pytest.raises(AssertionError):
        check_agreement("planted", [np.array(wrong)], [right])
