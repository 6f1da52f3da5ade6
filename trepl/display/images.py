"""`torch.show`: an image, or a batch of them as a grid."""

import math
import shutil
import sys
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

from trepl.core.arrays import QUIET, Array
from trepl.core.errors import SizeError, TensorTypeError, TensorValueError, errors_from
from trepl.core.strides import ceil_div
from trepl.display.arrays import describe_array, printable
from trepl.display.colour import wants_colour
from trepl.display.pixels import NAN, pixels_to_text, png_base64
from trepl.engine.printing.printable import Printable
from trepl.engine.printing.summary import Summary, format_statistic, summarise
from trepl.engine.rules import checks
from trepl.engine.tensor.describe import describe, size_text

_LAYOUTS = ("HW", "CHW", "HWC", "NHW", "NCHW", "NHWC")
_CHANNELS = (1, 3, 4)
_MAX_IMAGES = 256
_MAX_SIDE = 2048
_TARGET_SIDE = 256, 768  # Of one image and of a grid: smaller ones are enlarged.


def show(
    input: Any,
    *,
    columns: int | None = None,
    value_range: tuple[float, float] | None = None,
    layout: str | None = None,
) -> None:
    """Draw an image, or a batch or a list of images as a grid of `columns`.

    `layout` is one of HW, CHW, HWC, NHW, NCHW and NHWC; by default the sizes decide.
    `value_range` gives the values of black and white. By default they are 0 and 255 for bytes,
    0 and 1 for values between them, and otherwise the least and the greatest. NaN is pink.
    """
    with errors_from("show"):
        checks.one_of((None, *_LAYOUTS), layout=layout)
        items = input if isinstance(input, list | tuple) and input else [input]
        batches = [_Batch(item, layout) for item in items]
        count = sum(batch.count for batch in batches)
        columns = _columns(columns, min(count, _MAX_IMAGES))
        summaries = [summarise(batch.source) for batch in batches]
        black, white = _check_range(value_range) or _default_range(batches, summaries)

    height, width = max(batch.height for batch in batches), max(batch.width for batch in batches)
    rows = ceil_div(min(count, _MAX_IMAGES), columns)
    step = min(ceil_div(max(rows * height, columns * width), _MAX_SIDE), max(height, width))
    images: list[Array] = []
    for batch in batches:
        values = batch.fetch(_MAX_IMAGES - len(images), step)
        images += list(QUIET.copy().run(_pixels, values, black, white))

    notes = [f"{count} images of size {size_text((height, width))}"]
    if len(batches) == 1:
        notes = [f"{batches[0].source.description} as {batches[0].layout}"]
    notes += [f"the first {_MAX_IMAGES}"] * (count > _MAX_IMAGES)
    notes += [f"1 pixel in {step}"] * (step > 1)
    levels = [format_statistic(level, *sorted((black, white))) for level in (black, white)]
    notes += ["black {}, white {}".format(*levels)]
    nans = sum(summary.nans for summary in summaries)
    notes += [f"{nans} NaN"] * (nans > 0)
    _draw(images, columns, f"[{', '.join(notes)}]")


class _Batch:
    """An array, read as images by number, row, column and channel."""

    def __init__(self, value: object, layout: str | None) -> None:
        source = printable(value, always=True)
        if source is None:
            found = describe_array(value) or describe(value)
            raise TensorTypeError(f"expected a dense tensor or array of numbers: input is {found}")
        self.source: Printable = source
        self.layout = layout or _guess_layout(source.shape)
        sizes = dict(zip(self.layout, source.shape, strict=False))
        if len(self.layout) != len(source.shape) or sizes.get("C", 1) not in _CHANNELS:
            rule = f"expected {layout or 'HW, CHW, HWC, NHW, NCHW or NHWC'}, with C 1, 3 or 4"
            advice = " (flatten(0, 1) gives each channel a picture)" * (len(source.shape) == 4)
            raise SizeError(f"{rule}{advice}: input is {source.description}")
        if not (source.numel and source.has_values):
            raise SizeError(f"there is nothing to draw: input is {source.description}")
        self.count, self.height, self.width, self._channels = (sizes.get(dim, 1) for dim in "NHWC")
        self._strides = dict(zip(self.layout, source.strides, strict=True))

    def fetch(self, most: int, step: int) -> Array:
        """Only what will be drawn leaves the device."""
        height, width = ceil_div(self.height, step), ceil_div(self.width, step)
        shape = (min(self.count, most), height, width, self._channels)
        strides = tuple(self._strides.get(dim, 0) * (step if dim in "HW" else 1) for dim in "NHWC")
        return self.source.read(shape, strides, 0)


def _guess_layout(shape: Sequence[int]) -> str:
    if len(shape) == 4:
        return "NCHW" if shape[1] in _CHANNELS else "NHWC"
    if len(shape) == 3:
        # Four grey images are commoner than one with its alpha channel first.
        return "CHW" if shape[0] in (1, 3) else "HWC" if shape[2] in _CHANNELS else "NHW"
    return "HW"


def _columns(columns: int | None, count: int) -> int:
    if columns is None:
        return min(count, max(8, math.isqrt(count)))
    columns = checks.integer(columns, "columns")
    checks.require(columns > 0, "expected 1 or more", columns=columns)
    return min(columns, count)


def _check_range(value_range: Any) -> tuple[float, float] | None:
    if value_range is None:
        return None
    try:
        black, white = map(float, value_range)
    except (TypeError, ValueError):
        black = white = math.nan
    if not (math.isfinite(black) and math.isfinite(white) and black != white):
        rule = "expected two different finite numbers"
        raise TensorValueError(f"{rule}: value_range is {describe(value_range)}")
    return black, white


def _default_range(batches: list[_Batch], summaries: list[Summary]) -> tuple[float, float]:
    least = min(summary.least for summary in summaries)
    greatest = max(summary.greatest for summary in summaries)
    if least >= 0 and greatest <= 1:
        return 0, 1
    if all(batch.fetch(1, max(batch.source.shape)).dtype == np.uint8 for batch in batches):
        return 0, 255
    return (least, greatest) if least < greatest else (min(least, 0), max(greatest, 0))


def _pixels(values: Array, black: float, white: float) -> Array:
    """RGBA bytes."""
    levels = (values.astype(np.float64) / 2 - black / 2) / (white / 2 - black / 2)
    pixels = np.full((*values.shape[:-1], 4), 255, np.uint8)
    pixels[..., : max(values.shape[-1], 3)] = np.rint(np.nan_to_num(levels).clip(0, 1) * 255)
    pixels[np.isnan(levels).any(-1)] = (*NAN, 255)
    return pixels


def _grid(images: list[Array], columns: int) -> Array:
    """The images side by side, with transparent lines between them."""
    height, width = (max(image.shape[dim] for image in images) for dim in (0, 1))
    gap = 1 + max(height, width) // 64
    rows = ceil_div(len(images), columns)
    grid = np.zeros((rows * (height + gap) - gap, columns * (width + gap) - gap, 4), np.uint8)
    for number, image in enumerate(images):
        top, left = number // columns * (height + gap), number % columns * (width + gap)
        grid[top : top + image.shape[0], left : left + image.shape[1]] = image
    return grid


def _draw(images: list[Array], columns: int, caption: str) -> None:
    grid = _grid(images, columns)
    width, height = shutil.get_terminal_size()
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        from IPython.display import publish_display_data

        zoom = max(1, _TARGET_SIDE[len(images) > 1] // max(grid.shape[:2]))
        text = pixels_to_text(grid, width, height, colour=False)
        publish_display_data({"image/png": png_base64(grid, zoom), "text/plain": text})  # type: ignore[no-untyped-call]
    else:
        print(pixels_to_text(grid, width, height, wants_colour(sys.stdout)))
    print(textwrap.fill(caption, width) if sys.stdout.isatty() else caption)
