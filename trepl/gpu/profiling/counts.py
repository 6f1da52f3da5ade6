"""What the emulator counts of a kernel, for each line of its source."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple, Self

from trepl.gpu.profiling.occupancy import MULTIPROCESSORS, Occupancy
from trepl.gpu.profiling.resources import Resources

SECTOR_BYTES = 32


class _Additive:
    def __add__(self, other: Self) -> Self:
        return type(self)(
            **{name: value + getattr(other, name) for name, value in vars(self).items()}
        )


@dataclass(frozen=True)
class Traffic(_Additive):
    """To or from global memory. A request is a warp's, and an access is one thread's part of it."""

    requests: int = 0
    sectors: int = 0
    accesses: int = 0
    bytes: int = 0
    distinct_bytes: int = 0  # Those that several threads of a request share count once.


@dataclass(frozen=True)
class Counts(_Additive):
    """An instruction or a branch counts once for each time that a warp runs it."""

    instructions: int = 0
    active_threads: int = 0  # Summed over the instructions.
    branches: int = 0
    divergent_branches: int = 0
    shared_requests: int = 0
    bank_conflicts: int = 0
    local_requests: int = 0
    loads: Traffic = Traffic()
    stores: Traffic = Traffic()
    atomics: Traffic = Traffic()
    flops: int = 0

    @property
    def traffic(self) -> Traffic:
        return self.loads + self.stores + self.atomics


class Line(NamedTuple):
    place: str  # Its number, after its file's name if it was included.
    text: str


class Configuration(NamedTuple):
    """All that decides a launch's occupancy."""

    capability: tuple[int, int]
    resources: Resources
    threads: int
    dynamic_shared_bytes: int

    @property
    def shared_bytes(self) -> int:
        return self.resources.shared_bytes + self.dynamic_shared_bytes

    @property
    def occupancy(self) -> Occupancy | None:
        """None for a card that is newer than trepl."""
        if processor := MULTIPROCESSORS.get(self.capability):
            return processor.occupancy(self.threads, self.resources.registers, self.shared_bytes)
        return None


@dataclass
class KernelProfile:
    """Launches of one kernel in one configuration. On a card, `lines` is empty."""

    name: str
    emulated: bool
    configuration: Configuration
    blocks: int
    # The key None is for code with no line in the user's source.
    lines: dict[Line | None, Counts] = field(default_factory=dict)
    launches: int = 1
    template_arguments: str = ""

    @property
    def title(self) -> str:
        return f"{self.name}<{self.template_arguments}>" if self.template_arguments else self.name

    @property
    def counts(self) -> Counts | None:
        return sum(self.lines.values(), Counts()) if self.lines else None

    def add(self, other: KernelProfile) -> None:
        self.launches += other.launches
        self.blocks += other.blocks
        for line, counts in other.lines.items():
            self.lines[line] = self.lines.get(line, Counts()) + counts
