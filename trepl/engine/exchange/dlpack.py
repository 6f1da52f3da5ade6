"""Exporting and importing DLPack capsules. The structures are those of dlpack.h, version 1."""

import ctypes
import weakref
from ctypes import c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.backend import Backend
from trepl.core.errors import DeviceError, TensorTypeError, TensorValueError
from trepl.core.strides import contiguous_strides, span
from trepl.core.view import View
from trepl.engine.exchange.foreign_memory import ForeignArray, Region, real_gpu_backend
from trepl.engine.tensor.backends import CPU
from trepl.engine.tensor.describe import arg_text

HOST, CUDA, PINNED_HOST, MANAGED = 1, 2, 3, 13
_VERSION = (1, 0)
_READ_ONLY, _COPIED = 1, 2
# Our stream is a blocking one, so it waits for whatever CUDA's legacy default stream waits for.
_LEGACY_STREAM = 1

_CODES = {"int": 0, "uint": 1, "float": 2, "bfloat": 4, "complex": 5, "bool": 6}
_CODE_OF = {
    **{each: _CODES[each._name.rstrip("0123456789")] for each in dtypes.ALL + dtypes.WIDE_UNSIGNED},
    # These came with version 1.1, and an older consumer refuses them as unknown.
    **dict(zip(dtypes.FLOAT8_TYPES, range(10, 15), strict=True)),
}
_DTYPES = {(code, 8 * each.itemsize, 1): each for each, code in _CODE_OF.items()}

_Deleter = ctypes.PYFUNCTYPE(None, c_void_p)


class _Array(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", ctypes.POINTER(c_int64)),
        ("strides", ctypes.POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class _Managed(ctypes.Structure):
    _fields_ = (("array", _Array), ("context", c_void_p), ("deleter", c_void_p))
    major, flags = 0, 0


class _Versioned(ctypes.Structure):
    _fields_ = (
        ("major", c_uint32),
        ("minor", c_uint32),
        ("context", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("array", _Array),
    )


_STRUCTURES: dict[bytes, Any] = {b"dltensor": _Managed, b"dltensor_versioned": _Versioned}
# A capsule keeps only a pointer to its name, so these must live for good.
_USED_NAMES = {name: b"used_" + name for name in _STRUCTURES}
ctypes.pythonapi.Py_IncRef(ctypes.py_object(_USED_NAMES))


def _capsule_function(name: str, result: Any, *parameters: Any) -> Any:
    prototype = ctypes.PYFUNCTYPE(result, ctypes.py_object, *parameters)
    return prototype((f"PyCapsule_{name}", ctypes.pythonapi))


_name_of = _capsule_function("GetName", c_char_p)
_pointer_of = _capsule_function("GetPointer", c_void_p, c_char_p)
_rename = _capsule_function("SetName", ctypes.c_int, c_char_p)


def _unwrap(capsule: object) -> Any:
    if type(capsule).__name__ != "PyCapsule":
        raise TensorTypeError(f"expected an array that offers DLPack: {arg_text(it=capsule)}")
    name = _name_of(capsule)
    if name not in _STRUCTURES:
        raise TensorValueError(f"expected a DLPack capsule that is not yet used: it is {name!r}")
    return _STRUCTURES[name].from_address(_pointer_of(capsule, name))


def device_of(backend: Backend) -> tuple[int, int]:
    return (HOST, 0) if backend is CPU else (CUDA, backend.device.index or 0)


def capsule_of(view: View, versioned: bool, copied: bool) -> object:
    """NumPy makes the capsule, and we relabel it.

    So its deleter is C, which a consumer may call from any thread, and while Python exits.
    """
    storage, size = view.storage, view.dtype.itemsize
    nbytes = span(view.shape, view.strides) * size
    region = Region(storage.buffer, view.address, nbytes)
    strides = [stride * size for stride in view.strides]
    memory = region.as_array() if nbytes else None
    array: Any = np.ndarray(view.shape, f"u{size}", memory, 0, strides if nbytes else None)
    # NumPy 2.0 knows only the unversioned capsule, which every consumer must accept.
    versioned = versioned and not np.__version__.startswith("2.0.")
    capsule = array.__dlpack__(max_version=_VERSION) if versioned else array.__dlpack__()
    managed = _unwrap(capsule)
    managed.flags = _COPIED if copied else 0
    managed.array.code = _CODE_OF[view.dtype]
    managed.array.device_type, managed.array.device_id = device_of(storage.backend)
    if not nbytes:
        managed.array.data = None
    return capsule


def _backend(device_type: int, index: int) -> Backend:
    if device_type in (HOST, PINNED_HOST):
        return CPU
    if device_type in (CUDA, MANAGED):
        return real_gpu_backend(index)
    raise DeviceError(f"expected CPU or CUDA memory: the DLPack device type is {device_type}")


def _request_capsule(producer: Any) -> object:
    on_gpu = producer.__dlpack_device__()[0] in (CUDA, MANAGED)
    options = {"stream": _LEGACY_STREAM} if on_gpu else {}
    try:
        return producer.__dlpack__(max_version=_VERSION, **options)
    except TypeError:  # The protocol's way to find a producer older than version 1.
        return producer.__dlpack__(**options)


def consume(source: object) -> ForeignArray:
    """Take ownership of an array or a capsule. If it is refused, its producer still owns it."""
    capsule = _request_capsule(source) if hasattr(source, "__dlpack__") else source
    managed = _unwrap(capsule)
    if managed.major > _VERSION[0]:
        raise TensorValueError(f"expected DLPack 1 or older: the version is {managed.major}")
    array = managed.array
    element = _DTYPES.get((array.code, array.bits, array.lanes))
    if element is None:
        family = {code: name for name, code in _CODES.items()}.get(array.code, "float")
        raise TensorTypeError(f"{family}{array.bits} values are not supported")
    backend = _backend(array.device_type, array.device_id)
    shape = tuple(array.shape[: array.ndim])
    strides = tuple(array.strides[: array.ndim]) if array.strides else contiguous_strides(shape)
    address = (array.data or 0) + array.byte_offset
    _rename(capsule, _USED_NAMES[_name_of(capsule)])
    if managed.deleter:
        release = weakref.finalize(managed, _Deleter(managed.deleter), ctypes.addressof(managed))
        release.atexit = False
    read_only = bool(managed.flags & _READ_ONLY)
    return ForeignArray(managed, backend, address, element, shape, strides, read_only)
