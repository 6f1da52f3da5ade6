"""A user's CUDA C to PTX, in one way for a card and for the emulator."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

from trepl.core.codegen.toolchain import CompileError
from trepl.gpu.nvrtc import Compilation, Nvrtc
from trepl.gpu.programs.declarations import shared_in_functions
from trepl.gpu.programs.probes import Unit
from trepl.gpu.programs.source import FILE
from trepl.gpu.sources import read_with_includes

OPTIONS = ("--std=c++17",)  # Unlike the library's, users' kernels may use FMA, as usual.
SHARED_TYPE_PREFIX = "trepl_type_of_"
# The prelude divides by zero for INFINITY, and libcu++ defines its limits again.
_QUIET = "--diag-suppress=39,47"

# NVRTC has no standard headers. What device code may use of these is in the prelude, or built in.
_C_HEADERS = "assert float inttypes limits math stddef stdint stdio stdlib string time"
_EMPTY_HEADERS = (
    *(header for name in _C_HEADERS.split() for header in (f"{name}.h", f"c{name}")),
    *("memory.h", "stdbool.h", "unistd.h", "sys/time.h", "sys/types.h"),
    *("chrono", "fstream", "iomanip", "iostream", "random", "sstream", "string", "vector"),
    *("algorithm", "cuda.h", "cuda_runtime.h", "cuda_runtime_api.h"),
    *("device_functions.h", "device_launch_parameters.h", "vector_functions.h", "vector_types.h"),
)
_PLAIN_HEADERS = ("cuda_bf16.h", "cuda_fp16.h", "math_constants.h", "mma.h")
# NVIDIA's libcu++ has these, under other names.
_LIBCUDACXX_HEADERS = (
    "array",
    "complex",
    "functional",
    "limits",
    "tuple",
    "type_traits",
    "utility",
)
_HOST_FUNCTION = re.compile(
    r"error: A function .* JIT mode.*\n(.*)"
)  # With the line that it quotes.
_ON_DEVICE = "--device-as-default-execution-space"
_INCLUDED = re.compile(r'#\s*include\s*[<"]([^>"\n]+)')


def with_prelude(text: str) -> str:
    return f'{read_with_includes("programs/prelude.cuh")}\n#line 1 "{FILE}"\n{text}'


def compile_source(
    compiler: Nvrtc,
    text: str,
    architecture: str,
    options: Sequence[str] = (),
    *,
    names: Sequence[str] = (),
    cached: bool = True,
) -> Compilation:
    """As `Nvrtc.compile`, for a source that may use the standard headers as it would under nvcc."""
    # int64_t is a long, as under nvcc. But libcu++, which any header may use, has a long long.
    is_plain = set(_INCLUDED.findall(text)) <= {*_EMPTY_HEADERS, *_PLAIN_HEADERS}
    int64 = f"--define-macro=TREPL_INT64={'long' if is_plain else 'long long'}"
    build = partial(
        compiler.compile,
        architecture=architecture,
        options=(*OPTIONS, _QUIET, int64, *options),
        names=names,
        headers=_standard_headers(text),
        file_name=FILE,
        cached=cached,
    )
    if "-G" in options and (described := _with_shared_types(text)) != text:
        with suppress(CompileError):  # Macros may have misled us.
            return build(with_prelude(described))
    return build(with_prelude(text))


def compile_unit(
    compiler: Nvrtc, unit: Unit, architecture: str, options: Sequence[str]
) -> Compilation:
    """NVRTC refuses any host function, but nvcc only a call of one that is not constexpr."""
    text = unit.text
    while True:
        try:
            return compile_source(compiler, text, architecture, options)
        except CompileError as error:
            refused = _HOST_FUNCTION.findall(str(error))
            if refused and text != unit.device_text:
                text = unit.device_text
            elif (
                refused
                and _ON_DEVICE not in options
                and all("constexpr" in each for each in refused)
            ):
                options = (*options, _ON_DEVICE)
            else:
                raise


def _with_shared_types(text: str) -> str:
    """NVRTC's DWARF omits a function's __shared__ variables, so each gets a pointer of its type."""
    for end, names in reversed(shared_in_functions(text)):
        pointers = "".join(f" decltype(&{name}) {SHARED_TYPE_PREFIX}{name};" for name in names)
        text = text[:end] + pointers + text[end:]
    return text


def _standard_headers(text: str) -> Mapping[str, str]:
    headers = dict.fromkeys(_EMPTY_HEADERS, "")
    for name in set(_INCLUDED.findall(text)).intersection(_LIBCUDACXX_HEADERS):
        alias = "namespace std { using namespace ::cuda::std; }"
        headers[name] = f"#pragma once\n#include <cuda/std/{name}>\n{alias}\n"
    return dict(sorted(headers.items()))
