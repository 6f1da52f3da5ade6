"""Drawing on an image. A colour is three numbers from 0 to 255, whatever the image's type."""

import textwrap
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import trepl as torch
from trepl.core import dtypes
from trepl.engine.tensor import Tensor
from trepl.lua.api.parameters import integer
from trepl.lua.api.types import described
from trepl.lua.errors import ArgError
from trepl.lua.libraries.arguments import Function, checked
from trepl.lua.libraries.image.pixels import planes_of

_RED = [255, 0, 0]


def _canvas(src: Tensor, options: dict[str, Any]) -> Tensor:
    return planes_of(src, 3) if options.get("inplace") else planes_of(src, 3).clone()


def _paint(canvas: Tensor, mask: Image.Image, colour: Any) -> Tensor:
    if not isinstance(colour, list) or len(colour) < 3:
        raise ArgError(f"expected a colour such as {{255, 0, 0}}: got {described(colour)}")
    covered = torch.from_numpy(np.array(mask) != 0).to(canvas.device)
    for plane, level in zip(canvas, map(integer, colour), strict=False):
        plane.masked_fill_(covered, level if canvas.dtype is dtypes.uint8 else level / 255)
    return canvas


def _blank(canvas: Tensor) -> Image.Image:
    return Image.new("1", (canvas.size(2), canvas.size(1)))


def _rectangle(
    src: Tensor, x1: int, y1: int, x2: int, y2: int, options: dict[str, Any] | None = None
) -> Tensor:
    """The corners count from 1, and the line is centred on them."""
    options = options or {}
    canvas, thickness = _canvas(src, options), integer(options.get("lineWidth", 1))
    left, top, right, bottom = (each - thickness // 2 - 1 for each in (x1, y1, x2, y2))
    mask = _blank(canvas)
    if left <= right and top <= bottom and thickness > 0:
        corners = left, top, right + thickness - 1, bottom + thickness - 1
        ImageDraw.Draw(mask).rectangle(corners, outline=1, width=thickness)
    return _paint(canvas, mask, options.get("color", _RED))


def _text(
    src: Tensor, text: Any = "", x: int = 1, y: int = 1, options: dict[str, Any] | None = None
) -> Tensor:
    options, font = options or {}, ImageFont.load_default_imagefont()
    canvas, size = _canvas(src, options), max(integer(options.get("size", 1)), 1)
    _, _, letter_width, line_height = (each * size for each in font.getbbox("M"))
    text = text if isinstance(text, str) else described(text)
    lines = text.encode("latin-1", "replace").decode("latin-1").splitlines()
    if options.get("wrap", True):
        room = max((canvas.size(2) - x) // letter_width, 1)
        lines = [part for line in lines for part in textwrap.wrap(line, room) or [""]]
    letters, background = _blank(canvas), _blank(canvas)
    for row, line in enumerate(lines):
        if line:
            strip = Image.new("1", font.getbbox(line)[2:])
            ImageDraw.Draw(strip).text((0, 0), line, 1, font)
            strip = strip.resize((strip.width * size, strip.height * size))
            letters.paste(strip, (x, y + row * line_height))
            background.paste(Image.new("1", strip.size, 1), (x, y + row * line_height))
    if "bg" in options:
        _paint(canvas, background, options["bg"])
    return _paint(canvas, letters, options.get("color", _RED))


FUNCTIONS: dict[str, Function] = {"drawRect": checked(_rectangle), "drawText": checked(_text)}
