"""The prebuilt kernels, for the best instruction set that this processor has."""

import ctypes
import os
from functools import cache

from trepl import native
from trepl.cpu.compiled.instruction_sets import InstructionSet, runnable_here

# Elements. Tasks are cut by sizes alone, so that no result depends on the number of threads.
TASK_SIZE = 1 << 14


def _candidates() -> list[InstructionSet]:
    runnable = runnable_here()
    if not (chosen := os.environ.get("TREPL_INSTRUCTION_SET")):
        return runnable
    if named := [each for each in runnable if each.name == chosen]:
        return named
    names = ", ".join(each.name for each in runnable)
    raise ValueError(
        f"TREPL_INSTRUCTION_SET must be one that this processor has ({names}): got {chosen!r}"
    )


def _open_best() -> tuple[InstructionSet, ctypes.CDLL]:
    """A compiler may have refused a set, and `build_native.py --best` builds only one."""
    faults = []
    for each in _candidates():
        try:
            path = os.path.join(os.path.dirname(__file__), each.file_name)
            return each, native.open_library(path)
        except OSError as error:
            faults.append(str(error))
    raise ImportError(
        f"trepl's CPU kernels cannot be loaded: {'; '.join(faults)}. To mend that, "
        f"{native.how_to_build()}. TREPL_NATIVE=0 does without them"
    )


INSTRUCTION_SET, _library = _open_best()


@cache
def prebuilt(name: str) -> int:
    """The address of a function or a variable in prebuilt/."""
    return ctypes.addressof(ctypes.c_char.in_dll(_library, name))
