"""Building PyCUDA, which has no wheels, without a CUDA toolkit or a driver."""

import os
import re
import shlex
import shutil
import sysconfig
from pathlib import Path

from trepl.core.codegen.toolchain import Compiler, find_compiler
from trepl.gpu.install.pip import InstallError, Pip

VERSION = "2026.1"  # Exactly, since trepl calls the private `_launch_kernel`.

# cuda.h decides which of the driver's functions PyCUDA needs. The oldest of a major version
# suits every driver of it. cudaProfiler.h is the same in both, and CUDA 12.0 has no wheel of it.
_CUDA_H = {12: "nvidia-cuda-runtime-cu12==12.0.*", 13: "nvidia-cuda-runtime==13.0.*"}
_BUILD_NEEDS = ("nvidia-cuda-profiler-api==13.0.*", "setuptools>=75")


def require_tools() -> Compiler:
    compiler, missing = find_compiler("c++"), []
    if compiler is None:
        missing.append("a C++ compiler (apt install g++, or name one in CXX)")
    if not Path(sysconfig.get_path("include"), "Python.h").is_file():
        missing.append("Python's headers (apt install python3-dev)")
    if compiler is None or missing:
        raise InstallError(f"building PyCUDA needs {' and '.join(missing)}")
    return compiler


def build_wheel(pip: Pip, cuda_major: int) -> Path:
    """All that the build needs goes to the scratch folder, so no installed version matters."""
    compiler, scratch = require_tools(), pip.scratch
    tools, source = scratch / "tools", scratch / f"pycuda-{VERSION}"
    settings = {"PYTHONPATH": str(tools), "CXX": shlex.join(compiler.command)}
    offline = "--no-deps", "--no-build-isolation"

    print("  fetching CUDA's headers and PyCUDA's source", flush=True)
    pip.run("install", "--no-deps", "--target", tools, _CUDA_H[cuda_major], *_BUILD_NEEDS)
    sdist = "--no-binary=pycuda", f"pycuda=={VERSION}"
    pip.run("download", *offline, "--dest", scratch, *sdist, on_line=str, **settings)
    shutil.unpack_archive(scratch / f"pycuda-{VERSION}.tar.gz", scratch)

    _join_sources(source / "bpl-subset/bpl_subset/libs/python/src")
    # The linker wants only the driver's name: the real library is found when PyCUDA is imported.
    shutil.copy(compiler.shared_library("", ["-Wl,-soname,libcuda.so.1"]), scratch / "libcuda.so")
    configuration = {
        "CUDA_ROOT": str(tools),
        "CUDA_INC_DIR": [str(folder) for folder in tools.glob("nvidia/*/include")],
        "CUDA_ENABLE_CURAND": False,
        "CUDADRV_LIB_DIR": [str(scratch)],
        "CXXFLAGS": ["-O1", "-g0", "-w", *shlex.split(os.environ.get("CXXFLAGS", ""))],
        "LDFLAGS": ["-s"],
    }
    lines = (f"{name} = {value!a}\n" for name, value in configuration.items())
    (source / "siteconf.py").write_text("".join(lines), encoding="ascii")

    settings["LDFLAGS"] = f"-Wl,--no-as-needed {os.environ.get('LDFLAGS', '')}"
    pip.run("wheel", "-v", *offline, "--wheel-dir", scratch, source, on_line=_progress, **settings)
    (wheel,) = scratch.glob("pycuda-*.whl")
    return wheel


def _join_sources(folder: Path) -> None:
    """Boost.Python's files read the same headers, so they compile far sooner as one."""
    parts = [path.rename(path.with_suffix(".ipp")) for path in sorted(folder.rglob("*.cpp"))]
    lines = (f'#include "{part.relative_to(folder)}"\n' for part in parts)
    (folder / "boost_python.cpp").write_text("".join(lines), encoding="ascii")


def _progress(line: str) -> None:
    if compiled := re.search(r" -c \S*?(\w+\.cpp) ", line):
        note = ", which takes the longest" * (compiled[1] == "wrap_cudadrv.cpp")
        print(f"  compiling {compiled[1]}{note}", flush=True)
