"""What the profiler found, and its table."""

import textwrap
from dataclasses import dataclass, field

from trepl.debug.tables import table_text

_EMULATED = "Emulated times and rates are the CPU's, and say nothing of a GPU."
_CHECKED = "The times include the checks of the other debug modes that are on."
_THREADS = "The operations of other threads are left out: profile them within their own thread."


@dataclass
class Row:
    """All calls of one operation on one device. Only emulated kernels count loads and stores."""

    name: str
    device: str
    emulated: bool
    calls: int = 0
    seconds: float = 0.0
    bytes: int = 0
    flops: int = 0
    loads: int | None = None
    stores: int | None = None

    def add(self, seconds: float, bytes: int, flops: int = 0) -> None:
        self.calls += 1
        self.seconds += seconds
        self.bytes += bytes
        self.flops += flops


@dataclass(repr=False)
class Profile:
    """Rows come slowest first. An operation's seconds leave out compiling and transfers."""

    operations: list[Row] = field(default_factory=list)
    transfers: list[Row] = field(default_factory=list)
    compile_seconds: float = 0.0
    seconds: float = 0.0
    beside_other_modes: bool = False
    missed_threads: bool = field(default=False, init=False)

    def __repr__(self) -> str:
        return self.table()

    def table(self, width: int = 100) -> str:
        rows = [*self.operations, *self.transfers]
        rest = self.seconds - self.compile_seconds - sum(row.seconds for row in rows)
        transfers = [self._cells(row) for row in self.transfers] or [self._apart("transfer", 0)]
        text = table_text(
            ["operation", "device", "calls", "ms", "share", "GB/s", "GFLOP/s", "loads", "stores"],
            [self._cells(row) for row in self.operations],
            [
                *transfers,
                self._apart("compile", self.compile_seconds),
                self._apart("other", max(rest, 0)),
                self._apart("total", self.seconds),
            ],
            left=(0, 1),
            width=width,
            spare=(4, 2, 5),
        )
        notes = [_EMULATED] if any(row.emulated for row in rows) else []
        if self.beside_other_modes:
            notes.append(_CHECKED)
        if self.missed_threads:
            notes.append(_THREADS)
        return "\n".join([text, *(textwrap.fill(note, width) for note in notes)])

    def _cells(self, row: Row) -> list[str]:
        return [
            row.name,
            row.device.replace("cuda", "emulated") if row.emulated else row.device,
            str(row.calls),
            *self._time(row.seconds),
            "" if row.flops else _rate(row.bytes, row.seconds),
            _rate(row.flops, row.seconds),
            *("" if count is None else str(count) for count in (row.loads, row.stores)),
        ]

    def _apart(self, name: str, seconds: float) -> list[str]:
        return [name, "", "", *self._time(seconds), "", "", "", ""]

    def _time(self, seconds: float) -> list[str]:
        return [f"{seconds * 1e3:.3f}", f"{seconds / (self.seconds or 1):.0%}"]


def _rate(amount: int, seconds: float) -> str:
    if not amount or seconds <= 0:
        return ""
    return f"{amount / seconds / 1e9:.2f}"
