"""Reading what Python, C code and child processes write to a file descriptor."""

import codecs
import ctypes
import os
import re
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count

_RELAY = os.path.join(os.path.dirname(__file__), "relay.py")
_C_LIBRARY = None if sys.platform == "win32" else ctypes.CDLL(None)
_SECONDS_BETWEEN_ANSWERS = 0.01


class Capture:
    """A pipe whose text a thread hands to `on_text`, in order and as it comes.

    To know that all earlier text has arrived, it sends a numbered sentinel down the pipe.
    """

    def __init__(self, on_text: Callable[[str], object]) -> None:
        self._on_text = on_text
        self._nonce = os.urandom(16).hex().encode()
        self._numbers = count(1)
        self._arrived = 0
        self._failure: Exception | None = None
        self._progress = threading.Condition()
        read_end, self.descriptor = _unbounded_pipe()
        threading.Thread(target=self._read, args=[read_end], name="output", daemon=True).start()

    def drain(self) -> None:
        """Wait until `on_text` has had all that was written, and raise what it raised."""
        number = next(self._numbers)
        with suppress(BrokenPipeError):  # The thread has stopped, and set `_failure`.
            if _C_LIBRARY:
                os.set_blocking(self.descriptor, True)  # Any writer can change it for all.
                _C_LIBRARY.fflush(None)
            os.write(self.descriptor, self._sentinel(number))
        with self._progress:
            self._progress.wait_for(lambda: self._arrived >= number or self._failure)
        if self._failure:
            raise self._failure

    def close(self) -> None:
        os.close(self.descriptor)

    def _sentinel(self, number: int) -> bytes:
        return b"\0%b%016d" % (self._nonce, number)

    def _read(self, read_end: int) -> None:
        sentinels = re.compile(rb"\x00%b(\d{16})" % self._nonce)
        sentinel_length = len(self._sentinel(0))
        decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
        pending = b""
        try:
            while data := os.read(read_end, 1 << 16):
                *marked, pending = sentinels.split(pending + data)
                for text, number in zip(marked[::2], marked[1::2], strict=True):
                    self._on_text(decoder.decode(text))
                    with self._progress:
                        self._arrived = max(self._arrived, int(number))
                        self._progress.notify_all()
                cut = pending.rfind(b"\0", -sentinel_length)  # The rest of a sentinel may follow.
                text, pending = (pending, b"") if cut < 0 else (pending[:cut], pending[cut:])
                self._on_text(decoder.decode(text))
            raise OSError(0, "the process that relays the output has ended")
        except Exception as error:
            with self._progress:
                self._failure = error
                self._progress.notify_all()
        finally:
            os.close(read_end)


def _unbounded_pipe() -> tuple[int, int]:
    """As `os.pipe`, but a writer that holds the GIL never waits for the reader."""
    if sys.platform == "win32":
        return os.pipe()
    (inlet, write_end), (read_end, outlet) = os.pipe(), os.pipe()
    pings, relays_end = socket.socketpair()
    pings.settimeout(None)
    with relays_end:
        subprocess.run(
            [sys.executable, "-I", "-S", _RELAY],
            stdin=inlet,
            stdout=outlet,
            stderr=relays_end.fileno(),
            start_new_session=True,  # Out of the reach of Ctrl-C.
            check=True,
        )
    os.close(inlet)
    os.close(outlet)
    threading.Thread(target=_answer_pings, args=[pings], name="output pings", daemon=True).start()
    return read_end, write_end


def _answer_pings(pings: socket.socket) -> None:
    """An answer tells the relay that the GIL is free."""
    with pings, suppress(OSError):
        while ping := pings.recv(1):
            time.sleep(_SECONDS_BETWEEN_ANSWERS)
            pings.send(ping)
