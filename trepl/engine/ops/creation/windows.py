"""Window functions: `hann_window`, `hamming_window`, `bartlett_window` and `blackman_window`."""

from __future__ import annotations

import math
from collections.abc import Callable

from trepl.core import dtypes
from trepl.core.dtypes import dtype as DType
from trepl.engine.dispatch.registry import function
from trepl.engine.ops.creation.ranges import arange
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.backends import DeviceLike
from trepl.engine.tensor.settings import resolve_dtype


def _sample_window(
    shape_fn: Callable[[Tensor], Tensor],
    length: int,
    periodic: bool,
    dtype: DType | None,
    device: DeviceLike | None,
) -> Tensor:
    """`shape_fn` takes angles from 0 to 2 pi. A periodic window leaves out the last."""
    out_dtype = resolve_dtype(dtype)
    if not out_dtype.is_floating_point:
        raise checks.wrong_kind(checks.FLOATS, dtype=out_dtype)
    count = checks.integer(length, "window_length")
    checks.require(count >= 0, "a length cannot be negative", window_length=count)
    points = arange(count, dtype=dtypes.float64, device=device)
    if count <= 1:
        return (points + 1).to(out_dtype)
    return shape_fn(points * (2 * math.pi / (count if periodic else count - 1))).to(out_dtype)


def _define_window(name: str, shape_fn: Callable[[Tensor], Tensor]) -> None:
    def window(
        window_length: int,
        periodic: bool = True,
        *,
        dtype: DType | None = None,
        device: DeviceLike | None = None,
    ) -> Tensor:
        return _sample_window(shape_fn, window_length, periodic, dtype, device)

    window.__name__ = f"{name.lower()}_window"
    window.__doc__ = f"The {name} window: symmetric, or if `periodic` without its last point."
    function(factory=True)(window)


_define_window("Hann", lambda angle: 0.5 - 0.5 * angle.cos())
_define_window("Bartlett", lambda angle: 1 - (angle / math.pi - 1).abs())
_define_window("Blackman", lambda angle: 0.42 - 0.5 * angle.cos() + 0.08 * (2 * angle).cos())


@function(factory=True)
def hamming_window(
    window_length: int,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
) -> Tensor:
    """The window alpha - beta * cos: symmetric, or if `periodic` without its last point."""
    return _sample_window(
        lambda angle: alpha - beta * angle.cos(), window_length, periodic, dtype, device
    )
