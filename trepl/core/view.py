"""`Storage`, a block of memory, and `View`, the strided array on it that back ends compute with."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, MutableMapping
from math import prod
from typing import TYPE_CHECKING, Any

from trepl import native
from trepl.core import dtypes, replay
from trepl.core import strides as layout
from trepl.core.dtypes import dtype
from trepl.core.replay import Field, recorders
from trepl.core.replay.symbols import concrete
from trepl.core.strides import Shape

if TYPE_CHECKING:
    from trepl.core.backend import Backend

storage_serials = itertools.count()


class Storage:
    """A block of one device's memory, shared by every view of it.

    `buffer` is the back end's own object; `resize_` replaces it under all the views at once.
    `version` counts writes, so that autograd can tell when a saved tensor has changed.
    `serial` numbers storages in order of creation; a replay's get the number of the recorded one.
    `log` is a weak reference to autograd's record of which elements were written. For `tied`, see
    Note [tied tensors].
    """

    __slots__ = (
        "_address",
        "_buffer",
        "_version",
        "backend",
        "log",
        "nbytes",
        "serial",
        "tied",
    )
    borrowed = False

    def __init__(self, backend: Backend, buffer: Any, nbytes: int) -> None:
        self.backend = backend
        self._buffer = buffer
        self._address: int | None = None
        self.nbytes = nbytes
        self._version = 0
        self.serial = next(storage_serials)
        self.log: Callable[[], Any] | None = None
        self.tied: MutableMapping[int, Any] | None = None

    @property
    def version(self) -> int:
        return replay.read_slot(self, "_version") if recorders else self._version

    def bump_version(self) -> None:
        if recorders and (recorder := replay.current_recorder()):
            recorder.bump_version(self)
        self._version += 1

    @property
    def buffer(self) -> Any:
        if recorders:
            replay.refuse("it reaches memory by itself")
        return self._buffer

    @buffer.setter
    def buffer(self, buffer: Any) -> None:
        replay.refuse("it replaces a buffer")
        self._buffer, self._address = buffer, None

    def locate(self) -> int:
        """The address of the first byte, in the device's memory."""
        if self._address is None:
            self._address = self.backend.buffer_address(self._buffer)
        return self._address


class BorrowedStorage(Storage):
    """Another library's memory, which other storages may cover too."""

    __slots__ = ()
    borrowed = True


class View:
    """Elements of a storage. Offset and strides count elements, and are never negative.

    A view never changes, except for `cached`, where the CPU keeps its NumPy array.
    """

    __slots__ = ("_offset", "cached", "dtype", "shape", "storage", "strides")

    def __init__(
        self, storage: Storage, dtype: dtype, shape: Shape, strides: Shape, offset: int = 0
    ) -> None:
        self.storage = storage
        self.dtype = dtype
        self.shape = shape
        self.strides = strides
        self._offset = offset
        self.cached: Any = None
        if recorders and not all(type(each) is int for each in (offset, *shape)):
            replay.note_new(self)

    @property
    def offset(self) -> int:
        return replay.read_slot(self, "_offset") if recorders else self._offset

    @property
    def address(self) -> int:
        """Where the first element is in the device's memory."""
        if recorders:
            replay.refuse("it reaches memory by itself")
        return self.storage.locate() + self._offset * self.dtype.itemsize

    @property
    def traced_address(self) -> int:
        """The address, for comparisons alone: a replay reads it again."""
        address: int = self.storage.locate() + concrete(self._offset) * self.dtype.itemsize
        recorder = replay.current_recorder() if recorders else None
        return recorder.address(self, address) if recorder else address

    def is_aligned_to(self, nbytes: int) -> bool:
        """`nbytes` is at most 256, to which a GPU's own buffers are aligned."""
        start = self.traced_address if self.storage.borrowed else self.offset * self.dtype.itemsize
        return not start % nbytes

    @property
    def numel(self) -> int:
        return prod(self.shape)

    @property
    def is_contiguous(self) -> bool:
        shape, strides = self.shape, self.strides
        return strides == layout.contiguous_strides(shape) or layout.is_contiguous(shape, strides)

    @property
    def identity(self) -> Hashable:
        """Equal for views that show the same memory in the same way."""
        return self.storage, self.dtype, self.shape, self.strides, self.offset

    def restride(self, shape: Shape, strides: Shape, shift: int = 0) -> View:
        """Another view of the same storage, starting `shift` elements further on."""
        offset = self.offset if recorders else self._offset
        return View(self.storage, self.dtype, shape, strides, offset + shift)

    def broadcast_to(self, shape: Shape) -> View:
        if shape == self.shape:
            return self
        return self.restride(shape, layout.broadcast_strides(self.shape, self.strides, shape))

    def permute(self, order: Shape) -> View:
        return self.restride(
            tuple([self.shape[dim] for dim in order]), tuple([self.strides[dim] for dim in order])
        )

    def move_last(self, dim: int) -> View:
        return self.permute((*range(dim), *range(dim + 1, len(self.shape)), dim))

    def narrow(self, dim: int, start: int, length: int) -> View:
        shape = layout.replaced(self.shape, dim, length)
        return self.restride(shape, self.strides, start * self.strides[dim])


def allocate(backend: Backend, shape: Shape, dtype: dtype) -> View:
    """A contiguous view of a new, unwritten storage: `Backend.allocate`, for any real device."""
    if recorders:
        shape = tuple(map(int, shape))  # A size may be a symbol, and a record's memory is fixed.
    nbytes = prod(shape) * dtype.itemsize
    storage = Storage(backend, backend.new_buffer(nbytes), nbytes)
    if recorders and (recorder := replay.current_recorder()):
        recorder.allocated(storage)
    return View(storage, dtype, shape, layout.contiguous_strides(shape))


def _load(view: View) -> Any:
    value = view.storage.backend.download(view).item()
    return float(value) if view.dtype in dtypes.ML_DTYPES else value


def read_element(view: View, *, may_vary: bool = False) -> Any:
    """The one element, as a Python number.

    A replay holds only while it stays the same, unless it `may_vary` and so may be a symbol.
    """
    if recorders and (recorder := replay.current_recorder()):
        return recorder.read(view, _load, may_vary)
    return _load(view)


def describe_storage(cls: type[Storage]) -> None:
    fields = dict.fromkeys(("backend", "nbytes"), Field.KEYED)
    replay.describe(cls, fields | {"log": Field.WEAK, "tied": Field.PRESENCE}, reset=("_address",))


describe_storage(Storage)
describe_storage(BorrowedStorage)
replay.describe_constants(dtype)
replay.describe(
    View, dict.fromkeys(("storage", "dtype", "shape", "strides"), Field.KEYED), reset=("cached",)
)
if native.is_available:
    native.extension.bind_views(View, Storage)
