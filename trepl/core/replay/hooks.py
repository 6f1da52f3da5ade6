"""How a definition talks to the recorder. Outside a recording, each of these does nothing more."""

from __future__ import annotations

import functools
from collections.abc import Callable
from threading import get_ident
from typing import TYPE_CHECKING, Any, ParamSpec

from trepl.core.process import forks

if TYPE_CHECKING:
    from trepl.core.replay.recorder import Recorder

P = ParamSpec("P")

# The recorder, of any thread, while there is one. Hot paths test this before they call a hook.
recorders: list[Recorder | None] = []
forks.after_fork_in_child(recorders.clear)


def current_recorder() -> Recorder | None:
    for recorder in recorders:
        if recorder and recorder.thread == get_ident():
            return recorder
    return None


def refuse(reason: str) -> None:
    """The running call does something that a replay would not."""
    if recorders and (recorder := current_recorder()):
        recorder.refuse(reason)


def read_slot(owner: object, name: str) -> Any:
    """A number that is not in the key, such as a view's offset: a replay reads it again."""
    if recorders and (recorder := current_recorder()):
        return recorder.read_slot(owner, name)
    return getattr(owner, name)


def note_new(owner: object) -> None:
    """A constructor calls it if the object may hold a symbol, or has fields that are made anew."""
    if recorder := current_recorder():
        recorder.created.append(owner)


def host_call(*, has_effects: bool) -> Callable[[Callable[P, None]], Callable[P, None]]:
    """Mark a function that a replay calls, as it is, with the views and numbers of its own run.

    One that only writes to the call's new tensors has no effects, and a guard may follow it.
    """

    def decorate(function: Callable[P, None]) -> Callable[P, None]:
        @functools.wraps(function)
        def call(*args: Any) -> None:
            if recorders and (recorder := current_recorder()):
                with recorder.host_call(function, args, has_effects) as concrete:
                    function(*concrete)  # type: ignore[call-arg]
            else:
                function(*args)  # type: ignore[call-arg]

        return call  # type: ignore[return-value]

    return decorate
