"""Compiling a library while the program goes on, unseen by its `os.wait`, signals and exit."""

import os
import socket
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from trepl.core.codegen.cache import store
from trepl.core.codegen.toolchain import CompileError, Compiler

_SCRIPT = Path(__file__).with_name("background.sh")


class Build:
    """A compiler at work on the cache's file `name`. It has no thread, so it must be polled."""

    def __init__(self, compiler: Compiler, source: str, flags: Sequence[str], name: str) -> None:
        self._name = name
        self._scratch = Path(tempfile.gettempdir()) / f"trepl-{os.urandom(8).hex()}"
        command = compiler.library_command(self._scratch / name, flags)
        self._socket, theirs = socket.socketpair()
        with theirs:
            # The shell ends at once. In a session of its own, what it starts gets no Ctrl-C.
            subprocess.run(
                ["/bin/sh", _SCRIPT, self._scratch, source, *command],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

    def library(self, wait: bool) -> Path | None:
        """The file in the cache, or None while the compiler runs."""
        self._socket.setblocking(wait)
        try:
            status = self._socket.recv(16)
        except BlockingIOError:
            return None
        if not status:
            raise CompileError("the compiler could not be started")
        if int(status):
            messages = (self._scratch / "log").read_text(errors="replace")
            raise CompileError(messages or f"the compiler ended with status {int(status)}")
        return store(self._name, (self._scratch / self._name).read_bytes())

    def close(self) -> None:
        """The last process to call this, or to end, stops the compiler and removes its files."""
        self._socket.close()
