"""The CUDA context. Every driver call goes through it, to keep PyCUDA's rules on threads."""

import atexit
import ctypes
import os
import re
import tempfile
import time
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import pycuda.driver as cuda

from trepl import native
from trepl.core.errors import DeviceError, OutOfMemoryError
from trepl.core.process import forks
from trepl.core.process.interrupts import interruptible

Result = TypeVar("Result")

_SPIN_SECONDS = 0.002
_SLEEP_SECONDS = 0.0001

# The driver's messages for sticky errors, after which a context refuses every call.
_FATAL = re.compile(
    r"(an )?illegal (memory access|instruction).*|misaligned address|device-side assert.*"
    r"|hardware stack error|unspecified launch failure|invalid program counter"
    r"|operation not supported on global/shared address space|the launch timed out.*"
    r"|uncorrectable (ECC|NVLink) error.*|Invalid access of peer GPU memory.*"
)

_FORKED = (
    "CUDA cannot be used in a forked process once its parent has looked for a GPU:"
    " start the process with multiprocessing.get_context('spawn')"
)


@cache
def _starting_process() -> int:
    cuda.init()
    return os.getpid()


def start_driver() -> None:
    """Even `is_available()` starts it, and after that it fails in every fork."""
    if _starting_process() != os.getpid():
        raise DeviceError(_FORKED)


class Context:
    """A card's primary context, which PyTorch and CuPy can share.

    PyCUDA aborts the process if a thread ends with a context pushed. So it is pushed for one call
    at a time, which also leaves alone whichever context another library has made current.
    """

    def __init__(self, card: Any) -> None:
        self._primary = card.retain_primary_context()
        self._lock = forks.lock()
        self.last_kernel = ""  # Of the user's own.
        self.fatal_error = ""  # The message, once a sticky error has made the context unusable.
        # Python ends daemon threads wherever they are. Taking the lock keeps them out of CUDA.
        atexit.register(self._lock.acquire, timeout=5)
        forks.after_fork_in_child(lambda: setattr(self, "fatal_error", _FORKED))

    def call(self, function: Callable[..., Result], *arguments: object) -> Result:
        with self._lock:
            if self.fatal_error:
                raise DeviceError(self.fatal_error)
            pushed = True  # Already, since a Ctrl-C can come as soon as `push` returns.
            try:
                try:
                    self._primary.push()
                except cuda.Error:
                    pushed = False
                    raise
                return function(*arguments)
            except cuda.Error as error:
                raise self.explain(error) from None
            finally:
                if pushed:
                    try:
                        self._primary.pop()
                    except cuda.Error as error:
                        self._primary.pop()  # Or PyCUDA would abort the process at its end.
                        raise translate(error) from None

    def bind(self, function: Callable[..., Result], *last: object) -> Callable[..., Result]:
        """The function as `call` would run it, with `last` after the arguments of each call.

        The extension has the driver push the context, at a fraction of PyCUDA's cost. PyCUDA does
        not learn of it, so the function must neither make nor free any of PyCUDA's objects.
        """
        if not native.is_available:
            return lambda *arguments: self.call(function, *arguments, *last)
        addresses = self._primary.handle, *_context_functions()
        return native.extension.ContextCall(self, self._lock, addresses, function, last)

    def load_module(self, cubin: bytes) -> Any:
        """From a file. If loading a buffer fails, PyCUDA decodes a log that may be unwritten."""
        with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
            file.write(cubin)
            file.flush()
            return self.call(cuda.module_from_file, file.name)

    def explain(self, failure: BaseException | str) -> BaseException:
        """What to raise for an exception, or for the driver's message."""
        if isinstance(failure, BaseException) and not isinstance(failure, cuda.Error):
            return failure
        if not self.fatal_error and (fatal := _FATAL.search(str(failure))):
            self.fatal_error = _explanation(fatal[0], self.last_kernel)
        return DeviceError(self.fatal_error) if self.fatal_error else translate(failure)


@cache
def _context_functions() -> list[int]:
    library = ctypes.CDLL("libcuda.so.1")
    names = "cuCtxPushCurrent_v2", "cuCtxPopCurrent_v2", "cuGetErrorString"
    return [ctypes.cast(library[name], ctypes.c_void_p).value or 0 for name in names]


@interruptible
def wait_until(is_done: Callable[[], bool]) -> None:
    """Poll, because the driver's own waits ignore Ctrl-C."""
    start = time.perf_counter()
    while not is_done():
        if time.perf_counter() - start > _SPIN_SECONDS:
            time.sleep(_SLEEP_SECONDS)


def _explanation(fault: str, kernel: str) -> str:
    suspect = f" The last of your kernels to be launched was {kernel}." if kernel else ""
    return (
        f"a kernel failed on the GPU: {fault}.{suspect}\n"
        "That spoilt the CUDA context: the GPU's tensors are lost, and it cannot be used again"
        " until you restart. CPU variables are unharmed, so save what you need first."
        " With TREPL_GPU=emulator the same launch names the line and the thread at fault."
    )


def translate(error: object) -> Exception:
    kind = OutOfMemoryError if isinstance(error, cuda.MemoryError) else DeviceError
    return kind(f"the CUDA driver reports that {error}")


def keep_forever(holder: object) -> None:
    """Spare an object from finalisation, even at exit, where the system frees all at once.

    PyCUDA's destructors call CUDA, from whichever thread, in whichever order.
    """
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(holder))
