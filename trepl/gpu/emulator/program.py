"""The Program protocol in the emulator, where every access of a user's kernel is watched."""

import ctypes
import re
import shutil
import struct
import sys
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager
from ctypes import c_int, c_size_t, c_void_p
from pathlib import Path

from trepl.core.errors import DeviceError
from trepl.gpu import elf
from trepl.gpu.emulator import isolation
from trepl.gpu.emulator.faults import Fault, Place
from trepl.gpu.emulator.program_compiler import compile_program
from trepl.gpu.emulator.reports import Area, Report, Space
from trepl.gpu.observers import Traffic
from trepl.gpu.programs.probes import RECORD, Unit
from trepl.gpu.programs.program import Call, Effects

MAX_SHARED_BYTES = 64 << 10  # As in machine.h.

# Runs a kernel, given its address, the call, the packed arguments, the areas and the report.
Watcher = Callable[[int, Call, "ctypes.Array[ctypes.c_char]", "ctypes.Array[Area]", Report], None]


class EmulatedProgram:
    def __init__(
        self, unit: Unit, watch: Watcher, exclusive: AbstractContextManager[object]
    ) -> None:
        if sys.platform != "linux":  # It finds their arrays in the library's ELF symbols.
            raise DeviceError("the emulator runs users' kernels on Linux only")
        self._source, self._watch = unit.source, watch
        self._exclusive = exclusive  # Or copying back would undo another thread's kernels.
        self._path = compile_program(unit)
        self._library = _load_afresh(self._path)
        self._library.emulated_shared_memory.restype = c_size_t
        self._symbols = elf.Elf(self._path.read_bytes()).symbols
        entry = ctypes.cast(self._library.emulated_shared_memory, c_void_p).value or 0
        self._base = entry - self._symbol("emulated_shared_memory").value
        self._shared_offset = self._symbol("static_shared_start").value  # These are in hooks.h.
        self._dynamic = self._base + self._symbol("dynamic_shared_bytes").value
        self._shared = [
            each
            for each in self._symbols
            if each.kind == elf.THREAD_LOCAL and each.size and "emulator" not in each.name
        ]
        self._globals = self._global_places()

    def type_records(self, number: int) -> bytes | None:
        if not hasattr(self._library, f"trepl_types_{number}"):
            return None
        length = c_int.in_dll(self._library, f"trepl_types_{number}")
        return ctypes.string_at(ctypes.addressof(length) + 4, length.value * RECORD.size)

    def address(self, number: int) -> int:
        return c_size_t.in_dll(self._library, f"trepl_address_{number}").value

    def read(self, number: int, nbytes: int) -> bytes:
        return ctypes.string_at(self.address(number), nbytes)

    def write(self, number: int, content: bytes) -> None:
        ctypes.memmove(self.address(number), content, len(content))

    def launch(self, number: int, call: Call, effects: Effects) -> None:
        if call.shared_bytes > MAX_SHARED_BYTES:
            limit = f"a block has at most {MAX_SHARED_BYTES} bytes of shared memory"
            raise DeviceError(f"{limit}: got {call.shared_bytes}", call.name)
        packed = ctypes.create_string_buffer(call.arguments, max(len(call.arguments), 32))
        with self._exclusive, isolation.isolated(call.extents) as copies:
            places = []
            for extent, copy in zip(call.extents, copies, strict=True):
                struct.pack_into("P", packed, extent.offset, copy)
                memory = (copy, extent.nbytes, Space.GLOBAL, not extent.is_const)
                title = f"argument {extent.name}"
                places.append(Place(title, *memory, extent.itemsize, isolation.REACH))
            # The first area that holds an address takes the access, so the writable ones lead.
            order = sorted(range(len(places)), key=lambda each: not places[each].is_writable)
            places = [places[each] for each in order]
            places += self._shared_places(call.shared_bytes) + self._globals
            places.append(Place("", ctypes.addressof(packed), len(packed), Space.LIBRARY, False))
            areas = (Area * len(places))(*(Area(*place[1:5]) for place in places))
            report = Report()
            try:
                self._watch(self.address(number), call, packed, areas, report)
            finally:
                for each, area in zip(order, areas, strict=False):
                    if area.stores:
                        extent = call.extents[each]
                        ctypes.memmove(extent.address, area.start, extent.nbytes)
                        effects.written.append(extent)
                _print(report)
        counted = [area for area in areas if area.space == Space.GLOBAL]
        totals = (sum(getattr(area, name) for area in counted) for name in Traffic._fields)
        effects.traffic = Traffic(*totals)
        if report.what:
            fault = Fault(report, places, self._source, self._path, self._base)
            raise DeviceError(str(fault), call.name)

    def _symbol(self, name: str) -> elf.Symbol:
        return next(symbol for symbol in self._symbols if name in symbol.name)

    def _shared_places(self, dynamic_bytes: int) -> list[Place]:
        start = self._library.emulated_shared_memory() - self._shared_offset  # For this thread.
        places = [_place_of(each, "shared array", start, Space.SHARED) for each in self._shared]
        title = "the extern __shared__ memory"
        return [*places, Place(title, self._dynamic, dynamic_bytes, Space.DYNAMIC_SHARED, True)]

    def _global_places(self) -> list[Place]:
        """The user's variables, and the part of the library that holds its strings and tables."""
        objects = [each for each in self._symbols if each.kind == elf.OBJECT and each.size]
        places = [
            _place_of(each, "variable", self._base, Space.LIBRARY)
            for each in objects
            if not re.search("emulator|trepl_|^_ZSt|^completed", each.name)
        ]
        end = self._symbol("__dso_handle").value  # The variables come after it.
        return [*places, Place("", self._base, end, Space.LIBRARY, False)]


def _load_afresh(library: Path) -> ctypes.CDLL:
    """From a copy, or two compilations of one source would share their variables."""
    with tempfile.NamedTemporaryFile(dir=library.parent, suffix=".so") as copy:
        shutil.copyfile(library, copy.name)
        return ctypes.CDLL(copy.name)


def _place_of(symbol: elf.Symbol, kind: str, base: int, space: Space) -> Place:
    return Place(f"{kind} {_demangled(symbol)}", base + symbol.value, symbol.size, space, True)


def _demangled(symbol: elf.Symbol) -> str:
    """A variable's own name, which ends its mangled one."""
    name = symbol.name.partition(".")[0]
    for digits in re.finditer(r"(?=(\d+))", name):
        start, length = digits.end(1), int(digits[1])
        own, rest = name[start : start + length], name[start + length :]
        is_last = len(own) == length and re.fullmatch(r"E?(_+\d+_?)?", rest)
        if name.startswith("_Z") and own.isidentifier() and is_last:
            return own
    return name


def _print(report: Report) -> None:
    if report.printed:
        sys.stdout.write(report.printed.decode(errors="replace"))
    if report.is_cut_short:
        print("trepl: a launch prints at most 1 MiB, as on a card", file=sys.stderr)
