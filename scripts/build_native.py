"""Build the C extension, the CPU's kernels and the GPU emulator, in place or for a wheel.

Only what has changed is compiled. It honours CC, CPPFLAGS, CFLAGS and LDFLAGS, and on macOS
ARCHFLAGS and MACOSX_DEPLOYMENT_TARGET. Without a compiler it says so and builds nothing.
"""

import argparse
import hashlib
import os
import platform
import runpy
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
NATIVE, KERNELS = Path("trepl/native"), Path("trepl/cpu/compiled")
EMULATOR = Path("trepl/gpu/emulator")

# To import them would be to import trepl, and with it NumPy, which an install does not have yet.
sources = SimpleNamespace(**runpy.run_path(str(ROOT / NATIVE / "sources.py")))
instruction_sets = SimpleNamespace(**runpy.run_path(str(ROOT / KERNELS / "instruction_sets.py")))

_COMMON_FLAGS = ("-fPIC", "-pthread", "-Wall", "-Werror=implicit-function-declaration")
_INEXACT_FLAGS = {"-Ofast", "-ffast-math", "-ffinite-math-only", "-funsafe-math-optimizations"}
# The wide vectors show an assembler that is older than the compiler.
_PROBE = """
#include <math.h>
#include <pthread.h>
typedef float floats __attribute__((vector_size(64)));
void probe(floats *x) { *x *= *x; }
"""
_STAMP = 'const {} __attribute__((visibility("default"))) = {};\n'


class BuildError(Exception):
    """The build failed, although this machine has what it needs."""


class Binary(NamedTuple):
    path: Path  # From the root, as are the sources.
    sources: list[Path]
    flags: list[str]
    link_flags: list[str]
    architectures: list[str]  # For `-arch`, on macOS.
    is_optional: bool = False

    @property
    def all_flags(self) -> list[str]:
        return [*self.flags, *(word for name in self.architectures for word in ("-arch", name))]


def _words(variable: str) -> list[str]:
    return shlex.split(os.environ.get(variable, ""))


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


# What to build.


def _macos_architectures() -> list[str]:
    """This machine's unless ARCHFLAGS says otherwise, even under a universal Python."""
    return sorted(set(_words("ARCHFLAGS")) - {"-arch"}) or [platform.machine()]


def _macos_version() -> tuple[int, int]:
    """The oldest that the binaries run on."""
    variable = "MACOSX_DEPLOYMENT_TARGET"
    text = os.environ.get(variable) or sysconfig.get_config_var(variable) or platform.mac_ver()[0]
    major, minor, *_ = map(int, f"{text}.0".split("."))
    return max((major, minor), (11, 0) if _macos_architectures() == ["arm64"] else (10, 9))


def macos_tag() -> str:
    (major, minor), architectures = _macos_version(), _macos_architectures()
    name = "universal2" if len(architectures) > 1 else architectures[0]
    return f"macosx_{major}_{minor if major == 10 else 0}_{name}"  # As pip spells them.


def _flags(defaults: Sequence[str], required: Sequence[str]) -> list[str]:
    """The user's flags override the defaults, but not those that the results depend on."""
    chosen = [*_words("CPPFLAGS"), *_words("CFLAGS")]
    if inexact := _INEXACT_FLAGS.intersection([*chosen, *_words("LDFLAGS")]):
        raise BuildError(f"trepl needs IEEE arithmetic: remove {min(inexact)} from the flags")
    if sys.platform == "darwin":
        required = [*required, "-mmacosx-version-min={}.{}".format(*_macos_version())]
    return [*_COMMON_FLAGS, *defaults, *chosen, *required]


def _c_files(folder: Path) -> list[Path]:
    return sorted(path.relative_to(ROOT) for path in (ROOT / folder).glob("[!.]*.c"))


def _extension(for_wheel: bool) -> Binary:
    on_macos = sys.platform == "darwin"
    headers = dict.fromkeys(f"-I{sysconfig.get_path(name)}" for name in ("include", "platinclude"))
    defaults = ["-O2", "-DNDEBUG", "-fvisibility=hidden", *headers, *([] if for_wheel else ["-g"])]
    return Binary(
        NATIVE / f"_extension{sysconfig.get_config_var('EXT_SUFFIX')}",
        _c_files(NATIVE / "c"),
        _flags(defaults, ["-fno-strict-aliasing", "-ffp-contract=off"]),
        ["-bundle", "-undefined", "dynamic_lookup"] if on_macos else ["-shared"],
        _macos_architectures() if on_macos else [],
    )


def _kernels(instruction_set: Any, machines: list[str]) -> Binary:
    level = [flag for flag in instruction_sets.FLAGS if flag.startswith("-O")]
    arithmetic = [flag for flag in instruction_sets.FLAGS if flag not in level]
    flags = _flags([*level, "-Itrepl/core/codegen/c"], [*arithmetic, *instruction_set.flags])
    on_macos = sys.platform == "darwin"
    # A kernel that shares its name with something in libc must still be the one that is called.
    link_flags = ["-dynamiclib"] if on_macos else ["-shared", "-Wl,-Bsymbolic"]
    return Binary(
        KERNELS / instruction_set.file_name,
        _c_files(KERNELS / "prebuilt"),
        flags,
        link_flags,
        machines if on_macos else [],
        is_optional=bool(instruction_set.flags),
    )


def _interpreters(chosen: Iterable[Any]) -> list[Binary]:
    """For Linux alone, like NVRTC. Their rows are too short to gain much from AVX-512."""
    sets = [each for each in chosen if each.name != "avx512"] if sys.platform == "linux" else []
    defaults = ["-O3", "-fvisibility=hidden"]
    required = [flag for flag in instruction_sets.FLAGS if not flag.startswith("-O")]
    return [
        Binary(
            EMULATOR / each.interpreter_name,
            _c_files(EMULATOR / "c"),
            _flags(defaults, [*required, "-fno-strict-aliasing", *each.flags]),
            ["-shared", "-Wl,-Bsymbolic"],
            [],
            is_optional=bool(each.flags),
        )
        for each in sets
    ]


def binaries(for_wheel: bool, only_best: bool = False) -> list[Binary]:
    """The extension, and for each instruction set a library of kernels and the PTX interpreter."""
    machines_by_set: dict[Any, list[str]] = {}
    for machine in _macos_architectures() if sys.platform == "darwin" else [platform.machine()]:
        for each in instruction_sets.BY_MACHINE.get(machine, instruction_sets.BASELINE):
            machines_by_set.setdefault(each, []).append(machine)
    chosen = instruction_sets.runnable_here()[:1] if only_best else machines_by_set
    planned = [_extension(for_wheel), *(_kernels(each, machines_by_set[each]) for each in chosen)]
    if only_best:
        planned += _interpreters(instruction_sets.runnable_here())[:1]
    else:
        planned += _interpreters(machines_by_set)
    common = ["-lm", *_words("LDFLAGS"), *(["-Wl,-S"] if for_wheel else [])]  # No debug info.
    return [each._replace(link_flags=[*each.link_flags, *common]) for each in planned]


# How to build it.


def find_compiler() -> list[str]:
    """As at run time: the one that CC names, else the first on the PATH. Empty if there is none."""
    candidates = [_words("CC")] if _words("CC") else [["cc"], ["gcc"], ["clang"]]
    for program, *options in candidates:
        if found := shutil.which(program):
            return [os.path.abspath(found), *options]
    return []


class Builder:
    def __init__(self, compiler: list[str], destination: Path, objects: Path) -> None:
        self._compiler, self._destination, self._objects = compiler, destination, objects
        status = os.stat(compiler[0])  # Its size and date stand for its version.
        self._identity = (compiler, status.st_size, status.st_mtime_ns)
        self._checksum = sources.checksum()

    def _run(self, *arguments: str | Path, source: str = "") -> subprocess.CompletedProcess[bytes]:
        command = [*self._compiler, *map(str, arguments)]
        try:
            done = subprocess.run(command, input=source.encode(), capture_output=True, cwd=ROOT)
        except OSError as error:
            raise BuildError(f"{command[0]} does not run: {error}") from None
        if done.returncode:
            raise BuildError(f"{shlex.join(command)}\n{done.stderr.decode(errors='replace')}")
        return done

    def accepts(self, flags: Sequence[str]) -> bool:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                self._run(*flags, "-shared", "-o", f"{scratch}/probe", "-xc", "-", source=_PROBE)
            except BuildError:
                return False
        return True

    def _recipe(self, binary: Binary) -> str:
        return _digest(self._identity, self._checksum, binary)

    def is_current(self, binary: Binary) -> bool:
        target = self._destination / binary.path
        return target.exists() and self._recipe(binary).encode() in target.read_bytes()

    def _compile(self, binary: Binary, source: Path) -> Path:
        """An object is named by all that it depends on, so one that exists is right."""
        views = [["-arch", name] for name in binary.architectures] or [[]]  # -E takes only one.
        texts = [self._run(*binary.flags, *view, "-E", source).stdout for view in views]
        folder = self._objects / binary.path.name
        target = folder / f"{source.stem}.{_digest(self._identity, binary.all_flags, texts)}.o"
        if not target.exists():
            folder.mkdir(parents=True, exist_ok=True)
            for outdated in folder.glob(f"{source.stem}.*"):
                outdated.unlink(missing_ok=True)
            unfinished = target.with_suffix(".part")
            warnings = self._run(*binary.all_flags, "-c", source, "-o", unfinished).stderr
            sys.stderr.write(warnings.decode(errors="replace"))
            unfinished.replace(target)
        return target

    def _link(self, binary: Binary, objects: list[Path]) -> None:
        """By a rename, since a running session may have the old file mapped."""
        stamp = _STAMP.format("unsigned source_checksum", f"{self._checksum}u")
        stamp += _STAMP.format("char build_recipe[]", f'"{self._recipe(binary)}"')
        target = self._destination / binary.path
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".linking", dir=target.parent) as scratch:
            stamp_file, fresh = Path(scratch, "stamp.c"), Path(scratch, target.name)
            stamp_file.write_text(stamp, encoding="ascii")
            self._run(*binary.all_flags, stamp_file, *objects, "-o", fresh, *binary.link_flags)
            fresh.replace(target)

    def build(self, wanted: list[Binary]) -> None:
        # The longest sources go first, so that no core is left alone with one at the end.
        jobs = [(binary, source) for binary in wanted for source in binary.sources]
        jobs.sort(key=lambda job: -(ROOT / job[1]).stat().st_size)
        objects: dict[Path, list[Path]] = {binary.path: [] for binary in wanted}
        pool = ThreadPoolExecutor(_core_count())
        try:
            futures = {pool.submit(self._compile, *job): job[0].path for job in jobs}
            for future in as_completed(futures):
                objects[futures[future]].append(future.result())
        finally:
            pool.shutdown(cancel_futures=True)
        for binary in reversed(wanted):  # The extension last: if it is current, all are.
            self._link(binary, sorted(objects[binary.path]))


def _core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _without_native_code(reason: str) -> list[Path]:
    if sources.is_wanted():
        raise BuildError(f"TREPL_NATIVE=1 needs the C extension, but {reason}")
    print(f"trepl's C extension was not built: {reason}. NumPy will do its work.", file=sys.stderr)
    return []


def build(wheel_folder: Path | None = None, only_best: bool = False) -> list[Path]:
    """Into that folder, or else in place. Returns the binaries, or none if it cannot be done."""
    if sources.is_wanted() is False:
        return _without_native_code("TREPL_NATIVE is 0")
    if obstacle := sources.obstacle():
        return _without_native_code(obstacle[0])
    if not (compiler := find_compiler()):
        return _without_native_code("no C compiler was found")
    destination = wheel_folder or ROOT
    builder = Builder(compiler, destination, destination / "build/objects")
    planned = binaries(wheel_folder is not None, only_best)
    outdated = [each for each in planned if not builder.is_current(each)]
    if outdated and not builder.accepts(["-fPIC"]):
        return _without_native_code(f"{compiler[0]} cannot build a library")
    for each in [each for each in outdated if each.is_optional]:
        if not builder.accepts(each.all_flags):
            print(f"{each.path.name} is left out: the compiler refuses its flags.", file=sys.stderr)
            outdated.remove(each)
            planned.remove(each)
    if outdated:
        print(f"Building {', '.join(each.path.name for each in outdated)}...", file=sys.stderr)
        try:
            builder.build(outdated)
        except BuildError as error:
            advice = "With TREPL_NATIVE=0, trepl installs without its C code, and is slower."
            raise BuildError(f"trepl's C code did not build:\n{error}\n{advice}") from None
    return [each.path for each in planned]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--best", action="store_true", help="only this processor's best kernels")
    try:
        build(only_best=parser.parse_args().best)
    except BuildError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
