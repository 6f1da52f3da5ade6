"""The kernel's standard output and error, kept in order and usable whatever a cell does."""

import os
import select
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from time import monotonic
from typing import Any

from ipykernel.iostream import OutStream

from trepl.core.process import forks
from trepl.jupyter.patches import Method, Patches
from trepl.session.capture import Capture
from trepl.session.streams import reopen_if_closed

_DESCRIPTORS = {"stdout": 1, "stderr": 2}
_BURST_SECONDS = 0.001


class Streams:
    """Takes over ipykernel's two streams. IPython in a terminal has none."""

    def __init__(self, patches: Patches) -> None:
        found = [getattr(sys, name) for name in _DESCRIPTORS]
        self._streams = [_Stream(each, patches) for each in found if isinstance(each, OutStream)]

    @contextmanager
    def in_order(self) -> Iterator[None]:
        """What this thread prints comes after what C code and child processes have printed."""
        with ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                for stream in self._streams:
                    stack.enter_context(stream.in_order())
            yield

    def sync(self) -> None:
        """Flush all output. Called before a cell's result, its error and its end."""
        for stream in self._streams:
            stream.restore()
            stream.drain()


class _Stream:
    """Replaces ipykernel's reader thread, which deadlocks with C code that holds the GIL."""

    def __init__(self, stream: Any, patches: Patches) -> None:
        self._stream = stream
        self._descriptor = _DESCRIPTORS[stream.name]
        self._process = os.getpid()
        self._drained_at = 0.0
        self._console: int | None = None  # Where the descriptor led before ipykernel took it.
        self._capture: Capture | None = Capture(self._show)
        patches.callback(self._close)
        patches.wrap(stream, "close", lambda _: stream.flush())
        forks.after_fork_in_child(self._after_fork)
        with suppress(OSError):  # ipykernel was told to leave the descriptor alone.
            self._console = stream.fileno()
            ipykernel_pipe = os.dup(self._descriptor)
            os.dup2(self._capture.descriptor, self._descriptor)
            patches.callback(os.close, ipykernel_pipe)
            patches.callback(os.dup2, ipykernel_pipe, self._descriptor)

    def drain(self) -> None:
        if self._capture and os.getpid() == self._process:
            with suppress(Exception):  # The cell must still get its reply.
                self._capture.drain()
            self._drained_at = monotonic()

    @contextmanager
    def in_order(self) -> Iterator[None]:
        writing = False  # A finaliser may print while `write` holds the lock that `_show` needs.

        def drain_and_write(write: Method, text: str) -> Any:
            nonlocal writing
            if writing or threading.current_thread() is not threading.main_thread():
                return write(text)
            try:
                writing = True
                if monotonic() > self._drained_at + _BURST_SECONDS:
                    self.drain()  # Slow compared to a print, so only once in a burst.
                return write(text)
            finally:
                writing = False

        with Patches() as patches:  # For one cell, since IPython 9 swaps `write` for each.
            patches.wrap(self._stream, "write", drain_and_write)
            yield

    def restore(self) -> None:
        """ipykernel sends no reply unless it can patch and flush the stream."""
        if self._capture and self._console is not None:
            reopen_if_closed(self._descriptor, self._capture.descriptor)
        name = self._stream.name
        try:
            current = getattr(sys, name)
            if current is not self._stream:
                current.write = current.write
                current.flush()
        except Exception as error:
            setattr(sys, name, self._stream)
            self._stream.write(f"trepl: sys.{name} is the notebook's again, after {error!r}\n")

    def _show(self, text: str) -> None:
        if text:
            with suppress(Exception):  # Others wrap `write`, and not all for use by two threads.
                self._stream.write(text)
        # As ipykernel does, copy it to the server's log. But never wait for a log that is not read.
        data = memoryview(text.encode())
        with suppress(OSError, ValueError):
            while data and self._console and select.select([], [self._console], [], 0)[1]:
                data = data[os.write(self._console, data[: select.PIPE_BUF]) :]

    def _after_fork(self) -> None:
        """In a child, ipykernel would repeat the parent's buffer, or wait for a thread's lock."""
        if self._capture:
            pipe = open(  # noqa: SIM115  It lasts as long as the child.
                self._capture.descriptor, "w", 1, "utf-8", "backslashreplace", closefd=False
            )
            vars(self._stream).update(write=pipe.write, flush=pipe.flush)

    def _close(self) -> None:
        self.drain()
        if self._capture:
            self._capture.close()
        self._capture = None
