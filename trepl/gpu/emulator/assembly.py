"""A kernel as the assembler leaves it: plain data, with no address of this process in it."""

import marshal
from struct import Struct
from typing import NamedTuple

# As in c/interpreter.h. An instruction's handler is an index in `handlers`, and its `operands` an
# offset in `operands`, until it is linked.
INSTRUCTION = Struct("Q6IQi3I3B2b3B")
PRESET = Struct("QIHH")

# Shared memory that a card sets aside in each block, and cooperative groups use.
RESERVED_SHARED = "%reserved_smem_offset_1"


class Slot(NamedTuple):
    """A shared or local variable."""

    name: str
    address: int  # Generic.
    size: int
    offset: int  # In the block's or the thread's memory.
    is_watched: bool


class Assembly(NamedTuple):
    name: str
    code: bytes
    entry: int
    handlers: list[str]
    operands: bytes
    presets: bytes
    imports: dict[str, int]  # The index of the preset that takes each variable's address.
    register_layout: tuple[int, int, int]
    parameters: list[tuple[int, int]]  # Offsets and sizes.
    shared: list[Slot]  # The last is the dynamic memory.
    locals: list[Slot]
    function_count: int
    has_recursion: bool
    max_threads: int | None

    def to_bytes(self) -> bytes:
        slots = {name: list(map(tuple, getattr(self, name))) for name in ("shared", "locals")}
        return marshal.dumps(self._asdict() | slots, 4)  # Which every Python reads.

    @staticmethod
    def from_bytes(content: bytes) -> "Assembly":
        fields = marshal.loads(content)
        slots = {name: [Slot(*each) for each in fields[name]] for name in ("shared", "locals")}
        return Assembly(**fields | slots)
