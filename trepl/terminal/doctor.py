"""`trepl doctor`: checks of the extension, compilers, GPU and Jupyter, with a fix for each."""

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

from trepl import gpu, native
from trepl.core.codegen.cache import cache_folder
from trepl.core.codegen.toolchain import Compiler, find_compiler
from trepl.core.units import bytes_text, counted
from trepl.cpu.compiled.compiler import working_flags
from trepl.cpu.compiled.instruction_sets import runnable_here
from trepl.cpu.threads import thread_count
from trepl.display.colour import cyan, green, red, wants_colour
from trepl.gpu import card, cublas, emulator, nvrtc, toolkit
from trepl.gpu.card import libcuda
from trepl.native import sources
from trepl.torch import version

_OK, _ABSENT, _BROKEN = "ok", "absent", "broken"
_COLOURS = {_OK: green, _ABSENT: cyan, _BROKEN: red}
_STATE_WIDTH, _NAME_WIDTH = 8, 15
_INSTALL_COMPILER = "install {} (apt install build-essential, or xcode-select --install), or set {}"
_SET_UP_A_CARD = "install NVIDIA's driver and run `trepl install-gpu`"
_INSTALL_KERNEL = "run `trepl install-kernel`"
_LOST = (
    "so Python and NumPy do all the CPU's work: small operations take several times PyTorch's "
    "time, and large ones lose the threaded and fused kernels"
)


class _Result(NamedTuple):
    state: str
    """Absent means optional. Broken means that something which should work anywhere does not."""
    detail: str
    fix: str = ""


def report() -> int:
    """Print the results. Return 1 if anything is broken."""
    colour, width = wants_colour(sys.stdout), shutil.get_terminal_size().columns - 1
    margin = " " * (_STATE_WIDTH + _NAME_WIDTH)
    system = platform.platform(terse=True)
    print(f"trepl {version.trepl}, Python {platform.python_version()}, {system}")
    results = []
    for name, check, fix in _CHECKS:
        try:
            with warnings.catch_warnings(action="ignore"):  # The cache's own check reports them.
                result = check()
        except Exception as error:  # One fault must not hide the others.
            result = _Result(_BROKEN, str(error).strip().partition("\n")[0] or repr(error), fix)
        results.append(result)
        state = result.state.ljust(_STATE_WIDTH)
        lines = [
            line
            for text in (result.detail, result.fix and f"cure: {result.fix}")
            for line in textwrap.wrap(
                text, max(width - len(margin), 20), break_long_words=False, break_on_hyphens=False
            )
        ]
        coloured = _COLOURS[result.state](state) if colour else state
        print(coloured + name.ljust(_NAME_WIDTH) + f"\n{margin}".join(lines), flush=True)
    return int(any(result.state == _BROKEN for result in results))


def _cache() -> _Result:
    with warnings.catch_warnings(action="error"):  # It warns if the folder is unusable.
        folder = cache_folder()
    sizes = [entry.stat().st_size for entry in os.scandir(folder) if entry.is_file()]
    return _Result(_OK, f"{folder}: {len(sizes)} files, {bytes_text(sum(sizes))}")


def _extension() -> _Result:
    if native.is_available:
        return _kernels()
    if native.fault:
        return _Result(_BROKEN, f"{native.fault}, {_LOST}", native.how_to_build())
    if sources.is_wanted() is False:
        return _Result(_ABSENT, f"TREPL_NATIVE=0 turns it off, {_LOST}", "unset TREPL_NATIVE")
    obstacle = sources.obstacle()
    if obstacle is None and find_compiler("c") is None:
        obstacle = "there is no C compiler", _INSTALL_COMPILER.format("gcc or clang", "CC")
    if obstacle is None:
        return _Result(_ABSENT, f"not built, {_LOST}", native.how_to_build())
    reason, cure = obstacle
    return _Result(_ABSENT, f"not built, as {reason}, {_LOST}", f"{cure}; {native.how_to_build()}")


def _kernels() -> _Result:
    from trepl.cpu.compiled.library import INSTRUCTION_SET

    detail, best = f"loaded, with the {INSTRUCTION_SET.name} kernels", runnable_here()[0]
    if best == INSTRUCTION_SET:
        return _Result(_OK, detail)
    if os.environ.get("TREPL_INSTRUCTION_SET"):
        return _Result(_OK, f"{detail}, as TREPL_INSTRUCTION_SET asks")
    detail += f"; this processor could run the faster {best.name} ones, which are missing or unfit"
    return _Result(_ABSENT, detail, f"with a recent gcc or clang, {native.how_to_build()}")


def _version(compiler: Compiler) -> str:
    run = subprocess.run([*compiler.command, "--version"], capture_output=True, text=True)
    return run.stdout.partition("\n")[0] or compiler.command[0]


def _c_compiler() -> _Result:
    compiler, flags = find_compiler("c"), working_flags()
    if compiler is None or flags is None:
        problem = f"{compiler.command[0]} cannot build a library" if compiler else "none found"
        fix = _INSTALL_COMPILER.format("gcc or clang", "CC")
        return _Result(_BROKEN, f"{problem}, so large CPU operations are slower", fix)
    threads = counted(thread_count(), "thread")
    return _Result(_OK, f"{_version(compiler)}, {threads}")


def _cpp_compiler() -> _Result:
    if compiler := find_compiler("c++"):
        return _Result(_OK, _version(compiler))
    fix = _INSTALL_COMPILER.format("g++", "CXX")
    return _Result(_ABSENT, "none found; needed to build PyCUDA, and for whole CUDA programs", fix)


def _cuda_compiler() -> _Result:
    if not (found := nvrtc.installed()):
        return _Result(_ABSENT, "needed for the emulator and for a real GPU", _install("nvrtc"))
    for each in found:
        each.compile("#include <cuda_fp16.h>", f"compute_{each.architectures[-1]}", cached=False)
    return _Result(_OK, ", ".join(f"{each} in {each.path.parent}" for each in found))


def _nvcc() -> _Result:
    if nvcc := toolkit.find_nvcc():
        return _Result(_OK, nvcc)
    return _Result(_ABSENT, "needed for whole CUDA programs", _install("nvcc"))


def _emulator() -> _Result:
    if obstacle := gpu.emulator_obstacle():
        loss = "Without a card the CPU's back end stands in, and your own kernels cannot run"
        fix = _install("nvrtc") if nvrtc.find() is None else "see to the C extension"
        return _Result(_ABSENT, f"{obstacle}. {loss}", fix)
    emulator.Emulator(emulator.Settings()).load('extern "C" __global__ void trial() {}', "trial")
    return _Result(_OK, f"runs the PTX of {nvrtc.find()}")


def _driver() -> _Result:
    if release := libcuda.release():
        return _Result(_OK, f"for CUDA {release}")
    fix = "if there is an NVIDIA card, install its driver; `nvidia-smi` should then work"
    return _Result(_ABSENT, "libcuda.so.1 not found", fix)


def _package(distribution: str, use: str, fix: str) -> _Result:
    try:
        return _Result(_OK, importlib.metadata.version(distribution))
    except importlib.metadata.PackageNotFoundError:
        return _Result(_ABSENT, f"needed for {use}", fix)


def _pycuda() -> _Result:
    return _package("pycuda", "a real GPU, and for PyCUDA programs", _install("pycuda"))


def _cublas() -> _Result:
    release = libcuda.release()
    if library := cublas.find_library(release.major if release else toolkit.NEWEST_MAJOR):
        return _Result(_OK, library._name)
    return _Result(_ABSENT, "needed for fast matrix products on a real GPU", _install("cublas"))


def _install(part: str) -> str:
    if toolkit.has_wheels():
        return f"run `trepl install-gpu {part}`"
    return "use Linux, such as in a container or WSL"


def _gpu() -> _Result:
    mode = gpu.mode()
    if mode in ("off", "emulator"):
        return _Result(_OK, f"as TREPL_GPU={mode} asks, no card is used")
    count, reason = card.detect()
    if count:
        return _Result(_OK, ", ".join(card.open_driver(index).name for index in range(count)))
    if mode == "cuda":
        raise RuntimeError(f"TREPL_GPU=cuda needs a usable GPU, but {reason}")
    return _Result(_ABSENT, f"emulated, because {reason}", f"for a real GPU, {_SET_UP_A_CARD}")


def _kernelspec() -> _Result:
    from jupyter_client.kernelspec import KernelSpecManager, NoSuchKernel

    try:
        spec = KernelSpecManager().get_kernel_spec("trepl")
    except NoSuchKernel:
        return _Result(_ABSENT, "Jupyter has no trepl kernel", _INSTALL_KERNEL)
    python = spec.argv[0]
    # Jupyter takes a bare `python` for its own. Links are not followed: each names an environment.
    if python != "python" and not os.path.exists(python):
        raise FileNotFoundError(f"{spec.resource_dir} runs {python}, which does not exist")
    if python != "python" and os.path.dirname(python) != os.path.dirname(sys.executable):
        detail = f"{spec.resource_dir} runs another environment, {python}"
        return _Result(_ABSENT, detail, _INSTALL_KERNEL)
    return _Result(_OK, spec.resource_dir)


# A name, a check, and the fix to suggest if the check raises.
_CHECKS: list[tuple[str, Callable[[], _Result], str]] = [
    ("C extension", _extension, native.how_to_build()),
    ("cache", _cache, "set TREPL_CACHE to a folder that only you can write to"),
    ("C compiler", _c_compiler, _INSTALL_COMPILER.format("gcc or clang", "CC")),
    ("C++ compiler", _cpp_compiler, _INSTALL_COMPILER.format("g++", "CXX")),
    ("CUDA compiler", _cuda_compiler, "install trepl again, with pip's --force-reinstall"),
    ("nvcc", _nvcc, ""),
    ("emulator", _emulator, "see to the CUDA compiler and the C extension"),
    ("driver", _driver, "install NVIDIA's driver again"),
    ("PyCUDA", _pycuda, ""),
    ("cuBLAS", _cublas, _install("cublas")),
    ("GPU", _gpu, f"{_SET_UP_A_CARD}, or unset TREPL_GPU"),
    ("kernelspec", _kernelspec, _INSTALL_KERNEL),
    ("lupa", lambda: _package("lupa", "Torch7's Lua", "pip install 'trepl-torch[lua]'"), ""),
]
