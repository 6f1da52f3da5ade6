"""Checking gradients against finite differences."""

import itertools
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from trepl.core import dtypes
from trepl.engine.autograd.grad_mode import enable_grad
from trepl.engine.functions import rand_like, zeros
from trepl.engine.ops.protocols.autograd import as_tensor_list
from trepl.engine.rules.checks import require
from trepl.engine.tensor import Tensor
from trepl.torch.autograd.gradients import grad


class GradcheckError(RuntimeError):
    """A gradient disagrees with finite differences."""


def _floats(results: Any) -> list[Tensor]:
    return [
        each
        for each in as_tensor_list(results)
        if isinstance(each, Tensor) and each.is_floating_point()
    ]


def _variables(inputs: Sequence[Any]) -> dict[int, Tensor]:
    return {
        position: each
        for position, each in enumerate(inputs)
        if isinstance(each, Tensor) and each.requires_grad
    }


def _numerical_jacobians(
    evaluate: Callable[[], list[Tensor]], variable: Tensor, eps: float
) -> list[Tensor]:
    """For each result, the Jacobian with a row for each element of the variable."""
    jacobians = [
        zeros(variable.numel(), each.numel(), dtype=dtypes.float64, device="cpu")
        for each in evaluate()
    ]
    memory = variable.detach()
    for row, index in enumerate(itertools.product(*map(range, variable.shape))):
        centre, sides = memory[index].item(), []
        try:
            for shift in (eps, -eps):
                memory[index] = centre + shift
                results = [each.detach().flatten() for each in evaluate()]
                sides.append([each.to("cpu", dtypes.float64, copy=True) for each in results])
        finally:
            memory[index] = centre
        for jacobian, above, below in zip(jacobians, *sides, strict=True):
            jacobian[row] = (above - below) / (2 * eps)
    return jacobians


def _analytical_jacobian(result: Tensor, variable: Tensor) -> Tensor:
    jacobian = zeros(variable.numel(), result.numel(), dtype=dtypes.float64, device="cpu")
    for column in range(result.numel() if result.requires_grad else 0):
        grad_output = result.new_zeros(result.shape)
        grad_output.view(-1)[column] = 1
        (found,) = grad(result, variable, grad_output, retain_graph=True, materialize_grads=True)
        jacobian[:, column] = found.flatten()
    return jacobian


@enable_grad()
def gradcheck(
    func: Callable[..., Any],
    inputs: Any,
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    raise_exception: bool = True,
    fast_mode: bool = False,
) -> bool:
    """Whether the gradients of `func` at float64 `inputs` agree with central differences."""
    arguments = as_tensor_list(inputs)
    variables = _variables(arguments)
    require(variables, "gradcheck: at least one input must require grad", inputs=len(arguments))
    if any(each.dtype is not dtypes.float64 for each in variables.values()):
        warnings.warn(
            "gradcheck needs float64 inputs: with others it is likely to fail", stacklevel=4
        )
    for position, variable in variables.items():
        expected = _numerical_jacobians(lambda: _floats(func(*arguments)), variable, eps)
        results = _floats(func(*arguments))
        for number, (result, numerical) in enumerate(zip(results, expected, strict=True)):
            analytical = _analytical_jacobian(result, variable)
            if analytical.allclose(numerical, rtol, atol):
                continue
            if not raise_exception:
                return False
            raise GradcheckError(
                f"Jacobian mismatch for output {number} with respect to input {position}\n"
                f"numerical:\n{numerical!r}\nanalytical:\n{analytical!r}"
            )
    return True


@enable_grad()
def gradgradcheck(
    func: Callable[..., Any], inputs: Any, grad_outputs: Any = None, **tolerances: Any
) -> bool:
    """`gradcheck` of the gradients of `func`: a check of its second derivatives."""
    arguments = as_tensor_list(inputs)

    def differentiable(*values: Any) -> list[Tensor]:
        return [each for each in _floats(func(*values)) if each.requires_grad]

    def gradients(*values: Any) -> tuple[Any, ...]:
        own, vectors = values[: len(arguments)], values[len(arguments) :]
        variables = list(_variables(own).values())
        return grad(differentiable(*own), variables, vectors, create_graph=True, allow_unused=True)

    if grad_outputs is None:
        grad_outputs = [rand_like(each).requires_grad_() for each in differentiable(*arguments)]
    return gradcheck(gradients, arguments + as_tensor_list(grad_outputs), **tolerances)
