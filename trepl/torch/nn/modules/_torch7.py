"""Torch7's `updateOutput` and `updateGradInput` for any module, through autograd.

The first keeps its graph, so that the second sees the same dropout mask, for example.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from trepl.core.errors import errors_from
from trepl.engine.autograd.grad_mode import inference_mode
from trepl.engine.autograd.recording import Geometry
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.torch import autograd

if TYPE_CHECKING:
    from trepl.torch.nn.modules.module import Module

Tensors = Any  # A tensor, or a list or tuple of them.


def _named_tensors(tensors: Tensors, name: str) -> dict[str, Tensor]:
    if isinstance(tensors, Tensor):
        return {name: tensors}
    return checks.tensor_list(tensors, name)


def _pack_like(template: Tensors, tensors: list[Tensor]) -> Tensors:
    return tensors[0] if isinstance(template, Tensor) else type(template)(tensors)


def _versions(tensors: list[Tensor]) -> list[object]:
    """Equal only for the same views of memory that has not been written since."""
    views = [tensor._view for tensor in tensors]
    return [(view.storage, view.storage.version, view.dtype, Geometry.of(view)) for view in views]


class ForwardPass(NamedTuple):
    """A forward pass with its graph, which may be reused while `cache_key` is the same."""

    leaves: list[Tensor]
    output: Tensors
    cache_key: list[object]


def _method_errors(module: Module, method: str) -> errors_from:
    return errors_from(f"{type(module).__name__}.{method}")


def _set_field(module: Module, name: str, result: Tensors) -> Tensors:
    """Store Torch7's field, unless the module has a member of its own by that name."""
    if name in vars(module) or not hasattr(module, name):
        vars(module)[name] = result
    return result


def _cache_key(module: Module, inputs: list[Tensor]) -> list[object]:
    return [module.training, *_versions([*inputs, *module.parameters(), *module.buffers()])]


def _forward_pass(module: Module, input: Tensors) -> ForwardPass:
    inputs = list(_named_tensors(input, "input").values())
    leaves = [each.detach().requires_grad_(each.is_floating_point()) for each in inputs]
    with inference_mode(False):
        # Copies, since a module may work in place.
        output = module(_pack_like(input, [leaf.clone() for leaf in leaves]))
    return ForwardPass(leaves, output, _cache_key(module, inputs))


def update_output(module: Module, input: Tensors) -> Tensors:
    with _method_errors(module, "updateOutput"):
        _named_tensors(input, "input")
    module._last_pass = forward = _forward_pass(module, input)
    outputs = [each.detach().clone() for each in _named_tensors(forward.output, "output").values()]
    return _set_field(module, "output", _pack_like(forward.output, outputs))


def update_grad_input(module: Module, input: Tensors, gradOutput: Tensors) -> Tensors:
    with _method_errors(module, "updateGradInput"):
        inputs = list(_named_tensors(input, "input").values())
    forward = module._last_pass
    if forward is None or forward.cache_key != _cache_key(module, inputs):
        forward = _forward_pass(module, input)
    outputs = _named_tensors(forward.output, "output")
    with _method_errors(module, "updateGradInput"):
        grads = _check_grads(outputs, _named_tensors(gradOutput, "gradOutput"))
    pairs = [pair for pair in zip(outputs.values(), grads, strict=True) if pair[0].requires_grad]
    wanted = [leaf for leaf in forward.leaves if leaf.requires_grad]
    found: dict[int, Tensor | None] = {}
    if pairs and wanted:
        roots, root_grads = zip(*pairs, strict=True)
        gradients = autograd.grad(roots, wanted, root_grads, retain_graph=True, allow_unused=True)
        found = dict(zip(map(id, wanted), gradients, strict=True))
    gradients = tuple(found.get(id(leaf)) for leaf in forward.leaves)
    results = [
        leaf.new_zeros(leaf.shape) if grad is None else grad.clone()
        for leaf, grad in zip(forward.leaves, gradients, strict=True)
    ]
    return _set_field(module, "gradInput", _pack_like(input, results))


def _check_grads(outputs: dict[str, Tensor], grads: dict[str, Tensor]) -> list[Tensor]:
    if len(outputs) != len(grads):
        raise checks.size_mismatch(f"{len(grads)} gradients for {len(outputs)} outputs", **grads)
    for (output_name, output), (grad_name, grad) in zip(
        outputs.items(), grads.items(), strict=True
    ):
        pair = {grad_name: grad, output_name: output}
        if grad.shape != output.shape:
            raise checks.size_mismatch(**pair)
        checks.same_type(**pair)
    return list(grads.values())
