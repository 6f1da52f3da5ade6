"""The mode that times operations, and the table of its results."""

import textwrap
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from time import perf_counter

from trepl.core.activity import activity
from trepl.core.process.real_pytorch import synchronize_pytorch
from trepl.debug.calls import Call
from trepl.debug.elements import device_of, operands_in
from trepl.debug.kernel_report import kernel_report
from trepl.debug.modes import Mode
from trepl.debug.tables import table_text
from trepl.engine.observers import Kind, Operation, active_observers
from trepl.engine.tensor.backends import synchronize_all
from trepl.gpu.observers import observers
from trepl.gpu.profiling.counts import Configuration, KernelProfile

_EMULATED = "Emulated times and rates are the CPU's, and say nothing of a GPU."
_CHECKED = "The times include the checks of the other debug modes that are on."
_THREADS = "The operations of other threads are left out: profile them within their own thread."


@dataclass
class Row:
    """All calls of one operation on one device.

    The fields from `loads` on are for the user's kernels. A card gives only the last two.
    """

    name: str
    device: str
    emulated: bool
    calls: int = 0
    seconds: float = 0.0
    bytes: int = 0
    flops: int = 0
    loads: int | None = None
    stores: int | None = None
    requests: int | None = None
    sectors: int | None = None
    bank_conflicts: int | None = None
    registers: int | None = None  # The most of any launch.
    occupancy: float | None = None  # The least, from 0 to 1.

    def add(self, seconds: float, bytes: int, flops: int = 0, calls: int = 1) -> None:
        self.calls += calls
        self.seconds += seconds
        self.bytes += bytes
        self.flops += flops

    def add_launch(self, kernel: KernelProfile, seconds: float) -> None:
        self.registers = max(self.registers or 0, kernel.configuration.resources.registers)
        if occupancy := kernel.configuration.occupancy:
            self.occupancy = min(self.occupancy or 1.0, occupancy.fraction)
        if not (counts := kernel.counts):
            self.add(seconds, 0)
            return
        # An atomic is one request, but both a load and a store.
        loads, stores = counts.loads + counts.atomics, counts.stores + counts.atomics
        self.add(seconds, loads.bytes + stores.bytes, counts.flops)
        self.loads = (self.loads or 0) + loads.accesses
        self.stores = (self.stores or 0) + stores.accesses
        self.requests = (self.requests or 0) + counts.traffic.requests
        self.sectors = (self.sectors or 0) + counts.traffic.sectors
        self.bank_conflicts = (self.bank_conflicts or 0) + counts.bank_conflicts


@dataclass(repr=False)
class Profile:
    """Rows come slowest first. An operation's seconds leave out compiling and transfers."""

    operations: list[Row] = field(default_factory=list)
    transfers: list[Row] = field(default_factory=list)
    compile_seconds: float = 0.0
    seconds: float = 0.0
    beside_other_modes: bool = False
    missed_threads: bool = field(default=False, init=False)
    kernels: tuple[KernelProfile, ...] = ()  # The user's own, in the order of their first launches.

    def __repr__(self) -> str:
        return self.table()

    def table(self, width: int = 100) -> str:
        rows = [*self.operations, *self.transfers]
        rest = self.seconds - self.compile_seconds - sum(row.seconds for row in rows)
        transfers = [self._cells(row) for row in self.transfers]
        text = table_text(
            ["operation", "device", "calls", "ms", "share", "GB/s", "GFLOP/s", "loads", "stores"],
            [self._cells(row) for row in self.operations],
            [
                *(transfers or [self._time_only_row("transfer", 0)]),
                self._time_only_row("compile", self.compile_seconds),
                self._time_only_row("other", max(rest, 0)),
                self._time_only_row("total", self.seconds),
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
        text = "\n".join([text, *(textwrap.fill(note, width) for note in notes)])
        return f"{text}\n\n{kernel_report(self.kernels, width)}" if self.kernels else text

    def _cells(self, row: Row) -> list[str]:
        rates = "" if row.flops else _rate(row.bytes, row.seconds), _rate(row.flops, row.seconds)
        return [
            row.name,
            row.device.replace("cuda", "emulated") if row.emulated else row.device,
            str(row.calls),
            *self._time(row.seconds),
            *(rates if row.requests is None else ("", "")),  # The kernel's report says more.
            *("" if count is None else str(count) for count in (row.loads, row.stores)),
        ]

    def _time_only_row(self, name: str, seconds: float) -> list[str]:
        return [name, "", "", *self._time(seconds), "", "", "", ""]

    def _time(self, seconds: float) -> list[str]:
        return [f"{seconds * 1e3:.3f}", f"{seconds / (self.seconds or 1):.0%}"]


def _rate(amount: int, seconds: float) -> str:
    if not amount or seconds <= 0:
        return ""
    return f"{amount / seconds / 1e9:.2f}"


def _clock() -> float:
    """Seconds, less those that this thread has spent compiling."""
    return perf_counter() - activity.compile_seconds


@dataclass
class _Counters:
    call: Call | None = None  # One that tells the device.
    bytes: int = 0
    flops: int = 0
    overhead: float = 0.0  # Seconds of transfers, and of this mode's own counting.
    start: float = field(default_factory=_clock)


class Profiler(Mode):
    """It synchronises the devices around each operation, so it can time only one thread."""

    label = "profile"
    name = "debug.profile"

    def __init__(self) -> None:
        self._profile = Profile()
        self._thread = threading.get_ident()
        self._rows: dict[tuple[str, str], Row] = {}
        self._kernels: dict[tuple[str, Configuration], KernelProfile] = {}

    @contextmanager
    def recording(self) -> Iterator[Profile]:
        profile = self._profile
        profile.beside_other_modes = bool(active_observers)
        synchronize_all()
        synchronize_pytorch()
        start, compiled = perf_counter(), activity.compile_seconds
        observers.append(self._launched)
        try:
            with self.switched(True):
                yield profile
            synchronize_all()
        finally:
            observers.remove(self._launched)
            profile.seconds = perf_counter() - start
            profile.compile_seconds = activity.compile_seconds - compiled
            for rows in (profile.operations, profile.transfers):
                rows.sort(key=lambda row: row.seconds, reverse=True)

    def started(self, operation: Operation) -> None:
        is_own = operation.thread == self._thread
        self._profile.missed_threads |= not is_own
        if is_own and not operation.runs_user_code and operation.kind is not Kind.KERNEL:
            operation.notes[self] = _Counters()

    def before(self, operation: Operation, call: Call) -> None:
        if operation.notes[self] and call.transfer:
            call.synchronize()
            call.notes[self] = _clock()

    def after(self, operation: Operation, call: Call) -> None:
        counters: _Counters | None = operation.notes[self]
        if counters is None:
            return
        start = call.notes.get(self) or _clock()
        if call.on_gpu or counters.call is None:
            counters.call = call
        if call.transfer:
            call.synchronize()
            name = f"transfer {call.transfer}"
            row = self._named_row(self._profile.transfers, name, call.device, call.emulated)
            row.add(_clock() - start, call.bytes_moved())
        else:
            counters.bytes += call.bytes_moved()
            counters.flops += call.flops()
        counters.overhead += _clock() - start

    def finished(self, operation: Operation) -> None:
        counters: _Counters | None = operation.notes[self]
        if counters is None:
            return
        synchronize_all()
        if call := counters.call:
            call.synchronize()
        seconds = _clock() - counters.start - counters.overhead
        results = [] if call else operands_in(operation.result)
        if call or results:  # Else it only answered a question, such as `size`.
            name = operation.name.strip("_") if operation.name.startswith("__") else operation.name
            name += " backward" * (operation.kind is Kind.GRADIENT)
            device = (call.device, call.emulated) if call else device_of(results[0])
            row = self._named_row(self._profile.operations, name, *device)
            row.add(seconds, counters.bytes, counters.flops, operation.calls)

    def _launched(self, kernel: KernelProfile, seconds: float) -> None:
        if threading.get_ident() != self._thread:
            return
        row = self._named_row(self._profile.operations, kernel.name, "cuda", kernel.emulated)
        row.add_launch(kernel, seconds)
        key = kernel.title, kernel.configuration
        if key in self._kernels:
            self._kernels[key].add(kernel)
        else:
            self._kernels[key] = deepcopy(kernel)  # Another profile may have been given it too.
            self._profile.kernels += (self._kernels[key],)

    def _named_row(self, rows: list[Row], name: str, device: str, emulated: bool) -> Row:
        if (name, device) not in self._rows:
            rows.append(self._rows.setdefault((name, device), Row(name, device, emulated)))
        return self._rows[name, device]
