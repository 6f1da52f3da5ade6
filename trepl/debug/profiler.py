"""The mode that times operations."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import perf_counter

from trepl.core.activity import activity, watchers
from trepl.core.backend import Backend
from trepl.debug.calls import TRANSFERS, Call, views_in
from trepl.debug.lookout import Say
from trepl.debug.modes import Mode
from trepl.debug.profiles import Profile, Row
from trepl.debug.work import bytes_moved, flops
from trepl.engine.tensor.backends import synchronize_all
from trepl.engine.tensor.observers import Kind, Operation
from trepl.gpu.observers import KernelRun, observers


def _clock() -> float:
    """Seconds, less those that this thread has spent compiling."""
    return perf_counter() - activity.compile_seconds


@dataclass
class _Tally:
    backend: Backend | None = None
    bytes: int = 0
    flops: int = 0
    apart: float = 0.0  # Seconds of transfers, and of this mode's own counting.
    start: float = field(default_factory=_clock)


class Profiler(Mode):
    """It waits for the devices round each operation, and so counts one thread only."""

    label = "profile"
    name = "debug.profile"

    def __init__(self) -> None:
        self._profile = Profile()
        self._thread = threading.get_ident()
        self._rows: dict[tuple[str, str], Row] = {}

    @contextmanager
    def recording(self, say: Say | None = None) -> Iterator[Profile]:
        profile = self._profile
        profile.beside_other_modes = bool(watchers)
        synchronize_all()
        start, compiled = perf_counter(), activity.compile_seconds
        observers.append(self._launched)
        try:
            with self.switched(True, say):
                yield profile
            synchronize_all()
        finally:
            observers.remove(self._launched)
            profile.seconds = perf_counter() - start
            profile.compile_seconds = activity.compile_seconds - compiled
            for rows in (profile.operations, profile.transfers):
                rows.sort(key=lambda row: row.seconds, reverse=True)

    def started(self, operation: Operation) -> None:
        is_own = threading.get_ident() == self._thread
        self._profile.missed_threads |= not is_own
        if is_own and not operation.runs_user_code and operation.kind is not Kind.KERNEL:
            operation.notes[self] = _Tally()

    def before(self, operation: Operation, call: Call) -> None:
        if operation.notes[self] and _is_transfer(call):
            call.backend.synchronize()
            call.notes[self] = _clock()

    def after(self, operation: Operation, call: Call) -> None:
        tally: _Tally | None = operation.notes[self]
        if tally is None:
            return
        start = call.notes.get(self) or _clock()
        if call.on_gpu or tally.backend is None:
            tally.backend = call.backend
        if _is_transfer(call):
            call.backend.synchronize()
            direction = "to" if call.name == "upload" else "from"
            row = self._row(self._profile.transfers, f"transfer {direction}", call.backend)
            row.add(_clock() - start, bytes_moved(call))
        elif call.name != "download":  # The CPU hands over its own memory.
            tally.bytes += bytes_moved(call)
            tally.flops += flops(call)
        tally.apart += _clock() - start

    def finished(self, operation: Operation) -> None:
        tally: _Tally | None = operation.notes[self]
        if tally is None:
            return
        synchronize_all()
        seconds = _clock() - tally.start - tally.apart
        results = [] if tally.backend else views_in(operation.result)
        if tally.backend or results:  # Else it only answered a question, such as `size`.
            name = operation.name.strip("_") if operation.name.startswith("__") else operation.name
            name += " backward" * (operation.kind is Kind.GRADIENT)
            backend = tally.backend or results[0].storage.backend
            self._row(self._profile.operations, name, backend).add(
                seconds, tally.bytes, tally.flops
            )

    def _launched(self, run: KernelRun) -> None:
        if threading.get_ident() != self._thread:
            return
        row = self._named_row(self._profile.operations, run.name, "cuda", run.traffic is not None)
        loads, stores, loaded_bytes, stored_bytes = run.traffic or (0, 0, 0, 0)
        row.add(run.seconds, loaded_bytes + stored_bytes)
        if run.traffic:
            row.loads, row.stores = (row.loads or 0) + loads, (row.stores or 0) + stores

    def _row(self, rows: list[Row], name: str, backend: Backend) -> Row:
        return self._named_row(rows, name, str(backend.device), backend.emulated)

    def _named_row(self, rows: list[Row], name: str, device: str, emulated: bool) -> Row:
        if (name, device) not in self._rows:
            rows.append(self._rows.setdefault((name, device), Row(name, device, emulated)))
        return self._rows[name, device]


def _is_transfer(call: Call) -> bool:
    return call.on_gpu and call.name in TRANSFERS
