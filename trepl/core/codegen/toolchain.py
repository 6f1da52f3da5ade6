"""The host's C and C++ compilers."""

import os
import platform
import shlex
import shutil
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from trepl.core.codegen.cache import cached_file

Language = Literal["c", "c++"]

_CANDIDATES = {"c": ("CC", ("cc", "gcc", "clang")), "c++": ("CXX", ("c++", "g++", "clang++"))}


class CompileError(RuntimeError):
    """A compiler refused its source. The message is the compiler's own."""


@dataclass(frozen=True)
class Compiler:
    language: Language
    command: tuple[str, ...]
    identity: str

    def shared_library(self, source: str, flags: Sequence[str]) -> Path:
        """Compile `source`, or find it in the cache. The flags may name libraries."""

        def build(target: Path) -> None:
            run_compiler(self.library_command(target, flags), source, target.parent)

        return cached_file(self.cache_key(source, flags), ".so", build)

    def library_command(self, target: Path, flags: Sequence[str]) -> list[str]:
        """It reads the source from standard input."""
        options = ["-shared", "-fPIC", "-pipe", "-o", str(target), "-x", self.language]
        return [*self.command, *options, "-", *flags]

    def cache_key(self, source: str, flags: Sequence[str]) -> tuple[str, ...]:
        return source, *flags, self.identity, _processor()


def run_compiler(command: Sequence[str], source: str, scratch: Path) -> None:
    """In its own process group: a Ctrl-C that is meant for another thread must not fail it."""
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        env=os.environ | {"TMPDIR": str(scratch)},
        process_group=0,
    ) as compiler:
        try:
            messages, _ = compiler.communicate(source)
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(compiler.pid, signal.SIGKILL)
            raise
    if compiler.returncode:
        raise CompileError(messages or f"{command[0]} ended with status {compiler.returncode}")


@cache
def find_compiler(language: Language) -> Compiler | None:
    """The compiler that `CC` or `CXX` names, else the first on the PATH."""
    variable, names = _CANDIDATES[language]
    chosen = shlex.split(os.environ.get(variable, ""))
    for program, *options in [chosen] if chosen else [[name] for name in names]:
        if found := shutil.which(program):
            # The file's size and date stand for its version, which would take a process to ask.
            status = os.stat(found)
            identity = f"{os.path.realpath(found)} {options} {status.st_size} {status.st_mtime_ns}"
            return Compiler(language, (found, *options), identity)
    return None


@cache
def _processor() -> str:
    """What `-march=native` depends on: a home folder may be shared by unlike machines."""
    from numpy._core._multiarray_umath import __cpu_features__

    features = sorted(name for name, present in __cpu_features__.items() if present)
    return " ".join([platform.system(), platform.machine(), *platform.libc_ver(), *features])
