"""Writing a file so that an error, a crash or a full disk leaves the old one whole.

The content goes to a draft first, which is then renamed. But a rename makes the name that of
another file, and leaves hard links and open handles with the old one. There the draft is copied in.
"""

import errno
import os
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from trepl.core.process import forks
from trepl.formats import drafts

_PRIVATE = 0o600
_PIECE = 1 << 20
_copying = forks.lock()


@contextmanager
def replacing(path: str, *, private: bool = False) -> Iterator[Path]:
    """A draft to write to, whose content becomes that of `path` if the block ends well.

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
    with _named(path), drafts.new_draft(beside, _PRIVATE if old or private else 0o666) as draft:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if old and (not renamable or _is_shared(path)):
            if private:
                os.chmod(path, _PRIVATE)
            with _copying:
                _copy_in(draft, path)
        else:
            if old and not private:
                _take_permissions(draft, old)
            draft.replace(target)


@contextmanager
def _named(path: str) -> Iterator[None]:
    """The user knows nothing of drafts, and a failed write names no file at all."""
    try:
        yield
    except OSError as error:
        if error.errno is None or not str(error.filename or ".part").endswith(".part"):
            raise
        raise OSError(error.errno, error.strerror, path) from None


def _take_permissions(draft: Path, old: os.stat_result) -> None:
    if sys.platform != "win32":
        with suppress(OSError):  # Anyone may choose among their groups; only root gives files away.
            os.chown(draft, -1, old.st_gid)
            os.chown(draft, old.st_uid, -1)
    draft.chmod(stat.S_IMODE(old.st_mode))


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
        import fcntl

        for descriptor in map(int, os.listdir("/dev/fd")):
            with suppress(OSError):  # It has been closed since.
                writes = fcntl.fcntl(descriptor, fcntl.F_GETFL) & (os.O_WRONLY | os.O_RDWR)
                if writes and os.path.samestat(os.fstat(descriptor), file):
                    return True
    return False


def _copy_in(draft: Path, path: str) -> None:
    """The file grows first, so a full disk is found before any old byte is overwritten."""
    old_size = os.path.getsize(path)
    try:
        _copy(draft, path, old_size, draft.stat().st_size)
    except BaseException:
        os.truncate(path, old_size)
        raise
    whole = drafts.keep(draft)  # For a moment it is the only good copy.
    try:
        _finish(whole, path, old_size)
    except KeyboardInterrupt:
        _finish(whole, path, old_size)
        whole.unlink()
        raise
    except OSError as error:
        raise OSError(error.errno, f"{error.strerror}; the new content is in {whole}") from None
    whole.unlink()


def _finish(whole: Path, path: str, old_size: int) -> None:
    size = whole.stat().st_size
    _copy(whole, path, 0, min(size, old_size))
    os.truncate(path, size)


def _copy(draft: Path, path: str, start: int, stop: int) -> None:
    with draft.open("rb") as source, open(path, "rb+") as file:
        source.seek(start)
        file.seek(start)
        for position in range(start, stop, _PIECE):
            file.write(source.read(min(_PIECE, stop - position)))
        file.flush()
        os.fsync(file.fileno())
