"""The `__constant__` and `__device__` variables of a user's source."""

from __future__ import annotations

from math import prod
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.errors import SizeError, TensorTypeError, errors_from
from trepl.engine import functions
from trepl.engine.tensor import Tensor, backends
from trepl.engine.tensor.describe import describe, size_text
from trepl.gpu.programs.probes import Field
from trepl.torch.cuda.arguments import Arguments, as_tensor, dtypes_for
from trepl.torch.cuda.library import Library


class Variable:
    """A `__constant__` or `__device__` variable. Each GPU has its own: these use the current."""

    __module__ = "trepl.cuda"

    def __init__(self, library: Library, number: int) -> None:
        self._library, self._number = library, number
        self._name = library.declarations[number].name
        self._type = ctype = library.variables[number]
        allowed = dtypes_for(ctype)
        self._is_numeric = allowed is not dtypes.ALL and not ctype.pointers
        self._dtype = allowed[0] if self._is_numeric else dtypes.uint8
        lanes = ctype.size // self._dtype.itemsize // prod(ctype.extents)
        self._shape = (*ctype.extents, *[lanes] * (lanes > 1))

    def __repr__(self) -> str:
        return f"<CUDA variable {self._name}: {self._dtype} of size {size_text(self._shape)}>"

    def get(self) -> Tensor:
        """A copy, on the CPU. A struct of mixed types comes as its bytes."""
        with self._library.ready(backends.backend_for("cuda")) as program:
            content = bytearray(program.read(self._number, self._type.size))
        return functions.from_numpy(np.frombuffer(content, self._dtype._numpy).reshape(self._shape))

    def set(self, value: Any) -> None:
        """As cudaMemcpyToSymbol: from a tensor on any device, a number, or lists of them.

        A tensor or a flat list may fill just the start of an array.
        """
        backend = backends.backend_for("cuda")
        with errors_from(f"{self._name}.set"):
            if self._type.is_const or self._type.pointers:
                raise TensorTypeError("the variable is const, or a pointer")
            tensor = as_tensor(value)
            content = self._pack_values(value) if tensor is None else self._pack_tensor(tensor)
        with self._library.ready(backend) as program:
            program.write(self._number, content)

    def _pack_tensor(self, tensor: Tensor) -> bytes:
        if tensor.dtype not in dtypes_for(self._type):
            raise TensorTypeError(f"the variable holds {self._dtype}: value is {describe(tensor)}")
        view = tensor._view
        is_flat = tensor.ndim < 2 or len(self._shape) < 2
        rows_fit = is_flat or view.shape[1 - len(self._shape) :] == self._shape[1:]
        if view.numel * view.dtype.itemsize > self._type.size or not rows_fit:
            size = size_text(self._shape)
            raise SizeError(f"the variable is of size {size}: value is {describe(tensor)}")
        return view.storage.backend.download(view).tobytes()

    def _pack_values(self, value: Any) -> bytes:
        ctype = self._type
        value = value.tolist() if isinstance(value, np.ndarray) else value
        if ctype.extents and isinstance(value, list | tuple) and value:
            is_flat = not isinstance(value[0], list | tuple | dict)
            rows = (prod(ctype.extents),) if is_flat else ctype.extents
            if len(value) <= rows[0]:
                size = ctype.size // rows[0] * len(value)
                ctype = ctype._replace(size=size, extents=(len(value), *rows[1:]))
        field = Field(self._name, self._name, 0, ctype)
        arguments = Arguments([field], [value], self._library.default_backend)
        if arguments.extents:
            raise TensorTypeError("a variable cannot point to a tensor, which may be freed")
        return bytes(arguments.packed)
