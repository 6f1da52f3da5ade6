"""Writing a file so that an error, a crash or a full disk leaves the old one whole.

The content goes to a hidden temporary file, which is then renamed. A rename would leave hard links
and open handles with the old content, so where there are any, the content is copied in instead.

A save holds a lock on its temporary file, which the system releases however the process ends. So
later saves can tell which files a killed save left behind, and remove them.
"""

import errno
import os
import re
import secrets
import socket
import stat
import sys
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from trepl.core.process import forks

_PRIVATE = 0o600
_CHUNK_SIZE = 1 << 20
_TEMPORARY_NAME = re.compile(r"\.(.*)\.trepl-([0-9a-f]{8})-[0-9a-f]{8}\.(part|whole)", re.DOTALL)
_MAX_STEM = 40
_IDLE_SECONDS = 3600  # A network's file system may not show another machine's locks.
_LARGE_FOLDER = 1000
_PAUSE_PER_ENTRY = 1e-4  # Seconds. Listing a large folder at every save would be quadratic.

_next_cleanup: dict[Path, float] = {}
_copying = forks.lock()


@contextmanager
def replacing(path: str, *, private: bool = False) -> Iterator[Path]:
    """A temporary file, whose content becomes that of `path` if the block ends well.

    Only its owner can read a `private` file. Any other keeps the permissions that it had.
    """
    old = os.stat(path) if os.path.exists(path) else None
    if old and not stat.S_ISREG(old.st_mode):  # A device or a pipe must stay one.
        yield Path(path)
        return
    if old and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
    target = Path(os.path.realpath(path))
    # /dev/fd/3 may lead to a file that has no name.
    renamable = not old or (target.exists() and os.access(target.parent, os.W_OK))
    beside = target if renamable else Path(tempfile.gettempdir(), target.name)
    with (
        _errors_naming(path),
        _temporary_file(beside, _PRIVATE if old or private else 0o666) as temporary,
    ):
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        if old and (not renamable or _is_shared(path)):
            if private:
                os.chmod(path, _PRIVATE)
            with _copying:
                _copy_in(temporary, path)
        else:
            if old and not private:
                _copy_permissions(temporary, old)
            temporary.replace(target)


@contextmanager
def _errors_naming(path: str) -> Iterator[None]:
    """Name the user's path in an OSError that names the temporary file, or no file."""
    try:
        yield
    except OSError as error:
        if error.errno is None or not str(error.filename or ".part").endswith(".part"):
            raise
        raise OSError(error.errno, error.strerror, path) from None


def _copy_permissions(temporary: Path, old: os.stat_result) -> None:
    if sys.platform != "win32":
        with suppress(OSError):  # Anyone may choose among their groups; only root gives files away.
            os.chown(temporary, -1, old.st_gid)
            os.chown(temporary, old.st_uid, -1)
    temporary.chmod(stat.S_IMODE(old.st_mode))


def _is_shared(path: str) -> bool:
    """Whether something besides the name expects the new content.

    An empty file was made to be filled, perhaps by a process that holds it open. A handle that only
    reads does not count: it may be that of a load under way.
    """
    if not os.path.exists(path):  # It was removed during the save.
        return False
    file = os.stat(path)
    return file.st_nlink > 1 or not file.st_size or _is_open_for_writing(file)


def _is_open_for_writing(file: os.stat_result) -> bool:
    if sys.platform != "win32" and os.path.isdir("/dev/fd"):
        for descriptor in map(int, os.listdir("/dev/fd")):
            with suppress(OSError):  # It has been closed since.
                writes = fcntl.fcntl(descriptor, fcntl.F_GETFL) & (os.O_WRONLY | os.O_RDWR)
                if writes and os.path.samestat(os.fstat(descriptor), file):
                    return True
    return False


def _copy_in(temporary: Path, path: str) -> None:
    """The file grows first, so a full disk is found before any old byte is overwritten."""
    old_size = os.path.getsize(path)
    try:
        _copy(temporary, path, old_size, temporary.stat().st_size)
    except BaseException:
        os.truncate(path, old_size)
        raise
    # For a moment this is the only good copy, so only a later save to the same name removes it.
    complete = temporary.rename(temporary.with_suffix(".whole"))
    try:
        _overwrite(complete, path, old_size)
    except KeyboardInterrupt:
        _overwrite(complete, path, old_size)
        complete.unlink()
        raise
    except OSError as error:
        raise OSError(error.errno, f"{error.strerror}; the new content is in {complete}") from None
    complete.unlink()


def _overwrite(complete: Path, path: str, old_size: int) -> None:
    size = complete.stat().st_size
    _copy(complete, path, 0, min(size, old_size))
    os.truncate(path, size)


def _copy(temporary: Path, path: str, start: int, stop: int) -> None:
    with temporary.open("rb") as source, open(path, "rb+") as file:
        source.seek(start)
        file.seek(start)
        for position in range(start, stop, _CHUNK_SIZE):
            file.write(source.read(min(_CHUNK_SIZE, stop - position)))
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _temporary_file(target: Path, mode: int) -> Iterator[Path]:
    """An empty file beside `target`, which is removed after the block unless it was renamed."""
    _remove_stale(target)
    while True:
        tag = f"trepl-{_host_id()}-{secrets.token_hex(4)}"
        temporary = target.with_name(f".{target.name[:_MAX_STEM]}.{tag}.part")
        try:
            # Read-only, or after the rename `_is_open_for_writing` would count this handle.
            with open(os.open(temporary, os.O_RDONLY | os.O_CREAT | os.O_EXCL, mode), "rb") as file:
                _lock(file)
                if temporary.exists():  # Another save may have removed it before it was locked.
                    yield temporary
                    return
        finally:
            with suppress(OSError):
                temporary.unlink()


def _host_id() -> str:
    return f"{zlib.crc32(os.fsencode(socket.gethostname())):08x}"


def _remove_stale(target: Path) -> None:
    folder = target.parent
    if time.monotonic() < _next_cleanup.get(folder, 0):
        return
    with suppress(OSError):
        names = os.listdir(folder)
        if len(names) > _LARGE_FOLDER:
            _next_cleanup[folder] = time.monotonic() + len(names) * _PAUSE_PER_ENTRY
        for found in filter(None, map(_TEMPORARY_NAME.fullmatch, names)):
            temporary, (stem, host, state) = folder / found[0], found.groups()
            if temporary.is_file() and (state == "part" or stem == target.name[:_MAX_STEM]):
                with suppress(OSError):  # It is in use, gone or another user's.
                    if host == _host_id() or _is_idle(temporary):
                        _remove_unless_locked(temporary)


def _is_idle(temporary: Path) -> bool:
    return time.time() > temporary.stat().st_mtime + _IDLE_SECONDS


if sys.platform == "win32":  # An open file can be neither removed nor renamed there.

    def _lock(file: IO[bytes]) -> None:
        file.close()

    def _remove_unless_locked(temporary: Path) -> None:
        if _is_idle(temporary):
            temporary.unlink()

else:
    import fcntl

    def _lock(file: IO[bytes]) -> None:
        with suppress(OSError):  # Without locks, no other save can take one to remove it either.
            fcntl.flock(file, fcntl.LOCK_SH)

    def _remove_unless_locked(temporary: Path) -> None:
        with temporary.open("rb+") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            temporary.unlink()
