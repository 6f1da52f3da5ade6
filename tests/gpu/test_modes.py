"""TREPL_GPU, on a machine without a usable GPU. test_card.py has the machines with one."""

import sys

import pytest

from trepl import gpu as gpus
from trepl.core.devices import device
from trepl.core.errors import DeviceError
from trepl.gpu import card, nvrtc, toolkit
from trepl.gpu.emulator import Settings
from trepl.gpu.fallback.backend import FallbackBackend


@pytest.fixture(autouse=True)
def no_pycuda(monkeypatch):
    monkeypatch.setitem(sys.modules, "pycuda", None)
    monkeypatch.delitem(sys.modules, "pycuda.driver", raising=False)
    monkeypatch.delitem(sys.modules, "trepl.gpu.card.driver", raising=False)
    monkeypatch.setattr(card.libcuda, "load", object)
    monkeypatch.setattr(card, "detect", card.detect.__wrapped__)
    for name in (
        "TREPL_GPU",
        *(f"TREPL_EMULATOR_{each}" for each in ("CHECKS", "REVERSE", "DEVICES")),
    ):
        monkeypatch.delenv(name, raising=False)
    gpus.announce_emulator.cache_clear()


@pytest.mark.emulator
def test_auto_emulates_and_says_why_once(capsys):
    assert (gpus.is_available(), gpus.device_count()) == (False, 0)
    assert capsys.readouterr() == ("", "")
    backend = gpus.open_backend(0)
    gpus.open_backend(0)
    notice = "trepl: emulating the GPU on the CPU, because PyCUDA is not installed"
    assert capsys.readouterr().err == f"{notice} (trepl install-gpu)\n"
    assert backend.emulated and "emulated" in backend.driver.name
    assert (backend.device, backend.driver.settings) == (device("cuda:0"), Settings())


@pytest.mark.emulator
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


def test_without_a_driver_that_is_the_reason(monkeypatch):
    monkeypatch.setattr(card.libcuda, "load", lambda: None)
    assert card.detect() == (0, "there is no NVIDIA driver")


@pytest.mark.parametrize(
    ("has_wheels", "obstacle"),
    [(True, "is not installed (trepl install-gpu nvrtc)"), (False, "needs Linux on x86-64")],
)
def test_without_nvrtc_the_cpu_stands_in_and_says_so(monkeypatch, capsys, has_wheels, obstacle):
    monkeypatch.setattr(nvrtc, "installed", list)
    monkeypatch.setattr(toolkit, "has_wheels", lambda: has_wheels)
    backend = gpus.open_backend(0)
    assert isinstance(backend, FallbackBackend) and backend.device == device("cuda:0")
    notice = capsys.readouterr().err
    assert "The CPU's back end stands in, and runs no CUDA C" in notice and obstacle in notice
