"""How many of a kernel's blocks a multiprocessor holds at once, by cuda_occupancy.h's rules."""

from typing import NamedTuple

WARP_SIZE = 32

_PARTITIONS = 4  # Each has a quarter of the registers, and a warp's must all come from one.
_PARTITION_REGISTERS = 16384
_REGISTER_UNIT = 256


class Occupancy(NamedTuple):
    blocks: int  # 0 if the launch would be refused.
    warps: int
    max_warps: int
    limits: tuple[str, ...]  # What leaves no room for one more block.

    @property
    def fraction(self) -> float:
        return self.warps / self.max_warps


class Multiprocessor(NamedTuple):
    max_warps: int
    max_blocks: int
    shared_kib: int
    shared_unit: int = 128
    reserved_shared: int = 1024  # CUDA's own bytes in each block.

    def occupancy(self, threads: int, registers: int, shared_bytes: int) -> Occupancy:
        """Of blocks with so many threads, registers a thread, and bytes, static and dynamic."""
        warps = _round_up(threads, WARP_SIZE) // WARP_SIZE
        room = {"warp slots": self.max_warps // warps, "block slots": self.max_blocks}
        if per_warp := _round_up(registers * WARP_SIZE, _REGISTER_UNIT):
            room["registers"] = _PARTITION_REGISTERS // per_warp * _PARTITIONS // warps
        if per_block := _round_up(shared_bytes + self.reserved_shared, self.shared_unit):
            room["shared memory"] = self.shared_kib * 1024 // per_block
        blocks = min(room.values())
        limits = tuple(name for name, count in room.items() if count == blocks)
        return Occupancy(blocks, blocks * warps, self.max_warps, limits)


# By compute capability.
MULTIPROCESSORS = {
    (5, 0): Multiprocessor(64, 32, 64, shared_unit=256, reserved_shared=0),
    (5, 2): Multiprocessor(64, 32, 96, shared_unit=256, reserved_shared=0),
    (6, 1): Multiprocessor(64, 32, 96, shared_unit=256, reserved_shared=0),
    (7, 0): Multiprocessor(64, 32, 96, shared_unit=256, reserved_shared=0),
    (7, 5): Multiprocessor(32, 16, 64, shared_unit=256, reserved_shared=0),
    (8, 0): Multiprocessor(64, 32, 164),
    (8, 6): Multiprocessor(48, 16, 100),
    (8, 7): Multiprocessor(48, 16, 164),
    (8, 9): Multiprocessor(48, 24, 100),
    (9, 0): Multiprocessor(64, 32, 228),
    (10, 0): Multiprocessor(64, 32, 228),
    (10, 3): Multiprocessor(64, 32, 228),
    (11, 0): Multiprocessor(48, 24, 228),
    (12, 0): Multiprocessor(48, 24, 100),
    (12, 1): Multiprocessor(48, 24, 100),
}


def _round_up(number: int, unit: int) -> int:
    return -(-number // unit) * unit
