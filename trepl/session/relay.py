"""A process that copies its input to its output, buffering without limit while the GIL is held.

No thread can drain a pipe while C code that prints holds the GIL. But a reader that is merely slow
needs backpressure, or an endless loop would fill the memory. So when its backlog is long, the relay
pings the session, and keeps reading only while no answer comes.

`capture.py` runs this file by its path, without the package.
"""

import os
import select
import time

_INPUT, _OUTPUT, _PINGS = 0, 1, 2
_LONG_BACKLOG = 1 << 20
_PING_TIMEOUT = 0.1  # Seconds.


def _relay() -> None:
    os.set_blocking(_OUTPUT, False)
    backlog = bytearray()
    deadline = None  # For the answer to the last ping.
    while True:
        sources, timeout = [_PINGS, _INPUT], None
        if len(backlog) > _LONG_BACKLOG:
            if deadline is None:
                os.write(_PINGS, b"?")
                deadline = time.monotonic() + _PING_TIMEOUT
            if time.monotonic() < deadline:
                sources, timeout = [_PINGS], _PING_TIMEOUT
        readable, writable, _ = select.select(sources, [_OUTPUT] if backlog else [], [], timeout)
        if writable:
            del backlog[: os.write(_OUTPUT, backlog)]
        for source in readable:
            data = os.read(source, 1 << 16)
            if not data:  # The session has ended.
                return
            if source == _INPUT:
                backlog += data
            else:
                deadline = None


if __name__ == "__main__" and os.fork() == 0:  # An orphan cannot block `os.wait()`.
    _relay()
