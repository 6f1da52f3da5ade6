"""The Driver protocol on the PTX interpreter. Work is done by the time that a call returns."""

from __future__ import annotations

import ctypes
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from trepl.core.activity import activity
from trepl.core.errors import DeviceError
from trepl.core.process.low_memory import require_memory
from trepl.gpu.driver import HostEvent, Launcher
from trepl.gpu.emulator import library
from trepl.gpu.emulator.library import UNSET_WORD, lock

if TYPE_CHECKING:
    from trepl.gpu.programs.probes import Unit
    from trepl.gpu.programs.program import Program


@dataclass(frozen=True)
class Settings:
    """The emulator's switches, which tests set through the environment."""

    checked: bool = False  # Look for races in the engine's kernels too.
    reverse: bool = False  # Run blocks and threads from the last to the first.
    devices: int = 1

    @classmethod
    def from_environment(cls) -> Settings:
        return cls(
            checked=bool(_number("TREPL_EMULATOR_CHECKS", range(2))),
            reverse=bool(_number("TREPL_EMULATOR_REVERSE", range(2))),
            devices=_number("TREPL_EMULATOR_DEVICES", range(1, 17)),
        )


def _number(variable: str, allowed: range) -> int:
    """A variable's value, which is the first that is allowed unless it is set."""
    text = os.environ.get(variable) or str(allowed[0])
    if text not in map(str, allowed):
        raise DeviceError(f"{variable} must be from {allowed[0]} to {allowed[-1]}: got {text!r}")
    return int(text)


class Emulator:
    name = "trepl's emulated GPU"
    capability = library.CAPABILITY
    processors = 1
    emulated = True
    is_out_of_service = False

    def __init__(self, settings: Settings, capacity: int | None = None) -> None:
        self.settings = settings
        self.allocations = ctypes.pointer(library.Regions(is_sorted=True))
        self._library = library.load()
        self._capacity = capacity or os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
        self._sizes: dict[int, int] = {}
        self._allocated = 0

    def memory_info(self) -> tuple[int, int]:
        return self._capacity - self._allocated, self._capacity

    def allocate(self, nbytes: int) -> int | None:
        with lock:
            if self._allocated + nbytes > self._capacity:
                return None
            require_memory(nbytes)  # It is the host's memory after all.
            address: int = self._library.regions_allocate(self.allocations, nbytes, UNSET_WORD)
            if address:
                self._sizes[address] = nbytes
                self._allocated += nbytes
            return address or None

    def free(self, address: int) -> None:
        with lock:
            self._allocated -= self._sizes.pop(address)
            self._library.regions_free(self.allocations, address)

    def set_in_use(self, address: int, nbytes: int) -> None:
        with lock:
            self._library.regions_reuse(self.allocations, address, nbytes, UNSET_WORD)

    def write(self, address: int, data: NDArray[Any]) -> None:
        self._begin_copy(address, data.nbytes)
        ctypes.memmove(address, data.ctypes.data, data.nbytes)

    def read(self, data: NDArray[Any], address: int) -> None:
        self._begin_copy(address, data.nbytes)
        ctypes.memmove(data.ctypes.data, address, data.nbytes)

    def clear(self, address: int, nbytes: int) -> None:
        self._begin_copy(address, nbytes)
        ctypes.memset(address, 0, nbytes)

    def load(self, source: str, name: str) -> Launcher:
        from trepl.gpu.emulator.engine_kernels import launcher

        return launcher(source, name, self.allocations, self.settings)

    def load_program(self, unit: Unit) -> Program:
        from trepl.gpu.emulator.program import EmulatedProgram

        return EmulatedProgram(self, unit)

    def synchronize(self) -> None:
        pass

    def wait_for_all_streams(self) -> None:
        pass

    def record_event(self) -> HostEvent:
        return HostEvent()

    def cublas(self) -> None:
        return None

    def _begin_copy(self, address: int, nbytes: int) -> None:
        activity.emulated_calls += 1
        with lock:
            if not self._library.regions_hold(self.allocations, address, nbytes):
                raise DeviceError(f"{nbytes} bytes at {address:#x} are not in the device's memory")
