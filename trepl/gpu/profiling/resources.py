"""What ptxas gave a kernel, read from its log."""

import re
from typing import NamedTuple

VERBOSE = "--ptxas-options=-v"

_ENTRY = re.compile(r"Compiling entry function '(.+?)'")


class Resources(NamedTuple):
    registers: int  # For each thread.
    shared_bytes: int  # For each block, without `extern __shared__` memory.
    local_bytes: int  # For each thread: spilled registers, and arrays that registers cannot hold.
    spill_bytes: int | None  # Stored by the spills in the code, however often each one runs.


def resources_in(log: str) -> dict[str, Resources]:
    """By each kernel's mangled name. The functions that a kernel calls follow it in the log."""
    _, *parts = _ENTRY.split(log)
    return {name: _read(text) for name, text in zip(parts[::2], parts[1::2], strict=True)}


def _read(text: str) -> Resources:
    def numbers(unit: str) -> list[int]:
        return [int(number) for number in re.findall(rf"(\d+) {unit}", text)]

    return Resources(
        registers=max(numbers("registers"), default=0),
        shared_bytes=sum(numbers("bytes smem")),
        local_bytes=max(numbers("bytes (?:stack frame|cumulative stack size)"), default=0),
        spill_bytes=sum(numbers("bytes spill stores")),
    )
