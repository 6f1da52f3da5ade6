"""Puts the runtime's report of a fault into words."""

import ctypes
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from trepl.core.units import counted
from trepl.gpu.emulator.reports import Report, Space
from trepl.gpu.programs.source import FILE, Source

_NULL_REACH = 1 << 22  # Where a null pointer with an index may land.
_SHARED = (Space.SHARED, Space.DYNAMIC_SHARED)
_GLOBAL_RACE_ADVICE = (
    "\nOn a card threads run at once, in any order. Use an atomic such as atomicAdd, another tensor"
    " for the output, or a second launch. If any order will do, make the pointer volatile."
)
_SENTENCES = {
    "shared": "too much shared memory: a block has 48 KiB of static arrays, and 64 KiB in all",
    "stack": "stack overflow: deep recursion, or a local array that is overrun or over 100 KiB",
}


class Place(NamedTuple):
    """An area of memory, as an error names it."""

    title: str
    start: int
    size: int
    space: Space
    is_writable: bool
    itemsize: int = 0  # Or 0, to take that of the access.
    reach: int = 1 << 16  # How far off an access may be and still be taken as meant for it.

    def distance(self, address: int) -> int:
        return max(self.start - address, address - (self.start + self.size) + 1, 0)


class Fault(NamedTuple):
    report: Report
    places: Sequence[Place]
    source: Source
    library: Path
    base: int  # Where the library was loaded.

    def __str__(self) -> str:
        report = self.report
        line = report.line or self._line(report.code)
        what = self._what(line)
        if report.in_thread:
            what += f", in block {tuple(report.block)}, thread {tuple(report.thread)}"
        if report.what != b"race":
            return what + self.source.quote(line)
        other = self.source.quote(self._line(report.other_code), label="first, ")
        advice = _GLOBAL_RACE_ADVICE if what.startswith("global") else ""
        return what + other + self.source.quote(line, label="then,  ") + advice

    def _what(self, line: int) -> str:
        what = self.report.what.decode(errors="replace")
        if what == "index":
            return self._bad_index(line)
        if what not in ("outside", "misaligned", "read-only", "race", "unset"):
            return _SENTENCES.get(what, what)
        address = self.report.address
        near = [each for each in self.places if each.title and each.distance(address) <= each.reach]
        if near:
            return self._in_place(what, min(near, key=lambda each: each.distance(address)))
        if address < _NULL_REACH:
            return f"{self._access} through a null pointer"
        if what == "misaligned":
            return "misaligned address"
        return f"out-of-bounds {self._access} at {address:#x}, far from every argument"

    @property
    def _access(self) -> str:
        return "store" if self.report.is_store else "load"

    def _bad_index(self, line: int) -> str:
        index = ctypes.c_ssize_t(self.report.address).value
        name = self.source.array_at(line, self.report.column)
        titles = {place.title.rpartition(" ")[2]: place.title for place in self.places}
        shared = {name: title for name, title in titles.items() if "argument" not in title}
        array = shared.get(name, f"array {name}") if name else "an array"
        return f"out-of-bounds index {index} in {array}"

    def _in_place(self, what: str, place: Place) -> str:
        report = self.report
        byte, unit = report.address - place.start, place.itemsize or report.size or 1
        element = f"element {byte // unit} of {place.title}"
        if what == "misaligned":
            return f"misaligned address: {element} does not start on a multiple of the type's size"
        if what == "read-only":
            return f"store to {element}, which is read-only"
        if what == "unset":
            return f"atomic on {element}, which is not set: store to it, then __syncthreads()"
        if what == "race":
            return self._race(element, place.space)
        if report.size > unit:
            last = (byte + report.size - 1) // unit
            element = f"elements {byte // unit} to {last} of {place.title}"
        size = counted(place.size // unit, "element")
        if place.space is Space.DYNAMIC_SHARED:
            size = f"{place.size} bytes (set them as kernel[grid, block, bytes])"
        return f"out-of-bounds {self._access} at {element}, which has {size}"

    def _race(self, element: str, space: Space) -> str:
        report = self.report
        first = "written" if report.other_is_store else "read"
        then = "written" if report.is_store else "read"
        other = f"thread {tuple(report.other_thread)}"
        cause = "with no __syncthreads() or __syncwarp() between"
        if tuple(report.other_block) != tuple(report.block):
            other, cause = f"block {tuple(report.other_block)}, {other}", "that cannot wait for it"
        kind = "shared" if space in _SHARED else "global"
        return f"{kind}-memory race: {element} is {first} by {other} and {then} by another {cause}"

    def _line(self, code: int) -> int:
        """The user's line that an instruction came from, or 0 if binutils is not there to say."""
        program = shutil.which("addr2line")
        if not (code and program):
            return 0
        command = [program, "-i", "-e", str(self.library), hex(code - 1 - self.base)]
        lines = subprocess.run(command, capture_output=True, text=True, errors="replace").stdout
        found = re.search(rf"\b{re.escape(FILE)}:(\d+)", lines)
        return int(found[1]) if found else 0
