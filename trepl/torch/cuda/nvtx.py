"""NVIDIA's marks for its profilers, which trepl accepts and does not record."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

__all__ = ["mark", "range", "range_pop", "range_push"]


class _Open(threading.local):
    ranges = 0


_open = _Open()


def mark(msg: str) -> None:
    """Mark a moment."""


def range_push(msg: str) -> int:
    """Start a range, and give its depth."""
    _open.ranges += 1
    return _open.ranges - 1


def range_pop() -> int:
    """End a range, and give its depth."""
    _open.ranges -= 1
    return _open.ranges


@contextmanager
def range(msg: str, *args: object, **kwargs: object) -> Iterator[None]:
    """A range round a `with` block or a function."""
    range_push(msg)
    try:
        yield
    finally:
        range_pop()
