"""Against what Torch7 itself printed and saved."""

import json
from pathlib import Path

import pytest

import trepl as torch
from tests.fronts import run_trepl
from trepl.lua.runtime import Runtime, run_program

HERE = Path(__file__).parent
PROGRAMS = sorted((HERE / "programs").glob("*.lua"))
PRINTING = (HERE.parent / "engine/printing/torch7_outputs.jsonl").read_text().splitlines()


@pytest.mark.parametrize("module", ["lupa.luajit21", "lupa.lua51"])
@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_a_program_gives_its_recorded_output(program, module, capfd):
    run_program(Runtime(pytest.importorskip(module)), str(program), None, [])
    assert capfd.readouterr().out == program.with_suffix(".out").read_text()


def test_tensors_print_as_recorded(lua):
    cases = [case for case in map(json.loads, PRINTING) if not case["lossy"]]
    assert len(cases) == 172
    for case in cases:
        dtype = getattr(torch, case["type"].removeprefix("torch.")).dtype
        values = [float(each) if isinstance(each, str) else each for each in case["values"]]
        tensor = torch.tensor(values, dtype=dtype).reshape(case["shape"] or [0])
        assert lua("return tostring(x)", x=tensor) == case["text"], case["name"]


def test_large_integers_print_exactly(lua):
    text = lua("return tostring(x)", x=torch.tensor([2**62 + 1]))
    assert text == " 4611686018427387905\n[torch.LongTensor of size 1]\n"


def test_a_tie_rounds_away_from_zero(lua):
    assert lua("return tostring(torch.Tensor{0.53125, -0.53125})").startswith(" 0.5313\n-0.5313\n")


def test_python_print_options_do_not_reach_lua(lua):
    torch.set_printoptions(precision=1, threshold=2)
    try:
        assert lua("return tostring(torch.Tensor(20):fill(0.5))").count("0.5000") == 20
    finally:
        torch.set_printoptions(profile="default")


@pytest.mark.slow
@pytest.mark.parametrize("session", sorted((HERE / "transcripts").iterdir()), ids=lambda p: p.stem)
def test_a_transcript_replays(session, tmp_path):
    done = run_trepl(tmp_path, "check", session, TREPL_GPU="emulator")
    assert done.returncode == 0, done.stdout
