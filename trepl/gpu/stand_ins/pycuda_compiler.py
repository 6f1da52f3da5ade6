"""PyCUDA's compiler without nvcc: NVRTC takes its place."""

import re
import shutil
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from trepl.core.codegen.toolchain import CompileError
from trepl.gpu import nvrtc, toolkit
from trepl.gpu.emulator.library import CAPABILITY
from trepl.gpu.profiling.resources import VERBOSE
from trepl.gpu.programs.compiler import compile_source
from trepl.gpu.stand_ins.images import Image

_EMULATED = "sm_{}{}".format(*CAPABILITY)
_OPENING, _CLOSING = 'extern "C" {\n', "\n}\n"  # PyCUDA puts these round a source.

# Of nvcc's options: those whose value may be the next word, and those that NVRTC has no use for.
_TAKES_VALUE = re.compile(
    r"-[DUI]|-X\w+|--?(arch|code|ccbin|std|maxrregcount|fmad|ftz|prec-\w+|gpu-\w+|\w+-options)"
)
_SKIPPED = re.compile(
    r"-(O\d|m64|g|l(?!ineinfo)\w+|Wno-.*|-?expt-.*)"
    r"|--?(arch|code|gencode|gpu-\w+|ccbin|Xcompiler|compiler-options)=.*"
)
# PyCUDA's reductions count on a warp's lanes keeping in step. No user can mend that race.
_OWN_REDUCTION = "volatile out_type *smem = sdata;"
_MISSING_HEADER = re.compile(r"(cannot|could not) open source file")


def use_nvrtc(compiler: Any) -> None:
    """In `pycuda.compiler`: always for the emulator, and on a card if there is no nvcc."""
    with_nvcc = compiler.compile_plain

    def compile_plain(
        source: str, options: list[str], keep: bool, nvcc: str, cache: str, target: str = "cubin"
    ) -> Any:
        import pycuda.driver as cuda

        is_emulated = hasattr(cuda, "IS_EMULATED")
        if not is_emulated and shutil.which(nvcc):
            return with_nvcc(source, options, keep, nvcc, cache, target)
        try:
            return _compile(source, options, target, is_emulated)
        except CompileError as error:
            log = str(error)
        if re.search(r'source file "curand', log):
            log += "\nTo install it, run: pip install nvidia-curand"
        elif _MISSING_HEADER.search(log) and (program := toolkit.find_nvcc()):  # Such as Thrust's.
            if is_emulated:
                options, target = [*options, "-G"], "ptx"
            return with_nvcc(source, options, keep, program, cache, target)
        raise cuda.CompileError("NVRTC's compilation of kernel.cu failed", [], stderr=log)

    compiler.compile_plain = compile_plain


def _compile(source: str, nvccs_options: Sequence[str], target: str, is_emulated: bool) -> bytes:
    options = list(_joined(nvccs_options))
    text = own = source
    if source.startswith(_OPENING) and source.endswith(_CLOSING):
        own = source[len(_OPENING) : -len(_CLOSING)]
        text = f"{_OPENING}#line 1\n{own}{_CLOSING}"  # Lines count as in the user's string.
    if is_emulated:
        compiler, architecture = nvrtc.require(), _EMULATED
    else:
        compiler, architecture = _for_card(options)
    build = partial(
        compile_source,
        compiler,
        text,
        cached=sum(option.startswith("-I") for option in options) <= 1,  # PyCUDA adds one.
    )
    options = [option for option in options if not _SKIPPED.fullmatch(option)]
    if target == "ptx" or not is_emulated:
        result = build(architecture, options)
        return result.ptx.encode() if target == "ptx" else result.cubin
    options = [option for option in options if option not in ("-G", "-lineinfo")]
    optimised = build(architecture, [*options, "-lineinfo", VERBOSE])
    if _OWN_REDUCTION in source:
        return bytes(Image(optimised.ptx, "", optimised.log, own, is_checked=False))
    debug = build(architecture.replace("sm", "compute"), [*options, "-G"])
    return bytes(Image(optimised.ptx, debug.ptx, optimised.log, own))


def _for_card(options: Sequence[str]) -> tuple[nvrtc.Nvrtc, str]:
    import pycuda.driver as cuda

    chosen = [option for option in options if option.startswith("-arch=")]
    newest = cuda.get_driver_version() // 1000
    for compiler in nvrtc.installed():
        if compiler.major <= newest:
            return compiler, chosen[-1].removeprefix("-arch=") if chosen else _EMULATED
    raise CompileError("there is neither nvcc nor an NVRTC for this driver: run trepl install-gpu")


def _joined(options: Sequence[str]) -> Iterator[str]:
    """NVRTC takes an option and its value as one word."""
    words = iter(options)
    for word in words:
        if _TAKES_VALUE.fullmatch(word):
            word += "=" * (len(word) > 2) + next(words, "")
        yield word
