"""Builds a user's source for the host, with every access watched."""

import hashlib
import re
from functools import cache
from pathlib import Path

from trepl.core.codegen import csource
from trepl.core.codegen.toolchain import CompileError
from trepl.core.errors import DeviceError
from trepl.gpu.emulator.compiler import KERNEL_FLAGS, gcc_version, headers, host_compiler
from trepl.gpu.programs.probes import Unit
from trepl.gpu.programs.source import blank, code_of

# These make every access call a hook of hooks.h.
_GCC_WATCH = (
    "-fsanitize=thread,alignment,bounds-strict,integer-divide-by-zero,return",
    *("--param=tsan-instrument-func-entry-exit=0", "-Og", "-g1", "-fno-gnu-unique"),
    "--param=tsan-distinguish-volatile=1",
    *("-fno-diagnostics-show-caret", "-ftabstop=1", "-ftrack-macro-expansion=0"),
)
_CLANG_WATCH = (
    "-fsanitize=thread,alignment,array-bounds,integer-divide-by-zero,return",
    *("-fno-sanitize-link-runtime", "-O0", "-gline-tables-only", "-gdwarf-4"),
    *("-mllvm", "-tsan-instrument-func-entry-exit=0", "-mllvm", "-tsan-distinguish-volatile"),
    *("-mllvm", "-tsan-instrument-read-before-write", "-fno-caret-diagnostics"),
)
_INCLUDES = Path(__file__).parent / "include"
_WATCH = (
    *(f"-I{_INCLUDES}", "-U_FORTIFY_SOURCE", "-fstack-clash-protection", "-Werror=vla"),
    *("-fno-threadsafe-statics", "-Wl,-z,now,-z,defs,-Bsymbolic,--wrap=malloc"),
    *("-nodefaultlibs", "-lm", "-lc", "-lgcc"),  # Not the sanitiser's.
)
# Or a local variable that was never set would often hold 0, and give the right answer.
_POISONED_LOCALS = "-ftrivial-auto-var-init=pattern"
_UNSUPPORTED = re.compile(r"\b(?:asm|__asm|curand|cub|thrust|wmma|cudaTextureObject_t)(?![a-z])")


def compile_program(unit: Unit) -> Path:
    """A library with a user's kernels, and the names that probe.cuh exports."""
    parts = (_prelude(), unit.probe, _with_shared_bound(unit.text), unit.epilogue)
    flags = [*_watching_flags(), *KERNEL_FLAGS, *_WATCH]
    flags += ["-lstdc++"] * ("#include" in unit.text)
    own_structs = re.search(r"\b(struct|class|union|std)\b", code_of(unit.text))
    flags += [f"-DEMULATOR_OWN_STRUCTS={bool(own_structs):d}"]
    try:
        return host_compiler().shared_library("\n".join(parts), flags)
    except CompileError as error:
        refusal = unit.source.compile_error(str(error))
        if _UNSUPPORTED.search(code_of(unit.text)):
            refusal.add_note(
                "The emulator has no inline PTX, tensor cores, textures, CUB, Thrust or cuRAND."
            )
        raise refusal from None


def _watching_flags() -> tuple[str, ...]:
    version = gcc_version(host_compiler())
    if version is None:
        return (*_CLANG_WATCH, _POISONED_LOCALS)
    if version < 11:
        raise DeviceError(
            "to emulate your own kernels, name clang++, or g++ 11 or later, in CXX:"
            f" this is g++ {version}"
        )
    return _GCC_WATCH if version == 11 else (*_GCC_WATCH, _POISONED_LOCALS)


def _with_shared_bound(text: str) -> str:
    """Each `extern __shared__ float x[]` becomes a reference to the launch's shared memory."""
    pattern = r"(?:\bextern\b[\w \t()]*\b__shared__\b|\b__shared__\s+extern\b)[^;]*"
    for found in reversed(list(re.finditer(pattern, code_of(text)))):
        words = r"\b(extern|__shared__|(alignas|__align__)\s*\((\([^()]*\)|[^()])*\))(?!\w)"
        plain = re.sub(words, lambda word: blank(word[0]), found[0])
        array = r"(\w+)\s*(\[\s*\](?:\s*\[[^]]*\])*)"
        bound = re.sub(array, r"(&\1)\2 = emulator::DynamicShared{}", plain)
        if bound == plain:  # It has a size, so nvcc takes it for a static array.
            bound = found[0].replace("extern", blank("extern"), 1)
        text = text[: found.start()] + bound + text[found.end() :]
    # nvcc takes these in either order.
    return re.sub(r"\b(__shared__[ \t]+)(alignas\([^()]*\)[ \t]+)", r"\2\1", text)


@cache
def _prelude() -> str:
    macros = sorted(set(re.findall(r"^#define (\w+)", csource.types_header(), re.MULTILINE)))
    # The cache must see a change to these too.
    included = "".join(path.read_text("utf-8") for path in sorted(_INCLUDES.rglob("*.h")))
    parts = (
        f"// {hashlib.sha256(included.encode()).hexdigest()}",
        headers("standard", "machine", "language", "entry"),
        f"namespace emulator {{\n{csource.types_header()}\n}}",
        *(f"#undef {macro}" for macro in macros),
        headers("hooks", "vectors", "intrinsics", "exports"),
    )
    return "\n".join(parts)
