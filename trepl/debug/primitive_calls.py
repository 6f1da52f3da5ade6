"""A call of any primitive, read by the names of its parameters in the Backend protocol."""

import inspect
from collections.abc import Iterator, Mapping
from typing import Any

from trepl.core import pytree
from trepl.core.backend import Backend
from trepl.core.codegen.formula import Formula
from trepl.core.view import View
from trepl.engine.tensor import Tensor

_UNWRAPPED = ("allocate", "new_buffer", "buffer_address", "synchronize", "random_stream")
TRANSFERS = ("upload", "download")

PARAMETERS = {
    name: list(inspect.signature(method).parameters)[1:]
    for name, method in vars(Backend).items()
    if inspect.isfunction(method) and not name.startswith("_") and name not in _UNWRAPPED
}


def is_output(parameter: str) -> bool:
    return parameter in ("out", "values", "indices") or parameter.startswith("out_")


def leaves(value: object) -> Iterator[Any]:
    """The leaves of nested lists, tuples and dicts, with each tensor replaced by its view."""
    return (leaf._view if isinstance(leaf, Tensor) else leaf for leaf in pytree.tree_leaves(value))


def views_in(value: object) -> list[View]:
    return [leaf for leaf in leaves(value) if isinstance(leaf, View)]


class Call:
    def __init__(
        self, backend: Backend, name: str, args: tuple[Any, ...], kwargs: Mapping[str, Any]
    ) -> None:
        self.backend, self.name = backend, name
        self.arguments = dict(zip(PARAMETERS[name], args, strict=False), **kwargs)
        self.result: Any = None
        self.notes: dict[object, Any] = {}  # What each mode keeps from before the call to after.

    @property
    def outputs(self) -> list[View]:
        return views_in([value for key, value in self.arguments.items() if is_output(key)])

    @property
    def inputs(self) -> list[View]:
        return views_in([value for key, value in self.arguments.items() if not is_output(key)])

    @property
    def formula(self) -> Formula | None:
        return next((each for each in self.arguments.values() if isinstance(each, Formula)), None)

    @property
    def on_gpu(self) -> bool:
        return self.backend.device.type == "cuda"
