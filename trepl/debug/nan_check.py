"""The NaN trap.

A NaN in a result is excused by a NaN among the inputs, and an infinity by either. So a mask of
-inf passes, but the softmax of a row that is all masked does not.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from trepl.core.arrays import Array
from trepl.core.codegen.formula import COPY, Formula
from trepl.core.dtypes import arithmetic_type
from trepl.core.errors import NonFiniteError
from trepl.core.view import Storage, View
from trepl.debug.calls import TRANSFERS, Call, leaves, views_in
from trepl.debug.elements import element_text, first_true, host_values, number_text, others_text
from trepl.debug.modes import Mode
from trepl.engine.observers import Kind, Operation
from trepl.engine.tensor import primitives, wrap
from trepl.engine.tensor.describe import describe

_NOT_FINITE = Formula(
    "not_finite",
    lambda a: ~np.isfinite(a),
    "(a != a) | (a == FLOAT_INFINITY) | (a == -FLOAT_INFINITY)",
    predicate=True,
)


@dataclass
class _Evidence:
    inputs: list[Any]
    calls: int = 0
    only_map: Call | None = None  # If that was all, each element answers for itself.
    computed: bool = False  # False while data has only been handed over.
    written: set[Storage] = field(default_factory=set)
    overwritten: dict[View, View] = field(default_factory=dict)  # Each input, and its old values.

    def keep(self, views: Iterable[View], storages: set[Storage]) -> None:
        for view in views:
            if view.storage in storages and view not in self.overwritten:
                self.overwritten[view] = primitives.cloned(primitives.unexpanded(view))

    def as_given(self, value: Any) -> Any:
        return self.overwritten.get(value, value) if isinstance(value, View) else value


class _Trap(Mode):
    label = "nan"
    name = "debug.nan"

    def started(self, operation: Operation) -> None:
        keywords = [value for key, value in operation.kwargs.items() if key != "out"]
        evidence = operation.notes[self] = _Evidence(list(leaves([*operation.args, *keywords])))
        if operation.kind is Kind.KERNEL:
            floats = [view for view in views_in(evidence.inputs) if view.dtype.is_floating_point]
            evidence.keep(floats, {view.storage for view in floats})

    def before(self, operation: Operation, call: Call) -> None:
        evidence: _Evidence = operation.notes[self]
        evidence.calls += 1
        evidence.only_map = call if evidence.calls == 1 and call.name == "map" else None
        evidence.computed |= call.name not in TRANSFERS and call.formula is not COPY
        storages = {view.storage for view in call.outputs if view.dtype.is_floating_point}
        operands = call.inputs if evidence.only_map else []
        evidence.keep([*views_in(evidence.inputs), *operands], storages - evidence.written)
        evidence.written |= storages

    def finished(self, operation: Operation) -> None:
        evidence: _Evidence = operation.notes[self]
        if operation.kind is Kind.KERNEL:
            _judge_kernel(operation, evidence)
        elif operation.runs_user_code:
            _judge(operation, views_in(operation.result), evidence)
        elif evidence.computed or views_in(evidence.inputs):
            # What nothing wrote to is a view of an input, or holds whatever `empty` found.
            seen = views_in([operation.result, operation.args, operation.kwargs])
            results = [view for view in dict.fromkeys(seen) if view.storage in evidence.written]
            if results and evidence.only_map:
                _judge_elements(operation, evidence.only_map, evidence)
            else:
                _judge(operation, results, evidence)


class _GradientTrap(Mode):
    """PyTorch's anomaly detection, which stops only for a NaN that a step of backward returns."""

    label = "anomaly"
    name = "detect_anomaly"

    def finished(self, operation: Operation) -> None:
        gradients = views_in(operation.result) if operation.kind is Kind.GRADIENT else []
        for view in filter(_is_tainted, gradients):
            values = host_values(view)
            _refuse(operation, view, values, np.isnan(values), origin="")


NAN_CHECK = _Trap()
ANOMALY_CHECK = _GradientTrap()


def _is_tainted(view: View) -> bool:
    return view.dtype.is_floating_point and primitives.holds_anywhere(
        _NOT_FINITE, arithmetic_type(view.dtype), view
    )


def _numbers(value: object) -> Array:
    """What an argument of any type holds, for finding NaN and infinity in it."""
    if isinstance(value, View):
        return host_values(value)
    array = np.asarray(value if isinstance(value, float | np.generic | np.ndarray) else 0.0)
    return array if array.dtype.kind == "f" else np.zeros(())


def _excuses(inputs: Iterable[object]) -> tuple[bool, bool]:
    """Whether there is a NaN among these, and whether there is an infinity."""
    arrays = [_numbers(each) for each in inputs if not isinstance(each, View) or _is_tainted(each)]
    has_nan = any(np.isnan(each).any() for each in arrays)
    return has_nan, any(np.isinf(each).any() for each in arrays)


def _unexcused(values: Array, had_nan: Any, had_infinity: Any) -> Array:
    made: Array = np.isnan(values) | (np.isinf(values) & np.logical_not(had_infinity))
    return np.asarray(made & np.logical_not(had_nan))


def _origin(had_infinity: Any) -> str:
    return " from an infinity" if had_infinity else " from finite inputs"


def _judge(operation: Operation, results: list[View], evidence: _Evidence) -> None:
    for view in filter(_is_tainted, results):
        had_nan, had_infinity = _excuses(map(evidence.as_given, evidence.inputs))
        values = host_values(view)
        made = _unexcused(values, had_nan, had_infinity)
        _refuse(operation, view, values, made, _origin(had_infinity))


def _judge_elements(operation: Operation, call: Call, evidence: _Evidence) -> None:
    (out,) = call.outputs
    if not _is_tainted(out):
        return
    given = map(evidence.as_given, call.arguments["inputs"])
    operands = [
        np.broadcast_to(host_values(each) if isinstance(each, View) else each, out.shape)
        for each in given
    ]
    had_nan = np.logical_or.reduce([np.isnan(each) for each in operands])
    had_infinity = np.logical_or.reduce([np.isinf(each) for each in operands])
    values = host_values(out)
    made = _unexcused(values, had_nan, had_infinity)
    index = first_true(made)
    sources = ", ".join(number_text(each[index]) for each in operands)
    formula = call.arguments["formula"]
    name = out.dtype._name if formula is COPY else formula.name
    # The operands of any other formula are the operation's own affair.
    source = f"{name}({sources}) is " if formula is COPY or name in operation.name else ""
    _refuse(operation, out, values, made, _origin(had_infinity[index]), source)


def _judge_kernel(operation: Operation, evidence: _Evidence) -> None:
    """A kernel's inputs are the arguments that it left alone. Outputs start as garbage."""
    if not any(map(_is_tainted, evidence.overwritten)):
        return
    changes = {}
    for view, earlier in evidence.overwritten.items():
        now, then = host_values(view), host_values(earlier)
        changed = (now != then) & ~(np.isnan(now) & np.isnan(then))
        if changed.any():
            changes[view] = now, changed
    read = [each for each in evidence.inputs if not any(each is view for view in changes)]
    had_nan, had_infinity = _excuses(read)
    for view, (values, changed) in changes.items():
        made = _unexcused(values, had_nan, had_infinity) & changed
        _refuse(operation, view, values, made, _origin(had_infinity))


def _refuse(
    operation: Operation, view: View, values: Array, made: Array, origin: str, source: str = ""
) -> None:
    """Raise if any element was `made`."""
    if not made.any():
        return
    index = first_true(made)
    what = "a NaN" if np.isnan(values[index]) else "an infinity"
    who = f"the gradient of {operation.name} " * (operation.kind is Kind.GRADIENT)
    where = f"{element_text(index)} of {describe(wrap(view))}{others_text(int(made.sum()))}"
    reason = f"{who}made {what}{origin}: {source}{number_text(values[index])} at {where}"
    raise NonFiniteError(reason, operation.name)
