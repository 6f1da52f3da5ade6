"""What `pycuda.curandom` asks of a PyCUDA that was built with cuRAND, which trepl's is not.

Its generators are kernels, which need only cuRAND's headers. Sobol's also need these tables.
"""

import ctypes
from enum import IntEnum
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trepl.core.errors import DeviceError
from trepl.gpu import toolkit

_VERSION = (10, 0, 0)  # That of cuRAND in CUDA 12 and 13.
_DIMENSIONS = 20_000


class DirectionVectorSet(IntEnum):
    VECTOR_32 = 101
    SCRAMBLED_VECTOR_32 = 102
    VECTOR_64 = 103
    SCRAMBLED_VECTOR_64 = 104


def complete(extension: Any) -> None:
    if not hasattr(extension, "get_curand_version"):
        extension.get_curand_version = lambda: _VERSION
        extension.direction_vector_set = DirectionVectorSet
        extension._get_direction_vectors = _direction_vectors
        extension._get_scramble_constants32 = partial(_fill, "curandGetScrambleConstants32", ())
        extension._get_scramble_constants64 = partial(_fill, "curandGetScrambleConstants64", ())


def _direction_vectors(kind: DirectionVectorSet, out: NDArray[Any], count: int) -> None:
    _fill(f"curandGetDirectionVectors{kind.name[-2:]}", (int(kind),), out, count)


def _fill(function: str, arguments: tuple[int, ...], out: NDArray[Any], count: int) -> None:
    """With a table's first rows. Past its end, it starts again."""
    if not (library := next(toolkit.libraries("libcurand.so.10"), None)):
        raise DeviceError("Sobol's generators need cuRAND: pip install nvidia-curand")
    start = ctypes.c_void_p()
    if ctypes.CDLL(str(library))[function](ctypes.byref(start), *arguments):
        raise DeviceError(f"{function} failed")
    table = ctypes.string_at(start, out.nbytes // count * min(count, _DIMENSIONS))
    out[...] = np.resize(np.frombuffer(table, out.dtype), out.shape)
