"""Compiling a whole program with nvcc. Each source's object is cached, and so is the result."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from trepl.core.activity import compiling
from trepl.core.codegen import cache
from trepl.core.codegen.toolchain import CompileError, find_compiler, run_compiler
from trepl.core.errors import DeviceError
from trepl.gpu import toolkit
from trepl.gpu.emulator.library import CAPABILITY

_SUFFIXES = (".cu", ".cpp", ".cc", ".cxx", ".c")
_SUPPORT = [Path(__file__).with_name(name) for name in ("crash.c", "versioned.c")]
_ENVIRONMENT = ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH", "LIBRARY_PATH")

# What the emulator settles for itself: the target, and NVIDIA's libraries.
_TARGETS = re.compile(r"(-arch|--gpu-architecture|-gencode|--generate-code|-code|--gpu-code)(=.*)?")
_LIBRARIES = re.compile(r"-l(cuda|cudart(_static)?|cudadevrt|cublas(Lt)?|curand|cufft|cusparse)")
_RELOCATABLE = re.compile(r"(-rdc|--relocatable-device-code)(=true)?|-dc|--device-c")
_WHEELS = {"cublas": "trepl install-gpu cublas", "curand": "pip install nvidia-curand"}


class Text(NamedTuple):
    """A source that is in no file."""

    name: str
    content: str


def is_source(word: str) -> bool:
    return not word.startswith("-") and word.lower().endswith(_SUFFIXES)


def build_for_card(main: Path | Text, words: Sequence[str], architecture: int) -> Path:
    """An executable. `words` are further sources, and nvcc's flags."""
    flags = [word for word in words if not is_source(word)]
    if not any(map(_TARGETS.fullmatch, flags)):
        flags.append(f"-arch=sm_{architecture}")
    nvcc = Nvcc()
    # A wheel's cuBLAS has no name that -lcublas would find.
    libraries = [f"-L{nvcc.root / 'lib'}", "-Xlinker=--as-needed"]
    for name in ("cublas", "cublasLt"):
        if path := next(toolkit.libraries(f"lib{name}.so.[1-9][0-9]"), None):
            flags = [flag for flag in flags if flag != f"-l{name}"]
            libraries += [f"-L{path.parent}", f"-l:{path.name}", f"-Xlinker=-rpath={path.parent}"]
    objects = [nvcc.compile(source, flags) for source in _sources(main, words)]
    executable = nvcc.link(objects, [*flags, *libraries])
    executable.chmod(0o700)
    return executable


def build_for_emulator(main: Path | Text, words: Sequence[str], *, is_checked: bool) -> Path:
    """A shared library with the kernels' PTX, which leaves CUDA's functions undefined."""
    flags = [
        *_emulators_flags([word for word in words if not is_source(word)]),
        *("-arch=compute_{}{}".format(*CAPABILITY), "--no-compress", "-Xcompiler=-fPIC,-g1"),
    ]
    nvcc = Nvcc()
    device = ["-G"] if is_checked else ["-lineinfo"]
    objects = [nvcc.compile(source, [*flags, *device]) for source in _sources(main, words)]
    objects += [nvcc.compile(source, ["-Xcompiler=-fPIC"]) for source in _SUPPORT]
    # Its own functions must win over any namesakes in Python's process.
    linking = ["-shared", "-cudart=none", "-cudadevrt=none", "-Xlinker=-Bsymbolic"]
    return nvcc.link(objects, [*flags, *linking, "--no-device-link"])


def _sources(main: Path | Text, words: Sequence[str]) -> list[Path | Text]:
    others = (Path(word).absolute() for word in words if is_source(word))
    return list(dict.fromkeys([main.absolute() if isinstance(main, Path) else main, *others]))


def _emulators_flags(flags: Sequence[str]) -> Iterator[str]:
    rest = iter(flags)
    for flag in rest:
        if _RELOCATABLE.fullmatch(flag):
            raise DeviceError(f"{flag}: the emulator does not link device code between files")
        if _TARGETS.fullmatch(flag):
            if "=" not in flag:
                next(rest, None)
        elif not _LIBRARIES.fullmatch(flag) and flag not in ("-G", "-lineinfo"):
            yield flag


class Nvcc:
    def __init__(self) -> None:
        if not (program := toolkit.find_nvcc()):
            raise DeviceError(
                "a program with main() needs nvcc. To install it, run: trepl install-gpu nvcc"
            )
        if not (host := find_compiler("c++")):
            raise DeviceError("nvcc needs a C++ compiler for the host's code: install g++")
        self._program, self.root = program, Path(program).resolve().parent.parent
        status = os.stat(program)
        self._identity = (
            *(f"{self.root} {status.st_size} {status.st_mtime_ns}", host.identity),
            *(os.environ.get(name, "") for name in _ENVIRONMENT),
        )

    def compile(self, source: Path | Text, flags: Sequence[str]) -> Path:
        """As in ccache, the files that the last compilation read tell whether its object holds."""
        name, text = _including(source)
        if isinstance(source, Text):
            flags = [*flags, "-I."]
        if source not in _SUPPORT:
            flags = [*flags, *_headers_of_wheels()]
        folder = "" if source in _SUPPORT else os.getcwd()  # Flags may name paths from there.
        key = (name, text, folder, *flags, *self._identity)
        manifest = cache.name_for(key, ".inputs")
        if listed := cache.find(manifest):
            inputs = cache.content_of(listed).split(b"\0")
            if found := cache.find(cache.name_for([*key, *_digests(inputs)], ".o")):
                return found
        with compiling(), tempfile.TemporaryDirectory() as scratch:
            unit, target, rule = (Path(scratch, each) for each in (name, "unit.o", "unit.d"))
            unit.write_bytes(os.fsencode(text))
            start = unit.stat().st_mtime_ns
            self._run([*flags, "-MD", "-MF", rule, "-c", unit, "-o", target], scratch)
            inputs = [each for each in _prerequisites(rule) if each != bytes(unit)]
            digests = _digests(inputs)
            if any(os.stat(each).st_mtime_ns > start for each in inputs):
                digests.append(scratch)  # It was saved meanwhile, so this object serves once.
            cache.store(manifest, b"\0".join(inputs))
            return cache.store(cache.name_for([*key, *digests], ".o"), target.read_bytes())

    def link(self, objects: Sequence[Path], flags: Sequence[str]) -> Path:
        def build(target: Path) -> None:
            self._run([*objects, *flags, "-o", target], str(target.parent))

        archives = [os.fsencode(flag) for flag in flags if os.path.isfile(flag)]
        key = [*map(str, objects), *flags, *_digests([*archives, *_static_libraries(flags)])]
        return cache.cached_file([*key, *self._identity], ".program", build)

    def _run(self, arguments: Sequence[str | Path], scratch: str) -> None:
        try:
            run_compiler([self._program, *map(str, arguments)], "", Path(scratch))
        except CompileError as error:
            raise CompileError(_tidy(str(error), scratch)) from None


def _including(source: Path | Text) -> tuple[str, str]:
    """A file that stands for the source. nvcc gives a file's name to a shell, `$(...)` and all."""
    suffix = Path(source.name).suffix.lower()
    name = re.sub(r"\W", "_", Path(source.name).stem, flags=re.ASCII) + suffix
    if isinstance(source, Text):
        return name, f'#line 1 "{source.name}"\n{source.content}\n'
    if re.search(r'["\n]', str(source)):
        raise CompileError(f"C cannot name a file with a quote or a line break: {str(source)!r}")
    return name, f'#include "{source}"\n'


def _headers_of_wheels() -> list[str]:
    """cuBLAS's and cuRAND's, which nvcc's own folder may lack. They are searched last."""
    folders = (folder.absolute() / "include" for folder in toolkit.wheel_folders())
    found = (each for each in folders if any((each / f"{n}.h").is_file() for n in _WHEELS))
    return [f"-Xcompiler=-idirafter,{folder}" for folder in found]


def _prerequisites(rule: Path) -> list[bytes]:
    """Of a makefile's rule, with one to a line. The system's headers go with the compilers."""
    lines = rule.read_bytes().split(b" : ", 1)[1].splitlines()
    names = (line.strip().removesuffix(b" \\").replace(b"\\ ", b" ") for line in lines)
    return [name for name in names if os.path.isfile(name) and not is_systems(os.fsdecode(name))]


def is_systems(file: str) -> bool:
    """Whether a header came with a compiler."""
    return file.startswith(("/usr/include/", "/usr/lib/")) or "/bin/../" in file


def _static_libraries(flags: Sequence[str]) -> list[bytes]:
    folders, names = ([f[2:] for f in flags if f.startswith(each)] for each in ("-L", "-l"))
    return [bytes(Path(folder, f"lib{name}.a")) for folder in folders for name in names]


def _digests(files: Sequence[bytes]) -> list[str]:
    digests = []
    for file in files:
        with suppress(OSError), open(file, "rb") as content:
            digests.append(hashlib.sha256(file + content.read()).hexdigest())
    return digests


def _tidy(log: str, scratch: str) -> str:
    """Without the file that stood for the source, and with the cure for a missing header."""
    folder = re.escape(scratch)
    log = re.sub(
        rf"^In file included from {folder}.*\n|,\n +from {folder}.*(?=:$)", "", log, flags=re.M
    )
    log = re.sub(rf' in the compilation of "{folder}.*"', "", log)
    log = log.replace(os.path.join(os.getcwd(), ""), "").strip()
    for library, command in _WHEELS.items():
        if re.search(rf"\b{library}\w*\.h: No such file", log):
            return f"{log}\nTo install it, run: {command}"
    return log
