"""The Program protocol in the emulator, where every launch of a user's kernel is checked."""

from __future__ import annotations

import ctypes
from functools import cached_property
from typing import TYPE_CHECKING

from trepl.core.activity import compiling
from trepl.core.codegen.toolchain import CompileError
from trepl.core.errors import DeviceError
from trepl.gpu import nvrtc
from trepl.gpu.emulator import ptx
from trepl.gpu.emulator.checks.messages import CheckFailed
from trepl.gpu.emulator.checks.module import CheckedModule, Launch
from trepl.gpu.emulator.library import CAPABILITY
from trepl.gpu.emulator.module import LaunchRefused, Module
from trepl.gpu.nvrtc import Compilation
from trepl.gpu.profiling.occupancy import MULTIPROCESSORS
from trepl.gpu.profiling.resources import VERBOSE
from trepl.gpu.programs.compiler import compile_unit
from trepl.gpu.programs.probes import Exports, Unit, without_exports
from trepl.gpu.programs.program import Call, Effects

if TYPE_CHECKING:
    from trepl.gpu.emulator.driver import Emulator

_VERSION = "{}{}".format(*CAPABILITY)
_MULTIPROCESSOR = MULTIPROCESSORS[CAPABILITY]
_MAX_SHARED_BYTES = _MULTIPROCESSOR.shared_kib * 1024 - _MULTIPROCESSOR.reserved_shared


class EmulatedProgram:
    def __init__(self, emulator: Emulator, unit: Unit) -> None:
        self._emulator, self._unit = emulator, unit
        self._compilation = self._compile(f"sm_{_VERSION}", "-lineinfo", VERBOSE)
        self.exports = Exports(self._compilation.ptx)
        self._module = Module(ptx.parse(without_exports(self._compilation.ptx)))

    def read(self, number: int, nbytes: int) -> bytes:
        return ctypes.string_at(self._address(number), nbytes)

    def write(self, number: int, content: bytes) -> None:
        ctypes.memmove(self._address(number), content, len(content))

    def launch(self, number: int, call: Call, effects: Effects) -> None:
        launch = Launch(
            *(self.exports.symbol(number), call.grid, call.block, call.shared_bytes),
            *(call.arguments, self._emulator.allocations, call.extents),
            max_shared_bytes=_MAX_SHARED_BYTES,
            reverse=self._emulator.settings.reverse,
            written=effects.written,
        )
        try:
            if effects.is_profiled:
                effects.profile = self._checked.profile(launch)
            else:
                self._checked.launch(launch)
        except (CheckFailed, LaunchRefused) as error:  # As a card's faults are.
            raise DeviceError(error._reason, call.name) from None

    @cached_property
    def _checked(self) -> CheckedModule:
        debug_ptx = without_exports(self._compile(f"compute_{_VERSION}", "-G").ptx)
        with compiling():
            return CheckedModule(
                debug_ptx, self._module, self._compilation.log, self._unit.source.texts
            )

    def _compile(self, architecture: str, *options: str) -> Compilation:
        try:
            return compile_unit(nvrtc.require(), self._unit, architecture, options)
        except CompileError as error:
            raise self._unit.source.compile_error(str(error)) from None

    def _address(self, number: int) -> int:
        return self._module.variables[self.exports.symbol(number)].address
