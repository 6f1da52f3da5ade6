"""How data sets reach spawned workers, and how batches come back: through shared memory."""

from __future__ import annotations

import io
import mmap
import pickle
from collections import defaultdict
from collections.abc import Container
from functools import partial
from multiprocessing import reduction
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.devices import device
from trepl.core.errors import errors_from
from trepl.core.process import shared_memory
from trepl.core.process.shared_memory import SharedFile
from trepl.core.view import Storage
from trepl.engine.exchange import sharing
from trepl.engine.tensor import Tensor, primitives
from trepl.engine.tensor.backends import CPU, backend_for
from trepl.engine.tensor.primitives import bytes_of

_MIN_SHARED_BYTES = 1 << 15  # Less is quicker through the pipe.
_MAX_SEGMENTS_PER_MESSAGE = 16
_MAX_SEGMENTS = 128  # Each holds descriptors, so a program that keeps batches gets copies.


def reduce_copied(value: object, *, compact: bool) -> Any:
    """A tensor's bytes as a pickle buffer; with `compact`, without the rest of its storage."""
    if isinstance(value, Tensor):
        with errors_from("DataLoader"):
            sharing.require_leaf(value)
        view = value._view
        if compact and view.storage.nbytes > value.nbytes:
            view = primitives.cloned(view, order=primitives.order_of(view))
        return sharing.reduce_over_storage(value, view)
    if isinstance(value, Storage):
        content = pickle.PickleBuffer(primitives.to_host(bytes_of(value)).data)
        return _storage_on, (content, value.nbytes, value.backend.device)
    return NotImplemented


def _storage_on(memory: Any, nbytes: int, location: device) -> Storage:
    backend = backend_for(location)
    if backend is CPU:
        return sharing.storage_on(memory, nbytes)
    return primitives.from_host(np.ndarray(nbytes, np.uint8, memory), dtypes.uint8, backend).storage


def _is_large(content: memoryview) -> bool:
    return shared_memory.AVAILABLE and content.nbytes >= _MIN_SHARED_BYTES and not content.readonly


class _BatchPickler(pickle.Pickler):
    """Tensors are copied, so a data set may reuse a buffer, and may hand out views of itself.

    A view leaves the rest of its storage behind, unless that is among the `whole`.
    """

    def __init__(self, value: object, whole: Container[Storage] = ()) -> None:
        self.stream = io.BytesIO()
        self.large: list[memoryview] = []
        self._whole = whole
        self._view_sizes: defaultdict[Storage, list[int]] = defaultdict(list)
        # A method as the callback would be a cycle, and keep the batch.
        super().__init__(self.stream, 5, buffer_callback=partial(_stays_in_band, self.large))
        self.dump(value)

    def reducer_override(self, obj: object) -> Any:
        if not isinstance(obj, Tensor):
            return reduce_copied(obj, compact=False)
        storage = obj._view.storage
        self._view_sizes[storage].append(obj.nbytes)
        return reduce_copied(obj, compact=storage not in self._whole)

    def storages_to_send_whole(self) -> set[Storage]:
        """Those whose views, sent separately, would together take no fewer bytes."""
        sizes = self._view_sizes.items()
        return {storage for storage, each in sizes if min(each) < storage.nbytes <= sum(each)}


def _stays_in_band(large: list[memoryview], buffer: pickle.PickleBuffer) -> bool:
    if len(large) == _MAX_SEGMENTS_PER_MESSAGE or not _is_large(buffer.raw()):
        return True
    large.append(buffer.raw())
    return False


class Message:
    """A pickled value. Each large buffer has a segment, so keeping one tensor keeps no other."""

    def __init__(self, value: object) -> None:
        pickled = _BatchPickler(value)
        if whole := pickled.storages_to_send_whole():  # So that views still share memory.
            pickled = _BatchPickler(value, whole)
        self._files = [SharedFile.from_bytes(content) for content in pickled.large]
        self._payload = pickled.stream.getbuffer()
        if _is_large(self._payload):  # Or the worker would wait for room in the pipe.
            self._files.append(SharedFile.from_bytes(self._payload))
            self._payload = memoryview(b"")

    def send(self, pipe: Connection) -> None:
        pipe.send_bytes(bytes([len(self._files)]) + self._payload)
        for file in self._files:
            reduction.send_handle(pipe, file.fd, 0)


Received = tuple[bytes, list[SharedFile]]


def receive(pipe: Connection) -> Received:
    """What `Message.send` sent, for `unpack`."""
    head = pipe.recv_bytes()
    return head[1:], [SharedFile(reduction.recv_handle(pipe)) for _ in range(head[0])]


def unpack(received: Received) -> Any:
    inline, files = received
    payload = inline or files.pop().read()
    over_limit = shared_memory.segment_count() >= _MAX_SEGMENTS
    buffers = [file.read() if over_limit else shared_memory.segment_of(file) for file in files]
    return pickle.loads(payload, buffers=buffers)


class Snapshot:
    """A value as a fork would see it, for children that are spawned.

    Its large buffers are written once, and each child maps them copy-on-write. Tensors that are in
    shared memory stay shared.
    """

    def __init__(self, value: object) -> None:
        self._value = value
        self._file: SharedFile | None = None
        self._regions: dict[tuple[int, int], tuple[slice, memoryview]] = {}
        self._pickled: tuple[SharedFile | None, list[bytearray | slice]] | None = None

    def open(self) -> Any:
        """The value, in the child."""
        if self._pickled is None:
            return self._value
        from trepl.torch.multiprocessing import pickling

        file, parts = self._pickled
        whole = memoryview(mmap.mmap(file.fd, 0, access=mmap.ACCESS_COPY) if file else b"")
        *buffers, payload = [whole[each] if isinstance(each, slice) else each for each in parts]
        return pickling.loads(payload, buffers)

    def __getstate__(self) -> dict[str, Any]:
        from trepl.torch.multiprocessing.pickling import ChildPickler

        class Pickler(ChildPickler):
            def reducer_override(self, obj: Any) -> Any:
                if isinstance(obj, Tensor | Storage) and not isinstance(obj, sharing.SharedStorage):
                    return reduce_copied(obj, compact=False)
                return super().reducer_override(obj)

        parts: list[bytearray | slice] = []

        def stays_in_band(buffer: pickle.PickleBuffer) -> bool:
            if large := _is_large(buffer.raw()):
                parts.append(self._region_of(buffer.raw()))
            return not large

        # Python would wait for ever to write a long pickle to a child that has failed to start.
        payload = bytearray(Pickler(stays_in_band).dumps(self._value))
        content = memoryview(payload)
        parts.append(self._region_of(content) if _is_large(content) else payload)
        return {"_pickled": (self._file, parts)}

    def _region_of(self, content: memoryview) -> slice:
        key = np.asarray(content).ctypes.data, content.nbytes
        if key not in self._regions:
            self._file = self._file or SharedFile()
            start = -(-self._file.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
            self._file.write(content, start)
            self._regions[key] = slice(start, start + content.nbytes), content  # Holds the address.
        return self._regions[key][0]
