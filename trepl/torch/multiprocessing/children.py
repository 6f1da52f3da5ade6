"""Starting and stopping child processes, and saying how one ended."""

import multiprocessing
import signal
import time
from collections.abc import Sequence
from multiprocessing.process import BaseProcess

from trepl.core.process.interrupts import uninterrupted


def start(process: BaseProcess) -> None:
    """Also from a daemon, such as a pool's or Dask's worker.

    Python forbids that for fear of orphans, but our children watch their parent and end with it.
    """
    parent = multiprocessing.current_process()
    was_daemon, parent.daemon = parent.daemon, False
    try:
        process.start()
    finally:
        parent.daemon = was_daemon


def join_all(processes: Sequence[BaseProcess], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for process in processes:
        process.join(max(deadline - time.monotonic(), 0))


def join_or_kill(processes: Sequence[BaseProcess], seconds: float) -> None:
    """None is left afterwards. Ctrl-C cuts the wait short."""
    try:
        join_all(processes, seconds)
    finally:
        _kill(processes)


@uninterrupted
def _kill(processes: Sequence[BaseProcess]) -> None:
    for process in processes:
        process.kill()
        process.join()


def signal_name(exit_code: int) -> str | None:
    if exit_code >= 0:
        return None
    return next((each.name for each in signal.Signals if each == -exit_code), str(-exit_code))


def describe_exit(exit_code: int) -> str:
    name = signal_name(exit_code)
    if name is None:
        return f"exited with code {exit_code}"
    cause = ", which is often the system's answer to a lack of memory" * (name == "SIGKILL")
    return f"was killed by signal {name}{cause}"
