"""Streams and events.

Each GPU has one queue, which all its streams feed. Work in the order of the calls is an order
that any use of streams allows, so results are right, but nothing overlaps.
"""

from __future__ import annotations

import threading
from typing import Any

from trepl.core.devices import device as Device
from trepl.core.errors import DeviceError
from trepl.core.process.lazy import interned
from trepl.engine.tensor import backends
from trepl.engine.tensor.backends import DeviceLike
from trepl.torch.cuda import gpus


class Stream:
    """A CUDA stream. As a `with` block, it is the current stream."""

    cuda_stream = 0  # The driver's default stream, which keeps order with the queue.

    def __init__(self, device: DeviceLike | None = None, priority: int = 0) -> None:
        self.device = gpus.backend_of(device).device
        self.priority = priority
        self._contexts: list[Any] = []

    def __repr__(self) -> str:
        return f"<torch.cuda.Stream on {self.device}>"

    def __enter__(self) -> Stream:
        self._contexts.append(stream(self))
        self._contexts[-1].__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self._contexts.pop().__exit__(None, None, None)

    def query(self) -> bool:
        """Whether all its work is done."""
        return self.record_event().query()

    def synchronize(self) -> None:
        """Wait until all its work is done."""
        gpus.backend_of(self.device).driver.synchronize()

    def record_event(self, event: Event | None = None) -> Event:
        """Record an event, a new one unless given, after its work."""
        event = event or Event()
        event.record(self)
        return event

    def wait_event(self, event: Event) -> None:
        """Have its later work wait for an event."""
        event.wait(self)

    def wait_stream(self, stream: Stream) -> None:
        """Have its later work wait for all that another has been given."""
        self.wait_event(stream.record_event())


class _Current(threading.local):
    def __init__(self) -> None:
        self.streams: dict[int, Stream] = {}


_current = _Current()
_default_of = interned(Stream)


def default_stream(device: DeviceLike | None = None) -> Stream:
    """The stream that is current until another is chosen."""
    return _default_of(gpus.index_of(device))


def current_stream(device: DeviceLike | None = None) -> Stream:
    """This thread's stream on a GPU."""
    return _current.streams.get(gpus.index_of(device)) or default_stream(device)


def set_stream(stream: Stream | None) -> None:
    """Make a stream, and its GPU, the current one."""
    if stream is not None:
        backends.current.gpu = gpus.index_of(stream.device)
        _current.streams[backends.current.gpu] = stream


class StreamContext:
    """`set_stream` for a `with` block."""

    def __init__(self, stream: Stream | None) -> None:
        self.stream = stream

    def __enter__(self) -> None:
        self._outer = backends.current.gpu, dict(_current.streams)
        set_stream(self.stream)

    def __exit__(self, *exception: object) -> None:
        if self.stream is not None:
            backends.current.gpu, _current.streams = self._outer


def stream(stream: Stream | None) -> StreamContext:
    """`set_stream` for a `with` block."""
    return StreamContext(stream)


class Event:
    """A point in a GPU's queue of work. `blocking` is a hint for speed."""

    def __init__(self, enable_timing: bool = False, blocking: bool = False) -> None:
        self._timed = enable_timing
        self._event: Any = None
        self.device: Device | None = None

    def record(self, stream: Stream | None = None) -> None:
        """Record the event after all that the stream, or the current GPU, has been given."""
        backend = gpus.backend_of(stream.device if stream else None)
        self._event, self.device = backend.driver.record_event(), backend.device

    def wait(self, stream: Stream | None = None) -> None:
        """Have a stream's later work wait for the event. On the same GPU it does already."""
        if self.device != (stream or current_stream()).device:
            self.synchronize()

    def query(self) -> bool:
        """Whether the GPU has reached the event."""
        return self._event is None or self._event.is_done()

    def synchronize(self) -> None:
        """Wait until the GPU has reached the event."""
        if self._event is not None:
            self._event.wait()

    def elapsed_time(self, end_event: Event) -> float:
        """The milliseconds from this event to a later one, once the GPU has reached both."""
        if not (self._timed and end_event._timed):
            raise DeviceError("both events need enable_timing=True", "elapsed_time")
        if self.device is None or self.device != end_event.device:
            raise DeviceError("both events must have been recorded, on one GPU", "elapsed_time")
        self.synchronize()
        end_event.synchronize()
        return float(self._event.milliseconds_until(end_event._event))
