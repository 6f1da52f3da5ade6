"""The one planner of pointwise operations: broadcasting, promotion, devices, overlap, gradient."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.backend import Backend
from trepl.core.backend import Operand as Input
from trepl.core.dtypes import Kind, arithmetic_type, dtype
from trepl.core.errors import TensorTypeError
from trepl.core.formula import OPERAND_NAMES, Formula
from trepl.core.strides import Shape, contiguous_strides
from trepl.core.view import View
from trepl.engine import checks, outputs, primitives, promotion, registry, writes
from trepl.engine.aliasing import edge_of, tracked
from trepl.engine.backends import CPU
from trepl.engine.describe import culprits
from trepl.engine.graph import Derivative, Gradient
from trepl.engine.promotion import Operand
from trepl.engine.tensor import Tensor, wrap

# Given the compute dtype, the inputs as a back end takes them, and the operands by name.
ValueCheck = Callable[[dtype, Sequence[Input], dict[str, Operand]], None]

_PLAIN_FLOATS = (dtypes.float32, dtypes.float64)
OUTSIDE = Formula("outside", lambda a, b, c: (a < b) | (a > c), "(a < b) | (a > c)", predicate=True)


class Pointwise:
    """All there is to know about a pointwise operation. Calling it computes a new tensor.

    `numpy` and `c` are as in `Formula`; `whole` replaces them for integers and booleans. There is a
    gradient for each operand. It may name the `result`, the operands `a`, `b`, `c` as float
    tensors, and `mask`, the first operand as it came.
    """

    def __init__(
        self,
        name: str,
        numpy: Callable[..., Any],
        c: str,
        *gradients: Gradient | None,
        operands: Sequence[str] = ("input", "other"),
        kinds: Sequence[Kind] = checks.ANY_KIND,
        to_float: bool = False,
        predicate: bool = False,
        whole: Formula | None = None,
        check: ValueCheck | None = None,
    ) -> None:
        self.name = name
        self.formula = Formula(name, numpy, c, predicate)
        self.whole = whole or self.formula
        self.gradients = gradients
        self.operand_names = operands
        self.kinds = kinds
        self.to_float = to_float
        self.check = check
        self.takes_floats = Kind.FLOAT in kinds
        self.plain_result = dtypes.bool if predicate else None

    def __call__(self, *operands: Any) -> Tensor:
        if inputs := _plain_inputs(self, operands):
            first = inputs[0]
            backend = first.storage.backend
            out = backend.allocate(first.shape, self.plain_result or first.dtype)
            backend.map(self.formula, first.dtype, out, inputs)
            return wrap(out)
        plan = _Plan(self, operands)
        out = primitives.allocate(plan.shape, plan.result_type, plan.backend, plan.order)
        result = wrap(primitives.map_into(out, plan.formula, plan.compute, plan.inputs))
        differentiable = plan.operands[: len(self.gradients)]
        if tracked(*differentiable) and out.dtype.is_floating_point:
            values = dict(zip(OPERAND_NAMES, plan.operands, strict=False))
            values |= {"mask": plan.operands[0], "result": result}
            edges = [edge_of(each) for each in differentiable]
            _Derivative(self.name, edges, self.gradients, [result], values)
        return result

    def in_place(self, target: Tensor, *operands: Any) -> Tensor:
        plan = _Plan(self, operands)
        if plan.shape != target._view.shape:
            raise checks.size_mismatch("input cannot grow in place", **plan.named)
        writes.check_target(target, *operands)
        inputs = plan.inputs_for(target, "input")
        if not tracked(target, *operands):
            primitives.map_into(writes.written(target), plan.formula, plan.compute, inputs)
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
            raise TensorTypeError(f"expected a tensor: {culprits(out=out)}")
        outputs.check_untracked(out, *operands)
        plan = _Plan(self, operands)
        if out._view.shape != plan.shape:
            outputs.store(out, self(*operands), True, operands)
            return out
        writes.check_target(out)
        inputs = plan.inputs_for(out, "out")
        primitives.map_into(writes.written(out), plan.formula, plan.compute, inputs)
        return out


def _plain_inputs(op: Pointwise, operands: Sequence[Any]) -> list[Any] | None:
    """The inputs of the commonest call, which no rule can refuse and `_Plan` would not change.

    That is: contiguous floats of one dtype, shape and device, or numbers, outside autograd.
    """
    inputs: list[Any] = []
    for operand in operands:
        if isinstance(operand, Tensor):
            view = operand._view
            first = inputs[0] if inputs else view
            if (
                operand._node is not None
                or operand._base is not None
                or view.dtype is not first.dtype
                or view.shape != first.shape
                or view.storage.backend is not first.storage.backend
            ):
                return None
            inputs.append(view)
        elif inputs and type(operand) in (float, int) and -1e300 < operand < 1e300:
            inputs.append(float(operand))
        else:
            return None
    first = inputs[0]
    plain = first.dtype in _PLAIN_FLOATS and first.strides == contiguous_strides(first.shape)
    return inputs if plain and op.takes_floats and 0 not in first.shape else None


class _Derivative(Derivative):
    def _value(self, name: str) -> Any:
        value = super()._value(name)
        if name == "mask":
            return value
        if not isinstance(value, Tensor):
            return wrap(primitives.full((), value, dtypes.float64, CPU))
        result = self.outputs[0].dtype
        return value if value.dtype is result else value.to(arithmetic_type(result))


class _Plan:
    """A call that has passed its checks, ready for a back end."""

    __slots__ = (
        "backend",
        "compute",
        "formula",
        "inputs",
        "op",
        "operands",
        "result_type",
        "shape",
    )

    def __init__(self, op: Pointwise, operands: Sequence[Any]) -> None:
        self.op = op
        self.operands: list[Operand] = [
            each if isinstance(each, Tensor) else _as_operand(each, name)
            for each, name in zip(operands, op.operand_names, strict=False)
        ]
        views = [each._view for each in self.operands if isinstance(each, Tensor)]
        self.backend = self._common_backend(views)
        shape = checks.broadcast([view.shape for view in views])
        if shape is None:
            raise checks.size_mismatch(**self.named)
        self.shape: Shape = shape

        common = promotion.common_type(self.operands)
        if common._kind not in op.kinds:
            raise checks.wrong_kind(op.kinds, **self.named)
        if op.to_float:
            common = promotion.floating(common)
        self.formula = op.formula if common.is_floating_point else op.whole
        self.result_type = dtypes.bool if self.formula.predicate else common
        if self.formula.predicate and common._kind is Kind.INTEGER:
            common = self._comparison_type(common)
        self.compute = arithmetic_type(common)
        if common is dtypes.uint8 and any(map(_may_be_negative, self.operands)):
            self.compute = dtypes.int16  # As uint8, -1 would be the greatest value.
        self.inputs = [
            self._input(each, name, common)
            for each, name in zip(self.operands, op.operand_names, strict=False)
        ]
        if op.check is not None and 0 not in shape:
            op.check(self.compute, self.inputs, self.named)

    @property
    def named(self) -> dict[str, Operand]:
        return dict(zip(self.op.operand_names, self.operands, strict=False))

    @property
    def order(self) -> Shape | None:
        """The result is laid out like the first operand of its size."""
        if len(self.shape) > 1:
            for each in self.inputs:
                if isinstance(each, View) and each.shape == self.shape:
                    return primitives.order_of(each)
        return None

    def _common_backend(self, views: list[View]) -> Backend:
        """As in PyTorch, a 0-d CPU tensor goes with any device."""
        backend: Backend | None = None
        for view in views:
            own = view.storage.backend
            if own is not backend and (view.shape or own is not CPU):
                if backend is not None:
                    raise checks.device_mismatch(**self.named)
                backend = own
        return backend or CPU

    def _comparison_type(self, common: dtype) -> dtype:
        """Wide enough to give the true answer: as uint8, 256 would be 0."""
        low, high = dtypes.integer_range(common)
        for position, each in enumerate(self.operands):
            if isinstance(each, Tensor):
                common = dtypes.promote_types(common, each._view.dtype)
            elif not -(2**63) <= each < 2**63:
                self.operands[position] = math.inf if each > 0 else -math.inf
                return dtypes.float64
            elif not low <= each <= high:
                common = dtypes.int64
        return common

    def _input(self, operand: Operand, name: str, common: dtype) -> Input:
        # A 16-bit float is compared with what the other side would be if stored beside it.
        rounds = self.formula.predicate and common in dtypes.HALVES
        if isinstance(operand, Tensor):
            view = operand._view
            if view.storage.backend is self.backend:
                if view.dtype is common:
                    return view
                if not view.shape and common._kind is Kind.INTEGER:
                    _check_fits(operand, common, name)
                return primitives.converted(view, common) if rounds else view
            operand = operand.item()
        value = promotion.as_operand(operand, common, name)
        if rounds:
            return float(primitives.to_host(primitives.full((), value, common, CPU)))
        return operand if common is dtypes.uint8 else value

    def inputs_for(self, target: Tensor, name: str) -> list[Input]:
        """The inputs, safe to read while `target` is written."""
        out = target._view
        if out.storage.backend is not self.backend:
            raise checks.device_mismatch(**{**self.named, name: target})
        writes.check_castable(self.result_type, target, name)
        return [
            writes.apart_from(out, each, elementwise=True) if isinstance(each, View) else each
            for each in self.inputs
        ]


def _as_operand(value: Any, name: str) -> Operand:
    if isinstance(value, np.ndarray):
        return registry.FUNCTIONS["as_tensor"](value, device="cpu")  # type: ignore[no-any-return]
    if not isinstance(value, int | float | complex | np.generic):
        raise TensorTypeError(f"expected a tensor or a number: {culprits(**{name: value})}")
    return promotion.number(value, name)


def _may_be_negative(operand: Operand) -> bool:
    return operand._view.dtype.is_signed if isinstance(operand, Tensor) else operand < 0


def _check_fits(operand: Tensor, common: dtype, name: str) -> None:
    """A 0-d tensor does not widen the result, so its value could wrap round unseen."""
    if dtypes.promote_types(operand.dtype, common) is not common:
        bounds = promotion.lowest_accepted(common), dtypes.integer_range(common)[1]
        if primitives.holds_anywhere(OUTSIDE, dtypes.int64, operand._view, *bounds):
            raise promotion.does_not_fit(common, name, operand.item())


# An operation of real analysis: integers and booleans become floats first.
real = functools.partial(Pointwise, to_float=True)
