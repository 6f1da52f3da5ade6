"""What `trepl install-gpu` asks of pip. `make test` has run the real build before these."""

import importlib.metadata
import sys

import pytest

from trepl import cli
from trepl.gpu import cublas, install, toolkit
from trepl.gpu.card import libcuda
from trepl.gpu.install import pip, pycuda_build

DEFAULT = {f"nvidia-cuda-{name}": "13.5.1" for name in ("nvrtc", "runtime", "cccl", "crt")}
COLAB = {"nvidia-cuda-nvrtc-cu12": "12.8.93", "nvidia-cuda-runtime-cu12": "12.8.90"}
NVRTC_12 = [f"nvidia-cuda-{name}-cu12" for name in ("nvrtc", "runtime", "cccl", "nvcc")]


@pytest.fixture
def run(monkeypatch):
    """Run the command on a made-up machine. Gives its status, and what pip was to install."""

    def run(*arguments, driver=None, card=(9, 0), present=DEFAULT):
        asked = []

        def show(_, verb, option, constraints, *requirements):
            pins = dict(line.split("==") for line in constraints.read_text().split())
            assert (verb, option) == ("install", "--constraint")
            assert pins == {name: present[name] for name in present if name != "pycuda"}
            asked.extend(requirements)

        for module in (install, pip):
            monkeypatch.setattr(module, "installed_versions", lambda: present)
        monkeypatch.setattr(pip.Pip, "show", show)
        monkeypatch.setattr(libcuda, "release", lambda: driver and libcuda.Release(*driver))
        monkeypatch.setattr(libcuda, "capabilities", lambda: [(9, 0), card])
        monkeypatch.setattr(sys, "argv", ["trepl", "install-gpu", *arguments])
        return cli.main(), asked

    monkeypatch.setattr(toolkit, "has_wheels", lambda: True)
    monkeypatch.setattr(libcuda, "load", lambda: None)
    monkeypatch.setattr(cublas, "find_library", lambda major: None)
    return run


def below(bound, *names):
    return [f"{name}>={bound[:2]},<{bound}" for name in names]


@pytest.mark.parametrize(
    ("machine", "expected"),
    [
        ({}, below("13.1", "nvidia-cublas")),
        ({"driver": (13, 2)}, below("13.3", "nvidia-cublas")),
        ({"driver": (14, 0)}, below("13.10", "nvidia-cublas")),
        ({"driver": (12, 4)}, below("12.5", *NVRTC_12, "nvidia-cublas-cu12")),
        ({"driver": (13, 0), "card": (6, 1)}, below("12.10", *NVRTC_12, "nvidia-cublas-cu12")),
        (
            {"driver": (12, 4), "present": DEFAULT | COLAB},
            below("12.9", *NVRTC_12[2:]) + below("12.5", "nvidia-cublas-cu12"),
        ),
    ],
)
def test_it_adds_what_suits_the_driver_and_pins_the_rest(run, machine, expected):
    assert run("nvrtc", "cuBLAS", **machine) == (0, expected)


def test_a_second_run_does_nothing(run, monkeypatch, capsys):
    monkeypatch.setattr(cublas, "find_library", lambda major: type("CDLL", (), {"_name": "it"}))
    assert run(present=DEFAULT | {"pycuda": pycuda_build.VERSION}) == (0, [])
    assert capsys.readouterr().out.count("installed already") == 3


def test_it_names_all_that_the_build_lacks(run, monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(pycuda_build, "find_compiler", lambda language: None)
    monkeypatch.setattr(pycuda_build.sysconfig, "get_path", lambda name: tmp_path)
    assert run() == (1, [])
    error = capsys.readouterr().err
    assert "a C++ compiler (apt install g++" in error and "Python's headers" in error


def test_refusals(run, monkeypatch, capsys):
    assert run("--cuda", "11.8", driver=(13, 0)) == (1, [])
    for arguments in (["cudnn"], ["--cuda", "12.4; ls"]):
        with pytest.raises(SystemExit, match="2"):
            run(*arguments)
    monkeypatch.setattr(toolkit, "has_wheels", lambda: False)
    assert run() == (1, [])
    errors = capsys.readouterr().err
    for reason in ("CUDA 11.8 is too old", "no part 'cudnn'", "such as 12.4", "needs Linux"):
        assert reason in errors


def test_installed_names_are_normalised():
    assert pip.installed_versions()["ml-dtypes"] == importlib.metadata.version("ml_dtypes")
