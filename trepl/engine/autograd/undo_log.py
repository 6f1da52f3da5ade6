"""An undo log of tensors, dicts and generators, so that `checkpoint` can rerun a function.

Code that changes such state first calls one of the `save_` functions here. Outside `checkpoint` no
log is open, and they do nothing.
"""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Protocol

from trepl.core import replay
from trepl.core.process.interrupts import uninterrupted
from trepl.core.view import Storage, View, storage_serials
from trepl.engine.observers import unobserved
from trepl.engine.tensor import Tensor, primitives
from trepl.engine.tensor.tensor import FIELDS

if TYPE_CHECKING:
    from trepl.engine.autograd.saved_tensors import SavedTensor
    from trepl.engine.generators import Generator


class Entry(Protocol):
    """A piece of state as it was. The constructor takes what `restore` will put back."""

    def restore(self) -> None: ...

    def snapshot(self) -> Entry:
        """The same piece of state, as it is now."""


class _ElementsEntry:
    def __init__(self, view: View) -> None:
        self._view = primitives.unexpanded(view)
        self._values = primitives.cloned(self._view)

    def restore(self) -> None:
        primitives.copy(self._view, self._values)

    def snapshot(self) -> Entry:
        return _ElementsEntry(self._view)


class DictEntry:
    """A dict, such as an object's attributes."""

    def __init__(self, table: dict[Any, Any]) -> None:
        self._table, self.items = table, table.copy()

    def restore(self) -> None:
        for key in self._table.keys() - self.items.keys():
            del self._table[key]
        self._table.update(self.items)

    def snapshot(self) -> Entry:
        return DictEntry(self._table)


class _TensorEntry(DictEntry):
    """A tensor's attributes: its view, its place in the graph, and the user's own."""

    def __init__(self, tensor: Tensor) -> None:
        super().__init__(vars(tensor))
        self._tensor = tensor
        self.items |= {name: getattr(tensor, name) for name in FIELDS}

    def restore(self) -> None:
        super().restore()
        for name in FIELDS:
            setattr(self._tensor, name, self._table.pop(name))

    def snapshot(self) -> Entry:
        return _TensorEntry(self._tensor)


class StateEntry:
    """Whatever has a getter and a setter, as a random generator has."""

    def __init__(self, get: Callable[[], Any], set: Callable[[Any], object]) -> None:
        self._get, self._set, self.value = get, set, get()

    def restore(self) -> None:
        self._set(self.value)

    def snapshot(self) -> StateEntry:
        return StateEntry(self._get, self._set)


class UndoLog:
    """Each piece of state as it was before its first change, and the tensors saved meanwhile."""

    def __init__(self) -> None:
        self._start = next(storage_serials)
        self.entries: dict[Hashable, Entry] = {}
        self.saved: list[weakref.ref[SavedTensor]] = []
        self.pinned: list[View] = []  # See `pin_result`.

    def is_new(self, storage: Storage) -> bool:
        return storage.serial > self._start

    def must_restore(self, storage: Storage) -> bool:
        """Whether its memory may be older than the log."""
        return not self.is_new(storage) or storage.borrowed

    def save(self, key: Hashable, make: Callable[..., Entry], *args: Any) -> None:
        if key not in self.entries:
            with unobserved():
                self.entries[key] = make(*args)

    def save_tensor(self, target: Tensor) -> None:
        view = target._view
        if not self.must_restore(view.storage):
            return
        self.save(view.identity, _ElementsEntry, view)
        root = target if target._base is None else target._base
        # The write may give it another node.
        self.save_attributes(root)
        if root._node is not None and root._node.grad_receivers:
            self.save_dict(root._node.grad_receivers)

    def save_attributes(self, tensor: Tensor) -> None:
        self.save(id(tensor), _TensorEntry, tensor)

    def save_dict(self, table: dict[Any, Any]) -> None:
        self.save(id(table), DictEntry, table)

    def pin_result(self, result: View) -> None:
        self.pinned.append(primitives.cloned(result))

    @uninterrupted
    def undo(self) -> None:
        with unobserved():
            for entry in reversed(self.entries.values()):
                entry.restore()


class _Active(threading.local):
    logs: tuple[UndoLog, ...] = ()  # The outermost first.


active = _Active()
# An entry for each open log of any thread. Hot paths test it, which is cheaper than `active`.
open_undo_logs: list[None] = []
replay.suspend_while(open_undo_logs)


@contextmanager
def logging_to(*logs: UndoLog) -> Iterator[None]:
    """Record this thread's changes in these logs, and in no others."""
    outer, active.logs = active.logs, logs
    open_undo_logs.append(None)
    try:
        yield
    finally:
        open_undo_logs.pop()
        active.logs = outer


def save_dicts(*tables: dict[Any, Any]) -> None:
    """Call it before changing a dict that may outlive a checkpointed function."""
    for log in active.logs if open_undo_logs else ():
        for table in tables:
            log.save_dict(table)


def save_attributes(tensor: Tensor) -> None:
    """Call it before giving a tensor another view."""
    view = tensor._view
    # An empty tensor is a lazy layer's, which is filled once and for all.
    for log in active.logs if open_undo_logs and view.numel else ():
        if log.must_restore(view.storage):
            log.save_attributes(tensor)


def save_grad(tensor: Tensor) -> None:
    """Call it before giving a tensor another `.grad`."""
    for log in active.logs if open_undo_logs else ():
        log.save_attributes(tensor)


def save_rng_state(generator: Generator) -> None:
    """Call it before drawing from a generator."""
    for log in active.logs if open_undo_logs else ():
        log.save(generator, StateEntry, generator.get_state, generator.set_state)


def pin_result(result: View) -> None:
    """Make a nondeterministic result repeatable: a second run gets the first run's values."""
    for log in active.logs if open_undo_logs else ():
        with unobserved():
            log.pin_result(result)
