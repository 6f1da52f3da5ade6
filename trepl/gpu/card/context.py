"""The one door to the CUDA driver, which keeps PyCUDA's rules about threads and exits."""

import atexit
import ctypes
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

import pycuda.driver as cuda

from trepl.core.errors import DeviceError, OutOfMemoryError

Result = TypeVar("Result")

_SPIN_SECONDS = 0.002
_NAP_SECONDS = 0.0001


class Context:
    """A card's primary context, which PyTorch and CuPy can share.

    PyCUDA aborts the process if a thread ends with a context pushed. So it is pushed for one call
    at a time, which also leaves alone whichever context another library has made current.
    """

    def __init__(self, card: Any) -> None:
        self._primary = card.retain_primary_context()
        self._lock = threading.RLock()
        # Python ends daemon threads wherever they are. From here on, they wait outside.
        atexit.register(self._lock.acquire, timeout=5)

    def call(self, function: Callable[..., Result], *arguments: object) -> Result:
        with self._lock:
            pushed = True  # Already, since a Ctrl-C can come as soon as `push` returns.
            try:
                try:
                    self._primary.push()
                except cuda.Error:
                    pushed = False
                    raise
                return function(*arguments)
            except cuda.Error as error:
                raise translate(error) from None
            finally:
                if pushed:
                    self._primary.pop()

    def wait_until(self, is_done: Callable[[], bool]) -> None:
        """Poll, because the driver's own waits ignore Ctrl-C."""
        start = time.perf_counter()
        while not self.call(is_done):
            if time.perf_counter() - start > _SPIN_SECONDS:
                time.sleep(_NAP_SECONDS)


def translate(error: Exception) -> Exception:
    kind = OutOfMemoryError if isinstance(error, cuda.MemoryError) else DeviceError
    return kind(f"the CUDA driver reports that {error}")


def keep_forever(holder: object) -> None:
    """Spare an object from finalisation, even at exit, where the system frees all at once.

    PyCUDA's destructors call CUDA, from whichever thread, in whichever order.
    """
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(holder))
