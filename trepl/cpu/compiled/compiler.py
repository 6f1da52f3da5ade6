"""Builds and loads the C kernels, with the best flags that this machine's compiler takes."""

import ctypes
import os
import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any

from trepl.core.codegen.csource import arithmetic_header, read_source, types_header
from trepl.core.codegen.toolchain import CompileError, find_compiler
from trepl.core.dtypes import dtype, float32

# Without contraction and with wrapping integers, arithmetic equals NumPy's to the bit.
_REQUIRED = ("-O3", "-ffp-contract=off", "-fwrapv", "-fno-math-errno", "-fno-trapping-math", "-lm")
_KERNEL_FLAGS = {"contract": ("-ffp-contract=fast",), "pool": ("-pthread",)}
# Each is used if the probe builds and loads with it. macOS has no libmvec.
_OPTIONAL = (
    ("-march=native",),
    ("-fopenmp-simd",),
    ("-DLIBMVEC=1", "-lmvec"),
    ("-ULIBMVEC", "-DLIBMVEC=2"),
)
_CLANG_OPTIONAL = (("-fveclib=libmvec",),)  # It ignores the `simd` attribute in math.h.


def _load(
    name: str, compute: dtype, definitions: str, headers: Sequence[str], flags: tuple[str, ...]
) -> ctypes.CDLL:
    compiler = find_compiler("c")
    assert compiler
    parts = [
        types_header(),
        f"#define T_IS_FLOAT32 {int(compute is float32)}",
        read_source(__package__, "kernels/math.h"),
        arithmetic_header(compute),
        definitions,
        *(read_source(__package__, f"kernels/{header}.h") for header in ("loop", *headers)),
        read_source(__package__, f"kernels/{name}.c"),
    ]
    flags += _KERNEL_FLAGS.get(name, ())
    return ctypes.CDLL(str(compiler.shared_library("\n".join(parts), flags)), os.RTLD_NOW)


def _works(flags: tuple[str, ...]) -> bool:
    try:
        _load("probe", float32, "", (), flags)
    except (CompileError, OSError):
        return False
    return True


@cache
def working_flags() -> tuple[str, ...] | None:
    """None where no C can be built, and NumPy must serve."""
    compiler = find_compiler("c")
    if os.name != "posix" or compiler is None:
        return None
    optional = (*_OPTIONAL, *(_CLANG_OPTIONAL if "clang" in compiler.identity else ()))
    everything = sum(optional, _REQUIRED)
    if _works(everything):
        return everything
    flags: tuple[str, ...] = _REQUIRED
    if not _works(flags):
        return None
    for option in optional:
        if _works(flags + option):
            flags += option
    return flags


def kernel(name: str, compute: dtype, definitions: str, headers: Sequence[str]) -> Any:
    """The library built from a file of kernels/, or None if NumPy must serve."""
    flags = working_flags()
    if flags is None:
        return None
    try:
        return _load(name, compute, definitions, headers, flags)
    except (CompileError, OSError) as error:
        warnings.warn(f"NumPy stands in for a kernel that did not build: {error}", stacklevel=1)
        return None
