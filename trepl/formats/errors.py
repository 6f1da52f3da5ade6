"""The one error of a file that cannot be read, or of a value that a format cannot hold."""

import errno
import pickle
from collections.abc import Iterator
from contextlib import contextmanager

from trepl.core.errors import DeviceError, OutOfMemoryError, TensorError

_SYSTEM_FAULTS = (errno.EIO, errno.ENOSPC, errno.EBADF, errno.EMFILE, errno.ESTALE)


class FileFormatError(TensorError, pickle.UnpicklingError):
    """A file is damaged, of another kind, or holds what trepl will not or cannot load."""

    __module__ = "trepl.serialization"


def damaged(cause: object) -> FileFormatError:
    return FileFormatError(f"the file is damaged ({cause})")


def truncated(wanted: int, left: int) -> FileFormatError:
    return FileFormatError(f"the file is cut off ({wanted:,} more bytes expected, {left:,} found)")


@contextmanager
def parsing() -> Iterator[None]:
    """Within this block, whatever a library or a check raises is reported as a damaged file."""
    try:
        yield
    except (FileFormatError, DeviceError, OutOfMemoryError):
        raise
    except Exception as error:
        if getattr(error, "errno", None) in _SYSTEM_FAULTS or hasattr(error, "_from_user_callback"):
            raise
        reason = error._reason if isinstance(error, TensorError) else str(error)
        raise damaged(reason[:200] or type(error).__name__) from None


@contextmanager
def user_callback() -> Iterator[None]:
    """Around a call back to the user's code, whose errors `parsing` then leaves as they are."""
    try:
        yield
    except Exception as error:
        vars(error)["_from_user_callback"] = True
        raise


@contextmanager
def naming_file(operation: str, file_name: str) -> Iterator[None]:
    """Errors within this block say which operation and which file."""
    try:
        yield
    except TensorError as error:
        error._reason = f"{error._reason}: the file is {file_name}"
        error._set_operation(operation)
        raise
