"""Another library's memory, known by its address, as DLPack and CUDA's array interface give it."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trepl.core.backend import Backend
from trepl.core.dtypes import dtype
from trepl.core.errors import DeviceError, TensorValueError
from trepl.core.strides import Shape, span
from trepl.core.view import BorrowedStorage, View
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor, limits, primitives, wrap
from trepl.engine.tensor.backends import CPU, backend_for


class Region:
    """Bytes at an address, which stay valid while `owner` lives. It serves as a GPU's buffer."""

    def __init__(self, owner: object, address: int, nbytes: int) -> None:
        self.owner, self.address, self.nbytes = owner, address, nbytes

    @property
    def __array_interface__(self) -> dict[str, Any]:
        data = self.address, False
        return {"version": 3, "typestr": "|u1", "shape": (self.nbytes,), "data": data}

    def as_array(self) -> NDArray[np.uint8]:
        """Making it touches none of the bytes."""
        return np.asarray(self)


class ForeignArray(NamedTuple):
    """Another library's array. Strides count elements, and may be negative."""

    owner: object
    backend: Backend
    address: int
    element: dtype
    shape: Shape
    strides: Shape
    read_only: bool

    def tensor(self, copy: bool | None = None) -> Tensor:
        """On the same memory where that can be, unless `copy` says always or never."""
        shape, size = limits.check_shape(self.shape), self.element.itemsize
        if 0 in shape:
            return wrap(primitives.allocate(shape, self.element, self.backend))
        checks.require(not self.address % size, "the memory is unaligned", address=self.address)
        backwards = [dim for dim, stride in enumerate(self.strides) if stride < 0]
        start = self.address + size * sum((shape[dim] - 1) * self.strides[dim] for dim in backwards)
        strides = tuple(map(abs, self.strides))
        region = Region(self.owner, start, span(shape, strides) * size)
        buffer = region.as_array() if self.backend is CPU else region
        storage = BorrowedStorage(self.backend, buffer, region.nbytes)
        shared = wrap(View(storage, self.element, shape, strides))
        if not copy and (backwards or self.read_only):
            obstacle = f"the array is {'reversed' if backwards else 'read-only'}"
            if copy is False:
                raise TensorValueError(f"{obstacle}, so it cannot be shared: copy is False")
            warnings.warn(f"{obstacle}, so the tensor is a copy", stacklevel=4)
        if backwards:
            return shared.flip(backwards)
        return shared.clone() if copy or self.read_only else shared


def real_gpu_backend(index: int) -> Backend:
    backend = backend_for(index)
    if backend.emulated:
        raise DeviceError(
            f"the emulator cannot reach a real GPU; move the data to the CPU: it is on cuda:{index}"
        )
    return backend
