"""TREPL_GPU, on a machine without a usable GPU. test_card.py has the machines with one."""

import sys

import pytest

from trepl import gpu as gpus
from trepl.core.devices import device
from trepl.core.errors import DeviceError
from trepl.gpu import card
from trepl.gpu.emulator import Settings, compiler, driver


@pytest.fixture(autouse=True)
def no_pycuda(monkeypatch):
    monkeypatch.setitem(sys.modules, "pycuda", None)
    monkeypatch.delitem(sys.modules, "pycuda.driver", raising=False)
    monkeypatch.delitem(sys.modules, "trepl.gpu.card.driver", raising=False)
    monkeypatch.setattr(card, "detect", card.detect.__wrapped__)
    for name in (
        "TREPL_GPU",
        *(f"TREPL_EMULATOR_{each}" for each in ("CHECKS", "REVERSE", "DEVICES")),
    ):
        monkeypatch.delenv(name, raising=False)
    gpus._announce_emulator.cache_clear()


def test_auto_emulates_and_says_why_once(capsys):
    assert (gpus.is_available(), gpus.device_count()) == (False, 0)
    assert capsys.readouterr() == ("", "")
    backend = gpus.open_backend(0)
    gpus.open_backend(0)
    assert capsys.readouterr().err == (
        "trepl: emulating the GPU on the CPU, because PyCUDA is not installed"
        " (pip install 'trepl-torch[gpu]')\n"
    )
    assert backend.emulated and "emulated" in backend.driver.name
    assert (backend.device, backend.driver.settings) == (device("cuda:0"), Settings())


def test_the_emulator_is_available_and_silent_when_asked_for(monkeypatch, capsys):
    monkeypatch.setenv("TREPL_GPU", "emulator")
    assert (gpus.is_available(), gpus.device_count()) == (True, 1)
    for name, value in {"CHECKS": "1", "REVERSE": "1", "DEVICES": "2"}.items():
        monkeypatch.setenv(f"TREPL_EMULATOR_{name}", value)
    backend = gpus.open_backend(1)
    assert (gpus.device_count(), backend.device) == (2, device("cuda:1"))
    assert backend.driver.settings == Settings(checked=True, reverse=True, devices=2)
    assert backend.driver.record_event().milliseconds_until(backend.driver.record_event()) >= 0
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("mode", "index", "message"),
    [
        ("off", 0, "switched off: unset TREPL_GPU=off"),
        ("cuda", 0, "needs a usable GPU, but PyCUDA is not installed"),
        ("auto", 1, "no emulated GPU is cuda:1, as there is one: use cuda:0"),
        ("yes", 0, "TREPL_GPU must be auto, cuda, emulator or off: got 'yes'"),
    ],
)
def test_refuses_with_the_cure(monkeypatch, capsys, mode, index, message):
    monkeypatch.setenv("TREPL_GPU", mode)
    with pytest.raises(DeviceError, match=message):
        gpus.open_backend(index)
    assert mode == "yes" or not gpus.is_available()
    assert capsys.readouterr() == ("", "")


def test_refuses_a_setting_that_it_does_not_know(monkeypatch):
    monkeypatch.setenv("TREPL_EMULATOR_CHECKS", "on")
    with pytest.raises(DeviceError, match="TREPL_EMULATOR_CHECKS must be from 0 to 1: got 'on'"):
        gpus.open_backend(0)


def test_the_emulator_needs_a_compiler(monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    monkeypatch.setattr(compiler, "find_compiler", compiler.find_compiler.__wrapped__)
    monkeypatch.setattr(driver, "_load_runtime", driver._load_runtime.__wrapped__)
    with pytest.raises(DeviceError, match=r"needs a C\+\+ compiler: install g\+\+"):
        gpus.open_backend(0)
