"""A call of a back end's primitive, read by the names of its parameters in the Backend protocol."""

import inspect
from collections.abc import Iterator, Mapping
from math import prod
from typing import Any, Literal

from trepl.core import pytree
from trepl.core.backend import Backend
from trepl.core.codegen.formula import COPY, Formula
from trepl.core.view import View
from trepl.debug.calls import Call, Conversion, Pointwise, Snapshot
from trepl.debug.primitive_snapshot import PrimitiveSnapshot
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.primitives import unexpanded

_UNWRAPPED = ("allocate", "new_buffer", "buffer_address", "synchronize", "random_stream")

PARAMETERS = {
    name: list(inspect.signature(method).parameters)[1:]
    for name, method in vars(Backend).items()
    if inspect.isfunction(method) and not name.startswith("_") and name not in _UNWRAPPED
}


def leaves(value: object) -> Iterator[Any]:
    """The leaves of nested lists, tuples and dicts, with each tensor replaced by its view."""
    return (leaf._view if isinstance(leaf, Tensor) else leaf for leaf in pytree.tree_leaves(value))


def views_in(value: object) -> list[View]:
    return [leaf for leaf in leaves(value) if isinstance(leaf, View)]


class PrimitiveCall(Call):
    def __init__(
        self, backend: Backend, name: str, args: tuple[Any, ...], kwargs: Mapping[str, Any]
    ) -> None:
        self.backend, self.name = backend, name
        self.arguments = dict(zip(PARAMETERS[name], args, strict=False), **kwargs)
        self.notes, self.emulated = {}, backend.emulated

    @staticmethod
    def is_output(parameter: str) -> bool:
        return parameter in ("out", "values", "indices") or parameter.startswith("out_")

    @property
    def outputs(self) -> list[View]:
        return views_in([value for key, value in self.arguments.items() if self.is_output(key)])

    @property
    def inputs(self) -> list[View]:
        return views_in([value for key, value in self.arguments.items() if not self.is_output(key)])

    @property
    def formula(self) -> Formula | None:
        return next((each for each in self.arguments.values() if isinstance(each, Formula)), None)

    @property
    def device(self) -> str:
        return str(self.backend.device)

    @property
    def transfer(self) -> Literal["to", "from"] | None:
        if not (self.on_gpu and self.only_loads):
            return None
        return "to" if self.name == "upload" else "from"

    @property
    def only_loads(self) -> bool:
        return self.name in ("upload", "download")

    @property
    def is_copy(self) -> bool:
        return self.formula is COPY

    @property
    def pointwise(self) -> Pointwise | None:
        if self.name != "map":
            return None
        return Pointwise(self.arguments["formula"].name, list(self.arguments["inputs"]))

    def conversions(self) -> Iterator[Conversion]:
        if self.name == "map":
            target = self.outputs[0].dtype if self.is_copy else self.arguments["compute"]
            for each in self.arguments["inputs"]:
                source = unexpanded(each) if isinstance(each, View) else each
                yield Conversion(source, target, self.is_copy)

    def bytes_moved(self) -> int:
        if self.name == "download" and not self.on_gpu:  # It copies nothing.
            return 0
        if self.name in ("gather", "scatter"):  # Of the table, only what the index picks.
            index, source = self.arguments["index"], self.arguments["source"]
            indices = unexpanded(index).numel * index.dtype.itemsize
            return int(2 * index.numel * source.dtype.itemsize + indices)
        views = [*self.outputs, *self.inputs]
        return sum(unexpanded(view).numel * view.dtype.itemsize for view in views)

    def flops(self) -> int:
        given = self.arguments
        if self.name == "matmul":
            return int(2 * given["out"].numel * given["left"].shape[-1])
        if self.name == "contract":
            terms = prod(given["left"].shape[given["batch"] + given["rows"] :])
            return int(2 * given["out"].numel * terms)
        return 0

    def synchronize(self) -> None:
        self.backend.synchronize()

    def snapshot(self) -> Snapshot | None:
        """The devices' random streams differ."""
        return None if "stream" in self.arguments else PrimitiveSnapshot(self)
