"""The statistics under a tensor too large to print whole: one pass, a piece at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trepl.core.strides import plan_loop
from trepl.core.view import View
from trepl.cpu.arrays import QUIET
from trepl.engine import primitives

_PIECE = 1 << 18


def _pieces(view: View) -> Iterator[View]:
    if view.numel <= _PIECE:
        yield view
        return
    dim = next(dim for dim, size in enumerate(view.shape) if size > 1)
    size = view.shape[dim]
    step = max(1, _PIECE * size // view.numel)
    for start in range(0, size, step):
        yield from _pieces(view.narrow(dim, start, min(step, size - start)))


def _figure(value: float) -> str:
    whole = isinstance(value, int) or (abs(value) < 1e9 and value == int(value))
    return str(int(value)) if whole else f"{value:.4g}"


@dataclass
class Summary:
    """The extremes and moments are those of the finite values."""

    count: int = 0
    least: float = math.inf
    greatest: float = -math.inf
    mean: float = 0.0
    spread: float = 0.0  # The root of the summed squared deviations, which may not fit a float.
    nans: int = 0
    infinities: int = 0

    def include(self, values: NDArray[Any], floats: bool, copies: int) -> None:
        wide = values.astype(np.float64).reshape(-1)
        if floats and not np.isfinite(wide).all():
            self.nans += copies * int(np.isnan(wide).sum())
            self.infinities += copies * int(np.isinf(wide).sum())
            wide = wide[np.isfinite(wide)]
        if not wide.size:
            return
        low, high = (wide.min(), wide.max()) if floats else (int(values.min()), int(values.max()))
        self.least, self.greatest = min(self.least, low), max(self.greatest, high)
        unit = float(max(-low, high)) or 1.0
        wide /= unit
        centre = float(wide.mean())
        wide -= centre
        mean, spread = centre * unit, math.sqrt(float(wide @ wide) * copies) * unit
        added, before = wide.size * copies, self.count
        self.count += added
        between = (mean - self.mean) * math.sqrt(before * added / self.count)
        self.spread = math.hypot(self.spread, spread, between)
        self.mean = self.mean * (before / self.count) + mean * (added / self.count)

    def __str__(self) -> str:
        parts = []
        if self.count:
            std = self.spread / math.sqrt(max(self.count - 1, 1))
            figures = {"min": self.least, "max": self.greatest, "mean": self.mean, "std": std}
            parts = [f"{name} {_figure(value)}" for name, value in figures.items()]
        counts = {"NaN": self.nans, "inf": self.infinities}
        return ", ".join(parts + [f"{count} {name}" for name, count in counts.items() if count])


def summarise(view: View) -> Summary:
    distinct = primitives.without_repeats(view)
    shape, (strides,) = plan_loop(distinct.shape, (distinct.strides,))
    summary = Summary()
    for piece in _pieces(distinct.restride(shape, strides)):
        values = primitives.to_host(piece)
        copies = view.numel // distinct.numel
        QUIET.copy().run(summary.include, values, view.dtype.is_floating_point, copies)
    return summary
