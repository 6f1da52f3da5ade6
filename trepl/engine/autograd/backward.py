"""The backward pass: running the nodes in reverse topological order, and accumulating `.grad`."""

import heapq
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from trepl.core import replay
from trepl.core.errors import TensorError, TensorTypeError
from trepl.core.process import forks
from trepl.core.strides import contiguous_strides
from trepl.core.view import Storage, View
from trepl.engine.autograd import undo_log
from trepl.engine.autograd.call_sites import note_forward_line
from trepl.engine.autograd.grad_mode import enable_grad, no_grad
from trepl.engine.autograd.graph import Edge, Gradients, Leaf, Node, TensorMeta, context
from trepl.engine.autograd.recording import edge_of
from trepl.engine.autograd.saved_tensors import Recomputation
from trepl.engine.observers import Kind, Operation, active_observers, is_outermost
from trepl.engine.rules.checks import size_mismatch
from trepl.engine.tensor import Tensor, wrap
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.settings import grad_state
from trepl.engine.tensor.torch_function import is_overriding

Seed = tuple[Edge, Tensor]
_Addition = tuple[Node, int, Tensor, bool]  # An edge, its gradient, and whether that is exclusive.
_Pass = TypeVar("_Pass", bound=Callable[..., object])
_R = TypeVar("_R")

# A replayed pass frees its saved tensors only at its end, so it must be a small one.
MAX_REPLAYED_BYTES = 16 << 20

_accumulating = forks.lock()  # Threads may share parameters.


def seed(result: Tensor, gradient: Tensor | None) -> Seed:
    """Where backward starts from `result`, and with what."""
    edge = edge_of(result)
    if edge is None:
        rule = "the tensor does not require grad and does not have a grad_fn"
        raise TensorError(f"{rule}: {arg_text(tensor=result)}")
    if gradient is None:
        if result.numel() != 1:
            rule = "a gradient can be left out only for a tensor of one element"
            raise size_mismatch(rule, tensor=result)
        return edge, result.new_ones(result.shape)
    if not isinstance(gradient, Tensor) or gradient.device != result.device:
        rule = "expected a gradient on the tensor's device"
        raise TensorTypeError(f"{rule}: {arg_text(tensor=result, gradient=gradient)}")
    if gradient.shape != result.shape:
        raise size_mismatch(tensor=result, gradient=gradient)
    return edge, gradient


def _nodes_needed_for(targets: Iterable[Edge], seeds: Sequence[Seed]) -> set[Node]:
    """The nodes that have to run for a gradient to reach one of `targets`."""
    reached = {node for (node, _), _ in seeds}
    unvisited = list(reached)
    while unvisited:
        for edge in unvisited.pop().inputs:
            if edge and edge[0] not in reached:
                reached.add(edge[0])
                unvisited.append(edge[0])
    ends = set(targets)
    needed: set[Node] = set()
    for node in sorted(reached, key=lambda node: node.sequence_nr):
        if any(edge and (edge in ends or edge[0] in needed) for edge in node.inputs):
            needed.add(node)
    return needed


def _plain(grad: Tensor) -> Tensor:
    """The user's code may return a subclass, whose handler must not change the formulas."""
    return grad.as_subclass(Tensor) if is_overriding(type(grad)) else grad


@replay.door
def _match_meta(grad: Tensor, output: TensorMeta) -> Tensor:
    """Undo the broadcasting, promotion and transfer that an input went through."""
    grad = _plain(grad)
    if grad._view.shape != output.shape:
        grad = grad.sum_to_size(output.shape)
    if grad._view.dtype is not output.dtype or grad._view.storage.backend is not output.backend:
        grad = grad.to(output.backend.device, output.dtype)
    return grad


def _run_hooks(grad: Tensor, node: Node, slot: int) -> Tensor:
    assert node.hooks
    for hook in list(node.hooks.get(slot, {}).values()):
        changed = hook(grad)
        if changed is None:
            continue
        if not isinstance(changed, Tensor) or TensorMeta.of(changed) != TensorMeta.of(grad):
            rule = "a hook must keep the gradient's size, dtype and device"
            raise TensorTypeError(f"{rule}: {arg_text(grad=grad, result=changed)}", "backward")
        grad = _plain(changed)
    return grad


def _observed_backward(node: Node, grads: Gradients, wanted: Sequence[bool]) -> Gradients:
    inputs = [*grads, *node.saved_values()]
    with Operation(node.operation, inputs, {}, Kind.GRADIENT, node) as operation:
        results = node.backward(grads, wanted)
        operation.result = [grad for grad, want in zip(results, wanted, strict=True) if want]
    return results


def _propagate(
    seeds: Sequence[Seed], target_edges: Sequence[Edge] | None, retain_graph: bool
) -> dict[Edge, Tensor]:
    """The gradients at the targets, by default the leaves, and those retained on the way there."""
    targets, recomputed = None if target_edges is None else set(target_edges), context.recomputed
    needed = None if targets is None else _nodes_needed_for(targets, seeds)
    input_buffers: dict[Node, list[Tensor | None]] = {}
    ready: list[tuple[int, Node]] = []  # A heap, with the highest sequence number first.
    captured = {}

    def is_wanted(edge: Edge | None) -> bool:
        if edge is None or needed is None or targets is None:
            return edge is not None
        return edge[0] in needed or edge in targets

    def is_captured(node: Node, slot: int) -> bool:
        if targets is None:
            return slot in (node.grad_receivers or ())
        return (node, slot) in targets or node.retains(slot)

    def add_gradient(edge: Edge, grad: Tensor) -> None:
        node, slot = edge
        if node not in input_buffers:
            input_buffers[node] = [None] * len(node.outputs)
            heapq.heappush(ready, (-node.sequence_nr, node))
        grad = _match_meta(grad, node.outputs[slot])
        earlier = input_buffers[node][slot]
        input_buffers[node][slot] = grad if earlier is None else earlier + grad

    for edge, gradient in seeds:
        add_gradient(edge, gradient)
    while ready:
        _, node = heapq.heappop(ready)
        while recomputed and node.sequence_nr < recomputed[-1].sequence_nr:
            recomputed.pop().drop()
        grads = input_buffers.pop(node)
        for slot, grad in enumerate(grads):
            if grad is not None:
                grads[slot] = grad = _run_hooks(grad, node, slot) if node.hooks else grad
                if is_captured(node, slot):
                    captured[node, slot] = grad
        if needed is not None and node not in needed:
            continue
        wanted = [is_wanted(edge) for edge in node.inputs]
        try:
            if active_observers and is_outermost():
                results = _observed_backward(node, grads, wanted)
            else:
                results = node.backward(grads, wanted)
            for target, want, grad in zip(node.inputs, wanted, results, strict=True):
                if target and want and grad is not None:
                    add_gradient(target, grad)
        except Exception as error:
            note_forward_line(error, node.operation, node.call_site)
            raise
        if not retain_graph:
            node.release()
    return captured


def _is_exclusive(captured: dict[Edge, Tensor], edge: Edge) -> bool:
    """Whether nothing else refers to a gradient's memory, so that it can become a `.grad`."""
    view = captured[edge]._view
    storage, shape, element = view.storage, view.shape, view.dtype
    strides = contiguous_strides(shape)
    dense = view.strides == strides and storage.nbytes == view.numel * element.itemsize
    if grad_state.enabled or storage.borrowed or not dense:
        return False
    del view
    captured[edge] = wrap(View(storage, element, shape, strides))
    # Our views refer to the storage, and NumPy's to the buffer. Count them against a fresh one.
    baseline = Storage(storage.backend, object(), 0)
    _only_view = View(baseline, element, shape, strides)
    return _refcounts(storage) == _refcounts(baseline)


def _refcounts(storage: Storage) -> tuple[int, int]:
    return sys.getrefcount(storage), sys.getrefcount(storage._buffer)


def _gradients_to_add(
    seeds: Sequence[Seed], targets: Sequence[Edge] | None, retain_graph: bool
) -> list[_Addition]:
    captured = _propagate(seeds, targets, retain_graph)
    exclusive = {edge: _is_exclusive(captured, edge) for edge in list(captured)}
    return [(*edge, captured[edge], exclusive[edge]) for edge in captured]


def _whole_pass(run: _Pass) -> _Pass:
    return replay.door(run, reach=replay.Reach.GRAPH, max_bytes=MAX_REPLAYED_BYTES)


_replayed_gradients, _replayed_additions = _whole_pass(_propagate), _whole_pass(_gradients_to_add)


def _run(
    run: Callable[..., _R],
    seeds: Sequence[Seed],
    targets: Sequence[Edge] | None,
    retain_graph: bool | None,
) -> _R:
    """Grad mode says whether the pass creates a graph, and by default such a pass keeps the old."""
    retains = grad_state.enabled if retain_graph is None else bool(retain_graph)
    recomputed: list[Recomputation] = []
    outer, context.recomputed = context.recomputed, recomputed
    try:
        return run(seeds, targets, retains)
    finally:
        context.recomputed = outer
        for each in recomputed:
            each.drop()


def gradients_at(
    seeds: Sequence[Seed], targets: Sequence[Edge], retain_graph: bool | None, create_graph: bool
) -> dict[Edge, Tensor]:
    with enable_grad() if create_graph else no_grad():
        return _run(_replayed_gradients, seeds, targets, retain_graph)


def accumulate_gradients(
    seeds: Sequence[Seed],
    targets: Sequence[Edge] | None,
    retain_graph: bool | None,
    create_graph: bool,
) -> None:
    """No `.grad` changes until the whole backward pass has succeeded."""
    with enable_grad() if create_graph else no_grad():
        _accumulate_all(_run(_replayed_additions, seeds, targets, retain_graph))


def fill_retained(captured: dict[Edge, Tensor], create_graph: bool) -> None:
    """Add to the `.grad` of each tensor that called `retain_grad`, and of no leaf."""
    retained = [(*edge, grad, False) for edge, grad in captured.items() if edge[0].retains(edge[1])]
    if retained:
        with enable_grad() if create_graph else no_grad():
            _accumulate_all(retained)


def _accumulate_all(additions: list[_Addition]) -> None:
    while additions:  # Each gradient is freed as soon as it has been added.
        node, slot, grad, is_exclusive = additions.pop()
        assert node.grad_receivers
        tensor = node.grad_receivers[slot]()
        if tensor is None or tensor._node is None:
            continue
        undo_log.save_grad(tensor)
        with _accumulating:
            if (earlier := tensor._grad) is None:
                tensor._grad = grad if is_exclusive else grad.new_empty(grad.shape).copy_(grad)
            elif grad_state.enabled or earlier.requires_grad:
                tensor._grad = earlier + grad
            else:
                earlier.add_(grad)
        if isinstance(node, Leaf) and node.post_accumulate_hooks:
            for hook in list(node.post_accumulate_hooks.values()):
                hook(tensor)
