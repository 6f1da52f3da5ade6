"""Derivatives of a function at a point. Inputs and outputs are tensors, or tuples of them.

With `create_graph` a result can itself be differentiated. With `strict`, an output that does not
depend on an input is an error, where otherwise its derivative is zeros.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from trepl.engine.autograd.grad_mode import enable_grad
from trepl.engine.dispatch.registry import unlisted
from trepl.engine.functions import ones_like, stack, zeros_like
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.autograd.gradients import grad

__all__ = ["hessian", "hvp", "jacobian", "jvp", "vhp", "vjp"]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)

_Function = Callable[..., Any]


def _tensors(values: Any, name: str) -> list[Tensor]:
    several = values if isinstance(values, tuple) else [values]
    return list(checks.tensor_list(several, name).values())


def _packed_like(original: Any, parts: Sequence[Any]) -> Any:
    return tuple(parts) if isinstance(original, tuple) else parts[0]


def _vectors(v: Any, tensors: list[Tensor]) -> list[Tensor]:
    """One for each of `tensors`, and of its size."""
    if v is None:
        scalar = [each.numel() for each in tensors] == [1]
        checks.require(scalar, "v can be left out only for one element", v=v)
        return [ones_like(tensors[0])]
    vectors, sizes = _tensors(v, "v"), [tuple(each.shape) for each in tensors]
    fits = [each.shape for each in vectors] == sizes
    checks.require_size(fits, f"expected tensors of sizes {sizes}", v=v)
    return vectors


def _vjp(
    results: Sequence[Tensor],
    inputs: list[Tensor],
    grad_outputs: Sequence[Tensor],
    create_graph: bool,
    strict: bool,
) -> list[Tensor]:
    differentiable = [
        pair for pair in zip(results, grad_outputs, strict=True) if pair[0].requires_grad
    ]
    found: Sequence[Tensor | None] = [None] * len(inputs)
    if differentiable:
        outputs, vectors = zip(*differentiable, strict=True)
        found = grad(outputs, inputs, vectors, True, create_graph, allow_unused=True)
    unused = [index for index, each in enumerate(found) if each is None]
    checks.require(not (strict and unused), "an output ignores these inputs", inputs=unused)
    pairs = zip(inputs, found, strict=True)
    return [zeros_like(input) if each is None else each for input, each in pairs]


class _Call:
    """A function's result at a point, with the graph between them."""

    def __init__(self, func: _Function, inputs: Any, create_graph: bool) -> None:
        self._keeps_graph = create_graph
        self.inputs = [
            each.view_as(each)
            if create_graph and each.requires_grad
            else each.detach().requires_grad_()
            for each in _tensors(inputs, "inputs")
        ]
        self.result = func(*self.inputs)
        self.outputs = _tensors(self.result, "the function's result")

    def value(self) -> Any:
        kept = [each if self._keeps_graph else each.detach() for each in self.outputs]
        return _packed_like(self.result, kept)

    def gradient(self, strict: bool) -> list[Tensor]:
        scalar = isinstance(self.result, Tensor) and self.result.numel() == 1
        checks.require_size(scalar, "the function must return one element", result=self.result)
        return _vjp(self.outputs, self.inputs, [ones_like(self.result)], True, strict)


@unlisted()
@enable_grad()
def vjp(
    func: _Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> tuple[Any, Any]:
    """The function's result, and `v` times its Jacobian."""
    call = _Call(func, inputs, create_graph)
    found = _vjp(call.outputs, call.inputs, _vectors(v, call.outputs), create_graph, strict)
    return call.value(), _packed_like(inputs, found)


@unlisted()
@enable_grad()
def jvp(
    func: _Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> tuple[Any, Any]:
    """The function's result, and its Jacobian times `v`."""
    call = _Call(func, inputs, create_graph)
    # The double-backward trick: a VJP is linear in its vector, and its VJP at that is the JVP.
    grad_outputs = [zeros_like(each, requires_grad=True) for each in call.outputs]
    gradients = _vjp(call.outputs, call.inputs, grad_outputs, True, strict)
    found = _vjp(gradients, grad_outputs, _vectors(v, call.inputs), create_graph, strict)
    return call.value(), _packed_like(call.result, found)


@unlisted()
@enable_grad()
def jacobian(
    func: _Function,
    inputs: Any,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    strategy: str = "reverse-mode",
) -> Any:
    """For each output and input, the derivatives: of the output's size, then the input's.

    It takes a backward pass for each element of the outputs, whatever the last two arguments say.
    """
    checks.one_of(("reverse-mode", "forward-mode"), strategy=strategy)
    call = _Call(func, inputs, create_graph)

    def blocks_of(output: Tensor) -> Any:
        rows = [
            _vjp([element], call.inputs, [ones_like(element)], create_graph, strict)
            for element in output.flatten()
        ]
        blocks = []
        for at, input in enumerate(call.inputs):
            block = stack([row[at] for row in rows]) if rows else input.new_empty(0)
            blocks.append(block.reshape(output.shape + input.shape))
        return _packed_like(inputs, blocks)

    return _packed_like(call.result, list(map(blocks_of, call.outputs)))


@unlisted()
def hessian(
    func: _Function,
    inputs: Any,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    outer_jacobian_strategy: str = "reverse-mode",
) -> Any:
    """The `jacobian` of the gradient of a function that returns one element."""

    def gradient(*point: Tensor) -> Any:
        return _packed_like(inputs, _Call(func, point, True).gradient(strict))

    return jacobian(gradient, inputs, create_graph, strict, vectorize, outer_jacobian_strategy)


@unlisted()
@enable_grad()
def vhp(
    func: _Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> tuple[Any, Any]:
    """The function's result, and `v` times its Hessian."""
    call = _Call(func, inputs, create_graph)
    vectors = _vectors(v, call.inputs)
    found = _vjp(call.gradient(strict), call.inputs, vectors, create_graph, strict)
    return call.value(), _packed_like(inputs, found)


@unlisted()
def hvp(
    func: _Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> tuple[Any, Any]:
    """The function's result, and its Hessian times `v`: `vhp`, since a Hessian is symmetric."""
    return vhp(func, inputs, v, create_graph, strict)
