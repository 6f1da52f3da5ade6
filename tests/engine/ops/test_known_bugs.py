"""Faults that real tensor libraries had, each as a short program."""

import ast
import builtins
import json
from pathlib import Path

import pytest

import trepl

CASES = [
    json.loads(line)
    for line in (Path(__file__).parent / "known_bugs.jsonl").read_text().splitlines()
]
TOLERANCES = {
    "float64": (1e-9, 1e-12),
    "float32": (2e-5, 1e-6),
    "float16": (2e-3, 1e-5),
    "bfloat16": (1.6e-2, 1e-5),
}


def assert_matches(result, expected):
    if isinstance(expected, list):
        for own, wanted in zip(result, expected, strict=True):
            assert_matches(own, wanted)
    elif isinstance(expected, dict):
        assert (str(result.dtype), list(result.shape)) == (
            f"torch.{expected['dtype']}",
            expected["shape"],
        )
        wanted = expected["data"]
        if result.is_floating_point():
            wanted = pytest.approx(
                list(map(float, wanted)), *TOLERANCES[expected["dtype"]], nan_ok=True
            )
        assert result.flatten().tolist() == wanted
    else:
        assert result == expected


def run(statements, names):
    exec(compile(ast.Module(statements, []), "<case>", "exec"), names)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.slow)])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case, device):
    statements, names = ast.parse(case["code"]).body, {"torch": trepl, "device": device}
    run(statements[:-2], names)
    if "raises" in case["expect"]:
        with pytest.raises(getattr(builtins, case["expect"]["raises"])):
            run(statements[-2:], names)
        assert trepl.ones(2, device=device).sum().item() == 2
    else:
        run(statements[-2:], names)
        assert_matches(names["result"], case["expect"]["value"])
