"""Helpers that make NumPy follow the engine's rules: its casts, and no floating-point warnings."""

import contextvars
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trepl.core import dtypes
from trepl.core.dtypes import dtype

Array = NDArray[Any]

# NumPy keeps its warning settings in a context variable. Running in a copy of this context
# silences overflow and NaN warnings for a fifteenth of the cost of `np.errstate`.
QUIET = contextvars.Context()
QUIET.run(np.seterr, all="ignore")


def cast(array: Array, target: dtype) -> Array:
    """`array` as `target`, by the rules of csource.py; itself if it is that already."""
    wanted = target._numpy
    if array.dtype == wanted:
        return array
    is_float8 = target in dtypes.FLOAT8_TYPES
    if is_float8 or target in dtypes.HALF_TYPES or array.dtype.kind == "V":  # As of bfloat16.
        array = array.astype(np.float32, copy=False)
    if is_float8:
        from trepl.core.codegen import float8

        codes: Array = float8.encoder(target).numpy(array.view(np.int32))
        return codes.astype(np.uint8).view(wanted)
    if array.dtype.kind == "f" and target._kind is dtypes.Kind.INTEGER:
        if target is dtypes.uint64:
            from trepl.core.codegen import unsigned

            array = unsigned.FLOAT_TO_UINT64.numpy(array.astype(np.float64))
        wide = dtypes.int32 if dtypes.integer_range(target)[1] < 2**31 else dtypes.int64
        least = dtypes.integer_range(wide)[0]
        bound = np.float64(least)
        array = np.where((array >= bound) & (array < -bound), array.astype(wide._numpy), least)
    return array.astype(wanted, copy=False)
