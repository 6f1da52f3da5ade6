"""Programs that use PyTorch's libraries give PyTorch's values on trepl.

A file in programs/ is plain PyTorch code. Each function named `small_*` or `full_*` is a case: it
starts seeded, in an empty folder, and returns tensors, arrays, numbers and text in any lists and
dicts. It runs under `trepl` where PyTorch is not installed, and again under PyTorch. `full_*` cases
are exhaustive. A file's cases of one size share a process, since the imports take seconds.

Floats are compared within `TOLERANCES`, unless the file's `TOLERANCE = {case: bound}` has a bound.
"""

import ast
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

from tests.libraries.environment import run_pytorch, run_trepl

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
TREES = {path.stem: ast.parse(path.read_text()) for path in sorted(HERE.glob("programs/*.py"))}
MARKS = {"small": (), "full": pytest.mark.exhaustive}
TOLERANCES = {"torch.float16": 4e-3, "torch.bfloat16": 3e-2, "torch.float64": 1e-9}
DEFAULT_TOLERANCE = 1e-4


def cases_of(program, size):
    functions = [node.name for node in TREES[program].body if isinstance(node, ast.FunctionDef)]
    return [name for name in functions if name.startswith(f"{size}_")]


def tolerance_of(program, case):
    for node in TREES[program].body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "TOLERANCE":
            return ast.literal_eval(node.value).get(case)
    return None


def outcomes(run, program, cases, folder):
    """Each case's outcome. They run once, however many tests and workers ask."""
    results = folder / f"{run.__name__}-{program}-{cases[0]}.pickle"
    with FileLock(results.with_suffix(".lock")):
        if not results.exists():
            process = run(HERE / "run_cases.py", results, program, *cases, cwd=folder)
            assert process.returncode == 0, process.stdout[-5000:] + process.stderr[-10000:]
    build, by_case = pickle.loads(results.read_bytes())
    assert (build == "trepl") == (run is run_trepl)
    return by_case


def assert_close(actual, expected, bound, where="result"):
    assert type(actual) is type(expected), where
    if isinstance(expected, dict):
        assert list(actual) == list(expected), where
        if list(expected) == ["class", "dtype", "values"] and bound is None:
            bound = TOLERANCES.get(expected["dtype"])
        for key in expected:
            assert_close(actual[key], expected[key], bound, f"{where}[{key!r}]")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), where
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            assert_close(*pair, bound, f"{where}[{index}]")
    elif isinstance(expected, float | np.ndarray | np.generic):
        if np.asarray(expected).dtype.kind == "f":
            bound = DEFAULT_TOLERANCE if bound is None else bound
            # Relative to the largest element too, or tiny gradients would always pass.
            scale = np.abs(np.nan_to_num(expected, posinf=0, neginf=0)).max(initial=0)
            scale = float(np.clip(scale, 1e-3, 10))
            np.testing.assert_allclose(
                actual, expected, rtol=bound, atol=bound * scale, err_msg=where, strict=True
            )
        else:
            np.testing.assert_array_equal(actual, expected, where, strict=True)
    else:
        assert actual == expected, where


@pytest.mark.parametrize(
    ("program", "size", "case"),
    [
        pytest.param(program, size, case, marks=marks, id=f"{program}.{case}")
        for program in TREES
        for size, marks in MARKS.items()
        for case in cases_of(program, size)
    ],
)
def test_a_case_gives_pytorchs_values(program, size, case, request, tmp_path_factory):
    folder, cases = tmp_path_factory.getbasetemp(), cases_of(program, size)
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder = folder.parent
    else:  # Only those that `-k` has chosen.
        chosen = {item.name for item in request.session.items}
        cases = [each for each in cases if request.node.name.replace(case, each) in chosen]
    expected = outcomes(run_pytorch, program, cases, folder)[case]
    assert "error" not in expected, f"on PyTorch: {expected['error']}"
    assert expected["value"] is not None, "the case returns nothing to compare"
    actual = outcomes(run_trepl, program, cases, folder)[case]
    assert "error" not in actual, actual["error"]
    assert_close(actual["value"], expected["value"], tolerance_of(program, case))


@pytest.mark.parametrize(
    "actual",
    [
        {"a": [np.array([1e-3, 0.0]), 1]},
        {"a": [np.array([1e-3, 2e-6], np.float32), 1]},
        {"a": [np.array([[1e-3, 2e-6]]), 1]},
        {"a": [np.array([1e-3, 2e-6]), True]},
        {"a": [np.array([1e-3, 2e-6])]},
        {"b": [np.array([1e-3, 2e-6]), 1]},
    ],
)
def test_the_comparison_sees_a_difference(actual):
    with pytest.raises(AssertionError):
        assert_close(actual, {"a": [np.array([1e-3, 2e-6]), 1]}, None)
