"""Test doubles of libcuda and cuBLAS, under which the real PyCUDA runs without a GPU.

They cannot be unloaded, so they need a process of their own. As a pytest plugin
(`-p tests.gpu.doubles`, with TREPL_GPU=cuda) this module puts any tests on them.
"""

import ctypes
import re
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.gpu.doubles.programs import announce_each_program
from trepl.core.codegen import csource
from trepl.core.codegen.toolchain import find_compiler
from trepl.gpu import nvrtc
from trepl.gpu.emulator.compiler import compile_kernel, runtime_source
from trepl.gpu.toolkit import find_nvcc

HERE = Path(__file__).parent

UNEXPECTED_CALL = """
extern "C" void stub_{0}() asm("{0}");
void stub_{0}() {{ fputs("unexpected call of {0}\\n", stderr); abort(); }}
"""


def require_toolkit():
    """Skip the test unless this machine can build the doubles and run PyCUDA on them."""
    if not (nvrtc.find() and find_nvcc() and find_spec("pycuda")):
        pytest.skip("this test needs `trepl install-gpu pycuda nvrtc nvcc`")


def install(devices=2, version=13000, architecture=90):
    """Load the doubles, and give the two libraries, whose `double_` functions control them."""
    source = (HERE / "libcuda.cpp").read_text()
    libcuda = _load("libcuda.so.1", runtime_source(), source, _stubs_beside(source))
    libcublas = _load(
        "libcublas.so.13", csource.types_header(), (HERE / "libcublas.cpp").read_text()
    )
    libcuda.double_configure(devices, version, architecture)
    _announce_each_cubin(libcuda)
    announce_each_program(libcuda)
    return libcuda, libcublas


def pytest_configure():
    install()


def _load(soname, *sources):
    """Once it is loaded, a library answers to its soname."""
    includes = (f"-I{folder}" for folder in nvrtc.require().include_folders)
    flags = ["-std=c++17", "-O1", "-w", *includes, f"-Wl,-soname,{soname}"]
    library = find_compiler("c++").shared_library("\n".join(sources), [*flags, "-Wl,-Bsymbolic"])
    return ctypes.CDLL(str(library), ctypes.RTLD_GLOBAL)


def _stubs_beside(source):
    """PyCUDA does not load unless every function that it names exists."""
    (extension,) = Path(find_spec("pycuda").origin).parent.glob("_driver.*.so")
    named = set(re.findall(r"(?<=\0)cu[A-Z]\w+(?=\0)", extension.read_text("latin-1")))
    defined = set(re.findall(r"^CUresult (cu\w+)", source, re.MULTILINE))
    absent = sorted(name for name in named if re.sub(r"_v\d$", "", name) not in defined)
    return "".join(map(UNEXPECTED_CALL.format, absent))


def _announce_each_cubin(libcuda):
    """The double cannot run machine code, so it is told which emulated kernel each cubin is."""
    from trepl.gpu.card import driver

    load = driver.Card.load

    def announce_and_load(card, source, name):
        major, minor = card.capability
        cubin = driver.cached_cubin(card._compiler, source, 10 * major + minor)
        describe = ctypes.CDLL(str(compile_kernel(source, name, checked=True))).emulated_kernel
        describe.restype = ctypes.c_void_p
        size, kernel = ctypes.c_size_t(len(cubin)), ctypes.c_void_p(describe())
        libcuda.double_expect(cubin, size, name.encode(), kernel)
        return load(card, source, name)

    driver.Card.load = announce_and_load
