"""Running one function in several processes, of which the first to fail ends the rest."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

from trepl.core.errors import errors_from
from trepl.core.process.remote_tracebacks import format_traceback
from trepl.engine.rules import checks
from trepl.torch.multiprocessing import children

_GRACE = 30.0  # Seconds between SIGTERM and SIGKILL.


class ProcessException(Exception):
    """Process number `error_index` failed."""

    def __init__(self, msg: str, error_index: int, error_pid: int) -> None:
        super().__init__(msg, error_index, error_pid)
        self.msg, self.error_index, self.error_pid = msg, error_index, error_pid

    def __str__(self) -> str:
        return self.msg


class ProcessRaisedException(ProcessException):
    """A process ended with an exception, whose traceback is in the message."""


class ProcessExitedException(ProcessException):
    """A process was killed by a signal, or exited with a code other than 0."""

    def __init__(
        self,
        msg: str,
        error_index: int,
        error_pid: int,
        exit_code: int,
        signal_name: str | None = None,
    ) -> None:
        super().__init__(msg, error_index, error_pid)
        self.args += exit_code, signal_name
        self.exit_code, self.signal_name = exit_code, signal_name


class ProcessContext:
    """The processes of one `spawn`."""

    def __init__(self) -> None:
        self.processes: list[BaseProcess] = []
        self._running: dict[int, int] = {}  # Each one's number, by its sentinel.
        self._reports: dict[Connection, int] = {}  # Where each may send a traceback.
        self._tracebacks: dict[int, str] = {}

    def pids(self) -> list[int]:
        """The processes' ids."""
        return [process.pid or 0 for process in self.processes]

    def join(self, timeout: float | None = None, grace_period: float | None = None) -> bool:
        """Wait for a process to end, and say whether all have.

        If one has failed, the others get `grace_period` seconds, are stopped, and its error is
        raised.
        """
        if not self._running:
            return True
        ready = wait([*self._reports, *self._running], timeout)
        for report in [each for each in self._reports if each in ready]:
            self._read(report)
        for sentinel in [each for each in self._running if each in ready]:
            index = self._running.pop(sentinel)
            self.processes[index].join()
            if self.processes[index].exitcode:
                children.join_all(self.processes, grace_period or 0)
                self._stop(_GRACE if grace_period is None else grace_period)
                raise self._failure(index)
        return not self._running

    def _start(self, context: Any, call: _Call, daemon: bool) -> None:
        index = len(self.processes)
        report, child_end = context.Pipe(duplex=False)
        with child_end:
            process = context.Process(target=_run, args=(call, index, child_end), daemon=daemon)
            children.start(process)
        self.processes.append(process)
        self._running[process.sentinel] = self._reports[report] = index

    def _read(self, report: Connection) -> None:
        index = self._reports.pop(report)
        with report, suppress(EOFError, OSError):
            self._tracebacks[index] = report.recv()

    def _stop(self, seconds: float) -> None:
        self._running.clear()
        for process in self.processes:
            process.terminate()
        children.join_or_kill(self.processes, seconds)

    def _failure(self, index: int) -> ProcessException:
        pid, code = self.pids()[index], self.processes[index].exitcode or 0
        if text := self._tracebacks.get(index):
            message = f"process {index} terminated with the following error:\n{text}"
            return ProcessRaisedException(message, index, pid)
        message = f"process {index} {children.describe_exit(code)}"
        return ProcessExitedException(message, index, pid, code, children.signal_name(code))


class _Call:
    """A function with its arguments. A fork inherits it, and a spawned child unpickles it."""

    def __init__(self, function: Callable[..., object], args: Sequence[Any]) -> None:
        self.function, self.args = function, args

    def __getstate__(self) -> bytes:
        from trepl.torch.multiprocessing import pickling

        return pickling.ChildPickler().dumps((self.function, self.args))

    def __setstate__(self, payload: bytes) -> None:
        from trepl.torch.multiprocessing import pickling

        self.function, self.args = pickling.loads(payload)


def _run(call: _Call, index: int, report: Connection) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        call.function(index, *call.args)
    except KeyboardInterrupt:
        pass
    except Exception as error:
        report.send(format_traceback(error, skip_prefix=__name__))
        sys.exit(1)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)


def start_processes(
    fn: Callable[..., object],
    args: Sequence[Any] = (),
    nprocs: int = 1,
    join: bool = True,
    daemon: bool = False,
    start_method: str = "spawn",
) -> ProcessContext | None:
    """`spawn`, by any of multiprocessing's start methods."""
    with errors_from("spawn"):
        checks.require(callable(fn), "expected a function", fn=fn)
        checks.require(isinstance(args, tuple | list), "expected a tuple", args=args)
        checks.require(checks.integer(nprocs, "nprocs") >= 0, "expected 0 or more", nprocs=nprocs)
    context, group = multiprocessing.get_context(start_method), ProcessContext()
    try:
        for _ in range(nprocs):
            group._start(context, _Call(fn, args), daemon)
        while join and not group.join():
            pass
    except BaseException:
        group._stop(_GRACE)
        raise
    return None if join else group


def spawn(
    fn: Callable[..., object],
    args: Sequence[Any] = (),
    nprocs: int = 1,
    join: bool = True,
    daemon: bool = False,
    start_method: str = "spawn",
) -> ProcessContext | None:
    """Run `fn(i, *args)` in `nprocs` new processes, which share the CPU tensors in `args`.

    If one fails, the others are stopped and its error is raised. With `join=False` it returns a
    `ProcessContext` at once.
    """
    return start_processes(fn, args, nprocs, join, daemon, start_method)
