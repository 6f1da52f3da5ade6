"""64-bit checksums of a view's elements, to recognise them later without keeping a copy."""

from collections.abc import Hashable, Sequence
from math import gcd, prod
from typing import Any, NamedTuple

import numpy as np

from trepl.core import dtypes
from trepl.core.codegen.csource import INT_OF_SIZE, read_source
from trepl.core.codegen.formula import SUM, Formula
from trepl.core.strides import contiguous_strides
from trepl.core.view import Storage, View
from trepl.engine.autograd.graph import TensorMeta
from trepl.engine.observers import unobserved
from trepl.engine.tensor import primitives
from trepl.engine.tensor.backends import META

_ROW = 1024


def _scrambled(bits: Any, row: Any, column: Any, width: Any) -> Any:
    x = bits.astype(np.uint64) + (row * width + column).astype(np.uint64) * 0x9E3779B97F4A7C15
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9
    x = (x ^ x >> 27) * 0x94D049BB133111EB
    return (x ^ x >> 31).astype(np.int64)


_SCRAMBLED = Formula(
    "fingerprint",
    _scrambled,
    "scrambled(a, b * d + c)",
    helpers=read_source("trepl.core.codegen", "c/fingerprint.h"),
)


class Checksum(NamedTuple):
    """Equal for views that are equal to the bit, NaNs too."""

    kind: TensorMeta
    value: int


def meta_of(view: View) -> TensorMeta:
    """What two views must have in common, whatever their elements."""
    return TensorMeta(view.shape, view.dtype, view.storage.backend)


def _compute(view: View, out: View) -> None:
    """Sum a hash of each element and its position. The sum wraps, so its order does not matter."""
    backend = view.storage.backend
    shape, strides = view.shape or (1,), view.strides or (1,)
    bits = View(view.storage, INT_OF_SIZE[view.dtype.itemsize], shape, strides, view.offset)
    # Positions come from a row index and a column index, which take little memory.
    by_row, ones = (*shape[:-1], 1), (1,) * len(shape)
    rows = primitives.iota(prod(by_row), backend).restride(by_row, contiguous_strides(by_row))
    inputs = bits, rows, primitives.iota(shape[-1], backend), shape[-1]
    backend.map_reduce(_SCRAMBLED, dtypes.int64, SUM, out.restride(ones, ones), shape, inputs)


class Checksums:
    """The checksums of non-empty views. They stay on the device until read, so nothing waits."""

    def __init__(self, views: Sequence[View]) -> None:
        backends = {view.storage.backend for view in views}
        self._sums = {
            each: primitives.full((len(views),), 0, dtypes.int64, each) for each in backends
        }
        self._slots: list[tuple[TensorMeta, int]] = []
        first_index: dict[Hashable, int] = {}  # One node's result is often the next one's input.
        for index, view in enumerate(views):
            backend = view.storage.backend
            if first_index.setdefault(view.identity, index) == index:
                _compute(view, self._sums[backend].narrow(0, index, 1))
            self._slots.append((meta_of(view), first_index[view.identity]))

    def read(self) -> list[Checksum]:
        sums = {
            backend: [0] * view.numel if backend is META else primitives.to_host(view).tolist()
            for backend, view in self._sums.items()
        }
        return [Checksum(kind, sums[kind.backend][index]) for kind, index in self._slots]


def checksum_of(storage: Storage) -> list[Checksum]:
    """A checksum of all its bytes. This synchronises the device."""
    size = gcd(storage.nbytes, 8)
    whole = View(storage, INT_OF_SIZE[size], (storage.nbytes // size,), (1,), 0)
    # `_compute` allocates an index per column, so it gets short rows and a remainder.
    rows, rest = divmod(whole.numel, _ROW)
    parts = whole.restride((rows, _ROW), (_ROW, 1)), whole.narrow(0, rows * _ROW, rest)
    with unobserved():
        return Checksums([part for part in parts if part.numel]).read()
