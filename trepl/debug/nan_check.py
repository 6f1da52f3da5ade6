"""The modes that raise at the first NaN or infinity: `debug.nan` and `detect_anomaly`.

A NaN in a result is allowed if an input has a NaN, and an infinity if an input has either. So a
mask of -inf passes, but the softmax of a row that is all masked does not. One NaN is never
allowed in: that of a layer's own parameter or buffer, which was made before the check could see it.
"""

import traceback
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from trepl.core.arrays import Array
from trepl.core.codegen.formula import COPY, Formula
from trepl.core.dtypes import arithmetic_type
from trepl.core.errors import NonFiniteError
from trepl.core.view import Storage, View
from trepl.debug.elements import element_text, first_true, host_values, number_text, others_text
from trepl.debug.modes import Mode
from trepl.debug.module_paths import running_modules
from trepl.debug.primitive_calls import TRANSFERS, Call, leaves, views_in
from trepl.engine.observers import Kind, Operation
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.engine.tensor.describe import describe

_NOT_FINITE = Formula(
    "not_finite",
    lambda a: ~np.isfinite(a),
    "(a != a) | (a == FLOAT_INFINITY) | (a == -FLOAT_INFINITY)",
    predicate=True,
)


@dataclass
class _State:
    """What the check records while one operation runs."""

    inputs: list[Any]
    calls: int = 0
    single_map: Call | None = None  # If there was no other call, elements are checked one by one.
    computed: bool = False  # False while data has only been copied.
    written: set[Storage] = field(default_factory=set)
    overwritten: dict[View, View] = field(default_factory=dict)  # Each input, and its old values.

    def save_originals(self, views: Iterable[View], storages: set[Storage]) -> None:
        for view in views:
            if view.storage in storages and view not in self.overwritten:
                self.overwritten[view] = primitives.cloned(primitives.unexpanded(view))

    def original(self, value: Any) -> Any:
        return self.overwritten.get(value, value) if isinstance(value, View) else value


class _NanCheck(Mode):
    label = "nan"
    name = "debug.nan"

    def started(self, operation: Operation) -> None:
        keywords = [value for key, value in operation.kwargs.items() if key != "out"]
        state = operation.notes[self] = _State(list(leaves([*operation.args, *keywords])))
        if operation.kind is Kind.KERNEL:
            floats = [view for view in views_in(state.inputs) if view.dtype.is_floating_point]
            state.save_originals(floats, {view.storage for view in floats})

    def before(self, operation: Operation, call: Call) -> None:
        state: _State = operation.notes[self]
        state.calls += 1
        state.single_map = call if state.calls == 1 and call.name == "map" else None
        state.computed |= call.name not in TRANSFERS and call.formula is not COPY
        storages = {view.storage for view in call.outputs if view.dtype.is_floating_point}
        operands = call.inputs if state.single_map else []
        state.save_originals([*views_in(state.inputs), *operands], storages - state.written)
        state.written |= storages

    def finished(self, operation: Operation) -> None:
        state: _State = operation.notes[self]
        if operation.kind is Kind.KERNEL:
            _check_kernel(operation, state)
        elif operation.runs_user_code:
            _check_results(operation, views_in(operation.result), state)
        elif state.computed or views_in(state.inputs):
            # A result that nothing wrote to is a view of an input, or is uninitialised.
            seen = views_in([operation.result, operation.args, operation.kwargs])
            results = [view for view in dict.fromkeys(seen) if view.storage in state.written]
            if not (results := list(filter(_has_non_finite, results))):
                return
            _check_layer_state(operation, results, state)
            if state.single_map:
                _check_elementwise(operation, state.single_map, state)
            else:
                _check_results(operation, results, state)


class _AnomalyCheck(Mode):
    """PyTorch's anomaly detection, which stops only for a NaN that a step of backward returns."""

    label = "anomaly"
    name = "detect_anomaly"

    def finished(self, operation: Operation) -> None:
        gradients = views_in(operation.result) if operation.kind is Kind.GRADIENT else []
        for view in filter(_has_non_finite, gradients):
            values = host_values(view)
            _raise_if_any(operation, view, values, np.isnan(values), origin="")


NAN_CHECK = _NanCheck()
ANOMALY_CHECK = _AnomalyCheck()


def _has_non_finite(view: View) -> bool:
    return view.dtype.is_floating_point and primitives.holds_anywhere(
        _NOT_FINITE, arithmetic_type(view.dtype), view
    )


def _floats_of(value: object) -> Array:
    """What an argument of any type holds, for finding NaN and infinity in it."""
    if isinstance(value, View):
        return host_values(value)
    array = np.asarray(value if isinstance(value, float | np.generic | np.ndarray) else 0.0)
    return array if array.dtype.kind == "f" else np.zeros(())


def _nan_and_infinity_in(inputs: Iterable[object]) -> tuple[bool, bool]:
    """Whether there is a NaN among these, and whether there is an infinity."""
    arrays = [
        _floats_of(each) for each in inputs if not isinstance(each, View) or _has_non_finite(each)
    ]
    has_nan = any(np.isnan(each).any() for each in arrays)
    return has_nan, any(np.isinf(each).any() for each in arrays)


def _new_non_finite(values: Array, had_nan: Any, had_infinity: Any) -> Array:
    is_new: Array = np.isnan(values) | (np.isinf(values) & np.logical_not(had_infinity))
    return np.asarray(is_new & np.logical_not(had_nan))


def _origin(had_infinity: Any) -> str:
    return " from an infinity" if had_infinity else " from finite inputs"


def _check_results(operation: Operation, results: list[View], state: _State) -> None:
    for view in filter(_has_non_finite, results):
        had_nan, had_infinity = _nan_and_infinity_in(map(state.original, state.inputs))
        values = host_values(view)
        is_new = _new_non_finite(values, had_nan, had_infinity)
        _raise_if_any(operation, view, values, is_new, _origin(had_infinity))


def _check_layer_state(operation: Operation, results: list[View], state: _State) -> None:
    """Raise if a NaN has reached the results from a parameter or buffer of the running layer."""
    layers: list[Any] = running_modules(frame for frame, _ in traceback.walk_stack(None))
    if not layers or not _nan_and_infinity_in(results)[0]:
        return
    inputs = [each for each in views_in(state.inputs) if each.dtype.is_floating_point]
    suspects = {each.storage for each in inputs if _nan_and_infinity_in([state.original(each)])[0]}
    for name, tensor in (*layers[0].named_parameters(), *layers[0].named_buffers()):
        if isinstance(tensor, Tensor) and tensor._view.storage in suspects:
            is_nan = np.isnan(host_values(state.original(tensor._view)))
            if is_nan.any():
                element, others = element_text(first_true(is_nan)), others_text(int(is_nan.sum()))
                where = f"{element} of {describe(tensor)}{others}"
                reason = f"read a NaN in the layer's {name}: at {where}"
                raise NonFiniteError(reason, operation.name)


def _check_elementwise(operation: Operation, call: Call, state: _State) -> None:
    (out,) = call.outputs
    if not _has_non_finite(out):
        return
    given = map(state.original, call.arguments["inputs"])
    operands = [
        np.broadcast_to(host_values(each) if isinstance(each, View) else each, out.shape)
        for each in given
    ]
    had_nan = np.logical_or.reduce([np.isnan(each) for each in operands])
    had_infinity = np.logical_or.reduce([np.isinf(each) for each in operands])
    values = host_values(out)
    is_new = _new_non_finite(values, had_nan, had_infinity)
    index = first_true(is_new)
    sources = ", ".join(number_text(each[index]) for each in operands)
    formula = call.arguments["formula"]
    name = out.dtype._name if formula is COPY else formula.name
    # The operands of an internal formula would mean nothing to the user.
    source = f"{name}({sources}) is " if formula is COPY or name in operation.name else ""
    _raise_if_any(operation, out, values, is_new, _origin(had_infinity[index]), source)


def _check_kernel(operation: Operation, state: _State) -> None:
    """A kernel's inputs are the arguments that it left alone. Outputs start as garbage."""
    if not any(map(_has_non_finite, state.overwritten)):
        return
    changes = {}
    for view, earlier in state.overwritten.items():
        now, then = host_values(view), host_values(earlier)
        changed = (now != then) & ~(np.isnan(now) & np.isnan(then))
        if changed.any():
            changes[view] = now, changed
    read = [each for each in state.inputs if not any(each is view for view in changes)]
    had_nan, had_infinity = _nan_and_infinity_in(read)
    for view, (values, changed) in changes.items():
        is_new = _new_non_finite(values, had_nan, had_infinity) & changed
        _raise_if_any(operation, view, values, is_new, _origin(had_infinity))


def _raise_if_any(
    operation: Operation, view: View, values: Array, is_new: Array, origin: str, source: str = ""
) -> None:
    if not is_new.any():
        return
    index = first_true(is_new)
    what = "a NaN" if np.isnan(values[index]) else "an infinity"
    who = f"the gradient of {operation.name} " * (operation.kind is Kind.GRADIENT)
    where = f"{element_text(index)} of {describe(wrap(view))}{others_text(int(is_new.sum()))}"
    reason = f"{who}made {what}{origin}: {source}{number_text(values[index])} at {where}"
    raise NonFiniteError(reason, operation.name)
