"""The modes that raise at the first NaN or infinity: `debug.nan` and `detect_anomaly`.

A NaN in a result is allowed if an input has a NaN, and an infinity if an input has either. So a
mask of -inf passes, but the softmax of a row that is all masked does not. One NaN is never
allowed in: that of a layer's own parameter or buffer, which was made before the check could see it.
"""

import traceback
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np

from trepl.core.arrays import Array
from trepl.core.errors import NonFiniteError
from trepl.debug.calls import Call, Pointwise
from trepl.debug.elements import (
    FINITE,
    Operand,
    as_operand,
    describe_operand,
    element_text,
    first_true,
    has_non_finite,
    host_values,
    number_text,
    operands_in,
    others_text,
    saved_values,
    storage_of,
)
from trepl.debug.modes import Mode
from trepl.debug.module_paths import running_modules
from trepl.debug.primitive_calls import leaves
from trepl.engine.observers import Kind, Operation


@dataclass
class _State:
    """What the check records while one operation runs."""

    arguments: list[Any]
    given: list[Operand] = field(default_factory=list)  # Their tensors, once one may be written.
    calls: int = 0
    only_call: Call | None = None  # If it is pointwise, elements are checked one by one.
    computed: bool = False  # False while data has only been copied.
    written: set[Hashable] = field(default_factory=set)
    overwritten: dict[Operand, Any] = field(default_factory=dict)  # Each input, and its old values.

    def save_originals(self, views: Iterable[Operand], storages: set[Hashable]) -> None:
        for view in views:
            if storage_of(view) in storages and view not in self.overwritten:
                self.overwritten[view] = saved_values(view)

    def original(self, value: Any) -> Any:
        view = as_operand(value)
        return value if view is None else self.overwritten.get(view, view)

    def inputs(self) -> list[Any]:
        return [self.original(each) for each in leaves(self.arguments)]


class _NanCheck(Mode):
    label = "nan"
    name = "debug.nan"

    def started(self, operation: Operation) -> None:
        keywords = [value for key, value in operation.kwargs.items() if key != "out"]
        state = operation.notes[self] = _State([*operation.args, *keywords])
        if operation.kind is Kind.KERNEL:
            floats = [view for view in operands_in(state.arguments) if view.dtype.is_floating_point]
            state.save_originals(floats, set(map(storage_of, floats)))

    def before(self, operation: Operation, call: Call) -> None:
        state: _State = operation.notes[self]
        state.calls += 1
        state.only_call = call if state.calls == 1 else None
        state.computed = state.computed or not (call.is_copy or call.only_loads)
        if not (outputs := call.outputs):
            return
        storages = {storage_of(view) for view in outputs if view.dtype.is_floating_point}
        if storages := storages - state.written:
            state.given = state.given or operands_in(state.arguments)
            state.save_originals(state.given, storages)
            if state.only_call and (pointwise := call.pointwise):
                state.save_originals(operands_in(pointwise.operands), storages)

    def after(self, operation: Operation, call: Call) -> None:
        operation.notes[self].written.update(map(storage_of, call.outputs))

    def finished(self, operation: Operation) -> None:
        state: _State = operation.notes[self]
        if operation.kind is Kind.KERNEL:
            _check_kernel(operation, state)
        elif operation.runs_user_code:
            _check_results(operation, operands_in(operation.result), state)
        elif state.written and (state.computed or operands_in(state.arguments)):
            # A result that nothing wrote to is a view of an input, or is uninitialised.
            seen = operands_in([operation.result, operation.kwargs.get("out")]) + state.given
            results = [view for view in dict.fromkeys(seen) if storage_of(view) in state.written]
            if not (results := list(filter(has_non_finite, results))):
                return
            _check_layer_state(operation, results, state)
            call = state.only_call
            if call and (pointwise := call.pointwise) and len(call.outputs) == 1:
                _check_elementwise(operation, call, pointwise, state)
            else:
                _check_results(operation, results, state)


class _AnomalyCheck(Mode):
    """PyTorch's anomaly detection, which stops only for a NaN that a step of backward returns."""

    label = "anomaly"
    name = "detect_anomaly"

    def finished(self, operation: Operation) -> None:
        gradients = operands_in(operation.result) if operation.kind is Kind.GRADIENT else []
        for view in filter(has_non_finite, gradients):
            values = host_values(view)
            _raise_if_any(operation, view, values, np.isnan(values), origin="")


NAN_CHECK = _NanCheck()
ANOMALY_CHECK = _AnomalyCheck()


def _floats_of(value: object) -> Array:
    """What an argument of any type holds, for finding NaN and infinity in it."""
    if as_operand(value) is not None:
        return host_values(value)
    is_number = isinstance(value, float | complex | np.generic | np.ndarray)
    array = np.asarray(value if is_number else 0.0)
    return array if array.dtype.kind in "fc" else np.zeros(())


def _nan_and_infinity_in(inputs: Iterable[object]) -> tuple[bool, bool]:
    """Whether there is a NaN among these, and whether there is an infinity."""
    suspects = (each for each in inputs if as_operand(each) is None or has_non_finite(each))
    arrays = list(map(_floats_of, suspects))
    has_nan = any(np.isnan(each).any() for each in arrays)
    return has_nan, any(np.isinf(each).any() for each in arrays)


def _new_non_finite(values: Array, had_nan: Any, had_infinity: Any) -> Array:
    is_new: Array = np.isnan(values) | (np.isinf(values) & np.logical_not(had_infinity))
    return np.asarray(is_new & np.logical_not(had_nan))


def _origin(had_infinity: Any) -> str:
    return " from an infinity" if had_infinity else " from finite inputs"


def _check_results(operation: Operation, results: list[Operand], state: _State) -> None:
    for view in filter(has_non_finite, results):
        had_nan, had_infinity = _nan_and_infinity_in(state.inputs())
        values = host_values(view)
        is_new = _new_non_finite(values, had_nan, had_infinity)
        _raise_if_any(operation, view, values, is_new, _origin(had_infinity))


def _check_layer_state(operation: Operation, results: list[Operand], state: _State) -> None:
    """Raise if a NaN has reached the results from a parameter or buffer of the running layer."""
    layers: list[Any] = running_modules(frame for frame, _ in traceback.walk_stack(None))
    if not layers or not _nan_and_infinity_in(results)[0]:
        return
    inputs = operands_in(state.arguments)
    suspects = {storage_of(it) for it in inputs if _nan_and_infinity_in([state.original(it)])[0]}
    for name, tensor in (*layers[0].named_parameters(), *layers[0].named_buffers()):
        if (view := as_operand(tensor)) is not None and storage_of(view) in suspects:
            is_nan = np.isnan(_floats_of(state.original(view)))
            if is_nan.any():
                element, others = element_text(first_true(is_nan)), others_text(int(is_nan.sum()))
                where = f"{element} of {describe_operand(view)}{others}"
                reason = f"read a NaN in the layer's {name}: at {where}"
                raise NonFiniteError(reason, operation.name)


def _check_elementwise(
    operation: Operation, call: Call, pointwise: Pointwise, state: _State
) -> None:
    (out,) = call.outputs
    if not has_non_finite(out):
        return
    values, given = host_values(out), [state.original(each) for each in pointwise.operands]
    arrays = [each if as_operand(each) is None else host_values(each) for each in given]
    had_nan = reduce(np.logical_or, map(np.isnan, arrays), np.zeros(values.shape, bool))
    had_infinity = reduce(np.logical_or, map(np.isinf, arrays), np.zeros(values.shape, bool))
    is_new = _new_non_finite(values, had_nan, had_infinity)
    index = first_true(is_new)
    sources = ", ".join(number_text(np.broadcast_to(each, values.shape)[index]) for each in arrays)
    name = str(out.dtype).rpartition(".")[2] if call.is_copy else pointwise.name
    # The operands of an internal formula would mean nothing to the user.
    is_told = (call.is_copy or name in operation.name) and not any(it is FINITE for it in given)
    source = f"{name}({sources}) is " * is_told
    _raise_if_any(operation, out, values, is_new, _origin(had_infinity[index]), source)


def _check_kernel(operation: Operation, state: _State) -> None:
    """A kernel's inputs are the arguments that it left alone. Outputs start as garbage."""
    if not any(map(has_non_finite, state.overwritten)):
        return
    changes = {}
    for view, earlier in state.overwritten.items():
        now, then = host_values(view), host_values(earlier)
        changed = (now != then) & ~(np.isnan(now) & np.isnan(then))
        if changed.any():
            changes[view] = now, changed
    read = [each for each in leaves(state.arguments) if not any(each is view for view in changes)]
    had_nan, had_infinity = _nan_and_infinity_in(read)
    for view, (values, changed) in changes.items():
        is_new = _new_non_finite(values, had_nan, had_infinity) & changed
        _raise_if_any(operation, view, values, is_new, _origin(had_infinity))


def _raise_if_any(
    operation: Operation, view: Operand, values: Array, is_new: Array, origin: str, source: str = ""
) -> None:
    if not is_new.any():
        return
    index = first_true(is_new)
    what = "a NaN" if np.isnan(values[index]) else "an infinity"
    who = f"the gradient of {operation.name} " * (operation.kind is Kind.GRADIENT)
    where = f"{element_text(index)} of {describe_operand(view)}{others_text(int(is_new.sum()))}"
    reason = f"{who}made {what}{origin}: {source}{number_text(values[index])} at {where}"
    raise NonFiniteError(reason, operation.name)
