"""The prebuilt interpreter, and those structures of c/interpreter.h that Python fills or reads."""

import ctypes
import os
import threading
from ctypes import POINTER, c_bool, c_char, c_char_p, c_int, c_uint8, c_uint32, c_uint64, c_void_p
from enum import IntEnum, IntFlag
from functools import cache
from typing import Any

from trepl import native
from trepl.core.errors import DeviceError
from trepl.cpu.compiled import instruction_sets

CAPABILITY = (8, 0)
UNSET_WORD = 0x7FF57FFA  # A NaN as any kind of float, and far out of range as an index.

LOCAL_WINDOW, SHARED_WINDOW, FUNCTION_WINDOW = 0x71 << 56, 0x72 << 56, 0x73 << 56
SHARED_SLOT_BITS, LOCAL_SLOT_BITS, LOCAL_LEVEL_SHIFT = 22, 28, 46

lock = threading.RLock()  # The interpreter serves one call at a time.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
    )


class Space(IntEnum):
    GENERIC = 0
    GLOBAL = 1
    SHARED = 2
    LOCAL = 3
    CONSTANT = 4
    PARAMETER = 5


class AccessKind(IntEnum):
    LOAD = 0
    STORE = 1
    ATOMIC = 2


class Form(IntEnum):
    PLAIN = 0
    BRANCH = 1
    CALL = 2
    RETURN = 3
    EXIT = 4
    BARRIER = 5
    WARP_SYNC = 6
    ALIGNED = 7


class Order(IntFlag):
    WEAK = 0
    STRONG = 1
    ACQUIRE = 2
    RELEASE = 4
    BLOCK_SCOPE = 8


class Region(ctypes.Structure):
    _fields_ = (
        ("start", c_uint64),
        ("size", c_uint64),
        ("data", c_uint64),
        ("shadow", c_void_p),
        ("id", c_uint32),
        ("space", c_uint8),
        ("is_writable", c_bool),
        ("is_watched", c_bool),
        ("is_written", c_bool),
    )


class Regions(ctypes.Structure):
    _fields_ = (
        ("items", POINTER(Region)),
        ("count", c_uint64),
        ("capacity", c_uint64),
        ("is_sorted", c_bool),
    )


class KernelRecord(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("code", "presets")),
        *((name, POINTER(Region)) for name in ("shared", "locals")),
        ("variables", POINTER(Regions)),
        *((name, c_uint32) for name in ("length", "entry")),
        *((name, c_uint32) for name in ("preset_count", "shared_count", "local_count")),
        *((name, c_uint32) for name in ("rows", "wide_rows", "register_bytes")),
        *((name, c_uint32) for name in ("shared_bytes", "parameter_bytes", "local_bytes")),
        *((name, c_uint32) for name in ("call_depth", "recursion_levels")),
    )


class Options(ctypes.Structure):
    _fields_ = (
        ("hooks", c_void_p),
        ("state", c_void_p),
        ("memory", POINTER(Regions)),
        ("fill", c_uint32),
        ("reverse", c_bool),
        ("arguments_only", c_bool),
        ("is_cooperative", c_bool),
        ("traps_division", c_bool),
        ("is_serial", c_bool),
    )


class News(ctypes.Structure):
    """The start of a Launch: its fault, and what it printed."""

    _fields_ = (
        ("what", c_char_p),
        ("address", c_uint64),
        *((name, c_uint32) for name in ("bytes", "kind", "pc", "line")),
        ("block", c_uint32 * 3),
        ("thread", c_uint32 * 3),
        ("call_count", c_uint32),
        ("calls", c_uint32 * 64),
        ("text", c_char * 1024),
        ("printed", c_void_p),
        ("printed_bytes", c_uint64),
        ("is_cut_short", c_bool),
    )


_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "launch_create": (c_void_p, c_void_p, c_void_p, c_char_p, c_char_p),
    "launch_resume": (c_int, c_void_p),
    "launch_destroy": (None, c_void_p),
    "fill_words": (None, c_void_p, c_uint64, c_uint32),
    "regions_add": (c_bool, c_void_p, c_void_p),
    "regions_remove": (None, c_void_p, c_uint64),
    "regions_allocate": (c_uint64, c_void_p, c_uint64, c_uint32),
    "regions_free": (None, c_void_p, c_uint64),
    "regions_before": (POINTER(Region), c_void_p, c_uint64),
    "regions_hold": (c_bool, c_void_p, c_uint64, c_uint64),
    "regions_reuse": (None, c_void_p, c_uint64, c_uint64, c_uint32),
}


def find() -> str | None:
    """The best build for this processor, if the install had a C compiler."""
    folder = os.path.dirname(__file__)
    builds = (
        os.path.join(folder, each.interpreter_name) for each in instruction_sets.runnable_here()
    )
    return next(filter(os.path.exists, builds), None)


@cache
def load() -> ctypes.CDLL:
    path = find()
    try:
        if not path:
            raise OSError("it was not built")
        library = native.open_library(path)
    except OSError as error:
        cure = native.how_to_build()
        raise DeviceError(f"the GPU emulator cannot be loaded: {error}; {cure}") from None
    for name, (result, *parameters) in _SIGNATURES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, parameters
    return library


@cache
def handler_address(name: str) -> int:
    """Or 0, if there is no such handler."""
    handler = getattr(load(), f"op_{name}", None)
    return (ctypes.cast(handler, c_void_p).value or 0) if handler else 0
