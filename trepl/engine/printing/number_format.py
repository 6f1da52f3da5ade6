"""The one format that all the numbers of a printed tensor share, by Torch7's rules."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trepl.engine.rules.checks import one_of, require


@dataclass
class PrintOptions:
    precision: int = 4
    threshold: float = 1000
    edgeitems: int = 3
    linewidth: int = 80
    sci_mode: bool | None = None


_PROFILES = {
    "default": PrintOptions(),
    "short": PrintOptions(precision=2, edgeitems=2),
    "full": PrintOptions(threshold=math.inf),
}
options = PrintOptions()


def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: int | None = None,
    profile: str | None = None,
    sci_mode: bool | None = None,
) -> None:
    """Set how tensors print: decimals, when to show corners alone and how many, and the width.

    `profile` is "default", "short" or "full". `sci_mode` forces scientific form on or off.
    """
    one_of((None, *_PROFILES), profile=profile)
    counts = {"precision": precision, "edgeitems": edgeitems, "linewidth": linewidth}
    for name, count in counts.items():
        least = 0 if name == "precision" else 1
        valid = count is None or (isinstance(count, int) and count >= least)
        require(valid, f"expected an integer of {least} or more", **{name: count})
    require(threshold is None or threshold >= 0, "expected a count", threshold=threshold)
    settings = counts | {"threshold": threshold}
    given = {name: value for name, value in settings.items() if value is not None}
    vars(options).update(vars(_PROFILES[profile]) if profile else {}, **given, sci_mode=sci_mode)


@dataclass(frozen=True)
class NumberFormat:
    code: str
    width: int
    scale: float = 1.0

    def __call__(self, value: float) -> str:
        if self.code != "d":
            return format(value / self.scale, f"{self.width}{self.code}")
        return format(int(value) if value == value else "nan", f">{self.width}")


def _digits(magnitude: float) -> float:
    if magnitude == 0:
        return 1
    return math.floor(math.log10(magnitude)) + 1 if math.isfinite(magnitude) else math.inf


def choose_format(
    values: NDArray[Any], may_scale: bool, options: PrintOptions = options
) -> NumberFormat:
    """For an array of float64 or of integers."""
    if values.dtype.kind != "f":
        largest = max(int(values.max()), -int(values.min()))
        return NumberFormat("d", len(str(largest)) + 1)
    numbers = values[~np.isnan(values)]
    room_for_nan = 0 if numbers.size == values.size else 4
    magnitudes = np.abs(numbers) if numbers.size else np.zeros(1)
    low, high = _digits(magnitudes.min()), _digits(magnitudes.max())
    decimals = options.precision
    whole = bool((numbers == np.ceil(numbers)).all())
    if whole and high <= 9 and not options.sci_mode:
        return NumberFormat("d", max(int(high) + 1, room_for_nan))
    scaled = high > 5 or high < 0
    if options.sci_mode is False:
        finite = np.max(magnitudes, where=np.isfinite(magnitudes), initial=1)
        return NumberFormat(f".{decimals}f", int(_digits(finite)) + decimals + 2)
    # Below 1e-300 the scale itself would lose digits.
    if options.sci_mode or whole or high - low > 4 or (scaled and (not may_scale or high < -300)):
        long_exponent = not whole and max(abs(low), abs(high)) > 99
        return NumberFormat(f".{decimals}e", decimals + 7 + long_exponent)
    if scaled:
        return NumberFormat(f".{decimals}f", decimals + 3, 10.0 ** (high - 1))
    return NumberFormat(f".{decimals}f", max(int(high), 1) + decimals + 2)
