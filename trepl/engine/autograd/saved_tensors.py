"""Tensors saved for backward, and the check that no in-place operation has changed them.

A storage's version counter says only that something was written. While a saved tensor holds the
storage, a `WriteLog` also records where, so that a write to other elements is allowed. A write
that is not logged counts as a write to every element, so the log never hides one.

A layer that masks or clips its weight through `.data` at every call writes the same values again.
So `.data` leaves a checksum in the log, and writes that change nothing are allowed too.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from trepl.core import replay
from trepl.core import strides as layout
from trepl.core.errors import TensorError
from trepl.core.replay import Field, recorders
from trepl.core.view import Storage, View
from trepl.engine.autograd import undo_log
from trepl.engine.autograd.undo_log import open_undo_logs
from trepl.engine.rules.overlap import share_elements
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.engine.tensor.backends import META
from trepl.engine.tensor.describe import describe

if TYPE_CHECKING:
    from trepl.engine.autograd.graph import Node

_MAX_LISTED = 64


class Recomputation(Protocol):
    """A way to get back saved tensors that were dropped to save memory."""

    sequence_nr: int  # No node that needs them has a lower one.

    def recompute(self) -> None: ...

    def drop(self) -> None: ...


class SavedTensor:
    """A tensor that backward will need, with its version when it was saved."""

    __slots__ = ("__weakref__", "_log", "_node", "_slot", "_version", "source", "view")

    def __init__(self, tensor: Tensor, owner: Node) -> None:
        self.hold(tensor._view)
        self.source: Recomputation | None = None
        self._slot = tensor._slot
        # True stands for `owner`, since a reference to it would be a cycle.
        self._node = True if tensor._node is owner else tensor._node
        if open_undo_logs:
            for each in undo_log.active.logs:
                each.saved.append(weakref.ref(self))
        if recorders:
            replay.note_new(self)

    def hold(self, view: View) -> None:
        self._version = view.storage.version
        self._log: WriteLog | None = log_of(view.storage)
        self.view: View | None = view

    def drop(self, source: Recomputation) -> None:
        """Free the memory. When it is needed again, `source` must call `hold`."""
        self.source, self.view, self._log = source, None, None

    def is_intact(self, view: View) -> bool:
        """Whether the elements of the view that it holds are as they were saved."""
        replay.refuse("a saved tensor's storage has been written to")
        log, version = self._log, self._version
        return view.storage.version == version or (
            log is not None and (log.is_untouched(view, version) or log.has_content_of(version))
        )

    def materialize(self) -> View:
        """Its view, recomputed if it was dropped."""
        while (view := self.view) is None:
            assert self.source
            self.source.recompute()
        return view

    def unpack(self, owner: Node) -> Tensor:
        view = self.view or self.materialize()
        tensor = wrap(view)
        if view.storage.version != replay.read_slot(self, "_version") and not self.is_intact(view):
            raise TensorError(
                "a tensor needed for a gradient has been modified by an inplace operation: "
                f"{owner.operation} saved {describe(tensor)} at version {self._version}, "
                f"and it is now at version {view.storage.version}",
                "backward",
            )
        tensor._node = owner if isinstance(self._node, bool) else self._node
        tensor._slot = self._slot
        return tensor


class SavedNumber:
    """Its value is in no key, so backward is replayed though a factor or a position changes."""

    __slots__ = ("kind", "number")

    def __init__(self, number: float) -> None:
        self.kind, self.number = number.__class__, number
        if recorders:
            replay.note_new(self)

    def unpack(self, owner: Node) -> float:
        return replay.read_slot(self, "number")  # type: ignore[no-any-return]


def already_released(node: Node) -> TensorError:
    return TensorError(
        "trying to backward through the graph a second time: "
        f"the tensors that {node.operation} saved are gone; pass retain_graph=True the first time",
        "backward",
    )


class _Content(NamedTuple):
    """The checksum that a storage had at each of some versions, and how to compute it again."""

    versions: range
    checksum: object
    compute: Callable[[], object]


class WriteLog:
    """The writes that took a storage from version `_start` to version `_end`.

    The first few are kept as a list of views. After that, each element gets a stamp: the version of
    its last write. So a loop of any length costs bounded memory and linear time.
    """

    # The defaults stay on the class: most logs never see a write.
    _start = _end = -1
    _listed: Sequence[tuple[int, View]] = ()
    _stamps: NDArray[np.uint32] | None = None  # Counted from `_start`.
    _itemsize = 0  # Of the elements that the stamps stand for.
    _content: _Content | None = None

    def note_content(self, version: int, compute: Callable[[], object]) -> None:
        """`compute` gives a checksum of the whole storage, which is now at `version`."""
        known = self._content
        if known and version in known.versions:
            return
        first, checksum = version, compute()
        if known and (known.versions.stop, known.checksum) == (version, checksum):
            first = known.versions.start
        self._content = _Content(range(first, version + 1), checksum, compute)

    def has_content_of(self, version: int) -> bool:
        """Whether the storage is known to hold just what it held at `version`."""
        known = self._content
        return known is not None and version in known.versions and known.compute() == known.checksum

    def add(self, view: View, mask: NDArray[np.bool] | None) -> None:
        """Note the write that has just raised the version: to `view`, or where `mask` is true."""
        version = view.storage.version
        if self._end != version - 1:
            self._restart(version - 1)
        self._end = version
        if mask is None and self._stamps is None and len(self._listed) < _MAX_LISTED:
            self._listed = [*self._listed, (version, view)]
            return
        if view.storage.backend is META:  # It may be far too large for a stamp on each element.
            self._restart(version)
            return
        listed, self._listed = self._listed, ()
        for earlier in listed:
            self._stamp(*earlier)
        self._stamp(version, view, mask)

    def is_untouched(self, view: View, version: int) -> bool:
        """Whether no write after `version` has reached an element of `view`."""
        if version < self._start or self._end != view.storage.version:
            return False
        if self._stamps is None:
            later = (each for when, each in self._listed if when > version)
            return not any(share_elements(view, each) for each in later)
        stamps = self._stamps_of(view)
        return stamps is not None and stamps.max(initial=0) <= version - self._start

    def _restart(self, version: int) -> None:
        self._start, self._listed, self._stamps = version, (), None

    def _stamp(self, version: int, view: View, mask: NDArray[np.bool] | None = None) -> None:
        if self._stamps is None:
            self._itemsize = view.dtype.itemsize
            self._stamps = np.zeros(view.storage.nbytes // self._itemsize, np.uint32)
        if (stamps := self._stamps_of(view)) is None:
            self._restart(version)
        else:
            stamps[... if mask is None else mask] = version - self._start

    def _stamps_of(self, view: View) -> NDArray[np.uint32] | None:
        """None for elements of another size, or beyond where the storage once ended."""
        assert self._stamps is not None
        end = view.offset + layout.span(view.shape, view.strides)
        if view.dtype.itemsize != self._itemsize or end > len(self._stamps):
            return None
        strides = [stride * self._stamps.itemsize for stride in view.strides]
        return as_strided(self._stamps[view.offset :], view.shape, strides)


def log_of(storage: Storage) -> WriteLog:
    """The storage's log, created if need be. It lives only while a caller holds it."""
    log: WriteLog | None = storage.log and storage.log()
    if log is None:
        log = WriteLog()
        storage.log = weakref.ref(log)
    return log


def is_logged(storage: Storage) -> bool:
    return storage.log is not None and storage.log() is not None


def log_write(view: View, make_mask: Callable[[], View] | None) -> None:
    storage = view.storage
    log = storage.log and storage.log()
    if log is None:
        storage.log = None
    elif make_mask is not None:
        if storage.backend is not META:  # Else any element may have been written.
            log.add(view, primitives.to_host(make_mask()))
    elif view.numel * view.dtype.itemsize < storage.nbytes:
        _log_part(view)


@replay.host_call(has_effects=True)
def _log_part(view: View) -> None:
    if (log := view.storage.log and view.storage.log()) is not None:
        log.add(view, None)


replay.describe(WriteLog)
replay.describe(SavedNumber, {"kind": Field.KEYED}, usual={"kind": float})
replay.describe(
    SavedTensor,
    graph=dict.fromkeys(("view", "_node", "_slot"), Field.KEYED) | {"source": Field.EMPTY},
    usual={"_slot": 0},
)
