"""Pointwise operations: the `Pointwise` record, and the decorators that publish one.

From one record come the function, the method, the `out=` and in-place forms, and all kernels.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, Literal, ParamSpec

from trepl.core import dtypes, replay
from trepl.core.backend import Operand as Input
from trepl.core.codegen.formula import OPERAND_NAMES, Formula
from trepl.core.dtypes import Kind, arithmetic_type, dtype
from trepl.core.errors import TensorTypeError
from trepl.engine.autograd.graph import Derivative, Gradient, describe_derivative, saved_names
from trepl.engine.autograd.recording import edge_of, tracked
from trepl.engine.dispatch import outputs, registry, writes
from trepl.engine.dispatch.pointwise_plan import Plan
from trepl.engine.dispatch.registry import Replay
from trepl.engine.rules import checks
from trepl.engine.rules.promotion import Operand
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.engine.tensor.backends import CPU
from trepl.engine.tensor.describe import arg_text

P = ParamSpec("P")
_Numbers = Literal["neither", "other", "either", "both"]
Call = tuple[Any, ...]  # A `Pointwise`, then its operands.
# Given the compute dtype, the inputs as a back end takes them, and the operands by name.
ValueCheck = Callable[[dtype, Sequence[Input], dict[str, Operand]], None]

_SAVED = {*OPERAND_NAMES, "result", "mask"}


class Pointwise:
    """All there is to know about a pointwise operation. Calling it computes a new tensor.

    `numpy` and `c` are as in `Formula`; `integer` replaces them for integers and booleans. There
    is a gradient for each operand. It may name the `result`, the operands `a`, `b`, `c` as float
    tensors, and `mask`, the first operand as it came.
    """

    def __init__(
        self,
        name: str,
        numpy: Callable[..., Any],
        c: str,
        *gradients: Gradient | None,
        operands: Sequence[str] = ("input", "other"),
        kinds: Sequence[Kind] = tuple(Kind),
        to_float: bool = False,
        predicate: bool = False,
        integer: Formula | None = None,
        check: ValueCheck | None = None,
    ) -> None:
        for gradient in filter(None, gradients):
            for needed in saved_names(gradient):
                assert needed in _SAVED, f"{name}'s gradient names {needed}: see `Pointwise`"
        self.name = name
        self.formula = Formula(name, numpy, c, predicate)
        self.integer = integer or self.formula
        self.gradients = gradients
        self.operand_names = operands
        self.kinds = kinds
        self.to_float = to_float
        self.check = check

    def __call__(self, *operands: Any) -> Tensor:
        plan = Plan(self, operands)
        out = primitives.allocate(plan.shape, plan.result_type, plan.backend, plan.order)
        result = wrap(primitives.map_into(out, plan.formula, plan.compute, plan.inputs))
        if out.dtype.is_floating_point and tracked(*operands[: len(self.gradients)]):
            edges = [*map(edge_of, operands[: len(self.gradients)])]
            values = dict(zip(OPERAND_NAMES, plan.operands, strict=False), result=result)
            values["mask"] = plan.operands[0]
            _Derivative(self.name, edges, self.gradients, [result], values)
        return result

    def in_place(self, target: Tensor, *operands: Any) -> Tensor:
        plan = Plan(self, operands)
        if plan.shape != target._view.shape:
            raise checks.size_mismatch("input cannot grow in place", **plan.named)
        writes.check_target(target, *operands)
        inputs = plan.inputs_for(target, "input")
        if not tracked(target, *operands):
            primitives.map_into(writes.begin_write(target), plan.formula, plan.compute, inputs)
            return target
        # The gradient may need the values that are about to be written over.
        storage = target._view.storage
        kept = [
            each.clone() if isinstance(each, Tensor) and each._view.storage is storage else each
            for each in plan.operands
        ]
        return target.copy_(self(*kept))

    def into(self, out: Tensor, *operands: Any) -> Tensor:
        if not isinstance(out, Tensor):
            raise TensorTypeError(f"expected a tensor: {arg_text(out=out)}")
        outputs.check_untracked(out, *operands)
        plan = Plan(self, operands)
        if out._view.shape != plan.shape:
            outputs.store(out, self(*operands), True, operands)
            return out
        writes.check_target(out)
        inputs = plan.inputs_for(out, "out")
        primitives.map_into(writes.begin_write(out), plan.formula, plan.compute, inputs)
        return out


@functools.partial(replay.door, varying=(int, float))
def _as_tensor(number: float) -> Tensor:
    return wrap(primitives.full((), number, dtypes.float64, CPU))


class _Derivative(Derivative):
    """Gives gradient functions their operands as float tensors, numbers included."""

    __slots__ = ()

    def _value(self, name: str) -> Any:
        value = super()._value(name)
        if name == "mask":
            return value
        if not isinstance(value, Tensor):
            return _as_tensor(value)
        result = self.outputs[0].dtype
        return value if value.dtype is result else value.to(arithmetic_type(result))


describe_derivative(_Derivative)
replay.describe_constants(Pointwise, Formula)

# An operation of real analysis: integers and booleans become floats first.
real: Callable[..., Pointwise] = functools.partial(Pointwise, to_float=True)


def _not_a_tensor(input: object) -> TensorTypeError:
    return TensorTypeError(f"expected a tensor: {arg_text(input=input)}")


def pointwise(
    *aliases: str, in_place: bool = True
) -> Callable[[Callable[P, Call]], Callable[P, Tensor]]:
    """Publish every form of an operation from a definition that picks its record and operands."""

    def decorate(choose: Callable[P, Call]) -> Callable[P, Tensor]:
        definition: Callable[..., Call] = choose
        needs_tensor = choose.__annotations__["input"] == "Tensor"

        def compute(input: Any, *args: Any, out: Tensor | None = None, **kwargs: Any) -> Tensor:
            if needs_tensor and not isinstance(input, Tensor):
                raise _not_a_tensor(input)
            op, *operands = definition(input, *args, **kwargs)
            return op(*operands) if out is None else op.into(out, *operands)  # type: ignore[no-any-return]

        def update(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
            if needs_tensor and not isinstance(input, Tensor):
                raise _not_a_tensor(input)
            op, *operands = definition(input, *args, **kwargs)
            return op.in_place(input, *operands)  # type: ignore[no-any-return]

        names = [registry.public_name(choose), *aliases]
        choose.__annotations__["return"] = "Tensor"
        make_form = registry.with_out(names[0], choose, compute, Replay.NUMBERS_VARY)
        form = registry.publish(names, make_form)
        if in_place:
            registry.publish_in_place(names, choose, update, Replay.NUMBERS_VARY)
        return form

    return decorate


def _publish_record(
    choose: Callable[..., Call], op: Pointwise, doc: str, aliases: Sequence[str], in_place: bool
) -> Pointwise:
    choose.__name__, choose.__doc__ = op.name, doc
    pointwise(*aliases, in_place=in_place)(choose)
    return op


def unary(doc: str, op: Pointwise, *aliases: str, in_place: bool = True) -> Pointwise:
    """Publish a record as `name(input)`."""

    def choose(input: Tensor) -> Call:
        return op, input

    return _publish_record(choose, op, doc, aliases, in_place)


def binary(
    doc: str, op: Pointwise, *aliases: str, in_place: bool = True, numbers: _Numbers = "neither"
) -> Pointwise:
    """Publish a record as `name(input, other)`. `numbers`: which may be numbers, as in PyTorch."""

    def choose(input: Operand, other: Operand) -> Call:
        require_tensors(numbers, input, other)
        return op, input, other

    return _publish_record(choose, op, doc, aliases, in_place)


def require_tensors(numbers: _Numbers, input: object, other: object) -> None:
    first, second = isinstance(input, Tensor), isinstance(other, Tensor)
    valid = {"neither": first and second, "other": first, "either": first or second, "both": True}
    if not valid[numbers]:
        name = "other" if first else "input"
        raise TensorTypeError(f"expected a tensor as {name}: {arg_text(input=input, other=other)}")
