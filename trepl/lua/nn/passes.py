"""Forward and backward for any formula. packages/nn/define.lua calls these.

Backward runs the formula again, under autograd. No graph outlives a call, so Lua may share,
resize, overwrite, clone and save a module's tensors between the two, as Torch7's programs do.
"""

from functools import cache
from typing import Any

from trepl.engine.autograd.grad_mode import enable_grad
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text
from trepl.lua.api import memory
from trepl.lua.api.types import described, shape_of, type_of
from trepl.lua.errors import ArgError
from trepl.lua.nn import criteria, formulas, shapes, spatial
from trepl.torch import autograd

Tensors = Any  # A tensor, or a list of them.

# The gradient at their output needs only the right number of elements.
_RESHAPES_GRAD_OUTPUT = formulas.ELEMENTWISE | formulas.ELEMENTWISE_OF_TABLES | shapes.VIEWS
_FORMULAS = {
    **_RESHAPES_GRAD_OUTPUT,
    **formulas.PLAIN,
    **shapes.COPIES,
    **spatial.SPATIAL,
    **criteria.CRITERIA,
}
_TAKE_ANY_TYPE = {"LookupTable", "JoinTable", "SplitTable", "Copy", "Index", "OneHot"}


def _parameters(name: str) -> tuple[str, ...]:
    code = _FORMULAS[name].__code__
    return code.co_varnames[: code.co_argcount]


@cache
def _fields(name: str) -> list[str]:
    """The fields that a formula reads, in order."""
    return [each.rstrip("_") for each in _parameters(name)[1:] if each != "target"]


def _named(tensors: Tensors, role: str, is_table: bool) -> dict[str, Tensor]:
    if is_table and not (isinstance(tensors, list) and tensors):
        raise ArgError(f"expected a table of tensors: {role} is {described(tensors)}")
    named = {role: tensors}
    if is_table:
        named = {f"{role}[{position}]": each for position, each in enumerate(tensors, 1)}
    for name, each in named.items():
        if not isinstance(each, Tensor) or not shape_of(each):
            raise ArgError(f"expected a tensor with elements: {name} is {described(each)}")
    return named


def _inputs(name: str, input: Tensors, buffer: Any) -> list[Tensor]:
    """The tensors of the input, which must have the type of the module's buffers."""
    may_be_table = name == "SpatialFullConvolution" and isinstance(input, list)
    named = _named(input, "input", may_be_table or _parameters(name)[0] == "inputs")
    if isinstance(buffer, Tensor) and name not in _TAKE_ANY_TYPE:
        for role, each in named.items():
            if type_of(each) is not type_of(buffer):
                rule = f"expected the module's type, {type_of(buffer).name}"
                raise ArgError(f"{rule}; convert the one or the other: {arg_text(**{role: each})}")
    return list(named.values())


def _output(name: str, input: Tensors, values: Any) -> Tensors:
    result = _FORMULAS[name](input, *values)
    return result.view(1) if isinstance(result, Tensor) and not result.ndim else result


def _forward(output: Any, name: str, inplace: bool, input: Tensors, *values: Any) -> Tensors:
    """Fill and return the module's `output`."""
    inputs = _inputs(name, input, output)
    result = _output(name, input, values)
    if isinstance(result, list):
        return result
    if not isinstance(output, Tensor):
        output = result.new_empty(0)
    if inplace:
        return output.set_(inputs[0].copy_(result))
    return output.set_(result) if name in shapes.VIEWS else memory.store(output, result)


def _leaves(tensors: list[Tensor]) -> list[Tensor]:
    return [each.detach().requires_grad_(each.is_floating_point()) for each in tensors]


def _gradients(
    results: list[Tensor], grad_outputs: list[Any], leaves: list[Tensor]
) -> list[Tensor]:
    """Zeros for a leaf that the results do not depend on, or that holds integers."""
    wanted = [leaf for leaf in leaves if leaf.requires_grad]
    found = {}
    if results[0].requires_grad:
        gradients = autograd.grad(results, wanted, grad_outputs, materialize_grads=True)
        found = dict(zip(map(id, wanted), gradients, strict=True))
    return [found[id(leaf)] if id(leaf) in found else leaf.new_zeros(leaf.shape) for leaf in leaves]


def _grad_outputs(name: str, output: Tensors, gradOutput: Any) -> list[Tensor]:
    results = _as_list(output)
    given = _named(gradOutput, "gradOutput", isinstance(output, list))
    if len(given) != len(results):
        raise checks.size_mismatch(f"{len(given)} gradients for {len(results)} outputs", **given)
    grad_outputs = []
    for (role, grad), result in zip(given.items(), results, strict=True):
        if grad.shape != result.shape:
            loosely = name in _RESHAPES_GRAD_OUTPUT and grad.numel() == result.numel()
            if not loosely and grad.squeeze().shape != result.squeeze().shape:
                raise checks.size_mismatch(**{role: grad}, output=result)
            grad = grad.reshape(result.shape)
        if name not in _TAKE_ANY_TYPE:
            checks.same_type(**{role: grad}, output=result)
        grad_outputs.append(grad.to(result))
    return grad_outputs


def _as_list(tensors: Tensors) -> list[Tensor]:
    return tensors if isinstance(tensors, list) else [tensors]


def _backward(
    name: str,
    gradInput: Tensors | None,
    gradWeight: Tensor | None,
    gradBias: Tensor | None,
    scale: float,
    input: Tensors,
    gradOutput: Any,
    *fields: Any,
) -> None:
    """Fill `gradInput`, and add to `gradWeight` and `gradBias`: each where it is given."""
    inputs, values = _inputs(name, input, gradInput), dict(zip(_fields(name), fields, strict=True))
    buffers = [] if gradInput is None else _as_list(gradInput)
    inputs = _leaves(inputs) if buffers else inputs
    totals = {
        field: total
        for field, total in (("weight", gradWeight), ("bias", gradBias))
        if total is not None and values.get(field) is not None
    }
    weights = _leaves([values[field] for field in totals])
    values.update(zip(totals, weights, strict=True))
    with enable_grad():
        output = _output(name, inputs if isinstance(input, list) else inputs[0], values.values())
    grad_outputs = _grad_outputs(name, output, gradOutput)
    gradients = _gradients(_as_list(output), grad_outputs, inputs[: len(buffers)] + weights)
    for buffer, gradient in zip(buffers, gradients, strict=False):
        memory.store(buffer, gradient)
    for total, gradient in zip(totals.values(), gradients[len(buffers) :], strict=True):
        total.add_(memory.reshape_like(total, gradient), alpha=scale)


def _lookup_table_backward(
    gradWeight: Tensor, scale: float, input: Any, gradOutput: Any, padding: int, by_frequency: bool
) -> None:
    """LookupTable's gradient, without a zero for each row that the input does not name."""
    _inputs("LookupTable", input, None)
    rows = formulas.lookup_indices(input, gradWeight)
    (grad,) = _named(gradOutput, "gradOutput", False).values()
    if grad.numel() != rows.numel() * gradWeight.size(1):
        raise checks.size_mismatch(gradOutput=grad, input=input, gradWeight=gradWeight)
    rows, grad = rows.flatten(), grad.reshape(-1, gradWeight.size(1))
    if by_frequency:
        grad = grad / rows.bincount()[rows].unsqueeze(1)
    if padding:
        grad = grad.masked_fill((rows == padding - 1).unsqueeze(1), 0)
    gradWeight.index_add_(0, rows, grad, alpha=scale)


def _loss(name: str, gradInput: Any, input: Tensors, *values: Any) -> Any:
    _inputs(name, input, gradInput)
    return _FORMULAS[name](input, *values)


def _loss_gradient(name: str, gradInput: Tensors, input: Tensors, *values: Any) -> None:
    leaves = _leaves(_inputs(name, input, gradInput))
    with enable_grad():
        result = _FORMULAS[name](leaves if isinstance(input, list) else leaves[0], *values)
    loss = result[0] if isinstance(result, tuple) else result
    gradients = _gradients([loss], [None], leaves)
    for buffer, gradient in zip(_as_list(gradInput), gradients, strict=True):
        memory.store(buffer, gradient)


PASSES = {
    "fields": _fields,
    "forward": _forward,
    "backward": _backward,
    "lookupTableBackward": _lookup_table_backward,
    "loss": _loss,
    "lossGradient": _loss_gradient,
}
