"""A tensor's autograd API: `requires_grad`, `grad`, `detach`, `backward`, `register_hook`..."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from trepl.core import replay
from trepl.core.errors import TensorError, TensorTypeError
from trepl.engine.autograd.backward import Seed, accumulate_gradients, seed
from trepl.engine.autograd.checksums import checksum_of
from trepl.engine.autograd.graph import Edge, Hook, Leaf, Node, TensorMeta
from trepl.engine.autograd.hooks import RemovableHandle
from trepl.engine.autograd.recording import edge_of, node_of
from trepl.engine.autograd.saved_tensors import is_logged, log_of
from trepl.engine.dispatch.registry import Replay, attribute, live_attribute, method, op, setter
from trepl.engine.ops.shape.resize import set_view
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor, wrap
from trepl.engine.tensor.backends import is_real
from trepl.engine.tensor.describe import arg_text


def _required_edge(tensor: Tensor, name: str = "input") -> Edge:
    edge = edge_of(tensor)
    if edge is None:
        raise TensorError(f"the tensor does not require grad: {arg_text(**{name: tensor})}")
    return edge


@attribute
def requires_grad(input: Tensor) -> bool:
    """Whether operations on this tensor are recorded for `backward`."""
    return node_of(input) is not None


@setter("requires_grad")
def _set_requires_grad(input: Tensor, requires_grad: bool) -> None:
    """See `requires_grad_`."""
    input.requires_grad_(requires_grad)


@method()
def requires_grad_(input: Tensor, requires_grad: bool = True) -> Tensor:
    """Start or stop recording the operations on this leaf."""
    if not isinstance(requires_grad, bool):
        raise TensorTypeError(f"expected a boolean: {arg_text(requires_grad=requires_grad)}")
    node = node_of(input)
    if requires_grad and node is None:
        if not input.is_floating_point():
            raise TensorTypeError(f"only floats can require gradients: {arg_text(input=input)}")
        input._node = input._frozen.updated_for(input) if input._frozen else Leaf(input)
        input._slot = 0
        input._base, input._outside_graph = None, False
    elif not requires_grad and node is not None:
        if not isinstance(node, Leaf):
            raise TensorError(f"only a leaf can stop; use detach(): {arg_text(input=input)}")
        input._node, input._frozen = None, node
    return input


@attribute
def grad_fn(input: Tensor) -> Node | None:
    """The graph node of the operation that made this tensor; None for a leaf."""
    node = node_of(input)
    return None if isinstance(node, Leaf) else node


@attribute
def is_leaf(input: Tensor) -> bool:
    """Whether no recorded operation made this tensor."""
    return input.grad_fn is None


@live_attribute
def grad(input: Tensor) -> Tensor | None:
    """The sum of the gradients that `backward` has left here."""
    return input._grad


@setter("grad", Replay.NEVER)
def _set_grad(input: Tensor, grad: Tensor | None) -> None:
    """Replace the gradient with one of the same size, dtype and device."""
    if grad is not None:
        checks.same_type(input=input, grad=grad)
        if grad.shape != input.shape:
            raise checks.size_mismatch(input=input, grad=grad)
    input._grad = grad


@live_attribute
def __version(input: Tensor) -> int:
    """The version counter: how often the storage has been written in place."""
    return input._view.storage.version


@attribute
def data(input: Tensor) -> Tensor:
    """The same memory, outside autograd."""
    view = input._view
    storage = view.storage
    if isinstance(input._node, Leaf) and is_logged(storage) and is_real(storage.backend):
        replay.refuse("it notes a checksum")
        log_of(storage).note_content(storage.version, lambda: checksum_of(storage))
    return wrap(view)


@setter("data")
def _set_data(input: Tensor, data: Tensor) -> None:
    """Point the tensor at other memory, outside autograd."""
    if input.requires_grad:
        checks.require_kind(checks.FLOATS, data=data)
    if not input.is_leaf and TensorMeta.of(input) != TensorMeta.of(data):
        rule = "only a leaf can take data of another size, dtype or device"
        raise TensorTypeError(f"{rule}: {arg_text(input=input, data=data)}")
    set_view(input, data._view)


@op()
def detach(input: Tensor) -> Tensor:
    """The same memory, outside autograd."""
    return wrap(input._view)


@method()
def detach_(input: Tensor) -> Tensor:
    """Leave the graph and become a leaf."""
    input._node = input._base = None
    return input


@method(replay=Replay.NEVER)
def retain_grad(input: Tensor) -> None:
    """Have `backward` fill `.grad` of this tensor too, though it is not a leaf."""
    node, slot = _required_edge(input)
    node.retain(slot, input)


@live_attribute
def retains_grad(input: Tensor) -> bool:
    """Whether `retain_grad` was called."""
    return input._node is not None and input._node.retains(input._slot)


@method(replay=Replay.NEVER)
def register_hook(input: Tensor, hook: Hook) -> RemovableHandle:
    """Call `hook` with each gradient of this tensor. A tensor that it returns is used instead."""
    node, slot = _required_edge(input)
    node.hooks = {} if node.hooks is None else node.hooks
    return RemovableHandle(node.hooks.setdefault(slot, {}), hook)


@method(replay=Replay.NEVER)
def register_post_accumulate_grad_hook(
    input: Tensor, hook: Callable[[Tensor], object]
) -> RemovableHandle:
    """Call `hook` with this leaf each time that its `.grad` has been added to."""
    node, _ = _required_edge(input)
    if not isinstance(node, Leaf):
        raise TensorError(f"expected a leaf: {arg_text(input=input)}")
    return RemovableHandle(node.post_accumulate_hooks, hook)


def as_tensor_list(tensors: Any) -> list[Any]:
    """One tensor, or any iterable of them."""
    several = isinstance(tensors, Iterable) and not isinstance(tensors, Tensor)
    return list(tensors) if several else [tensors]


def target_edges(inputs: Tensor | Sequence[Tensor]) -> list[Edge]:
    named = checks.tensor_list(as_tensor_list(inputs), "inputs")
    return [_required_edge(tensor, name) for name, tensor in named.items()]


def run_backward(
    seeds: Sequence[Seed],
    retain_graph: bool | None,
    create_graph: bool,
    inputs: Tensor | Sequence[Tensor] | None,
) -> None:
    targets = None
    if inputs is not None:
        inputs = as_tensor_list(inputs)
        targets = target_edges(inputs)
        for tensor in inputs:
            tensor.retain_grad()
    accumulate_gradients(seeds, targets, retain_graph, create_graph)


@method(replay=Replay.NEVER)
def backward(
    input: Tensor,
    gradient: Tensor | None = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    inputs: Tensor | Sequence[Tensor] | None = None,
) -> None:
    """Accumulate this tensor's gradient into `.grad` of the leaves, or of `inputs` alone."""
    run_backward([seed(input, gradient)], retain_graph, create_graph, inputs)
