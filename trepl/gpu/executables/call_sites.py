"""Which line of a program's host code is running, by the C stack and the debugging information."""

import ctypes
import linecache
import os
import re
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from ctypes import c_char_p, c_size_t
from typing import Any

from trepl.gpu.executables.build import is_systems

_libc: Any = ctypes.CDLL(None)
_MOST_FRAMES = 256


class _Place(ctypes.Structure):
    """Dl_info."""

    _fields_ = (("file", c_char_p), ("base", c_size_t), ("name", c_char_p), ("start", c_size_t))


def calling_line(library: str, texts: Mapping[str, str], label: str) -> str:
    """The innermost line of the user's own, quoted. It is empty if none is known."""
    frames, place = (c_size_t * _MOST_FRAMES)(), _Place()
    offsets = [
        hex(address - place.base - 1)  # A return address lies after its call.
        for address in frames[: _libc.backtrace(frames, _MOST_FRAMES)]
        if _libc.dladdr(c_size_t(address), ctypes.byref(place))
        and place.file == os.fsencode(library)
    ]
    listing = _output_of("addr2line", "--inlines", "--functions", "-e", library, *offsets)
    in_stub = False
    for function, file, number in re.findall(r"^(.*)\n(.+):(\d+)", listing, re.MULTILINE):
        # nvcc's stub for a kernel is called by the kernel's namesake, at the kernel's line.
        was_in_stub, in_stub = in_stub, "__device_stub_" in function
        name = os.path.basename(file)
        lines = texts[name].split("\n") if name in texts else linecache.getlines(file)
        if not (in_stub or was_in_stub or is_systems(file)) and 0 < int(number) <= len(lines):
            where = "line " if name in texts else f"{name}:"
            return f"\n  {label}{where}{number}: {lines[int(number) - 1].strip()}"
    return ""


def demangle(symbol: str) -> str:
    return _output_of("c++filt", symbol).strip() or symbol


def _output_of(*command: str) -> str:
    """Of one of binutils, which comes with the host's compiler."""
    with suppress(OSError):
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
        return os.fsdecode(done.stdout)
    return ""
