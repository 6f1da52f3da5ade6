"""The structures that reports.h shares with Python."""

import ctypes
from ctypes import c_bool, c_char, c_char_p, c_int, c_size_t, c_uint
from enum import IntEnum


class Space(IntEnum):
    GLOBAL = 0
    SHARED = 1
    DYNAMIC_SHARED = 2
    LIBRARY = 3


class Area(ctypes.Structure):
    _fields_ = (
        *(("start", c_size_t), ("size", c_size_t), ("space", c_uint), ("is_writable", c_bool)),
        *((name, c_size_t) for name in ("loads", "stores", "loaded_bytes", "stored_bytes")),
    )


class Report(ctypes.Structure):
    _fields_ = (
        ("what", c_char * 256),
        *((name, c_uint * 3) for name in ("block", "thread", "other_block", "other_thread")),
        *((name, c_size_t) for name in ("code", "other_code", "address", "size")),
        *((name, c_int) for name in ("line", "column")),
        *((name, c_bool) for name in ("is_store", "other_is_store", "in_thread", "is_cut_short")),
        ("printed", c_char_p),
    )
