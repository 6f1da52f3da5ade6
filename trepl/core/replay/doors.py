"""`door`, which puts record and replay in front of a function, and the switches of the cache."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from trepl import native
from trepl.core.errors import OutOfMemoryError, TensorError, TensorValueError
from trepl.core.replay.hooks import recorders
from trepl.core.replay.schemas import Reach, native_schemas

F = TypeVar("F", bound=Callable[..., Any])

# The call of a key that is recorded. A recording costs about as much as the calls before it.
SIGHTINGS = 6
_MAX_CACHE_BYTES = 32 << 20
_VARYING_FLAGS = {float: 1, int: 2}  # As in replay.h.
# Python raises these again, with its traceback. A device may report its error only once.
_RERUN = OutOfMemoryError, TensorValueError

_holds: list[None] = [None] * (os.environ.get("TREPL_REPLAY") == "0")
_suspensions: list[list[Any]] = [_holds]


class Policy(NamedTuple):
    """What `door` was told."""

    reach: Reach
    varying: Collection[type]
    is_query: bool
    max_bytes: float


def door(
    definition: F,
    *,
    reach: Reach = Reach.OPERANDS,
    varying: Collection[type] = (),
    is_query: bool = False,
    max_bytes: float = float("inf"),
) -> F:
    """`definition`, replayed whenever a record of the call exists. See Note [record and replay].

    Numbers of the `varying` types stay out of the key, and become symbols once they have changed.
    A call that makes no tensor and changes none is taken to have other effects, and is never
    replayed, unless it `is_query`. Nor is one that allocates more than `max_bytes` in all.
    """
    if not native.is_available:
        return definition
    policy = Policy(reach, varying, is_query, max_bytes)
    flags = sum(_VARYING_FLAGS[each] for each in varying)
    operation = native.extension.operation(definition, native_schemas[reach], flags, policy)
    return functools.update_wrapper(operation, definition, updated=())  # type: ignore[return-value]


def suspend_while(items: list[Any]) -> None:
    """While this list has an item, every call of every thread runs its definition."""
    _suspensions.append(items)


@contextmanager
def suspended() -> Iterator[None]:
    _holds.append(None)
    try:
        yield
    finally:
        _holds.pop()


def reset_cache(sightings: int = SIGHTINGS, max_bytes: int = _MAX_CACHE_BYTES) -> None:
    """Drop all records, and set when a key is recorded and how large the cache may grow."""
    if native.is_available:
        native.extension.reset_cache(sightings, max_bytes)


def _new_recorder(*arguments: Any) -> object:
    from trepl.core.replay.recorder import Recorder  # It imports `View`, which imports this.

    return Recorder(*arguments)


def _name_error(operation: Any, error: BaseException) -> None:
    """A device's error in a replay, or any error once it is too late to start again."""
    if isinstance(error, TensorError):
        error._set_operation(operation.__wrapped__.__name__)  # The door may have been renamed.


if native.is_available:
    native.extension.bind_recorder(_new_recorder, recorders, _suspensions, _RERUN, _name_error)
    reset_cache()
