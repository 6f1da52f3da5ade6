"""Native code that is linked to PyTorch's C++ is refused before it loads."""

import struct
import subprocess
import sysconfig
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.debug.sessions import in_script, last_line
from tests.fronts import run_trepl
from trepl.core.codegen.toolchain import find_compiler
from trepl_as_torch.linking import find_libtorch

LIBTORCH = Path(find_spec("torch").origin).with_name("lib")
EXTENSION = """
#include <Python.h>
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "NAME"};
PyMODINIT_FUNC PyInit_NAME(void) { return PyModule_Create(&module); }
"""
CURE = "which trepl does not have; run the program with `trepl --pytorch`"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """`direct` is linked to libc10, `indirect` to a library that is, and `plain` to neither."""
    folder = tmp_path_factory.mktemp("extensions")
    (folder / "libs").mkdir()

    def build(name, file, *links):
        command = [*find_compiler("c").command, "-shared", "-fPIC", "-xc", "-", "-o", folder / file]
        command += [f"-I{sysconfig.get_path('include')}", "-Wl,--no-as-needed", *links]
        subprocess.run(command, input=EXTENSION.replace("NAME", name), text=True, check=True)

    to_c10 = f"-L{LIBTORCH}", "-lc10", f"-Wl,-rpath,{LIBTORCH}"
    build("direct", "direct.so", *to_c10)
    build("middle", "libs/libmiddle.so", *to_c10)
    build("indirect", "indirect.so", f"-L{folder}/libs", "-lmiddle", "-Wl,-rpath,$ORIGIN/libs")
    build("plain", "plain.so", "-lm")
    return folder


@pytest.mark.native
def test_a_session_names_what_needs_pytorch(folder):
    needs = f"needs PyTorch's C++ (libc10.so), {CURE}"
    expected = {
        "import direct": f"ImportError: direct {needs}",
        "import indirect": f"ImportError: indirect {needs}",
        "import ctypes; ctypes.CDLL('./indirect.so')": f"OSError: ./indirect.so {needs}",
        "ctypes.CDLL('libc10.so')": f"OSError: libc10.so {needs}",
        "import plain; ctypes.CDLL('./plain.so'); ctypes.CDLL(None); plain.__name__": "'plain'",
        "import torch.utils.cpp_extension as cpp; cpp.load_inline('mine', [])": None,
    }
    child = "import subprocess, sys; print(subprocess.getoutput(sys.executable + ' child.py'))"
    (folder / "child.py").write_text("import direct")
    expected[child] = expected["import direct"]
    shown = in_script(folder, list(expected))
    for source, line in expected.items():
        assert last_line(shown[source]) == line if line else "trepl --pytorch" in shown[source]


@pytest.mark.native
def test_the_flag_lets_it_load(folder):
    done = run_trepl(folder, "--pytorch", "-c", "import indirect", TREPL_AS_TORCH="1")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.native
def test_a_damaged_file_is_left_to_the_loader(folder, tmp_path):
    whole = (folder / "plain.so").read_bytes()
    cut = [whole[:size] for size in range(0, len(whole), 397)]
    changed = [whole[:at] + b"\xff" * 8 + whole[at + 8 :] for at in range(8, 600, 8)]
    for content in cut + changed:
        (tmp_path / "damaged.so").write_bytes(content)
        assert find_libtorch(str(tmp_path / "damaged.so")) is None


def mach_o(*commands):
    """A library of macOS that has only these load commands, each a kind and a path."""
    parts = [
        struct.pack("<III12x", kind, 24 + 64, 24) + path.encode().ljust(64, b"\0")
        for kind, path in commands
    ]
    return struct.pack("<I12xII8x", 0xFEEDFACF, len(parts), 88 * len(parts)) + b"".join(parts)


def test_the_libraries_of_macos_are_read_too(tmp_path):
    load, run_path = 0xC, 0x8000001C
    (tmp_path / "libs").mkdir()
    (tmp_path / "libs/middle.dylib").write_bytes(mach_o((load, "@rpath/libtorch_cpu.dylib")))
    linked = mach_o((load, "@rpath/middle.dylib"), (run_path, "@loader_path/libs"))
    universal = struct.pack(">II8xI", 0xCAFEBABE, 1, 64).ljust(64, b"\0") + linked
    plain = mach_o((load, "/usr/lib/libSystem.B.dylib"))
    for content, found in (linked, True), (universal, True), (plain, False):
        (tmp_path / "a.so").write_bytes(content)
        assert find_libtorch(str(tmp_path / "a.so")) == ("libtorch_cpu.dylib" if found else None)
