"""Hooks round each operation, for the debug modes. Nothing calls them while all modes are off.

Only the outermost operation is reported: the parts of a composite may pass through an infinity,
and their names would mean nothing to the user.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from enum import Enum, auto
from typing import TYPE_CHECKING, Any

from trepl.core import replay

if TYPE_CHECKING:
    from trepl.engine.autograd.graph import Node

# These only run other operations, each of which is reported by itself.
_TRANSPARENT = ("backward", "grad")


class Observer:
    """A debug mode. `finished` is skipped if the operation fails."""

    def started(self, operation: Operation) -> None:
        pass

    def finished(self, operation: Operation) -> None:
        pass

    def multiplied(self, terms: int) -> None:
        """A product of matrices, which may be part of any operation, summed this many terms."""


# One for each debug mode that is on, in any thread. While there is one, nothing is replayed.
active_observers: list[Observer] = []
replay.suspend_while(active_observers)


class _Running(threading.local):
    operation: Operation | None = None
    unobserved = False


running = _Running()


class Kind(Enum):
    CALL = auto()
    GRADIENT = auto()
    KERNEL = auto()
    """The user's own CUDA, which may write to any of its arguments without a primitive."""


class Operation:
    """A `with` block round a public call, a step of backward or a launch.

    One that `runs_user_code` leaves the operations within it to be reported one by one.
    """

    def __init__(
        self,
        name: str,
        args: Sequence[Any],
        kwargs: dict[str, Any],
        kind: Kind = Kind.CALL,
        node: Node | None = None,
    ) -> None:
        self.name, self.args, self.kwargs = name, args, kwargs
        self.kind, self.node = kind, node  # The node of a step of backward.
        self.runs_user_code = node is not None and node.runs_user_code
        self.result: Any = None
        self.notes: dict[Observer, Any] = {}  # A key for each observer that saw it start.
        self.thread = threading.get_ident()  # The one that it runs for.
        self.calls = 1  # 0 for each further step of one operation's gradient.

    def start(self) -> None:
        with unobserved():
            for observer in active_observers.copy():
                self.notes[observer] = None
                observer.started(self)

    def finish(self) -> None:
        with unobserved():
            for observer in reversed(self.notes):
                observer.finished(self)

    def __enter__(self) -> Operation:
        self.start()
        if not self.runs_user_code:
            running.operation = self
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        running.operation = None
        if error is None:
            self.finish()


def is_outermost() -> bool:
    return running.operation is None and not running.unobserved


def observed(
    name: str, run: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]
) -> Any:
    """`run(*args, **kwargs)`, as the operation `name` unless it is part of another."""
    if name in _TRANSPARENT or not is_outermost():
        return run(*args, **kwargs)
    with Operation(name, args, kwargs) as operation:
        operation.result = run(*args, **kwargs)
    return operation.result


def observed_launch(name: str, arguments: Sequence[Any]) -> AbstractContextManager[object]:
    if active_observers and is_outermost():
        return Operation(name, arguments, {}, Kind.KERNEL)
    return nullcontext()


class unobserved:
    """Hide trepl's own work from the observers, such as the statistics under a printed tensor."""

    def __enter__(self) -> None:
        self._outer, running.unobserved = running.unobserved, True

    def __exit__(self, *_: object) -> None:
        running.unobserved = self._outer
