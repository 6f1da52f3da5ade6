"""Torch7's two halves of a module's work, for any module, through autograd."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from trepl.core.errors import errors_from
from trepl.engine.autograd.grad_mode import inference_mode
from trepl.engine.autograd.recording import Geometry
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.torch import autograd

Tensors = Any  # A tensor, or a list or tuple of them.


def _listed(tensors: Tensors, name: str) -> dict[str, Tensor]:
    if isinstance(tensors, Tensor):
        return {name: tensors}
    return checks.tensor_list(tensors, name)


def _shaped_like(model: Tensors, tensors: list[Tensor]) -> Tensors:
    return tensors[0] if isinstance(model, Tensor) else type(model)(tensors)


def _identity(tensors: list[Tensor]) -> list[object]:
    """Equal for the very same memory, unchanged."""
    views = [tensor._view for tensor in tensors]
    return [(view.storage, view.storage.version, view.dtype, Geometry.of(view)) for view in views]


class _Pass(NamedTuple):
    """A forward pass with its graph, and what it depended on."""

    leaves: list[Tensor]
    output: Tensors
    identity: list[object]


class Torch7Methods:
    """`updateOutput` keeps its graph, so that `updateGradInput` sees the same dropout mask, say."""

    __call__: Callable[..., Any]
    parameters: Callable[..., Any]
    buffers: Callable[..., Any]
    training: bool
    _last_pass: _Pass | None = None

    def _blamed(self, method: str) -> errors_from:
        return errors_from(f"{type(self).__name__}.{method}")

    def _keep(self, name: str, result: Tensors) -> Tensors:
        """As Torch7's field, unless the module has a member of its own by that name."""
        if name in vars(self) or not hasattr(self, name):
            vars(self)[name] = result
        return result

    def _state(self, inputs: list[Tensor]) -> list[object]:
        return [self.training, *_identity([*inputs, *self.parameters(), *self.buffers()])]

    def _forward_pass(self, input: Tensors) -> _Pass:
        inputs = list(_listed(input, "input").values())
        leaves = [each.detach().requires_grad_(each.is_floating_point()) for each in inputs]
        with inference_mode(False):
            # Copies, since a module may work in place.
            output = self(_shaped_like(input, [leaf.clone() for leaf in leaves]))
        return _Pass(leaves, output, self._state(inputs))

    def updateOutput(self, input: Tensors) -> Tensors:
        """The module's output for `input`, outside autograd. It is also kept as `self.output`."""
        with self._blamed("updateOutput"):
            _listed(input, "input")
        self._last_pass = done = self._forward_pass(input)
        outputs = [each.detach().clone() for each in _listed(done.output, "output").values()]
        return self._keep("output", _shaped_like(done.output, outputs))

    def updateGradInput(self, input: Tensors, gradOutput: Tensors) -> Tensors:
        """The gradient at `input`, given that at the output. It is also kept as `self.gradInput`.

        The parameters' gradients are left as they are.
        """
        with self._blamed("updateGradInput"):
            inputs = list(_listed(input, "input").values())
        done = self._last_pass
        if done is None or done.identity != self._state(inputs):
            done = self._forward_pass(input)
        outputs = _listed(done.output, "output")
        with self._blamed("updateGradInput"):
            grads = _matching(outputs, _listed(gradOutput, "gradOutput"))
        pairs = [
            pair for pair in zip(outputs.values(), grads, strict=True) if pair[0].requires_grad
        ]
        wanted = [leaf for leaf in done.leaves if leaf.requires_grad]
        found: dict[int, Tensor | None] = {}
        if pairs and wanted:
            ends, seeds = zip(*pairs, strict=True)
            gradients = autograd.grad(ends, wanted, seeds, retain_graph=True, allow_unused=True)
            found = dict(zip(map(id, wanted), gradients, strict=True))
        gradients = tuple(found.get(id(leaf)) for leaf in done.leaves)
        results = [
            leaf.new_zeros(leaf.shape) if grad is None else grad.clone()
            for leaf, grad in zip(done.leaves, gradients, strict=True)
        ]
        return self._keep("gradInput", _shaped_like(input, results))


def _matching(outputs: dict[str, Tensor], grads: dict[str, Tensor]) -> list[Tensor]:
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
