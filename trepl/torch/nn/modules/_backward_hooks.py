"""Backward hooks of modules: autograd nodes put on the inputs and the outputs of one call."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from trepl.core.errors import TensorError
from trepl.engine.tensor import Tensor
from trepl.torch.autograd import Function

Hook = Callable[..., Any]
Values = tuple[Any, ...]
Callback = Callable[[Values], Values]


class _BackwardHookFunction(Function):
    """The identity, whose backward passes the gradients through a callback."""

    @staticmethod
    def forward(ctx: Any, callback: Callback, in_place: bool, *tensors: Tensor) -> Values:
        ctx.callback = callback
        ctx.set_materialize_grads(False)
        ctx.mark_dirty(*tensors if in_place else ())
        return tensors

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> Values:
        return None, None, *ctx.callback(grads)


def _differentiable_indices(values: Values) -> list[int]:
    return [i for i, each in enumerate(values) if isinstance(each, Tensor) and each.requires_grad]


def _replace_at(values: Sequence[Any], indices: list[int], new_values: Values) -> Values:
    replacements = dict(zip(indices, new_values, strict=True))
    return tuple(replacements.get(i, each) for i, each in enumerate(values))


def _with_callback(values: Values, callback: Callback, in_place: bool = False) -> Values:
    """The same values. In backward, `callback` maps their gradients, with None for constants."""
    indices, nones = _differentiable_indices(values), [None] * len(values)

    def on_backward(grads: Values) -> Values:
        results = callback(_replace_at(nones, indices, grads))
        return tuple(results[i] for i in indices)

    hooked = _BackwardHookFunction.apply(on_backward, in_place, *[values[i] for i in indices])
    return _replace_at(values, indices, hooked)


class BackwardHooks:
    """The backward hooks of one call of a module."""

    def __init__(self, module: object, pre_hooks: Sequence[Hook], hooks: Sequence[Hook]) -> None:
        self.module = module
        self.pre_hooks = pre_hooks
        self.hooks = hooks
        self.grad_output: Values | None = None
        # Set if no input requires a gradient: backward will never reach the inputs' node.
        self.empty_grad_input: Values | None = None

    def setup_inputs(self, args: Values) -> Values:
        if not _differentiable_indices(args):
            self.empty_grad_input = (None,) * len(args)
        in_place = getattr(self.module, "inplace", False) is True
        return _with_callback(args, self._on_grad_input, in_place) if self.hooks else args

    def setup_output(self, output: Any) -> Any:
        outputs = output if isinstance(output, tuple) else (output,)
        hooked = _with_callback(outputs, self._on_grad_output)
        indices = _differentiable_indices(hooked)
        # Copies, since the next layer may work in place.
        results = _replace_at(hooked, indices, tuple(hooked[i].clone() for i in indices))
        if not isinstance(output, tuple):
            return results[0]
        return type(output)(*results) if hasattr(output, "_fields") else results

    def _run(self, hooks: Sequence[Hook], grads: Values, *others: Values) -> Values:
        for hook in hooks:
            result = hook(self.module, grads, *others)
            if result is not None and (isinstance(result, Tensor) or len(result) != len(grads)):
                rule = f"a backward hook must return None or a tuple of {len(grads)} gradients"
                raise TensorError(rule, type(self.module).__name__)
            grads = grads if result is None else tuple(result)
        return grads

    def _on_grad_output(self, grads: Values) -> Values:
        self.grad_output = grads = self._run(self.pre_hooks, grads)
        if self.empty_grad_input is not None:
            self._on_grad_input(self.empty_grad_input)
        return grads

    def _on_grad_input(self, grads: Values) -> Values:
        grad_output, self.grad_output = self.grad_output, None
        return grads if grad_output is None else self._run(self.hooks, grads, grad_output)
