"""The benchmark runs, on the GPU's path too, and notices a wrong result. No time is judged."""

import subprocess
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from benchmarks.everyday import CALLS
from benchmarks.shapes import STATEMENTS, distinct_shapes
from benchmarks.timing import check_agreement
from benchmarks.workloads import WORKLOADS
from tests.opdb.catalogue import NAMES

pytestmark = pytest.mark.slow
SUMMARIES = ("geometric mean", "the worst")


def rows(*arguments):
    command = [sys.executable, "-m", "benchmarks", "--rounds=1", "--threads=1", *arguments]
    printed = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    return printed, [line.split(" | ")[0][2:] for line in printed.splitlines() if line[:1] == "|"]


@pytest.mark.parametrize(
    "words",
    [
        ["exp", "gather", "fused"],
        pytest.param(["tiny", "large", "fused", "training"], marks=pytest.mark.exhaustive),
    ],
)
def test_the_gpu_path_on_the_emulator(words):
    printed, names = rows("speed", "--device=cuda", "--scale=0.01", "--only", *words)
    chosen = {each.name for each in WORKLOADS if {each.group, each.name} & set(words)}
    assert printed.startswith("EMULATED")
    assert chosen | {"of which the bounds check"} <= set(names)


@pytest.mark.exhaustive
@pytest.mark.emulator
@pytest.mark.exhaustive
def test_the_emulators_speed():
    command = [sys.executable, "-m", "benchmarks.emulator", "--rounds=1", "--only", "tiled", "adds"]
    printed = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    assert "| 100 adds of 8 |" in printed and "| a user's tiled matmul" in printed


def test_the_other_tables():
    _, names = rows("memory", "cold", "launch", "--scale=0.1", "--only", "softmax")
    assert names.count("softmax") == 2 and {"terminal", "kernel"} <= set(names)
    assert rows("first_step", "--only", "GRU")[1][-1] == "tiny GRU, Adam"
    assert rows("imports", "--only", "einops")[1][2] == "einops"
    assert rows("nan", "--only", "tiny")[1][-1].startswith("tiny MLP")


def test_the_loaders():
    _, names = rows("speed", "--scale=0.01", "--only", "loading")
    assert {"loader, Python transform", "loader, images"} <= set(names)


@pytest.mark.exhaustive
def test_every_covered_operation():
    _, names = rows("operations")
    assert names[-2:] == [f"**all {len(NAMES)}, {each}**" for each in SUMMARIES]


def test_every_small_call_agrees_with_pytorch():
    _, names = rows("everyday", "shapes")
    assert {call.name for call in CALLS} | {f"`{each}`" for each in STATEMENTS} <= set(names)
    assert names[-2:] == [f"**all {len(STATEMENTS)}, {each}**" for each in SUMMARIES]


def test_no_shape_repeats():
    shapes = list(islice(distinct_shapes(), 50_000))
    assert len(set(shapes)) == len(shapes)


def test_another_checkout_is_the_one_timed(tmp_path):
    (tmp_path / "trepl").mkdir()
    (tmp_path / "trepl/__init__.py").write_text("raise SystemExit(42)")
    with pytest.raises(subprocess.CalledProcessError) as failure:
        rows("shapes", "--checkout", tmp_path)
    assert failure.value.returncode == 42


@pytest.mark.parametrize("wrong", [[1.0, 2.001], [1.0], [1, 2], [1.0, np.nan]])
def test_a_wrong_result_is_noticed(wrong):
    right = np.array([1.0, 2.0])
    check_agreement("planted", [right + 1e-6], [right])
    with pytest.raises(AssertionError):
        check_agreement("planted", [np.array(wrong)], [right])
