"""The build of the native code, on a copy of the checkout whose C is cut down to a few lines."""

import os
import platform
import shlex
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from scripts import build_native
from trepl.cpu.compiled.instruction_sets import BASELINE, BY_MACHINE, runnable_here
from trepl.native import sources

pytestmark = [pytest.mark.slow, pytest.mark.native]
CHECKOUT = Path(__file__).parents[2]
SETS = BY_MACHINE.get(platform.machine(), BASELINE)
EXTENSION = f"trepl/native/_extension{sysconfig.get_config_var('EXT_SUFFIX')}"
BINARIES = {EXTENSION, *(f"trepl/cpu/compiled/{each.file_name}" for each in SETS)}
INTERPRETED = [each for each in SETS if each.name != "avx512" and sys.platform == "linux"]
BINARIES |= {f"trepl/gpu/emulator/{each.interpreter_name}" for each in INTERPRETED}

MODULE = """
#include <Python.h>
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_extension", .m_size = -1};
PyMODINIT_FUNC PyInit__extension(void) { return PyModule_Create(&definition); }
"""
C_FILES = {
    "trepl/native/c/module.c": MODULE,
    "trepl/cpu/compiled/prebuilt/answer.h": "#ifndef ANSWER\n#define ANSWER 42\n#endif\n",
    "trepl/cpu/compiled/prebuilt/answer.c": '#include "answer.h"\nint answer = ANSWER;\n',
    "trepl/cpu/compiled/prebuilt/other.c": "int other = 1;\n",
}
PROBE = """
from ctypes import c_int
from trepl.cpu.compiled import library
print(library.INSTRUCTION_SET.name, c_int.from_address(library.prebuilt("answer")).value)
"""


class Miniature:
    def __init__(self, root):
        self.root = root
        ignored = shutil.ignore_patterns("__pycache__", "*.so", "*.c", "lua")
        for folder in ("trepl", "trepl_as_torch", "scripts", "kernelspec"):
            shutil.copytree(CHECKOUT / folder, root / folder, ignore=ignored)
        for name in ("pyproject.toml", "README.md", "pytest_trepl.py", "trepl.pth"):
            shutil.copy(CHECKOUT / name, root)
        for name, text in {"trepl/__init__.py": "", "trepl/cpu/__init__.py": "", **C_FILES}.items():
            (root / name).write_text(text)

    def python(self, *arguments, **settings):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("TREPL", "PYTHON"))}
        command, settings = [sys.executable, *arguments], inherited | settings
        return subprocess.run(command, cwd=self.root, env=settings, capture_output=True, text=True)

    def build(self, *options, **settings):
        return self.python("scripts/build_native.py", *options, **settings)

    def probe(self, **settings):
        done = self.python("-c", PROBE, **settings)
        return done.stdout.strip() or done.stderr.splitlines()[-1]

    def wheel(self, **settings):
        command = ["-m", "uv", "build", "--wheel", "--python", sys.executable]
        return self.python(*command, **settings), next(self.root.glob("dist/*.whl"), None)

    def binaries(self):
        return {str(path.relative_to(self.root)) for path in self.root.glob("trepl/**/*.so")}

    def compiler(self, shell_code):
        """The value of CC for a script that runs this first, and then the real compiler."""
        script, real = self.root / "wrapped cc", shlex.join(build_native.find_compiler())
        script.write_text(f'#!/bin/sh\n{shell_code}\nexec {real} "$@"\n')
        script.chmod(0o700)
        return shlex.quote(str(script))


@pytest.fixture
def project(tmp_path):
    return Miniature(tmp_path / "a path with spaces")


def test_each_set_is_built_and_can_be_chosen(project):
    assert project.build(CFLAGS="-DANSWER='3 + 4'").returncode == 0
    assert project.binaries() == BINARIES
    assert project.probe() == f"{runnable_here()[0].name} 7"
    for each in runnable_here():
        assert project.probe(TREPL_INSTRUCTION_SET=each.name) == f"{each.name} 7"
    assert project.probe(TREPL_INSTRUCTION_SET="mmx").endswith("baseline): got 'mmx'")


def test_only_what_changed_is_compiled(project):
    log, best = project.root / "log", runnable_here()[0].name
    compiler = project.compiler(f'echo "$@" >> {shlex.quote(str(log))}')
    project.build("--best", CC=compiler)
    log.write_text("")
    project.build("--best", CC=compiler)
    assert log.read_text() == "" and project.probe() == f"{best} 42"

    (project.root / "trepl/cpu/compiled/prebuilt/answer.h").write_text("#define ANSWER 43\n")
    assert "is stale" in project.probe()
    project.build("--best", CC=compiler)
    [compiled] = [line for line in log.read_text().splitlines() if " -c " in line]
    assert "answer.c" in compiled and project.probe() == f"{best} 43"


def test_a_set_that_the_compiler_refuses_is_left_out(project):
    done = project.build(CC=project.compiler('case "$*" in *-mavx*) exit 1;; esac'))
    wider = [name for name in BINARIES if "avx" in name]
    assert done.returncode == 0 and done.stderr.count("is left out") == len(wider)
    assert project.probe() == "baseline 42"


@pytest.mark.parametrize("compiler", ["false", "absent-cc"])
def test_without_a_compiler_nothing_is_built_unless_it_is_required(project, compiler):
    done = project.build(CC=compiler)
    assert done.returncode == 0 and "was not built" in done.stderr and not project.binaries()
    done = project.build(CC=compiler, TREPL_NATIVE="1")
    assert done.returncode == 1 and "TREPL_NATIVE=1 needs the C extension" in done.stderr


@pytest.mark.parametrize(
    ("owner", "name", "value", "reason"),
    [
        (sysconfig, "get_path", lambda name: "nowhere", "Python.h"),
        (sysconfig, "get_config_var", {"Py_GIL_DISABLED": 1}.get, "GIL"),
        (os, "name", "nt", "Windows"),
    ],
)
def test_nor_for_a_python_that_cannot_have_it(owner, name, value, reason, monkeypatch, capsys):
    with monkeypatch.context() as patch:
        patch.delenv("TREPL_NATIVE", raising=False)
        patch.setattr(owner, name, value)
        built = build_native.build()
    assert built == [] and reason in capsys.readouterr().err
    assert sources.obstacle() is None


@pytest.mark.parametrize("flags", ["-ffast-math", "-fno-such-option"])
def test_flags_that_will_not_do_are_named(project, flags):
    done = project.build(CFLAGS=flags)
    assert done.returncode == 1 and flags in done.stderr and not project.binaries()


def test_an_error_in_our_code_fails_the_install(project):
    (project.root / "trepl/cpu/compiled/prebuilt/other.c").write_text("int other = planted;\n")
    done, wheel = project.wheel()
    assert wheel is None and "other.c:1" in done.stderr and "TREPL_NATIVE=0" in done.stderr


def test_a_wheel_holds_fresh_binaries_without_debug_information(project):
    for name in (*BINARIES, "trepl/native/_extension.cpython-39-darwin.so"):
        (project.root / name).write_text("left over")
    _, wheel = project.wheel(CFLAGS="-g")
    python = f"cp{sys.version_info.major}{sys.version_info.minor}"
    assert f"-{python}-{python}-" in wheel.name and wheel.stem.endswith(platform.machine())
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if name.endswith(".so")} == BINARIES
        for content in map(archive.read, BINARIES):
            assert b"source_checksum" in content and b"debug_info" not in content

    wheel.unlink()
    _, wheel = project.wheel(TREPL_NATIVE="0")
    with zipfile.ZipFile(wheel) as archive:
        assert not any(name.endswith(".so") for name in archive.namelist())
    assert wheel.name.endswith("-py3-none-any.whl")


@pytest.mark.parametrize(
    ("machine", "archflags", "version", "tag", "libraries"),
    [
        ("arm64", "", "10.9", "macosx_11_0_arm64", {"baseline": ["arm64"]}),
        ("arm64", "", "14.2", "macosx_14_0_arm64", {"baseline": ["arm64"]}),
        ("x86_64", "-arch arm64", "12", "macosx_12_0_arm64", {"baseline": ["arm64"]}),
        (
            "arm64",
            "-arch x86_64 -arch arm64",
            "10.13",
            "macosx_10_13_universal2",
            {"baseline": ["arm64", "x86_64"], "avx2": ["x86_64"], "avx512": ["x86_64"]},
        ),
    ],
)
def test_the_plan_for_macos(machine, archflags, version, tag, libraries, monkeypatch):
    sysconfig.get_config_vars()  # It finds them by `sys.platform`, once.
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setenv("ARCHFLAGS", archflags)
    monkeypatch.setenv("MACOSX_DEPLOYMENT_TARGET", version)
    extension, *kernels = build_native.binaries(for_wheel=True)
    assert build_native.macos_tag() == tag
    assert extension.architectures == libraries["baseline"]
    assert "dynamic_lookup" in extension.link_flags
    names = (each.path.stem.removeprefix("kernels_") for each in kernels)
    assert dict(zip(names, (each.architectures for each in kernels), strict=True)) == libraries
