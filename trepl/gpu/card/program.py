"""The Program protocol on PyCUDA."""

import ctypes
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from math import prod
from typing import Any

import numpy as np
import pycuda.driver as cuda

from trepl.core.codegen.toolchain import CompileError
from trepl.core.errors import DeviceError, errors_from
from trepl.gpu.card.compilers import CudaCompiler, cached_output
from trepl.gpu.card.context import Context
from trepl.gpu.driver import Driver
from trepl.gpu.nvrtc import Compilation, Nvrtc
from trepl.gpu.profiling.counts import Configuration, KernelProfile
from trepl.gpu.profiling.resources import VERBOSE, Resources, resources_in
from trepl.gpu.programs.compiler import OPTIONS, compile_unit, with_prelude
from trepl.gpu.programs.probes import Exports, Unit
from trepl.gpu.programs.program import Call, Effects
from trepl.gpu.programs.source import code_of

_NVCC_OPTIONS = (*OPTIONS, "--expt-relaxed-constexpr")  # As for PyTorch's extensions.


def compile_program(
    compilers: Iterable[CudaCompiler], unit: Unit, architecture: int
) -> Compilation:
    """NVRTC is ten times quicker, but knows less of the headers. If it fails, nvcc is tried."""
    log = "the CUDA compiler is no longer there"
    for compiler in compilers:
        try:
            if isinstance(compiler, Nvrtc):
                return compile_unit(compiler, unit, f"sm_{architecture}", [VERBOSE])
            build = partial(cached_output, compiler, with_prelude(unit.text), architecture)
            ptx, cubin = build(_NVCC_OPTIONS, "ptx"), build(_NVCC_OPTIONS, "cubin")
            return Compilation(ptx.decode(), cubin, "", {})
        except CompileError as error:
            log = str(error)
    raise unit.source.compile_error(log)


class CardProgram:
    def __init__(
        self, card: Driver, context: Context, stream: Any, unit: Unit, compilation: Compilation
    ) -> None:
        self._card, self._context, self._stream = card, context, stream
        self.exports = Exports(compilation.ptx)
        self._module = context.load_module(compilation.cubin)
        self._resources = resources_in(compilation.log)
        self._functions: dict[int, Any] = {}
        self._shared_limits: dict[int, int] = {}
        self._prints = bool(re.search(r"\bprintf\b", code_of(unit.text)))

    def read(self, number: int, nbytes: int) -> bytes:
        content = np.empty(nbytes, np.uint8)
        self._card.read(content, self._address(number))
        return content.tobytes()

    def write(self, number: int, content: bytes) -> None:
        self._card.write(self._address(number), np.frombuffer(content, np.uint8))

    def launch(self, number: int, call: Call, effects: Effects) -> None:
        with errors_from(call.name):
            if self._prints:
                with _redirecting_c_output():
                    self._queue(number, call, effects)
                    self._card.wait_for_all_streams()  # Only now does the driver print.
            else:
                self._queue(number, call, effects)

    def _queue(self, number: int, call: Call, effects: Effects) -> None:
        run = self._context.call
        if number not in self._functions:
            self._functions[number] = run(self._module.get_function, self.exports.symbol(number))
        function, shared = self._functions[number], call.shared_bytes
        # Even below 48 KiB: the default limit is that much less the kernel's static arrays.
        if shared > self._shared_limits.get(number, 0):
            limit = cuda.function_attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES
            with _refused_as(f"the card has no room for {shared} more bytes of shared memory"):
                run(function.set_attribute, limit, shared)
            self._shared_limits[number] = shared
        too_many = "threads are too many for the kernel's registers or its __launch_bounds__"
        with _refused_as(f"{prod(call.block)} {too_many}"):
            launch = function._launch_kernel
            run(launch, call.grid, call.block, call.arguments, shared, self._stream)
        self._context.last_kernel = call.name
        effects.written += [extent for extent in call.extents if not extent.is_const]
        if effects.is_profiled:
            resources = self._resources.get(self.exports.symbol(number)) or run(_ask, function)
            configuration = Configuration(
                self._card.capability, resources, prod(call.block), shared
            )
            effects.profile = KernelProfile(call.name, False, configuration, prod(call.grid))

    def _address(self, number: int) -> int:
        return int(self._context.call(self._module.get_global, self.exports.symbol(number))[0])


def _ask(function: Any) -> Resources:
    """Where nvcc has left no log. The driver does not tell spills from other local memory."""
    local = function.local_size_bytes
    return Resources(function.num_regs, function.shared_size_bytes, local, None if local else 0)


@contextmanager
def _refused_as(reason: str) -> Iterator[None]:
    """All else about a launch has been checked, so the driver's vague refusals have one cause."""
    try:
        yield
    except DeviceError as error:
        if re.search("invalid argument|too many resources", str(error)):
            raise DeviceError(f"{reason}: {error}") from None
        raise


@contextmanager
def _redirecting_c_output() -> Iterator[None]:
    """The driver prints through C's stdout, which is neither a notebook's cell nor a transcript."""
    flush = ctypes.CDLL(None).fflush
    sys.stdout.flush()
    flush(None)
    with tempfile.TemporaryFile() as capture:
        outer = os.dup(1)
        try:
            os.dup2(capture.fileno(), 1)
            yield
        finally:
            flush(None)
            os.dup2(outer, 1)
            os.close(outer)
            capture.seek(0)
            sys.stdout.write(capture.read().decode(errors="replace"))
