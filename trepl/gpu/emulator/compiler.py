"""Builds kernels, and the runtime that runs them, as libraries for the host."""

import platform
import re
import subprocess
from functools import cache
from pathlib import Path

from trepl.core.codegen.toolchain import Compiler, find_compiler
from trepl.core.errors import DeviceError
from trepl.gpu.sources import read_with_includes

# Arithmetic as on the GPU: nothing fused that the source does not fuse, and integers that wrap.
KERNEL_FLAGS = (
    *("-std=c++17", "-ffp-contract=off", "-fwrapv", "-fno-strict-aliasing", "-fno-math-errno"),
    *("-fvisibility=hidden", "-fno-exceptions", "-fno-rtti"),
    *(["-march=native"] if platform.machine() == "x86_64" else []),
)

# Reading the system's libraries would take the linker half of the time. Python has them loaded.
_LINK = ("-nostdlib", "-lgcc", "-fno-use-linker-plugin") if platform.system() == "Linux" else ()

_UNCHECKED = ("-O2", "-fpeel-loops")  # The nearest to `#pragma unroll`.

# These make every access call a hook of entry.h.
_GCC_CHECKS = (
    "-fsanitize=kernel-address,alignment,bounds",
    "--param=asan-instrumentation-with-call-threshold=0",
    "--param=asan-stack=0",
    "--param=asan-globals=0",
)
_CLANG_CHECKS = (
    "-fsanitize=alignment,array-bounds",
    "-fsanitize-coverage=func,trace-loads,trace-stores",
    "-fno-sanitize-link-runtime",
)


def runtime_source() -> str:
    return read_with_includes("emulator/runtime.cpp")


def compile_runtime(*flags: str) -> Path:
    # Hidden, or two copies of the runtime in one process would call each other's methods.
    options = ["-std=c++17", "-O2", "-fvisibility-inlines-hidden", *flags]
    return host_compiler().shared_library(runtime_source(), options)


def compile_kernel(source: str, name: str, checked: bool) -> Path:
    """A library whose function `emulated_kernel` describes the kernel to the runtime."""
    whole = "\n".join([_prelude(), '#line 1 "kernel"', source, f"EMULATOR_ENTRY({name})"])
    checks = _GCC_CHECKS if gcc_version(host_compiler()) else _CLANG_CHECKS
    flags = (
        ["-Og", "-fno-asynchronous-unwind-tables", "-DEMULATOR_CHECKS", *checks]
        if checked
        else _UNCHECKED
    )
    return host_compiler().shared_library(whole, [*flags, *KERNEL_FLAGS, "-w", *_LINK])


def headers(*names: str) -> str:
    return "\n".join(read_with_includes(f"emulator/{name}.h") for name in names)


@cache
def _prelude() -> str:
    return headers("machine", "language", "arithmetic", "entry")


@cache
def gcc_version(compiler: Compiler) -> int | None:
    """The major one, or None for clang."""
    command = [*compiler.command, "-dM", "-E", "-x", "c++", "-"]
    macros = subprocess.run(command, input=b"", capture_output=True).stdout
    version = re.search(rb"__GNUC__ (\d+)", macros)
    return int(version[1]) if version and b"__clang__" not in macros else None


def host_compiler() -> Compiler:
    compiler = find_compiler("c++")
    if compiler is None:
        raise DeviceError(
            "the GPU emulator needs a C++ compiler: install g++ or clang++, or name one in CXX"
        )
    return compiler
