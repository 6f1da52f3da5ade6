"""What a driver makes of a user's source."""

from typing import NamedTuple, Protocol

from trepl.gpu.driver import Dim3
from trepl.gpu.profiling.counts import KernelProfile
from trepl.gpu.programs.probes import Exports


class Extent(NamedTuple):
    """The memory behind one pointer among a launch's arguments."""

    name: str
    offset: int  # Of the pointer, in the packed arguments.
    address: int
    nbytes: int
    itemsize: int
    is_const: bool


class Call(NamedTuple):
    name: str
    grid: Dim3
    block: Dim3
    shared_bytes: int
    arguments: bytes
    extents: list[Extent]


class Effects:
    """What a launch is known to have done, even one that failed."""

    def __init__(self, is_profiled: bool) -> None:
        self.is_profiled = is_profiled
        self.written: list[Extent] = []
        self.profile: KernelProfile | None = None


class Program(Protocol):
    """Numbers are those of `probes.numbered`."""

    exports: Exports

    def read(self, number: int, nbytes: int) -> bytes:
        """The content of a variable."""

    def write(self, number: int, content: bytes) -> None: ...

    def launch(self, number: int, call: Call, effects: Effects) -> None:
        """Queue a kernel. What it prints goes to `sys.stdout` before this returns."""
