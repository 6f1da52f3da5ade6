"""Memory that processes share.

A segment is a file without a name, so the system frees it when its last user ends, however that
user ends. On Linux it is no part of /dev/shm, which is small in a container.
"""

from __future__ import annotations

import contextlib
import mmap
import os
import socket
import tempfile
import weakref
from collections.abc import Callable
from typing import Any

from trepl.core.errors import OutOfMemoryError, TensorError
from trepl.core.process import descriptors, forks
from trepl.core.process.low_memory import require_memory
from trepl.core.units import bytes_text

AVAILABLE = hasattr(socket, "send_fds")
_SHM = "/dev/shm"

_mapped: weakref.WeakValueDictionary[tuple[int, int], Segment] = weakref.WeakValueDictionary()
_mapping = forks.lock()


class SharedFile:
    """A file in memory, which another process gets as a descriptor."""

    def __init__(self, fd: int | None = None) -> None:
        self.fd = _anonymous_file() if fd is None else fd
        weakref.finalize(self, os.close, self.fd).atexit = False
        os.set_inheritable(self.fd, False)
        descriptors.raise_open_file_limit(self.fd)

    @classmethod
    def from_bytes(cls, content: memoryview) -> SharedFile:
        file = cls()
        file.write(content, 0)
        return file

    @property
    def nbytes(self) -> int:
        return os.fstat(self.fd).st_size

    def write(self, content: memoryview, offset: int) -> None:
        """By `pwrite`: through a mapping, running out of space would be a SIGBUS, not an error."""
        require_memory(content.nbytes)
        done = 0
        try:
            while done < content.nbytes:
                done += os.pwrite(self.fd, content[done:], offset + done)
        except OSError as error:
            reason = f"out of shared memory: {bytes_text(content.nbytes)} needed ({error.strerror})"
            if not hasattr(os, "memfd_create"):
                reason += f"; make room in {_folder()}, as by Docker's --shm-size"
            raise OutOfMemoryError(reason) from None

    def read(self) -> bytearray:
        with mmap.mmap(self.fd, 0) as content:
            return bytearray(content)

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        return _receive, (descriptors.share(self.fd, owner=self),)


class Segment(mmap.mmap):
    """A shared file's mapping. A process maps each once, so that addresses show what overlaps."""

    file: SharedFile

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        return segment_of, (self.file,)


def segment_of(file: SharedFile) -> Segment:
    status = os.fstat(file.fd)
    key = status.st_dev, status.st_ino
    with _mapping:
        segment = _mapped.get(key)
        if segment is None:
            segment = _mapped[key] = Segment(file.fd, 0)
            segment.file = file
    return segment


def segment_count() -> int:
    return len(_mapped)


def _receive(handle: descriptors.Handle) -> SharedFile:
    with contextlib.suppress(OSError):
        return SharedFile(handle.detach())
    raise TensorError(
        "a shared tensor cannot be received, since the process that sent it has ended:"
        " receive it before you join that process, or send a NumPy array, which is copied"
    )


def _anonymous_file() -> int:
    if not AVAILABLE:
        raise TensorError("processes cannot share a tensor on this system; send a NumPy array")
    if hasattr(os, "memfd_create"):
        return os.memfd_create("trepl")
    with tempfile.TemporaryFile(dir=_folder()) as file:
        return os.dup(file.fileno())


def _folder() -> str:
    return _SHM if os.path.isdir(_SHM) else tempfile.gettempdir()
