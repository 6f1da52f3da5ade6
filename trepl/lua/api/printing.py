"""Tensors and storages as Torch7 prints them: whole, and labelled from 1."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trepl.engine.printing.number_format import NumberFormat, PrintOptions, choose_format
from trepl.engine.printing.text import matrix_lines
from trepl.engine.tensor import Tensor, primitives
from trepl.lua.api.signatures import METHODS, STORAGE_METHODS
from trepl.lua.api.types import Storage, described

_WIDTH = 80


class _LuaFormat(NumberFormat):
    """LuaJIT rounds an exact tie away from zero, and Python to the even digit."""

    def __call__(self, value: float) -> str:
        if self.code == "d":
            return super().__call__(value)
        value /= self.scale
        decimals = int(self.code[1:-1])
        digits = format(value, f".40{self.code[-1]}").partition(".")[2].partition("e")[0]
        if digits[decimals:].rstrip("0") == "5":
            value = math.nextafter(value, math.copysign(math.inf, value))
        return format(value, f"{self.width or ''}{self.code}")


def _lines(values: NDArray[Any]) -> Iterator[str]:
    rank, has_nan = values.ndim, bool(np.isnan(values).any())
    chosen = NumberFormat(".6f", 0) if has_nan else choose_format(values, True, PrintOptions())
    number_format = _LuaFormat(chosen.code, chosen.width, chosen.scale)
    *leading, rows, columns = (values := values if rank > 1 else values[:, None]).shape
    labels = range(1, rows + 1), range(1, columns + 1)
    width = columns + 1 if has_nan else _WIDTH
    for count, backwards in enumerate(product(*map(range, reversed(leading)))):
        index = backwards[::-1]  # The first index varies fastest.
        if count:
            yield ""
        if leading:
            yield f"({','.join(str(each + 1) for each in index)},.,.) = "
        yield from matrix_lines(values[index], number_format, rank, *labels, width)


def _text(whole: Tensor | Storage) -> str:
    tensor = whole.elements if isinstance(whole, Storage) else whole
    wide = np.float64 if tensor.is_floating_point() else np.int64
    values = primitives.to_host(tensor._view).astype(wide)
    return "\n".join([*(_lines(values) if values.size else ()), f"[{described(whole)}]\n"])


METHODS["__tostring__"] = STORAGE_METHODS["__tostring__"] = _text
