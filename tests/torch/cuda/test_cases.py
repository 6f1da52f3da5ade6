"""Kernels on which a host's compiler, imitating NVIDIA's, went wrong."""

import tomllib
from pathlib import Path

import pytest

import trepl
from trepl import cuda
from trepl.core.errors import DeviceError

pytestmark = pytest.mark.slow
CASES = tomllib.loads(Path(__file__).with_name("cases.toml").read_text(encoding="utf-8"))
ERRORS = {"DeviceError": DeviceError, "CompileError": cuda.CompileError}


def outcome(case):
    """`run` sees the kernel, and zeros of float32 and int32. It leaves its result in `o`."""
    names = {
        "torch": trepl,
        "k": cuda.compile(case["source"]).k,
        "F": lambda n: trepl.zeros(n).cuda(),
        "I": lambda n: trepl.zeros(n).int().cuda(),
    }
    exec(case["run"], names)
    return names["o"].tolist()


@pytest.mark.parametrize("name", [name for name in CASES if "value" in CASES[name]])
def test_gives_a_cards_value(name):
    assert outcome(CASES[name]) == CASES[name]["value"]


@pytest.mark.emulator
@pytest.mark.parametrize("name", [name for name in CASES if "error" in CASES[name]])
def test_is_refused(name):
    with pytest.raises(ERRORS[CASES[name]["error"]]):
        outcome(CASES[name])
