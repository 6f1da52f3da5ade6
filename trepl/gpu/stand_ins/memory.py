"""The memory that CUDA's APIs hand out, in one address space for all devices, and copies of it."""

import ctypes
import mmap
from bisect import bisect_right, insort
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trepl.core.units import counted
from trepl.gpu.emulator.library import UNSET_WORD
from trepl.gpu.stand_ins.status import Refusal, Status, require

# Linux maps nothing here, so host code that follows a device pointer crashes, as with a card.
# Addresses are not used again, and a wide gap follows each allocation, so stray ones hit nothing.
_DEVICE_ADDRESSES = range(0x1000_0000_0000, 0x5000_0000_0000)
_GAP = 1 << 20
_ALIGNMENT = 512


class Kind(Enum):
    DEVICE = "device memory"
    MANAGED = "managed memory"
    PINNED = "pinned host memory"
    REGISTERED = "registered host memory"
    VARIABLE = "a variable"


class Side(Enum):
    """Where the caller says that an address is."""

    HOST = auto()
    DEVICE = auto()
    EITHER = auto()


class Rows(NamedTuple):
    start: int
    side: Side
    pitch: int = 0


@dataclass
class Allocation:
    start: int
    nbytes: int
    data: int  # Where its bytes are on the host.
    kind: Kind
    device: int
    flags: int = 0
    owner: object = None

    def place_of(self, address: int) -> str:
        return f"byte {address - self.start} of {self.nbytes} bytes of {self.kind.value}"


class Memory:
    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._taken: Counter[int] = Counter()
        self._starts: list[int] = []
        self._allocations: dict[int, Allocation] = {}
        self._next_address = _DEVICE_ADDRESSES.start + _GAP

    def usage(self, device: int) -> tuple[int, int]:
        """The free and the total bytes."""
        return self._capacity - self._taken[device], self._capacity

    def reachable_from(self, device: int) -> list[Allocation]:
        """In the order of their addresses. A module's variables are its own business."""
        return [
            each
            for each in map(self._allocations.__getitem__, self._starts)
            if each.kind is not Kind.VARIABLE
            and (each.device == device or each.kind is not Kind.DEVICE)
        ]

    def allocate(self, device: int, nbytes: int, kind: Kind, flags: int = 0) -> int:
        free, _ = self.usage(device)
        require(nbytes <= free, f"{nbytes} bytes were wanted of {free}", Status.MemoryAllocation)
        try:
            # The host's view of memory gets whole pages, so that it can be protected.
            unit = _ALIGNMENT if kind is Kind.DEVICE else mmap.PAGESIZE
            words = np.full((nbytes // unit + 2) * unit // 4, UNSET_WORD, np.uint32)
        except MemoryError:
            raise Refusal(Status.MemoryAllocation, "the host has no room") from None
        start = data = words.ctypes.data + -words.ctypes.data % unit
        if kind is Kind.DEVICE:
            start = self._next_address
            self._next_address += (nbytes // _GAP + 2) * _GAP
        self._taken[device] += nbytes
        return self.add(Allocation(start, nbytes, data, kind, device, flags, words)).start

    def register(self, device: int, start: int, nbytes: int, kind: Kind, flags: int = 0) -> None:
        require(start and nbytes, "the range is empty")
        last = self._before(start + nbytes - 1)
        overlaps = last and last.start + last.nbytes > start
        require(not overlaps, "CUDA knows it already", Status.HostMemoryAlreadyRegistered)
        self.add(Allocation(start, nbytes, start, kind, device, flags))

    def add(self, allocation: Allocation) -> Allocation:
        insort(self._starts, allocation.start)
        self._allocations[allocation.start] = allocation
        return allocation

    def free(self, start: int, *kinds: Kind) -> None:
        found = self._allocations.get(start)
        if not found or found.kind not in kinds:
            status = Status.HostMemoryNotRegistered if kinds == (Kind.REGISTERED,) else None
            reason = f"it takes the start of {kinds[0].value}, and got {self.describe(start)}"
            raise Refusal(status or Status.InvalidValue, reason)
        del self._allocations[start], self._starts[bisect_right(self._starts, start) - 1]
        if isinstance(found.owner, np.ndarray):
            self._taken[found.device] -= found.nbytes

    def free_all(self, device: int) -> None:
        for each in [each for each in self._allocations.values() if each.device == device]:
            self.free(each.start, each.kind)

    def find(self, address: int) -> Allocation | None:
        found = self._before(address)
        return found if found and address < found.start + found.nbytes else None

    def at(self, address: int) -> Allocation:
        if found := self.find(address):
            return found
        raise Refusal(Status.InvalidValue, f"it got {self.describe(address)}")

    def pinned_at(self, address: int) -> Allocation:
        found = self.at(address)
        require(found.kind in (Kind.PINNED, Kind.REGISTERED), f"it got {self.describe(address)}")
        return found

    def is_devices(self, address: int) -> bool:
        return address in _DEVICE_ADDRESSES and address < self._next_address

    def describe(self, address: int) -> str:
        found = self._before(address)
        if found and address < found.start + found.nbytes + _GAP * (found.kind is Kind.DEVICE):
            return found.place_of(address)
        if self.is_devices(address):
            return "device memory that has been freed"
        return "an address in the host's memory" if address else "a null pointer"

    def _before(self, address: int) -> Allocation | None:
        place = bisect_right(self._starts, address)
        return self._allocations[self._starts[place - 1]] if place else None

    def view(self, rows: Rows, width: int, height: int, role: str) -> NDArray[np.uint8]:
        """A matrix of bytes, once it is known to lie where the caller says."""
        pitch = rows.pitch if height > 1 else width
        require(width <= pitch, f"rows of {width} bytes overlap", Status.InvalidPitchValue)
        start, nbytes, owner = rows.start, (height - 1) * pitch + width, None
        if found := self.find(start):
            is_on_device = found.kind in (Kind.DEVICE, Kind.VARIABLE)
            wrong = is_on_device and rows.side is Side.HOST
            require(not wrong, f"the {role} should be on the host, but is {found.kind.value}")
            overrun = f"{counted(nbytes, 'byte')} do not fit at {found.place_of(start)}"
            require(start + nbytes <= found.start + found.nbytes, f"{overrun}, the {role}")
            start, owner = found.data + start - found.start, found.owner
        elif rows.side is Side.DEVICE or self.is_devices(start) or not start:
            raise Refusal(Status.InvalidValue, f"the {role} is {self.describe(start)}")
        content: Any = (ctypes.c_char * nbytes).from_address(start)
        content.owner = owner
        return np.ndarray((height, width), np.uint8, content, strides=(pitch, 1))

    def copying(self, target: Rows, source: Rows, width: int, height: int) -> Callable[[], object]:
        """Check a copy now. The result does it."""
        if not width * height:
            return lambda: None
        views = (
            self.view(target, width, height, "target"),
            self.view(source, width, height, "source"),
        )
        return lambda: np.copyto(*views)

    def filling(
        self, target: Rows, value: int, itemsize: int, width: int, height: int
    ) -> Callable[[], object]:
        """Likewise for setting rows of `width` elements."""
        if not width * height:
            return lambda: None
        require(not target.start % itemsize, f"the address is no multiple of {itemsize}")
        view = self.view(target, width * itemsize, height, "target").view(f"u{itemsize}")
        return lambda: view.fill(value % 256**itemsize)
