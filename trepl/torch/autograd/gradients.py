"""`torch.autograd.backward` and `torch.autograd.grad`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from trepl.core.errors import TensorError
from trepl.engine.autograd.backward import Seed, fill_retained, gradients_at, seed
from trepl.engine.dispatch.registry import Replay, unlisted
from trepl.engine.ops.protocols.autograd import as_tensor_list, run_backward, target_edges
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text

Tensors = Tensor | Sequence[Tensor]
OptionalTensors = Tensor | Sequence[Tensor | None] | None


def _seeds(results: Tensors, gradients: OptionalTensors) -> list[Seed]:
    outputs = list(checks.tensor_list(as_tensor_list(results), "outputs").values())
    grads = [None] * len(outputs) if gradients is None else as_tensor_list(gradients)
    rule = "expected a gradient for each output"
    checks.require(len(grads) == len(outputs), rule, outputs=len(outputs), gradients=len(grads))
    return [seed(output, grad) for output, grad in zip(outputs, grads, strict=True)]


def clear_grad(leaf: Tensor, set_to_none: bool) -> None:
    """What `zero_grad` does to each parameter."""
    kept = None if set_to_none else leaf._grad
    leaf._grad = None if kept is None else (kept.detach() if kept.requires_grad else kept).zero_()


@unlisted(replay=Replay.NEVER)
def backward(
    tensors: Tensors,
    grad_tensors: OptionalTensors = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    *,
    inputs: Tensors | None = None,
) -> None:
    """Add the gradients of `tensors` to the `.grad` of each leaf behind them."""
    run_backward(_seeds(tensors, grad_tensors), retain_graph, create_graph, inputs)


@unlisted(replay=Replay.NEVER)
def grad(
    outputs: Tensors,
    inputs: Tensors,
    grad_outputs: OptionalTensors = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool | None = None,
    is_grads_batched: bool = False,
    materialize_grads: bool = False,
) -> tuple[Any, ...]:
    """The summed gradients of `outputs` at each of `inputs`. No leaf's `.grad` changes."""
    checks.require(only_inputs, "use backward() to fill .grad", only_inputs=only_inputs)
    rule = "batched gradients are not supported; call it once for each"
    checks.require(not is_grads_batched, rule, is_grads_batched=is_grads_batched)
    tensors = as_tensor_list(inputs)
    edges = target_edges(tensors)
    found = gradients_at(_seeds(outputs, grad_outputs), edges, retain_graph, create_graph)
    results = [found.get(edge) for edge in edges]
    for position, tensor in enumerate(tensors):
        if results[position] is None and materialize_grads:
            results[position] = tensor.new_zeros(tensor.shape).requires_grad_(create_graph)
        elif results[position] is None and not allow_unused:
            rule = (
                "an input appears to not have been used in the graph; allow_unused=True gives None"
            )
            raise TensorError(f"{rule}: {arg_text(**{f'inputs[{position}]': tensor})}")
    fill_retained(found, create_graph)
    return tuple(results)
