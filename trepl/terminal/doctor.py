"""`trepl doctor`: what this machine offers, and the cure for what it lacks."""

import ctypes
import importlib.metadata
import os
import platform
import shutil
import subprocess
import sys
import textwrap
import warnings
from collections.abc import Callable
from typing import NamedTuple

from trepl import __version__, gpu
from trepl.core.codegen.cache import cache_folder
from trepl.core.codegen.toolchain import Compiler, find_compiler
from trepl.core.units import bytes_text, counted
from trepl.cpu.compiled.compiler import working_flags
from trepl.cpu.threads import Threads
from trepl.display.colour import cyan, green, red, wants_colour
from trepl.gpu import card, cublas
from trepl.gpu.card import compilers
from trepl.gpu.emulator.compiler import compile_runtime

_OK, _ABSENT, _BROKEN = "ok", "absent", "broken"
_PAINTS = {_OK: green, _ABSENT: cyan, _BROKEN: red}
_STATE_WIDTH, _NAME_WIDTH = 8, 15
_INSTALL_COMPILER = "install {} (apt install build-essential, or xcode-select --install), or set {}"
_INSTALL_KERNEL = "run `trepl install-kernel`"


class Finding(NamedTuple):
    state: str
    """What is absent is optional. What is broken stops something that should work anywhere."""
    detail: str
    cure: str = ""


def report() -> int:
    """Print the findings. Return 1 if anything is broken."""
    colour, width = wants_colour(sys.stdout), shutil.get_terminal_size().columns - 1
    margin = " " * (_STATE_WIDTH + _NAME_WIDTH)
    print(
        f"trepl {__version__}, Python {platform.python_version()}, {platform.platform(terse=True)}"
    )
    findings = []
    for name, examine, cure in _EXAMINATIONS:
        try:
            with warnings.catch_warnings(action="ignore"):  # Of the cache, which has its own line.
                finding = examine()
        except Exception as error:  # One fault must not hide the others.
            finding = Finding(_BROKEN, str(error).strip().partition("\n")[0] or repr(error), cure)
        findings.append(finding)
        state = finding.state.ljust(_STATE_WIDTH)
        lines = [
            line
            for text in (finding.detail, finding.cure and f"cure: {finding.cure}")
            for line in textwrap.wrap(
                text, max(width - len(margin), 20), break_long_words=False, break_on_hyphens=False
            )
        ]
        painted = _PAINTS[finding.state](state) if colour else state
        print(painted + name.ljust(_NAME_WIDTH) + f"\n{margin}".join(lines), flush=True)
    return int(any(finding.state == _BROKEN for finding in findings))


def _cache() -> Finding:
    with warnings.catch_warnings(action="error"):  # It warns when it has to do without.
        folder = cache_folder()
    sizes = [entry.stat().st_size for entry in os.scandir(folder) if entry.is_file()]
    return Finding(_OK, f"{folder}: {len(sizes)} files, {bytes_text(sum(sizes))}")


def _version(compiler: Compiler) -> str:
    run = subprocess.run([*compiler.command, "--version"], capture_output=True, text=True)
    return run.stdout.partition("\n")[0] or compiler.command[0]


def _c_compiler() -> Finding:
    compiler, flags = find_compiler("c"), working_flags()
    if compiler is None or flags is None:
        fault = f"{compiler.command[0]} cannot build a library" if compiler else "none found"
        cure = _INSTALL_COMPILER.format("gcc or clang", "CC")
        return Finding(_BROKEN, f"{fault}, so large CPU operations are slower", cure)
    threads = counted(Threads.count, "thread")
    return Finding(_OK, f"{_version(compiler)}, {threads}")


def _cpp_compiler() -> Finding:
    compiler = find_compiler("c++")
    if compiler is None:
        raise FileNotFoundError("none found, so the GPU cannot be emulated")
    compile_runtime()
    return Finding(_OK, f"{_version(compiler)}, builds the emulator")


def _driver_version() -> int | None:
    """13000 for CUDA 13.0. This asks the library itself, so it needs no PyCUDA."""
    try:
        library = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None
    version = ctypes.c_int()
    library.cuDriverGetVersion(ctypes.byref(version))
    return version.value


def _driver() -> Finding:
    version = _driver_version()
    if version is None:
        cure = "if there is an NVIDIA card, install its driver; `nvidia-smi` should then work"
        return Finding(_ABSENT, "libcuda.so.1 not found", cure)
    return Finding(_OK, f"for CUDA {version // 1000}.{version % 1000 // 10}")


def _package(distribution: str, extra: str, use: str) -> Finding:
    try:
        return Finding(_OK, importlib.metadata.version(distribution))
    except importlib.metadata.PackageNotFoundError:
        return Finding(_ABSENT, f"needed for {use}", f"pip install 'trepl-torch[{extra}]'")


def _cuda_compiler() -> Finding:
    try:
        found = [compilers.Nvrtc().identity]
    except (ImportError, RuntimeError):
        found = []
    if nvcc := compilers.find_nvcc():
        found.append(nvcc)
    if found:
        return Finding(_OK, ", ".join(found))
    cure = "put the CUDA toolkit's nvcc on the PATH, or set CUDA_HOME"
    return Finding(_ABSENT, "needed for a real GPU", cure)


def _cublas() -> Finding:
    version = _driver_version()
    if version and (library := cublas.find_library(version // 1000)):
        return Finding(_OK, library._name)
    cure = (
        "install the driver, and the CUDA toolkit 12 or later" if not version else "set CUDA_HOME"
    )
    return Finding(_ABSENT, "needed for fast matrix products on a real GPU", cure)


def _gpu() -> Finding:
    mode = gpu.mode()
    if mode in ("off", "emulator"):
        return Finding(_OK, f"as TREPL_GPU={mode} asks, no card is used")
    count, obstacle = card.detect()
    if count:
        return Finding(_OK, ", ".join(card.open_driver(index).name for index in range(count)))
    if mode == "cuda":
        raise RuntimeError(f"TREPL_GPU=cuda needs a usable GPU, but {obstacle}")
    cure = "for a real GPU, see to the driver, PyCUDA and the CUDA compiler"
    return Finding(_ABSENT, f"emulated, because {obstacle}", cure)


def _kernelspec() -> Finding:
    from jupyter_client.kernelspec import KernelSpecManager, NoSuchKernel

    try:
        spec = KernelSpecManager().get_kernel_spec("trepl")
    except NoSuchKernel:
        return Finding(_ABSENT, "Jupyter has no trepl kernel", _INSTALL_KERNEL)
    python = spec.argv[0]
    # Jupyter takes a bare `python` for its own. Links are not followed: each names an environment.
    if python != "python" and not os.path.exists(python):
        raise FileNotFoundError(f"{spec.resource_dir} runs {python}, which does not exist")
    if python != "python" and os.path.dirname(python) != os.path.dirname(sys.executable):
        detail = f"{spec.resource_dir} runs another environment, {python}"
        return Finding(_ABSENT, detail, _INSTALL_KERNEL)
    return Finding(_OK, spec.resource_dir)


# Each has the cure for when it raises.
_EXAMINATIONS: list[tuple[str, Callable[[], Finding], str]] = [
    ("cache", _cache, "set TREPL_CACHE to a folder that only you can write to"),
    ("C compiler", _c_compiler, _INSTALL_COMPILER.format("gcc or clang", "CC")),
    ("C++ compiler", _cpp_compiler, _INSTALL_COMPILER.format("g++ or clang++", "CXX")),
    ("driver", _driver, "install NVIDIA's driver again"),
    ("PyCUDA", lambda: _package("pycuda", "gpu", "a real GPU"), ""),
    ("CUDA compiler", _cuda_compiler, "install the CUDA toolkit again"),
    ("cuBLAS", _cublas, "install the CUDA toolkit again"),
    ("GPU", _gpu, "see to the driver, PyCUDA and the CUDA compiler, or unset TREPL_GPU"),
    ("kernelspec", _kernelspec, _INSTALL_KERNEL),
    ("lupa", lambda: _package("lupa", "lua", "Torch7's Lua"), ""),
]
