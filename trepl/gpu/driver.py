"""What the back end needs of a GPU, real or emulated.

Work runs in the order of the calls, whichever thread makes them. A fault is a DeviceError.
"""

from __future__ import annotations

from collections.abc import Callable
from time import perf_counter
from typing import TYPE_CHECKING, Any, Protocol

from numpy.typing import NDArray

from trepl.gpu.cublas import Cublas

if TYPE_CHECKING:
    from trepl.gpu.programs.probes import Unit
    from trepl.gpu.programs.program import Program

Dim3 = tuple[int, int, int]

# Queues a kernel, given its grid, its block and its arguments, laid out as in a C struct.
Launcher = Callable[[Dim3, Dim3, bytes], None]


class Event(Protocol):
    """A point in a device's queue of work."""

    def is_done(self) -> bool: ...

    def wait(self) -> None: ...

    def milliseconds_until(self, other: Any) -> float:
        """The time from this event to another of the same device, once both are done."""


class HostEvent:
    """That of a driver whose work is done when each call returns."""

    def __init__(self) -> None:
        self._seconds = perf_counter()

    def is_done(self) -> bool:
        return True

    def wait(self) -> None:
        pass

    def milliseconds_until(self, other: HostEvent) -> float:
        return 1000 * (other._seconds - self._seconds)


class Driver(Protocol):
    name: str
    capability: tuple[int, int]
    processors: int
    emulated: bool

    @property
    def is_out_of_service(self) -> bool:
        """Whether the user already knows that waiting is of no use.

        That is so after a sticky error, and while a kernel runs whose wait they interrupted.
        """

    def memory_info(self) -> tuple[int, int]:
        """The free and the total bytes."""

    def allocate(self, nbytes: int) -> int | None:
        """The address of new memory, aligned to 256 bytes, or None if there is no room."""

    def free(self, address: int) -> None:
        """Give back an allocation that no queued work needs."""

    @property
    def set_in_use(self) -> Callable[[int, int], None] | None:
        """Says that only so many bytes at an address may be touched now. They are undefined.

        It lets a driver that checks accesses see through the memory cache. Others have None.
        """

    def write(self, address: int, data: NDArray[Any]) -> None:
        """Copy a vector of bytes to the device."""

    def read(self, data: NDArray[Any], address: int) -> None:
        """Wait for the queue, then fill a vector of bytes from the device."""

    def clear(self, address: int, nbytes: int) -> None:
        """Set bytes to zero."""

    def load(self, source: str, name: str) -> Launcher:
        """Compile CUDA C, or find it in the cache, and give one of its `extern "C"` kernels."""

    def load_program(self, unit: Unit) -> Program:
        """Compile a user's source. Raises CompileError."""

    def synchronize(self) -> None:
        """Wait for the queue, in a way that Ctrl-C can stop."""

    def wait_for_all_streams(self) -> None:
        """Wait for other libraries' work on the device too."""

    def record_event(self) -> Event: ...

    def cublas(self) -> Cublas | None:
        """cuBLAS, working in this queue, if there is one."""
