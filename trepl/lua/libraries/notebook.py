"""What `itorch` shows in a notebook. Elsewhere it prints a line that says what that would be."""

import base64
import html
import mimetypes
import sys
import uuid
from pathlib import Path
from typing import Any

from trepl.engine.tensor import Tensor
from trepl.lua.errors import ArgError
from trepl.lua.libraries.arguments import Function, checked

_LEAST_SIDE = 128  # Smaller images are enlarged by a whole factor.


def running_cell() -> int | None:
    """The number of the notebook's cell, if this is a notebook."""
    shell = (ipython := sys.modules.get("IPython")) and ipython.get_ipython()
    return shell.execution_count if hasattr(shell, "kernel") else None  # type: ignore[union-attr]


def publish(text: str, data: dict[str, Any], display_id: str | None = None) -> str:
    """Show `data`, by MIME type, or put it in place of an earlier display. Return its id."""
    chosen = display_id or uuid.uuid4().hex
    if running_cell() is None:
        print(text)
    else:
        publisher = sys.modules["IPython"].get_ipython().display_pub
        bundle = {"text/plain": text, **data}
        publisher.publish(bundle, transient={"display_id": chosen}, update=bool(display_id))
    return chosen


def as_base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _image(tensor: Tensor) -> None:
    from trepl.lua.libraries.image.files import encode

    height, width = tensor.shape[-2:]
    zoom = max(_LEAST_SIDE // max(height, width), 1)
    enlarged = tensor.repeat_interleave(zoom, -1).repeat_interleave(zoom, -2)
    publish(f"[an image of {height}x{width}]", {"image/png": as_base64(encode(enlarged, "png"))})


def _html(text: str, window_id: str | None = None) -> str:
    """Shows HTML, and returns an id. Given that id, it replaces what it showed."""
    return publish(text, {"text/html": text}, window_id)


def _svg(source: str) -> str:
    """Shows an SVG file, or SVG text."""
    text = source if "<" in source else Path(source).read_text("utf-8-sig")
    return publish("[an SVG image]", {"image/svg+xml": text})


def _player(element: str) -> Function:
    def play(filename: str) -> None:
        """Shows a player for a file, which becomes part of the notebook."""
        kind = mimetypes.guess_type(filename)[0] or ""
        if not kind.startswith(("audio/", "video/")):
            raise ArgError(f"expected a file such as .mp3, .wav, .mp4 or .webm: got {filename!r}")
        source = html.escape(f"data:{kind};base64,{as_base64(Path(filename).read_bytes())}")
        markup = f'<{element} controls src="{source}"></{element}>'
        publish(f"[{element}: {filename}]", {"text/html": markup})

    return play


FUNCTIONS: dict[str, Function] = {
    "image": checked(_image),
    "html": checked(_html),
    "svg": checked(_svg),
    "audio": checked(_player("audio")),
    "video": checked(_player("video")),
}
