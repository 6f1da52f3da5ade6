"""NVIDIA's run-time compiler, through ctypes. The names are nvrtc.h's.

The library is loaded only when the cache lacks a result, or its version is asked for.
"""

import ctypes
import marshal
import re
from collections.abc import Iterable, Mapping, Sequence
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from trepl.core.activity import compiling
from trepl.core.codegen import cache as disk
from trepl.core.codegen.toolchain import CompileError
from trepl.core.errors import DeviceError
from trepl.gpu import toolkit

# A header from each of NVIDIA's packages: the runtime, crt, CCCL (in two folders) and cuRAND.
_LANDMARKS = ("cuda_fp16.h", "crt/mma.h", "nv/target", "cub/version.cuh", "curand_kernel.h")
_INCLUDE = re.compile(r"#\s*include\b")


class Compilation(NamedTuple):
    ptx: str
    cubin: bytes  # Empty for a virtual architecture, such as compute_75.
    log: str  # Warnings, and what `--ptxas-options=-v` reports.
    lowered_names: dict[str, str]  # The symbol of each name that was asked for.


class Nvrtc:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.major = int(path.suffix[1:])
        self.identity = _identity(path)

    def __str__(self) -> str:
        return "NVRTC {}.{}".format(*self.version)

    @cached_property
    def version(self) -> tuple[int, int]:
        major, minor = c_int(), c_int()
        self._call("nvrtcVersion", byref(major), byref(minor))
        return major.value, minor.value

    @cached_property
    def architectures(self) -> list[int]:
        count = c_int()
        self._call("nvrtcGetNumSupportedArchs", byref(count))
        numbers = (c_int * count.value)()
        self._call("nvrtcGetSupportedArchs", numbers)
        return list(numbers)

    @cached_property
    def include_folders(self) -> list[Path]:
        """NVIDIA's headers: beside the library, else in other wheels, else in the toolkit."""
        root = self.path.parent.parent
        siblings = sorted(root.parent.glob("cuda_*/")) if root.name == "cuda_nvrtc" else []
        roots = [root, *siblings, *toolkit.wheel_folders(), toolkit.toolkit_folder()]
        folders = [each / part for each in roots for part in ("include", "include/cccl")]
        found = (next((f for f in folders if (f / name).is_file()), None) for name in _LANDMARKS)
        return list(dict.fromkeys(filter(None, found)))

    def compile(
        self,
        source: str,
        architecture: str,
        options: Sequence[str] = (),
        *,
        names: Sequence[str] = (),
        headers: Mapping[str, str] | None = None,
        file_name: str = "kernel.cu",
        cached: bool = True,
    ) -> Compilation:
        """Compile for, say, "compute_75" (PTX) or "sm_90" (a cubin too). Raises CompileError.

        `names` are expressions such as "scale<float>" or "&counter". Each is instantiated.
        `headers` holds the text of files to include. The cache does not notice a change in a file
        of the caller's own on disk: pass `cached=False` with such an include path.
        """
        headers = headers or {}
        options = (f"--gpu-architecture={architecture}", *options)
        includes = any(map(_INCLUDE.search, (source, *headers.values())))
        compiler = (self.identity, self._headers_identity if includes else "")
        entry = disk.name_for(
            (source, repr((file_name, options, list(names), dict(headers))), *compiler), ".nvrtc"
        )
        if cached and (found := disk.find(entry)):
            return Compilation(*marshal.loads(found.read_bytes()))
        with compiling():
            if includes:
                options += tuple(f"--include-path={folder}" for folder in self.include_folders)
            compilation = self._compile(source, file_name, options, names, headers)
        if cached:
            disk.store(entry, marshal.dumps(tuple(compilation), 4))  # Which every Python reads.
        return compilation

    def _compile(
        self,
        source: str,
        file_name: str,
        options: Sequence[str],
        names: Sequence[str],
        headers: Mapping[str, str],
    ) -> Compilation:
        if self.version >= (12, 9):  # It would start the driver, to keep a second cache there.
            options = (*options, "--no-cache")
        program = c_void_p()
        files = len(headers), _strings(headers.values()), _strings(headers)
        self._call(
            "nvrtcCreateProgram", byref(program), source.encode(), file_name.encode(), *files
        )
        try:
            for name in names:
                self._call("nvrtcAddNameExpression", program, name.encode())
            status = self._library.nvrtcCompileProgram(program, len(options), _strings(options))
            log = self._text("ProgramLog", program)
            if status:
                raise CompileError(log or self._describe(status))
            lowered = {name: self._lowered_name(program, name) for name in names}
            ptx, cubin = self._text("PTX", program), self._output("CUBIN", program)
            return Compilation(ptx, cubin, log, lowered)
        finally:
            self._library.nvrtcDestroyProgram(byref(program))

    def _lowered_name(self, program: c_void_p, name: str) -> str:
        symbol = c_char_p()
        self._call("nvrtcGetLoweredName", program, name.encode(), byref(symbol))
        return (symbol.value or b"").decode()

    def _text(self, kind: str, program: c_void_p) -> str:
        return self._output(kind, program).rstrip(b"\0").decode(errors="replace")

    def _output(self, kind: str, program: c_void_p) -> bytes:
        size = c_size_t()
        self._call(f"nvrtcGet{kind}Size", program, byref(size))
        content = ctypes.create_string_buffer(size.value)
        if size.value:
            self._call(f"nvrtcGet{kind}", program, content)
        return content.raw

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._library, name)(*arguments):
            raise DeviceError(f"{name} failed: {self._describe(status)}")

    def _describe(self, status: int) -> str:
        return str(self._library.nvrtcGetErrorString(status).decode())

    @cached_property
    def _library(self) -> ctypes.CDLL:
        try:
            # NVRTC opens this by its bare name, and the loader does not search a wheel's folder.
            for builtins in self.path.parent.glob(f"libnvrtc-builtins.so.{self.major}.*"):
                ctypes.CDLL(str(builtins))
            library = ctypes.CDLL(str(self.path))
        except OSError as error:
            raise DeviceError(f"NVRTC does not load ({error})") from None
        library.nvrtcGetErrorString.restype = c_char_p
        return library

    @cached_property
    def _headers_identity(self) -> str:
        files = (folder / name for folder in self.include_folders for name in _LANDMARKS)
        return " ".join(_identity(file) for file in files if file.is_file())


@cache
def installed() -> list[Nvrtc]:
    """The first of each major version, newest first. A card's driver may need an older one."""
    found: dict[int, Nvrtc] = {}
    for path in toolkit.libraries("libnvrtc.so.[1-9][0-9]"):
        if path.is_file() and (each := Nvrtc(path)).major >= toolkit.OLDEST_MAJOR:
            found.setdefault(each.major, each)
    return [found[major] for major in sorted(found, reverse=True)]


def find() -> Nvrtc | None:
    return next(iter(installed()), None)


def require() -> Nvrtc:
    if found := find():
        return found
    raise cannot_run(why_missing())


def why_missing() -> str:
    if toolkit.has_wheels():
        return "NVRTC is not installed (trepl install-gpu nvrtc)"
    return "NVRTC, the CUDA compiler, needs Linux on x86-64 or AArch64"


def cannot_run(obstacle: str) -> DeviceError:
    return DeviceError(f"CUDA C cannot run here, because {obstacle}")


def _identity(file: Path) -> str:
    status = file.stat()
    return f"{file} {status.st_size} {status.st_mtime_ns}"


def _strings(texts: Iterable[str]) -> "ctypes.Array[c_char_p]":
    encoded = [text.encode() for text in texts]
    return (c_char_p * len(encoded))(*encoded)
