"""The prebuilt kernels, for the best instruction set that this processor has."""

import ctypes
import os
from functools import cache

from numpy._core._multiarray_umath import __cpu_features__

from trepl.core import dtypes
from trepl.cpu.compiled.instruction_sets import BASELINE, BY_MACHINE

# Elements. Tasks are cut by sizes alone, so that no result depends on the number of threads.
TASK_SIZE = 1 << 14

# What `HostLaunch` converts numbers to, for each compute dtype.
SCALAR_CODES = {
    dtypes.bool: "?",
    dtypes.uint8: "B",
    dtypes.int8: "b",
    dtypes.int16: "h",
    dtypes.int32: "i",
    dtypes.int64: "q",
    dtypes.float32: "f",
    dtypes.float64: "d",
}

INSTRUCTION_SET = next(
    each
    for each in BY_MACHINE.get(os.uname().machine, BASELINE)
    if all(__cpu_features__[name] for name in each.features)
    and os.environ.get("TREPL_INSTRUCTION_SET", each.name) == each.name
)
_library = ctypes.CDLL(
    os.path.join(os.path.dirname(__file__), f"kernels_{INSTRUCTION_SET.name}.so")
)


@cache
def prebuilt(name: str) -> int:
    """The address of a function or a variable in prebuilt/."""
    return ctypes.addressof(ctypes.c_char.in_dll(_library, name))
