"""Passing a file descriptor to another process, by a handle that can be pickled.

`multiprocessing.resource_sharer` does the same, but stops as its process begins to exit. So a child
that put a tensor on a queue as its last act would lose it.
"""

import contextlib
import errno
import multiprocessing
import os
import socket
import sys
import threading
import time
import weakref
from multiprocessing import context, reduction, util
from typing import NamedTuple, Protocol

from trepl.core.process import forks

_KEY_BYTES = 16
_TIMEOUT = 5.0  # Seconds that a child, as it exits, waits for the next handle to be received.
_AFTER_THE_QUEUES = -10  # Their threads finish pickling at an exit priority of -5.
_SPARE_DESCRIPTORS = 128


class Handle(Protocol):
    def detach(self) -> int:
        """The descriptor, which the caller must close. It can be called once."""


class _SocketHandle(NamedTuple):
    address: str
    key: bytes

    def detach(self) -> int:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(self.address)
            connection.sendall(self.key)
            _, received, _, _ = socket.recv_fds(connection, 1, 1)
        if not received:
            raise OSError(errno.EBADF, "no descriptor came")
        return received[0]


class _Server:
    """Gives each descriptor to whoever shows its key, which only the pickle holds."""

    def __init__(self) -> None:
        self._lock = forks.lock()
        self._listener: socket.socket | None = None
        self._pending: dict[bytes, tuple[int, object]] = {}
        forks.after_fork_in_child(self._reset)
        self._register_exit_hook()
        util.register_after_fork(self, _Server._register_exit_hook)  # A fork drops the finalisers.

    def share(self, fd: int, owner: object) -> Handle:
        with self._lock:
            if self._listener is None:
                self._listener = self._start()
            key = os.urandom(_KEY_BYTES)
            self._pending[key] = fd, owner
            return _SocketHandle(self._address, key)

    def _start(self) -> socket.socket:
        # Linux has addresses that are not files, and so leave nothing behind.
        folder = "\0" if sys.platform == "linux" else f"{util.get_temp_dir()}/"
        self._address = f"{folder}trepl-{os.urandom(8).hex()}"
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(self._address)
        listener.listen()
        listener.settimeout(None)
        threading.Thread(None, self._serve, "trepl's tensors", [listener], daemon=True).start()
        return listener

    def _serve(self, listener: socket.socket) -> None:
        while True:
            with contextlib.suppress(OSError, KeyError), listener.accept()[0] as connection:
                connection.settimeout(_TIMEOUT)
                key = connection.recv(_KEY_BYTES)
                socket.send_fds(connection, [b"\0"], [self._pending[key][0]])
                del self._pending[key]

    def _reset(self) -> None:
        if self._listener is not None:
            self._listener.close()
        self._listener, self._pending = None, {}

    def _register_exit_hook(self) -> None:
        util.Finalize(None, self._wait_for_receivers, exitpriority=_AFTER_THE_QUEUES)

    def _wait_for_receivers(self) -> None:
        waiting, deadline = 0, 0.0
        while self._pending and multiprocessing.parent_process():
            if waiting != len(self._pending):
                waiting, deadline = len(self._pending), time.monotonic() + _TIMEOUT
            if time.monotonic() > deadline:
                return
            time.sleep(0.002)


_server = _Server()


def share(fd: int, owner: object) -> Handle:
    """A handle for `fd`. `owner`, which holds it open, lives until the handle is detached."""
    if starting := context.get_spawning_popen():  # The new process inherits it.
        weakref.finalize(starting, id, owner)
        return reduction.DupFd(fd)
    return _server.share(fd, owner)


def raise_open_file_limit(fd: int) -> None:
    """Raise the limit on open files when `fd` is near it: the usual 1,024 is soon reached."""
    import resource  # Windows lacks it.

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 < soft < fd + _SPARE_DESCRIPTORS:
        with contextlib.suppress(ValueError):
            wanted = 2 * soft if hard == resource.RLIM_INFINITY else min(2 * soft, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
