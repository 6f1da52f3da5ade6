"""The global memory of one launch: what it may touch, and what errors call that."""

import ctypes
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from trepl.gpu.emulator import library
from trepl.gpu.emulator.checks.dwarf import Parameter
from trepl.gpu.emulator.checks.messages import Place
from trepl.gpu.emulator.checks.shadows import merged
from trepl.gpu.emulator.library import Region, Regions, Space
from trepl.gpu.programs.program import Extent

if TYPE_CHECKING:
    from trepl.gpu.emulator.module import RegionTable

# Under the checks a tensor's address is far from all others, so that no index can reach from one
# into another, even if they are views of one storage.
_FIRST_ADDRESS, _SPACING = 1 << 60, 1 << 44
_ALIGNMENT = 4096
_REGION_WORDS = ctypes.sizeof(Region) // 8


class Memory:
    """All the `allocations`, and the `tensors` behind the parameters, where they are known."""

    def __init__(
        self,
        allocations: "RegionTable",
        parameters: bytes,
        tensors: Sequence[Extent],
        declared: Sequence[tuple[Parameter, tuple[int, int]]],
    ) -> None:
        """`declared` has each parameter with its offset and size."""
        self._declared = declared
        self._allocations, self._parameters, self._tensors = allocations, parameters, tensors
        holders = [self._allocation_at(each.address) for each in tensors]
        outside = merged(
            (e.address, e.nbytes) for e, holder in zip(tensors, holders, strict=True) if not holder
        )
        # Of the host. Tensors that share one have one shadow.
        self.ranges = [*outside, *((each.data, each.size) for each in holders if each)]
        self.table = _with_regions(allocations, [_region(*each, each[0]) for each in outside])
        # The host's address of each array of padded structs, and the bytes that hold members.
        self.padded: list[tuple[int, bytes]] = []
        for (_, _, used), (offset, _) in declared:
            pointer = int.from_bytes(parameters[offset : offset + 8], "little")
            if used and (holder := self._allocation_at(pointer)):
                self.ranges.append((holder.data, holder.size))
                self.padded.append((holder.data + pointer - holder.start, used))
            elif used:
                self.padded.append((pointer, used))

        # Kernels compare pointers into one array, so tensors that overlap move together. So does
        # an empty one that marks an end.
        self._moved: dict[Extent, Region] = {}
        regions: list[Region] = []
        moved_parameters = bytearray(parameters)
        for each in sorted(tensors, key=lambda each: (each.address, -each.nbytes)):
            end = regions[-1].data + regions[-1].size if regions else -1
            if each.address + bool(each.nbytes) > end:
                start = _FIRST_ADDRESS + len(regions) * _SPACING + each.address % _ALIGNMENT
                regions.append(_region(start, 0, each.address, False))
            region = self._moved[each] = regions[-1]
            region.size = max(region.size, each.address + each.nbytes - region.data)
            region.is_writable |= not each.is_const
            moved_parameters[each.offset : each.offset + 8] = self._moved_address(each).to_bytes(
                8, "little"
            )
        self.moved_parameters = bytes(moved_parameters)
        self.moved_table = _with_regions(allocations, regions)

    def written(self) -> list[Extent]:
        """The tensors that a run on `moved_table` may have stored to."""
        find = partial(library.load().regions_before, self.moved_table)
        writable = (each for each in self._tensors if not each.is_const)
        return [each for each in writable if find(self._moved[each].start).contents.is_written]

    def places(self, is_moved: bool) -> list[Place]:
        places = []
        for each in sorted(self._tensors, key=lambda each: (-each.nbytes, each.is_const)):
            start = self._moved_address(each) if is_moved else each.address
            title, reach = f"argument {each.name}", _SPACING // 2 if is_moved else 0
            places.append(Place(title, start, each.nbytes, Space.GLOBAL, each.itemsize, reach))
        for (name, itemsize, _), (offset, size) in self._declared if not places else ():
            for at in range(offset, offset + size - 7, 8):
                pointer = int.from_bytes(self._parameters[at : at + 8], "little")
                if region := self._allocation_at(pointer):
                    is_whole = (pointer, size) == (region.start, 8)
                    title = f"argument {name}" if is_whole else f"the allocation behind {name}"
                    memory = region.start, region.size, Space.GLOBAL
                    places.append(Place(title, *memory, itemsize, 1 << 32))
        return places

    def address_of(self, data: int) -> list[int]:
        """The addresses by which a kernel may have written to the area at a host's address."""
        size = max((size for start, size in self.ranges if start == data), default=0)
        table = self._allocations.contents
        tensors = [each.address for each in self.written() if 0 <= each.address - data < size]
        starts = [each.start for each in table.items[: table.count] if each.data == data]
        return [*tensors, *starts, data]

    def _moved_address(self, tensor: Extent) -> int:
        region = self._moved[tensor]
        return int(region.start + tensor.address - region.data)

    def _allocation_at(self, address: int) -> Region | None:
        found = library.load().regions_before(self._allocations, address)
        holds = found and address - found.contents.start < found.contents.size
        return found.contents if holds else None


def _region(start: int, size: int, data: int, is_writable: bool = True) -> Region:
    return Region(start, size, data, space=Space.GLOBAL, is_writable=is_writable, is_watched=True)


def _with_regions(table: "RegionTable", extra: Sequence[Region]) -> "RegionTable":
    if not extra:
        return table
    old = table.contents
    content = ctypes.string_at(old.items, old.count * ctypes.sizeof(Region)) if old.count else b""
    words = np.frombuffer(content + b"".join(map(bytes, extra)), np.uint64)
    rows = words.reshape(-1, _REGION_WORDS)
    items = (Region * len(rows)).from_buffer(rows[np.argsort(rows[:, 0], kind="stable")].data)
    return ctypes.pointer(Regions(items, len(rows), len(rows), True))
