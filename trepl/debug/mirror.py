"""A GPU primitive's call, made again on the CPU with copies of its memory."""

from collections.abc import Callable
from functools import partial
from typing import Any

from trepl.core import dtypes
from trepl.core.arrays import Array
from trepl.core.nesting import with_leaves
from trepl.core.strides import span
from trepl.core.view import View
from trepl.debug.calls import Call, is_output
from trepl.engine.tensor import primitives
from trepl.engine.tensor.backends import CPU


def stretch_of(view: View) -> Array:
    """The memory from a view's first element to its last. No kernel has a part in fetching it."""
    return primitives.to_host(view.restride((span(view.shape, view.strides),), (1,)))


class Mirror:
    """Made before the GPU runs, since an output may be read too."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._stretches = {view: stretch_of(view) for view in (*call.inputs, *call.outputs)}

    def replay(self, widen: Callable[[Array], Array] | None = None) -> tuple[Any, list[Array]]:
        """What the CPU returns, and the stretch of each output.

        `widen` turns each stretch of floats into float64, in which the call is then made.
        """
        outputs: list[View] = []

        def twin(value: Any, is_written: bool) -> Any:
            if widen and isinstance(value, dtypes.dtype) and value.is_floating_point:
                return dtypes.float64
            if not isinstance(value, View):
                return value
            stretch, element = self._stretches[value], value.dtype
            if widen and element.is_floating_point:
                stretch, element = widen(stretch), dtypes.float64
            view = primitives.from_host(stretch, element, CPU).restride(value.shape, value.strides)
            if is_written:
                outputs.append(view)
            return view

        arguments = {
            key: with_leaves(each, partial(twin, is_written=is_output(key)))
            for key, each in self._call.arguments.items()
        }
        returned = getattr(CPU, self._call.name)(**arguments)
        return returned, [stretch_of(view) for view in outputs]
