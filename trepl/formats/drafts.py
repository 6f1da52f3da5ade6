"""The hidden files that saves write first, and the removal of those that a killed save left.

A save holds a lock on its draft, which the system releases however the process ends.
"""

import os
import re
import secrets
import socket
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

_NAME = re.compile(r"\.(.*)\.trepl-([0-9a-f]{8})-[0-9a-f]{8}\.(part|whole)", re.DOTALL)
_LONGEST_STEM = 40
_IDLE_SECONDS = 3600  # A network's file system may not show another machine's locks.
_CROWDED = 1000
_PAUSE_PER_ENTRY = 1e-4  # Seconds. Listing a crowded folder at every save would be quadratic.

_next_sweep: dict[Path, float] = {}


@contextmanager
def new_draft(target: Path, mode: int) -> Iterator[Path]:
    """An empty file beside `target`, which is removed after the block unless it was renamed."""
    _sweep(target)
    while True:
        mark = f"trepl-{_machine()}-{secrets.token_hex(4)}"
        draft = target.with_name(f".{target.name[:_LONGEST_STEM]}.{mark}.part")
        try:
            # Only for reading, or after the rename another thread would take it for the user's.
            with open(os.open(draft, os.O_RDONLY | os.O_CREAT | os.O_EXCL, mode), "rb") as file:
                _hold(file)
                if draft.exists():  # Another save may have swept it before it was locked.
                    yield draft
                    return
        finally:
            with suppress(OSError):
                draft.unlink()


def keep(draft: Path) -> Path:
    """Rename a finished draft so that only a later save to the same name removes it."""
    return draft.rename(draft.with_suffix(".whole"))


def _machine() -> str:
    return f"{zlib.crc32(os.fsencode(socket.gethostname())):08x}"


def _sweep(target: Path) -> None:
    folder = target.parent
    if time.monotonic() < _next_sweep.get(folder, 0):
        return
    with suppress(OSError):
        names = os.listdir(folder)
        if len(names) > _CROWDED:
            _next_sweep[folder] = time.monotonic() + len(names) * _PAUSE_PER_ENTRY
        for found in filter(None, map(_NAME.fullmatch, names)):
            draft, (stem, machine, state) = folder / found[0], found.groups()
            if draft.is_file() and (state == "part" or stem == target.name[:_LONGEST_STEM]):
                with suppress(OSError):  # It is in use, gone or another user's.
                    if machine == _machine() or time.time() > draft.stat().st_mtime + _IDLE_SECONDS:
                        _remove_unless_held(draft)


if sys.platform == "win32":  # An open file can be neither removed nor renamed there.

    def _hold(file: IO[bytes]) -> None:
        file.close()

    def _remove_unless_held(draft: Path) -> None:
        if time.time() > draft.stat().st_mtime + _IDLE_SECONDS:
            draft.unlink()

else:
    import fcntl

    def _hold(file: IO[bytes]) -> None:
        with suppress(OSError):  # Where there are no locks, nobody can take one to sweep either.
            fcntl.flock(file, fcntl.LOCK_SH)

    def _remove_unless_held(draft: Path) -> None:
        with draft.open("rb+") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            draft.unlink()
