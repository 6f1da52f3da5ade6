"""CUDA C to machine code: by NVRTC, which is ten times quicker, or else by nvcc."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

from trepl.core.codegen.cache import cached_file, content_of
from trepl.core.codegen.toolchain import CompileError
from trepl.core.errors import DeviceError
from trepl.gpu import nvrtc
from trepl.gpu.nvrtc import Nvrtc
from trepl.gpu.toolkit import find_nvcc

# Nothing is fused that the source does not fuse, so arithmetic equals the CPU's bit for bit.
OPTIONS = ("--std=c++17", "--fmad=false")


CudaCompiler: TypeAlias = "Nvrtc | Nvcc"


class Nvcc:
    def __init__(self, program: str) -> None:
        self._program = program
        status = os.stat(program)
        self.identity = f"{os.path.realpath(program)} {status.st_size} {status.st_mtime_ns}"
        release = re.search(r"release (\d+)", self._output_of("--version"))
        self.major = int(release[1]) if release else 0
        codes = re.findall(r"sm_(\d+)", self._output_of("--list-gpu-code"))
        self.architectures = [int(code) for code in codes]

    def _output_of(self, option: str) -> str:
        return subprocess.run([self._program, option], capture_output=True, text=True).stdout

    def compile(
        self, source: str, architecture: int, options: Sequence[str] = OPTIONS, kind: str = "cubin"
    ) -> bytes:
        """A "cubin", or "ptx"."""
        import pycuda.compiler
        import pycuda.driver

        try:
            output: bytes = pycuda.compiler.compile(
                source,
                nvcc=self._program,
                options=[*options, "--disable-warnings"],
                no_extern_c=True,
                arch=f"sm_{architecture}",
                cache_dir=False,
                target=kind,
            )
        except pycuda.driver.CompileError as error:
            raise CompileError(error.stderr or str(error)) from None
        return output


def _installed() -> Iterator[CudaCompiler]:
    yield from nvrtc.installed()
    if program := find_nvcc():
        yield Nvcc(program)


def suitable_compilers(driver_major: int, architecture: int) -> Iterator[CudaCompiler]:
    """The quickest first. A driver loads the cubins of toolkits up to its own major version."""
    for compiler in _installed():
        if compiler.major <= driver_major and architecture in compiler.architectures:
            yield compiler


def choose_compiler(driver_major: int, architecture: int) -> CudaCompiler:
    if compiler := next(suitable_compilers(driver_major, architecture), None):
        return compiler
    advice = "run trepl install-gpu"
    if program := find_nvcc():
        major = Nvcc(program).major
        flaw = "is newer than the driver" if major > driver_major else "does not know this card"
        advice = f"{program}, of CUDA {major}, {flaw}: {advice}"
    raise DeviceError(
        f"there is no CUDA compiler for sm_{architecture} and a CUDA {driver_major} driver"
        f" ({advice})"
    )


def cached_cubin(
    compiler: CudaCompiler, source: str, architecture: int, options: Sequence[str] = OPTIONS
) -> bytes:
    """Machine code for, say, architecture 90. Raises CompileError."""
    if isinstance(compiler, Nvrtc):
        return compiler.compile(source, f"sm_{architecture}", options).cubin
    return cached_output(compiler, source, architecture, options, "cubin")


def cached_output(
    compiler: Nvcc, source: str, architecture: int, options: Sequence[str], kind: str
) -> bytes:
    def build(target: Path) -> None:
        target.write_bytes(compiler.compile(source, architecture, options, kind))

    key = (source, *options, compiler.identity, str(architecture))
    return content_of(cached_file(key, f".{kind}", build))
