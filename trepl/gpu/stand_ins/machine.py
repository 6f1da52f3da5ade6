"""What the stand-ins of one process share: devices, memory, handles and kernels' output."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import count
from time import perf_counter
from typing import TypeVar

from trepl.gpu.emulator import Emulator, Settings
from trepl.gpu.stand_ins.memory import Memory
from trepl.gpu.stand_ins.modules import Module
from trepl.gpu.stand_ins.status import Refusal, Status, require
from trepl.gpu.stand_ins.unawaited import Unawaited

T = TypeVar("T")

_DEFAULT_STREAMS = (0, 1, 2)  # The null stream, cudaStreamLegacy and cudaStreamPerThread.
_DISABLE_TIMING = 2  # cudaEventDisableTiming
_LIMITS = {0: 1024, 1: 8_650_752, 2: 8 << 20}  # Of the stack, printf's buffer and malloc's heap.


@dataclass
class Stream:
    device: int | None
    flags: int = 0


@dataclass
class Event:
    device: int
    flags: int
    time: float | None = None

    def until(self, end: "Event") -> float:
        if self.time is None or end.time is None or (self.flags | end.flags) & _DISABLE_TIMING:
            reason = "both events must have been recorded, with timing"
            raise Refusal(Status.InvalidResourceHandle, reason)
        return end.time - self.time


class Handles:
    """Objects by number. No number is used twice, so a stale handle is always noticed."""

    def __init__(self) -> None:
        self._objects: dict[int, object] = {}
        self._numbers = count(0x1000, 16)

    def add(self, value: object) -> int:
        self._objects[number := next(self._numbers)] = value
        return number

    def get(self, number: int, kind: type[T]) -> T:
        if isinstance(found := self._objects.get(number), kind):
            return found
        reason = f"the {kind.__name__.strip('_').lower()} was destroyed, or never created"
        raise Refusal(Status.InvalidResourceHandle, reason)

    def remove(self, number: int, kind: type[T]) -> T:
        found = self.get(number, kind)
        del self._objects[number]
        return found


class Machine:
    def __init__(
        self,
        write: Callable[[bytes], object],
        flush: Callable[[], object] = lambda: None,
        is_checked: bool = True,
        texts: Mapping[str, str] = {},
        devices: int | None = None,
        capacity: int | None = None,
    ) -> None:
        """`write` gets what kernels print, and `flush` is called when the host waits for them.

        `texts` holds the sources that are in no file, by name.
        """
        settings = Settings.from_environment()
        self.device_count = settings.devices if devices is None else devices
        self.memory, self.handles = Memory(Emulator(settings, capacity).memory_info()[1]), Handles()
        self.unawaited = Unawaited(self.memory)
        self.limits = dict(_LIMITS)
        self._flush = flush
        self.load = partial(Module, self.memory, write, is_checked, texts)

    def synchronize(self) -> None:
        self.unawaited.forget()
        self._flush()

    def check_device(self, device: int) -> int:
        known = 0 <= device < self.device_count
        require(known, f"there is no device {device}", Status.InvalidDevice)
        return device

    def stream(self, handle: int) -> Stream:
        return Stream(None) if handle in _DEFAULT_STREAMS else self.handles.get(handle, Stream)

    def milliseconds(self) -> float:
        return 1000 * perf_counter()
