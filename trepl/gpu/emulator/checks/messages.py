"""Puts a fault of a user's kernel into words."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from trepl.core.errors import DeviceError
from trepl.core.units import counted
from trepl.gpu.driver import Dim3
from trepl.gpu.emulator.checks.dataflow import address_of
from trepl.gpu.emulator.checks.shadows import Party, Race, UnsetRead
from trepl.gpu.emulator.checks.sources import Sources
from trepl.gpu.emulator.checks.subscripts import Named
from trepl.gpu.emulator.library import LOCAL_LEVEL_SHIFT, LOCAL_WINDOW, AccessKind, Space
from trepl.gpu.emulator.module import Kernel, KernelFault, Placed
from trepl.gpu.emulator.ptx import Location, Statement
from trepl.gpu.programs.mangling import own_name

_NULL_REACH = 1 << 22  # Where a null pointer with an index may land.
# How far off an access may be and still be taken as meant for a variable: half the gap to the next.
_REACH = {
    Space.SHARED: 1 << 21,
    Space.LOCAL: 1 << 27,
    Space.GLOBAL: 1 << 19,
    Space.CONSTANT: 1 << 19,
}
_DYNAMIC_SHARED = "the extern __shared__ memory"
_GLOBAL_RACE_ADVICE = (
    "\nOn a card threads run at once, in any order. Use an atomic such as atomicAdd, another tensor"
    " for the output, or a second launch. If any order will do, make the pointer volatile."
)
_SENTENCES = {
    "atomic on local memory": "an atomic needs global or shared memory, not a local variable",
    "bad call": "a call through a pointer to no function",
    "bad free": "free() of what malloc() did not give",
    "division by zero": "integer division by zero",
    "no shadow memory": "there is no memory left for the emulator's checks",
    "not in mask": "a warp operation's mask leaves out its caller",
    "oversized copy": "cp.async is asked to read more bytes than it copies",
    "partial warp": "a matrix operation needs all 32 threads of its warp",
    "stack": "stack overflow: the recursion is too deep",
    "trap": "the kernel trapped",
}


class CheckFailed(DeviceError):
    """`what` is the kind of fault, such as "assert", "outside", "race" or "unset"."""

    what = ""


class Place(NamedTuple):
    """A range of addresses, as an error names it."""

    title: str
    start: int
    size: int
    space: Space
    itemsize: int  # Or 0, to take that of the access.
    reach: int

    def distance(self, address: int) -> int:
        return max(self.start - address, address - (self.start + self.size) + 1, 0)

    def unit(self, access_bytes: int) -> int:
        if self.space is Space.SHARED and access_bytes < self.itemsize <= 4:  # Through a cast.
            return access_bytes
        return self.itemsize or access_bytes

    def element(self, address: int, access_bytes: int) -> str:
        if self.space is Space.LOCAL and not self.itemsize:
            return self.title
        return f"element {(address - self.start) // self.unit(access_bytes)} of {self.title}"


def places_of(
    kernel: Kernel, variables: Sequence[Placed], names: Mapping[str, Named], shared_bytes: int
) -> list[Place]:
    *shared, dynamic = kernel.shared
    places = []
    for symbol, start, size, space in (*shared, *kernel.locals, *variables):
        kind = "shared array" if space is Space.SHARED else "variable"
        named = names.get(symbol) or Named("", f"{kind} {own_name(symbol)}", size, 0, ())
        places.append(Place(named.title, start, size, space, named.itemsize, _REACH[space]))
    reach = _REACH[Space.SHARED]
    return [*places, Place(_DYNAMIC_SHARED, dynamic.address, shared_bytes, Space.SHARED, 0, reach)]


class Messages(NamedTuple):
    kernel: Kernel
    sources: Sources
    places: Sequence[Place]
    grid: Dim3
    block: Dim3

    def fault(self, fault: KernelFault) -> CheckFailed:
        locations = [self._location(site) for site in (fault.pc, *fault.calls)]
        location = next(filter(self.sources.is_users, locations), None)
        where = f", in block {fault.block}, thread {fault.thread}"
        return _failed(
            fault.what, self._what(fault, location) + where + self.sources.quote(location)
        )

    def race(self, race: Race) -> CheckFailed:
        # Either may come first on a card, so they are told in the order of their threads.
        first, then = sorted(race.parties, key=lambda each: (each.block, each.thread))
        place, element = self._element(race.address, race.bytes)
        other = f"thread {_index(first.thread, self.block)}"
        cause = "with no __syncthreads() or __syncwarp() between"
        if first.block != then.block:
            other, cause = (
                f"block {_index(first.block, self.grid)}, {other}",
                "that cannot wait for it",
            )
        is_shared = place and place.space is Space.SHARED
        did, does = ("written" if each.writes else "read" for each in (first, then))
        return _failed(
            "race",
            f"{'shared' if is_shared else 'global'}-memory race: {element} is {did} by {other}"
            f" and {does} by another {cause}{self._where(then)}"
            + self.sources.quote(self._location(first.site), "first, ")
            + self.sources.quote(self._location(then.site), "then,  ")
            + ("" if is_shared else _GLOBAL_RACE_ADVICE),
        )

    def unset(self, result: str, read: UnsetRead) -> CheckFailed:
        cause = f"a shuffle from lane {read.source_lane}, which has returned or is not in the mask"
        if read.address:
            cause = f"{self._element(read.address, read.bytes)[1]}, which is not set"
        quote = self.sources.quote(self._location(read.reader.site))
        return _failed("unset", f"{result} depends on {cause}{self._where(read.reader)}{quote}")

    def _location(self, site: int) -> Location | None:
        return self.kernel.statements[site].location

    def _where(self, party: Party) -> str:
        block, thread = _index(party.block, self.grid), _index(party.thread, self.block)
        return f", in block {block}, thread {thread}"

    def _nearest(self, address: int) -> tuple[Place | None, int]:
        if address >> 56 == LOCAL_WINDOW >> 56:  # Without its level of recursion.
            address = LOCAL_WINDOW + address % (1 << LOCAL_LEVEL_SHIFT)
        near = [each for each in self.places if each.distance(address) <= each.reach]
        return min(near, key=lambda each: each.distance(address), default=None), address

    def _element(self, address: int, access_bytes: int) -> tuple[Place | None, str]:
        place, address = self._nearest(address)
        if place and not place.distance(address):
            return place, place.element(address, access_bytes)
        return None, f"the memory at {address:#x}"

    def _what(self, fault: KernelFault, location: Location | None) -> str:
        statement = self.kernel.statements[fault.pc]
        element = self._element(fault.address, fault.bytes or 1)[1]
        match fault.what:
            case "outside":
                return self._outside(fault)
            case "index":
                index = fault.address - (fault.address >> 63 << 64)
                _, extent, title = statement.operands
                last = int(str(extent)) - 1
                return f"out-of-bounds index {index} in {title}, which takes 0 to {last}"
            case "misaligned":
                return (
                    f"misaligned address: {element} does not start on a multiple of the type's size"
                )
            case "read-only":
                return f"store to {element}, which is read-only"
            case "unset atomic":
                return f"atomic on {element}, which is not set: store to it, then __syncthreads()"
            case "trap" if "sync(" in self.sources.text(location):  # The header's own check.
                return "grid.sync() needs a cooperative launch: launch two kernels instead"
            case "assert":
                return f"assert({fault.text}) failed"
            case "deadlock" if not _is_meeting(statement):
                return "deadlock: a loop waits for a change that no thread will make"
            case "deadlock" if (
                statement.opcode not in ("bar", "barrier") or "warp" in statement.modifiers
            ):
                return "a warp operation waits for threads that never reach it"
            case "deadlock" | "divergent barrier":
                line = self.sources.name(location)
                return f"the __syncthreads() on {line} is not reached by every thread"
        return _SENTENCES.get(fault.what, fault.what)

    def _outside(self, fault: KernelFault) -> str:
        access = "load" if fault.kind is AccessKind.LOAD else "store"
        place, address = self._nearest(fault.address)
        if not place:
            if address < _NULL_REACH or -address % 2**64 < _NULL_REACH:
                return f"{access} through a null pointer"
            causes = "a host pointer, freed memory or a wild index"
            return f"out-of-bounds {access} at {address:#x}, far from every argument ({causes})"
        byte, unit = address - place.start, place.unit(fault.bytes)
        first, last = byte // unit, (byte + self._vector_bytes(fault) - 1) // unit
        elements = f"element {first}" if first == last else f"elements {first} to {last}"
        size = counted(place.size // unit, "element")
        if place.title == _DYNAMIC_SHARED:
            size = f"{place.size} bytes (set them as kernel[grid, block, bytes])"
        return f"out-of-bounds {access} at {elements} of {place.title}, which has {size}"

    def _vector_bytes(self, fault: KernelFault) -> int:
        """Built with -G, a vector is stored member by member."""
        first, *rest = self.kernel.statements[fault.pc : fault.pc + 4]
        total, start = fault.bytes, address_of(first)
        for each in rest if start and first.opcode == "st" else ():
            follows = start and address_of(each) == (start.base, start.offset + total)
            total += fault.bytes * bool(
                follows and (each.name, each.location) == (first.name, first.location)
            )
        return total


def _is_meeting(statement: Statement) -> bool:
    return statement.opcode in ("bar", "barrier") or "sync" in statement.modifiers


def _failed(what: str, message: str) -> CheckFailed:
    error = CheckFailed(message)
    error.what = what
    return error


def _index(number: int, shape: Dim3) -> Dim3:
    return number % shape[0], number // shape[0] % shape[1], number // (shape[0] * shape[1])
