"""Importing the arrays of CuPy, Numba and PyCUDA, through `__cuda_array_interface__`."""

from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.errors import TensorTypeError
from trepl.core.strides import contiguous_strides
from trepl.engine.exchange.foreign_memory import ForeignArray, real_gpu_backend
from trepl.engine.rules import checks
from trepl.engine.tensor.backends import current


def _element(typestr: str) -> dtypes.dtype:
    stored = np.dtype(typestr)
    name = "bfloat16" if stored == "V2" else stored.name  # PyTorch's spelling, and ours.
    if name not in dtypes.BY_NAME or not stored.isnative:
        raise TensorTypeError(f"{stored} values are not supported")
    return dtypes.BY_NAME[name]


def consume(array: Any) -> ForeignArray:
    from trepl.gpu import card

    interface = array.__cuda_array_interface__
    element = _element(interface["typestr"])
    checks.require(interface.get("mask") is None, "masks are not supported", data=array)
    shape = checks.integers(interface["shape"], "shape")
    strides = contiguous_strides(shape)
    if interface.get("strides") is not None:
        byte_strides = checks.integers(interface["strides"], "strides")
        uneven = any(step % element.itemsize for step in byte_strides)
        whole = len(byte_strides) == len(shape) and not uneven
        checks.require(whole, "expected a stride of whole elements per size", strides=byte_strides)
        strides = tuple(step // element.itemsize for step in byte_strides)
    address, read_only = interface["data"]
    backend: Any = real_gpu_backend(current.gpu)
    if 0 not in shape:
        backend = real_gpu_backend(card.ordinal_of(address))
        backend.driver.wait_for_all_streams()  # Before version 3, the interface names no stream.
    return ForeignArray(array, backend, address, element, shape, strides, read_only)
