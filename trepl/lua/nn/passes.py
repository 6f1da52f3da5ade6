"""Forward and backward for any formula. packages/nn/define.lua calls these.

Backward runs the formula again, under autograd. No graph outlives a call, so Lua may share,
resize, overwrite, clone and save a module's tensors between the two, as Torch7's programs do.
That also makes a whole pass one call that can be replayed, with its checks and its graph left out.
"""

from collections.abc import Callable
from typing import Any

from trepl.core import replay
from trepl.engine.autograd.backward import MAX_REPLAYED_BYTES, gradients_at, seed
from trepl.engine.autograd.grad_mode import enable_grad
from trepl.engine.autograd.recording import edge_of
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text
from trepl.lua.api import memory
from trepl.lua.api.types import Storage, described, shape_of, type_of
from trepl.lua.errors import ArgError
from trepl.lua.nn import criteria, formulas, shapes, spatial

Tensors = Any  # A tensor, or a list of them.
Pass = Callable[..., Any]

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


def _as_list(tensors: Tensors) -> list[Tensor]:
    return tensors if isinstance(tensors, list) else [tensors]


def _leaves(tensors: list[Tensor]) -> list[Tensor]:
    return [each.detach().requires_grad_(each.is_floating_point()) for each in tensors]


def _gradients(
    results: list[Tensor], grad_outputs: list[Any], leaves: list[Tensor]
) -> list[Tensor]:
    """Zeros for a leaf that the results do not depend on, or that holds integers."""
    edges, found = [*map(edge_of, leaves)], {}
    if results[0].requires_grad:
        seeds = [*map(seed, results, grad_outputs)]
        found = gradients_at(seeds, [edge for edge in edges if edge], False, False)
    return [
        found[edge] if edge and edge in found else leaf.new_zeros(leaf.shape)
        for leaf, edge in zip(leaves, edges, strict=True)
    ]


class _Formula:
    """The passes of one formula."""

    def __init__(self, name: str) -> None:
        self._name, self._compute = name, _FORMULAS[name]
        code = self._compute.__code__
        first, *rest = code.co_varnames[: code.co_argcount]
        self._takes_table = first == "inputs"
        self.fields = [each.rstrip("_") for each in rest if each != "target"]

    def _inputs(self, input: Tensors, buffer: Any) -> list[Tensor]:
        """The tensors of the input, which must have the type of the module's buffers."""
        may_be_table = self._name == "SpatialFullConvolution" and isinstance(input, list)
        named = _named(input, "input", may_be_table or self._takes_table)
        if isinstance(buffer, Tensor) and self._name not in _TAKE_ANY_TYPE:
            for role, each in named.items():
                if type_of(each) is not type_of(buffer):
                    rule = f"expected the module's type, {type_of(buffer).name}"
                    culprit = arg_text(**{role: each})
                    raise ArgError(f"{rule}; convert the one or the other: {culprit}")
        return list(named.values())

    def _output(self, input: Tensors, values: Any) -> Tensors:
        result = self._compute(input, *values)
        return result.view(1) if isinstance(result, Tensor) and not result.ndim else result

    def _grad_outputs(self, output: Tensors, gradOutput: Any) -> list[Tensor]:
        results = _as_list(output)
        given = _named(gradOutput, "gradOutput", isinstance(output, list))
        if len(given) != len(results):
            rule = f"{len(given)} gradients for {len(results)} outputs"
            raise checks.size_mismatch(rule, **given)
        grad_outputs = []
        for (role, grad), result in zip(given.items(), results, strict=True):
            if grad.shape != result.shape:
                loosely = self._name in _RESHAPES_GRAD_OUTPUT and grad.numel() == result.numel()
                if not loosely and grad.squeeze().shape != result.squeeze().shape:
                    raise checks.size_mismatch(**{role: grad}, output=result)
                grad = grad.reshape(result.shape)
            if self._name not in _TAKE_ANY_TYPE:
                checks.same_type(**{role: grad}, output=result)
            grad_outputs.append(grad.to(result))
        return grad_outputs

    def forward(self, output: Any, inplace: bool, input: Tensors, *values: Any) -> Tensors:
        """Fill and return the module's `output`."""
        inputs = self._inputs(input, output)
        result = self._output(input, values)
        if isinstance(result, list):
            return result
        if not isinstance(output, Tensor):
            output = result.new_empty(0)
        if inplace:
            return output.set_(inputs[0].copy_(result))
        return output.set_(result) if self._name in shapes.VIEWS else memory.store(output, result)

    def backward(
        self,
        gradInput: Tensors | None,
        gradWeight: Tensor | None,
        gradBias: Tensor | None,
        scale: float,
        input: Tensors,
        gradOutput: Any,
        *fields: Any,
    ) -> None:
        """Fill `gradInput`, and add to `gradWeight` and `gradBias`: each where it is given."""
        inputs, values = self._inputs(input, gradInput), dict(zip(self.fields, fields, strict=True))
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
            output = self._output(inputs if isinstance(input, list) else inputs[0], values.values())
        grad_outputs = self._grad_outputs(output, gradOutput)
        gradients = _gradients(_as_list(output), grad_outputs, inputs[: len(buffers)] + weights)
        for buffer, gradient in zip(buffers, gradients, strict=False):
            memory.store(buffer, gradient)
        for total, gradient in zip(totals.values(), gradients[len(buffers) :], strict=True):
            total.add_(memory.reshape_like(total, gradient), alpha=scale)

    def add_to_rows(
        self,
        gradWeight: Tensor,
        scale: float,
        input: Any,
        gradOutput: Any,
        padding: int,
        by_frequency: bool,
    ) -> None:
        """LookupTable's gradient, without a zero for each row that the input does not name."""
        self._inputs(input, None)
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

    def loss(self, gradInput: Any, input: Tensors, *values: Any) -> Any:
        self._inputs(input, gradInput)
        return self._compute(input, *values)

    def loss_gradient(self, gradInput: Tensors, input: Tensors, *values: Any) -> None:
        leaves = _leaves(self._inputs(input, gradInput))
        with enable_grad():
            result = self._compute(leaves if isinstance(input, list) else leaves[0], *values)
        loss = result[0] if isinstance(result, tuple) else result
        gradients = _gradients([loss], [None], leaves)
        for buffer, gradient in zip(_as_list(gradInput), gradients, strict=True):
            memory.store(buffer, gradient)


def _with_sizes_as_lists(run: Pass) -> Pass:
    """Torch7 keeps sizes in a LongStorage, whose elements would be in no key."""
    return lambda *given: run(*[x.elements.tolist() if type(x) is Storage else x for x in given])


def passes_of(name: str) -> dict[str, Pass]:
    """For Lua: the passes of a formula, and `fields`, which names what it reads, in order."""
    formula = _Formula(name)
    passes: dict[str, Pass] = {
        "forward": formula.forward,
        "backward": formula.backward,
        "addToRows": formula.add_to_rows,
        "loss": formula.loss,
        "lossGradient": formula.loss_gradient,
    }
    for key, run in passes.items():
        run = replay.door(run, max_bytes=MAX_REPLAYED_BYTES)
        passes[key] = _with_sizes_as_lists(run) if "size" in formula.fields else run
    return passes | {"fields": lambda: formula.fields}
