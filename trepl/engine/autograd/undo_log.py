"""What a stretch of code changes of the state that was there before it, so that it can be undone.

Whatever changes such state tells the open journals first. There are none outside `checkpoint`.
"""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Protocol

from trepl.core.process.interrupts import uninterrupted
from trepl.core.view import Storage, View, storage_serials
from trepl.engine.observers import unobserved
from trepl.engine.tensor import Tensor, primitives

if TYPE_CHECKING:
    from trepl.engine.autograd.graph import SavedTensor
    from trepl.engine.generators import Generator


class Entry(Protocol):
    """A piece of state as it was. The constructor takes what `restore` will put back."""

    def restore(self) -> None: ...

    def again(self) -> Entry:
        """The same piece of state, as it is now."""


class _Elements:
    def __init__(self, view: View) -> None:
        self._view = primitives.unexpanded(view)
        self._values = primitives.cloned(self._view)

    def restore(self) -> None:
        primitives.copy(self._view, self._values)

    def again(self) -> Entry:
        return _Elements(self._view)


class Table:
    """A dict, such as an object's attributes."""

    def __init__(self, table: dict[Any, Any]) -> None:
        self._table, self.items = table, table.copy()

    def restore(self) -> None:
        for key in self._table.keys() - self.items.keys():
            del self._table[key]
        self._table.update(self.items)

    def again(self) -> Entry:
        return Table(self._table)


class State:
    """Whatever has a getter and a setter, as a random generator has."""

    def __init__(self, get: Callable[[], Any], set: Callable[[Any], object]) -> None:
        self._get, self._set, self.value = get, set, get()

    def restore(self) -> None:
        self._set(self.value)

    def again(self) -> State:
        return State(self._get, self._set)


class Journal:
    """Each piece of state as it was before its first change, and the tensors saved meanwhile."""

    def __init__(self) -> None:
        self._start = next(storage_serials)
        self.entries: dict[Hashable, Entry] = {}
        self.saved: list[weakref.ref[SavedTensor]] = []
        self.unrepeatable: list[View] = []  # See `settle`.

    def has_made(self, storage: Storage) -> bool:
        return storage.serial > self._start

    def guards(self, storage: Storage) -> bool:
        """Whether its memory may be older than the journal. See Note [bare arrays]."""
        return not self.has_made(storage) or storage.borrowed or storage.bare_holder is not None

    def keep(self, key: Hashable, make: Callable[..., Entry], *args: Any) -> None:
        if key not in self.entries:
            with unobserved():
                self.entries[key] = make(*args)

    def writing(self, target: Tensor) -> None:
        view = target._view
        if not self.guards(view.storage):
            return
        self.keep(view.identity, _Elements, view)
        root = target if target._base is None else target._base
        # The write may give it another node.
        self.changing(vars(root))
        if root._node is not None:
            self.changing(root._node.grad_receivers)

    def changing(self, table: dict[Any, Any]) -> None:
        self.keep(id(table), Table, table)

    def settle(self, result: View) -> None:
        self.unrepeatable.append(primitives.cloned(result))

    @uninterrupted
    def undo(self) -> None:
        with unobserved():
            for entry in reversed(self.entries.values()):
                entry.restore()


class _Open(threading.local):
    journals: tuple[Journal, ...] = ()  # The outermost first.


here = _Open()
# An entry for each open journal of any thread: all that the hot paths look at while there is none.
open_undo_logs: list[None] = []


@contextmanager
def keeping(*journals: Journal) -> Iterator[None]:
    """Tell these journals, and no others, what this thread changes."""
    outer, here.journals = here.journals, journals
    open_undo_logs.append(None)
    try:
        yield
    finally:
        open_undo_logs.pop()
        here.journals = outer


def changing(*tables: dict[Any, Any]) -> None:
    """Call it before changing a dict that may outlive a checkpointed function."""
    for journal in here.journals if open_undo_logs else ():
        for table in tables:
            journal.changing(table)


def repointing(tensor: Tensor) -> None:
    """Call it before giving a tensor another view."""
    view = tensor._view
    # An empty tensor is a lazy layer's, which is filled once and for all.
    for journal in here.journals if open_undo_logs and view.numel else ():
        if journal.guards(view.storage):
            journal.changing(vars(tensor))


def advancing(generator: Generator) -> None:
    """Call it before drawing from a generator."""
    for journal in here.journals if open_undo_logs else ():
        journal.keep(generator, State, generator.get_state, generator.set_state)


def settle(result: View) -> None:
    """Call it on a result whose rounding differs from run to run. A second run gets the first's."""
    for journal in here.journals if open_undo_logs else ():
        with unobserved():
            journal.settle(result)
