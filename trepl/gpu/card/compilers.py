"""CUDA C to machine code: by NVRTC, which is ten times quicker, or else by nvcc."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from trepl.core.codegen.cache import cached_file
from trepl.core.codegen.toolchain import CompileError
from trepl.core.errors import DeviceError

# Nothing is fused that the source does not fuse, so arithmetic equals the CPU's bit for bit.
OPTIONS = ("--std=c++17", "--fmad=false")


class CudaCompiler(Protocol):
    identity: str
    major: int
    architectures: list[int]

    def compile(self, source: str, architecture: int, options: Sequence[str] = OPTIONS) -> bytes:
        """A cubin for, say, architecture 90. Raises CompileError."""


class Nvrtc:
    def __init__(self) -> None:
        """Raises ImportError without the bindings, and RuntimeError without the library."""
        from cuda.bindings import nvrtc

        self._nvrtc: Any = nvrtc
        self.major, minor = self._call("nvrtcVersion")
        (self.architectures,) = self._call("nvrtcGetSupportedArchs")
        self.identity = f"NVRTC {self.major}.{minor}"
        # Newer versions keep a second cache, in the driver.
        self._options = ("--no-cache",) if (self.major, minor) >= (12, 9) else ()

    def compile(self, source: str, architecture: int, options: Sequence[str] = OPTIONS) -> bytes:
        target = f"--gpu-architecture=sm_{architecture}"
        flags = [each.encode() for each in (*options, *self._options, target)]
        (program,) = self._call("nvrtcCreateProgram", source.encode(), b"kernel", 0, [], [])
        try:
            (status,) = self._nvrtc.nvrtcCompileProgram(program, len(flags), flags)
            if status:
                log = self._fetch("ProgramLog", program)
                raise CompileError(log.rstrip(b"\0").decode(errors="replace"))
            return self._fetch("CUBIN", program)
        finally:
            self._nvrtc.nvrtcDestroyProgram(program)

    def _fetch(self, what: str, program: object) -> bytes:
        (size,) = self._call(f"nvrtcGet{what}Size", program)
        content = bytearray(size)
        self._call(f"nvrtcGet{what}", program, content)
        return bytes(content)

    def _call(self, name: str, *arguments: object) -> list[Any]:
        status, *results = getattr(self._nvrtc, name)(*arguments)
        if status:
            raise DeviceError(f"{name} failed: {status.name}")
        return list(results)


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

    def compile(self, source: str, architecture: int, options: Sequence[str] = OPTIONS) -> bytes:
        import pycuda.compiler
        import pycuda.driver

        try:
            cubin: bytes = pycuda.compiler.compile(
                source,
                nvcc=self._program,
                options=[*options, "--disable-warnings"],
                no_extern_c=True,
                arch=f"sm_{architecture}",
                cache_dir=False,
            )
        except pycuda.driver.CompileError as error:
            raise CompileError(error.stderr or str(error)) from None
        return cubin


def find_nvcc() -> str | None:
    toolkit = Path(os.environ.get("CUDA_HOME") or "/usr/local/cuda")
    return shutil.which("nvcc") or shutil.which("nvcc", path=toolkit / "bin")


def _installed() -> Iterator[CudaCompiler]:
    with suppress(ImportError, RuntimeError):
        yield Nvrtc()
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
    advice = "put nvcc on the PATH"
    if program := find_nvcc():
        major = Nvcc(program).major
        flaw = "is newer than the driver" if major > driver_major else "does not know this card"
        advice = f"{program}, of CUDA {major}, {flaw}: put another nvcc first on the PATH"
    raise DeviceError(
        f"there is no CUDA compiler for sm_{architecture} and a CUDA {driver_major} driver"
        f" ({advice})"
    )


def cached_cubin(
    compiler: CudaCompiler, source: str, architecture: int, options: Sequence[str] = OPTIONS
) -> bytes:
    def build(target: Path) -> None:
        target.write_bytes(compiler.compile(source, architecture, options))

    key = (source, *options, compiler.identity, str(architecture))
    return cached_file(key, ".cubin", build).read_bytes()
