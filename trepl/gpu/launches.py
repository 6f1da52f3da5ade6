"""Launches: work for a GPU, called with a view, a number or None for each operand.

They are the extension's, which can record and replay them. Without it they are Python's.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from struct import calcsize, pack_into

from trepl import native
from trepl.core.backend import Operand
from trepl.core.view import View
from trepl.gpu.driver import Launcher
from trepl.gpu.templates import BLOCK

Launch = Callable[..., None]

_BLOCK_SHAPE = (BLOCK, 1, 1)
_CONVERSIONS = {"?": bool, "f": float, "d": float}  # And `int` for the other codes.


def kernel_launch(launcher: Launcher, blocks: int, varying: str, fixed: bytes) -> Launch:
    """A kernel with its grid and its fixed arguments: all that can be worked out from shapes.

    `varying` has the `struct` codes of the first parameters. Each takes an operand, except that
    one with `_` before it is zero. `fixed` holds the rest, from the next multiple of 8 bytes on.
    """
    fields, size = _lay_out(varying)
    grid, parameters = (blocks, 1, 1), bytes(size) + fixed
    if native.is_available:
        return native.extension.DeviceLaunch(launcher, grid, _BLOCK_SHAPE, parameters, fields)

    def launch(*operands: Operand | None) -> None:
        packed = bytearray(parameters)
        for (code, offset), operand in zip(fields, operands, strict=True):
            if operand is not None:
                pack_into(code, packed, offset, _CONVERSIONS.get(code, int)(_argument(operand)))
        launcher(grid, _BLOCK_SHAPE, bytes(packed))

    return launch


def function_launch(function: Callable[..., None]) -> Launch:
    """Work that is not a kernel of ours. The function is given each view's address."""
    if native.is_available:
        return native.extension.FunctionLaunch(function)
    return lambda *operands: function(*map(_argument, operands))


def _argument(operand: Operand) -> float:
    return operand.address if isinstance(operand, View) else operand


@lru_cache(maxsize=1024)
def _lay_out(varying: str) -> tuple[tuple[tuple[str, int], ...], int]:
    """Each operand's code and offset, as in a C struct, and the bytes that they take in all."""
    fields, codes = [], ""
    for is_zero, code in re.findall("(_?)(.)", varying):
        codes += code
        if not is_zero:
            fields.append((code, calcsize(codes) - calcsize(code)))
    return tuple(fields), calcsize(codes + "0q")
