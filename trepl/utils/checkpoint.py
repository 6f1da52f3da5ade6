"""Saving memory by computing a part of the forward pass again in backward."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from trepl.core.errors import TensorError, blaming
from trepl.core.nesting import leaves, with_leaves
from trepl.engine import autocast, checks
from trepl.engine.aliasing import edge_of
from trepl.engine.backends import CPU
from trepl.engine.backward import gradients_at
from trepl.engine.generators import Generator, default_for
from trepl.engine.grad_mode import enable_grad, is_grad_enabled
from trepl.engine.graph import Edge, Gradients, Node, Output, Saved
from trepl.engine.tensor import Tensor

__all__ = ["checkpoint", "checkpoint_sequential"]

_States = dict[Generator, Tensor]


class _Run:
    """One call of the function, and the part of the graph that it has added."""

    def __init__(self, function: Callable[[], Any]) -> None:
        first_age = Node("checkpoint", ()).age
        self.result = function()
        self.ends: list[tuple[Tensor, Edge]] = [
            (leaf, edge)
            for leaf in leaves(self.result)
            if (edge := edge_of(leaf)) and edge[0].age > first_age
        ]
        self.nodes = {node for _, (node, _) in self.ends}
        self.entries: set[Edge] = set()  # Arguments, parameters, and whatever else it has used.
        unvisited = list(self.nodes)
        while unvisited:
            for edge in filter(None, unvisited.pop().inputs):
                if edge[0].age < first_age:
                    self.entries.add(edge)
                elif edge[0] not in self.nodes:
                    self.nodes.add(edge[0])
                    unvisited.append(edge[0])


class _Recomputation(Node):
    """Stands for a run's nodes, which go, and their saved tensors with them."""

    def __init__(
        self, function: Callable[[], Any], run: _Run, arguments: list[Tensor], states: _States
    ) -> None:
        super().__init__("checkpoint", list(run.entries))
        self._function, self._states, self._casts = function, states, autocast.state.choices
        self._arguments = [Saved(each, self) for each in arguments]

    def backward(self, grads: Gradients, wanted: Sequence[bool]) -> Gradients:
        if is_grad_enabled():
            raise TensorError("create_graph=True cannot pass through it", "checkpoint")
        for argument in self._arguments:
            argument.unpack(self)  # It raises if the argument has been written to.
        with enable_grad(), autocast.region(self._casts), _rewound(self._states):
            run = _Run(self._function)
        outputs = [Output.of(tensor) for tensor, _ in run.ends]
        if outputs != self.outputs or run.entries != set(self.inputs):
            raise TensorError("the function did something else the second time", "checkpoint")
        # The walk must stop at the entries, even where one of them leads on to another.
        stop = Node("checkpoint", ())
        stop.age = -1
        stop.outputs = [node.outputs[slot] for node, slot in filter(None, self.inputs)]
        stops: dict[Edge | None, Edge] = {edge: (stop, n) for n, edge in enumerate(self.inputs)}
        for node in run.nodes:
            node.inputs = [stops.get(edge, edge) for edge in node.inputs]
        seeds = [
            (end[1], grad) for end, grad in zip(run.ends, grads, strict=True) if grad is not None
        ]
        found = gradients_at(seeds, set(stops.values()), False, False)
        return [found.get(edge) for edge in stops.values()]


@contextmanager
def _rewound(states: _States) -> Iterator[None]:
    present = {generator: generator.get_state() for generator in states}
    try:
        for generator, state in states.items():
            generator.set_state(state)
        yield
    finally:
        for generator, state in present.items():
            generator.set_state(state)


def checkpoint(
    function: Callable[..., Any],
    *args: Any,
    use_reentrant: bool | None = None,
    preserve_rng_state: bool = True,
    determinism_check: str = "default",
    debug: bool = False,
    early_stop: bool = True,
    **kwargs: Any,
) -> Any:
    """`function(*args, **kwargs)`, keeping nothing for backward but the arguments.

    Backward calls it again, with the same random numbers. The other options change nothing.
    """
    call = functools.partial(function, *args, **kwargs)
    if not is_grad_enabled():
        return call()
    arguments = [leaf for leaf in leaves([args, kwargs]) if isinstance(leaf, Tensor)]
    for argument in arguments:
        edge_of(argument)  # A view's node may be stale, and must be renewed before the run.
    backends = {CPU, *(each._view.storage.backend for each in arguments)}
    generators = map(default_for, backends if preserve_rng_state else ())
    states = {generator: generator.get_state() for generator in generators}
    versions = [each._version for each in arguments]
    run = _Run(call)
    if versions != [each._version for each in arguments]:
        raise TensorError("the function wrote to an argument, so it cannot run again", "checkpoint")
    node = _Recomputation(call, run, arguments, states)
    replacements = {}
    for tensor, _ in run.ends:
        replacements[id(tensor)] = tensor.detach()
        node.adopt(replacements[id(tensor)])
    return with_leaves(run.result, lambda leaf: replacements.get(id(leaf), leaf))


def checkpoint_sequential(
    functions: Any, segments: int, input: Any, use_reentrant: bool | None = None, **kwargs: Any
) -> Any:
    """Run layers in turn, as `segments` stretches, of which all but the last are checkpoints."""
    layers = list(functions)
    with blaming("checkpoint_sequential"):
        rule = f"expected from 1 to {len(layers)} segments"
        checks.require(0 < segments <= len(layers), rule, segments=segments)
    size = len(layers) // segments

    def through(start: int, end: int | None, value: Any) -> Any:
        return functools.reduce(lambda value, layer: layer(value), layers[start:end], value)

    last = size * (segments - 1)
    for start in range(0, last, size):
        input = checkpoint(through, start, start + size, input, **kwargs)
    return through(last, None, input)
