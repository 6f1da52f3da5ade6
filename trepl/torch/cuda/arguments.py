"""Checks a launch's arguments against the C signature, and packs them."""

from __future__ import annotations

import struct
import sys
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, NoReturn

import numpy as np

from trepl.core import dtypes
from trepl.core.backend import Backend
from trepl.core.dtypes import dtype
from trepl.core.errors import SizeError, TensorTypeError
from trepl.core.process.real_pytorch import is_pytorch_tensor
from trepl.engine.dispatch import writes
from trepl.engine.exchange.other_libraries import from_pytorch
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import describe, type_name
from trepl.gpu.programs.probes import CType, Field, Kind
from trepl.gpu.programs.program import Extent

ANY_DTYPE = tuple(dtypes.BY_NAME.values())
_INTEGERS = {1: dtypes.int8, 2: dtypes.int16, 4: dtypes.int32, 8: dtypes.int64}
_ADDRESSES = (dtypes.int64, dtypes.uint64)  # From `data_ptr()`.
_OTHERS = {
    (Kind.BOOL, 1): (dtypes.bool,),
    (Kind.CHAR, 1): (dtypes.int8, dtypes.uint8),
    (Kind.UNSIGNED, 1): (dtypes.uint8,),
    # The signed dtype serves too, and is what a variable is read as.
    (Kind.UNSIGNED, 2): (dtypes.int16, dtypes.uint16),
    (Kind.UNSIGNED, 4): (dtypes.int32, dtypes.uint32),
    (Kind.UNSIGNED, 8): (dtypes.int64, dtypes.uint64),
    (Kind.REAL, 4): (dtypes.float32,),
    (Kind.REAL, 8): (dtypes.float64,),
    (Kind.HALF, 2): (dtypes.float16,),
    (Kind.BFLOAT, 2): (dtypes.bfloat16,),
}


def dtypes_for(ctype: CType) -> tuple[dtype, ...]:
    """What a tensor of this type's numbers may be."""
    if ctype.fields:
        each = {() if field.type.pointers else dtypes_for(field.type) for field in ctype.fields}
        return (each.pop() if len(each) == 1 else ()) or ANY_DTYPE
    if (ctype.kind, ctype.scalar_size) in _OTHERS:
        return _OTHERS[ctype.kind, ctype.scalar_size]
    if ctype.kind is Kind.SIGNED:
        return (_INTEGERS[ctype.scalar_size],)
    return ANY_DTYPE


def as_tensor(value: object) -> Tensor | None:
    """Ours, on the same memory if it is real PyTorch's."""
    if is_pytorch_tensor(value):
        value = from_pytorch(value.detach())  # type: ignore[attr-defined]
    return value if isinstance(value, Tensor) else None


class Arguments:
    """Values laid out as the fields say. Tensors among them choose the back end."""

    def __init__(
        self, fields: Sequence[Field], values: Sequence[object], default_backend: Backend
    ) -> None:
        self.packed = bytearray(fields[-1].offset + fields[-1].type.size if fields else 0)
        self.extents: list[Extent] = []
        self.backend = default_backend
        self._given: dict[Extent, Any] = {}
        self._device_argument = ""
        for number, (field, value) in enumerate(zip(fields, values, strict=True), start=1):
            self._pack(field._replace(name=field.name or str(number)), value)

    def mark_written(self, extents: Sequence[Extent]) -> None:
        """So that autograd notices if it had saved one of them."""
        for given in map(self._given.__getitem__, extents):
            if isinstance(given, Tensor):
                writes.begin_write(given)
            else:
                sys.modules["torch"].autograd.graph.increment_version(given)

    def has_other_stream(self) -> bool:
        """Whether PyTorch is in another stream than its default, which waits for ours."""
        return any(
            sys.modules["torch"].cuda.current_stream(given.device).cuda_stream
            for given in self._given.values()
            if not isinstance(given, Tensor) and given.is_cuda
        )

    def _pack(self, field: Field, value: Any) -> None:
        ctype = field.type
        if ctype.pointers:
            self._pack_pointer(field, value)
        elif isinstance(value, bytes | np.void) and ctype.kind is Kind.OPAQUE:
            content = value if isinstance(value, bytes) else value.tobytes()
            if len(content) != ctype.size:
                _refuse(field, f"has {ctype.size} bytes", value)
            self._put(field, content)
        elif parts := _members(field):
            for part, item in zip(parts, _items(field, parts, value), strict=True):
                self._pack(part, item)
        elif ctype.kind is Kind.OPAQUE:
            _refuse(field, f"takes {ctype.size} bytes, or a NumPy record of that size", value)
        else:
            self._put(field, _number(field, value))

    def _pack_pointer(self, field: Field, value: object) -> None:
        ctype, tensor = field.type, as_tensor(value)
        if ctype.size != struct.calcsize("P"):
            _refuse(field, "is an array of pointers: pass each on its own", value)
        if value is None:
            return
        allowed = _ADDRESSES if ctype.pointers > 1 else dtypes_for(ctype)
        wanted = "a CUDA tensor" if allowed is ANY_DTYPE else f"a {type_name(allowed[0], True)}"
        if tensor is None:
            _refuse(field, f"takes {wanted}", value)
        view = tensor._view
        # Real PyTorch has no emulated device, so there its CPU tensors stand in.
        if not tensor.is_cuda and (tensor is value or not self.backend.emulated):
            _refuse(field, "takes a tensor on the GPU, so call .cuda()", tensor)
        if view.dtype not in allowed:
            _refuse(field, f"takes {wanted}, of {' or '.join(map(str, allowed))}", tensor)
        if not view.is_contiguous:
            rule = "takes a contiguous tensor, so call .contiguous()"
            _refuse(field, rule, tensor, f" with strides {view.strides}")
        nbytes = view.numel * view.dtype.itemsize
        if (ctype.fields or ctype.extents) and nbytes % ctype.target_size:
            rule = f"`{field.text}` points to whole elements of {ctype.target_size} bytes"
            raise SizeError(f"{rule}: {field.name} is {describe(tensor)}")
        if tensor.is_cuda:
            if self._device_argument and view.storage.backend is not self.backend:
                rule = f"must be on {self.backend.device}, as {self._device_argument} is"
                _refuse(field, rule, tensor)
            self.backend = view.storage.backend
            self._device_argument = self._device_argument or field.name
        address = view.address
        extent = Extent(
            field.name, field.offset, address, nbytes, view.dtype.itemsize, ctype.is_const
        )
        self.extents.append(extent)
        self._given[extent] = value
        self._put(field, struct.pack("P", address))

    def _put(self, field: Field, content: bytes) -> None:
        self.packed[field.offset : field.offset + len(content)] = content


def _members(field: Field) -> list[Field]:
    """The members of an array, a struct or a vector. A number has none."""
    name, text, start, ctype = field
    if ctype.extents:
        step = ctype.size // ctype.extents[0]
        item = ctype._replace(size=step, extents=ctype.extents[1:])
        return [
            Field(f"{name}[{i}]", text, start + i * step, item) for i in range(ctype.extents[0])
        ]
    if ctype.fields:
        return [
            each._replace(name=f"{name}.{each.name}", offset=start + each.offset)
            for each in ctype.fields
        ]
    if ctype.size > (step := ctype.scalar_size):
        lane, axes = ctype._replace(size=step), "xyzw"[: ctype.size // step]
        return [Field(f"{name}.{a}", text, start + i * step, lane) for i, a in enumerate(axes)]
    return []


def _items(field: Field, parts: list[Field], value: Any) -> Sequence[object]:
    names = [part.name.rpartition(".")[2] for part in parts]
    if isinstance(value, Mapping) and set(value) == set(names):
        return [value[name] for name in names]
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if not (isinstance(value, list | tuple) and len(value) == len(parts)):
        wanted = f"{len(parts)} values" if field.type.extents else f"({', '.join(names)})"
        _refuse(field, f"takes a tuple of {wanted}", value)
    return value


def _number(field: Field, value: Any) -> bytes:
    kind, size = field.type.kind, field.type.size
    is_real = kind in (Kind.REAL, Kind.HALF, Kind.BFLOAT)
    if kind is Kind.CHAR and isinstance(value, str) and len(value) == 1 and value.isascii():
        return value.encode()
    accepted: Any = (Real if is_real else Integral, np.bool_)
    if not isinstance(value, accepted):
        wanted = "a number" if is_real else "a bool" if kind is Kind.BOOL else "an int"
        tensor = as_tensor(value)
        hint = ", so call .item()" if tensor is not None and tensor.numel() == 1 else ""
        _refuse(field, f"takes {wanted}{hint}", value if tensor is None else tensor)
    if is_real:
        try:
            with np.errstate(over="raise"):
                return np.array(float(value)).astype(dtypes_for(field.type)[0]._numpy).tobytes()
        except (OverflowError, FloatingPointError):
            _refuse(field, "cannot hold so large a number", value)
    is_signed = kind in (Kind.SIGNED, Kind.CHAR)
    count = 2 if kind is Kind.BOOL else 1 << 8 * size
    least = -count // 2 if is_signed else 0
    if not least <= int(value) < least + count:
        _refuse(field, f"holds {least} to {least + count - 1}", value)
    return int(value).to_bytes(size, sys.byteorder, signed=is_signed)


def _refuse(field: Field, rule: str, value: object, detail: str = "") -> NoReturn:
    raise TensorTypeError(f"`{field.text}` {rule}: {field.name} is {describe(value)}{detail}")
