"""A chart that can be drawn again whenever it changes: in a notebook, a window or a file."""

import io
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import matplotlib
import numpy as np
from matplotlib.colors import is_color_like
from matplotlib.figure import Figure
from numpy.typing import NDArray

from trepl.engine.tensor import Tensor
from trepl.formats.atomic import replacing
from trepl.lua.api.types import described, shape_of
from trepl.lua.errors import ArgError
from trepl.lua.libraries import notebook

Array = NDArray[np.float64]
Layer = Callable[[Any], object]  # It draws on matplotlib's axes.


def as_array(value: Any, name: str, *ranks: int) -> Array:
    """A copy of a tensor, or of a table of numbers, with one of those numbers of dimensions."""
    if isinstance(value, Tensor) and len(shape_of(value)) in ranks:
        return np.array(value.cpu().double().numpy())
    if 1 in ranks and isinstance(value, list) and {*map(type, value)} <= {int, float}:
        return np.array(value, np.float64)
    wanted = " or ".join(f"{rank}-D" for rank in ranks)
    raise ArgError(f"expected a {wanted} tensor as {name}: got {described(value)}")


def as_vectors(**named: Any) -> list[Array]:
    vectors = [as_array(value, name, 1) for name, value in named.items()]
    require_one_shape(**dict(zip(named, vectors, strict=True)))
    return vectors


def require_one_shape(**arrays: Array) -> None:
    if len({each.shape for each in arrays.values()}) > 1:
        sizes = (f"{name} has {'x'.join(map(str, each.shape))}" for name, each in arrays.items())
        raise ArgError(f"expected as many elements in each: {', '.join(sizes)}")


def checked_colour(colour: Any, count: int = 1) -> Any:
    """One colour, or one for each of `count` marks."""
    names = colour if isinstance(colour, list) and len(colour) == count else [colour]
    for name in names:
        if not (isinstance(name, str) and is_color_like(name)):
            raise ArgError(f"expected a colour such as 'red' or '#ff8932': got {described(name)}")
    return colour


@dataclass
class Chart:
    layers: list[Layer] = field(default_factory=list)
    is_3d: bool = False
    has_grid: bool = False
    legend_place: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    """For `Axes.set`: the title, labels, limits, scales and aspect."""

    def draw_on(self, figure: Figure) -> None:
        figure.clear()
        figure.set_layout_engine("constrained")
        axes: Any = figure.add_subplot(projection="3d" if self.is_3d else None)
        with matplotlib.rc_context({"text.parse_math": False}):  # A user's $ is a dollar.
            for layer in self.layers:
                layer(axes)
            if self.legend_place and axes.get_legend_handles_labels()[0]:
                axes.legend(loc=self.legend_place)
        axes.set(**{k: v for k, v in self.settings.items() if self.is_3d or k[0] != "z"})
        for text in (axes.title, axes.xaxis.label, axes.yaxis.label):
            text.set_parse_math(False)
        axes.set_axisbelow(True)
        axes.grid(self.has_grid or self.is_3d)

    def encode(self, format_name: str) -> bytes:
        self.draw_on(figure := Figure())
        figure.savefig(content := io.BytesIO(), format=format_name)
        return content.getvalue()

    def save(self, filename: str, format_name: str) -> None:
        content = self.encode(format_name)
        with replacing(filename) as draft:
            draft.write_bytes(content)

    def publish(self, display_id: str | None) -> str:
        text = f"[a chart: {title}]" if (title := self.settings.get("title")) else "[a chart]"
        image = notebook.as_base64(self.encode("png"))
        return notebook.publish(text, {"image/png": image}, display_id)
