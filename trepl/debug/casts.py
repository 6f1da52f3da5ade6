"""Finding the casts that change a whole number, such as an index on its way through float32."""

import warnings
from collections.abc import Hashable
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.arrays import Array, cast
from trepl.core.dtypes import dtype
from trepl.debug.calls import Call
from trepl.debug.elements import (
    as_operand,
    dtype_of,
    first_true,
    host_values,
    operands_in,
    others_text,
    storage_of,
)
from trepl.debug.primitive_calls import leaves
from trepl.engine.autograd.call_sites import calling_frame
from trepl.engine.observers import Kind, Operation

# These convert their last argument on the host, where no primitive sees it.
_FROM_DATA = ("tensor", "as_tensor", "asarray", "new_tensor", "__setitem__")

_warned: set[tuple[str, int, str]] = set()


class CastWarning(UserWarning):
    """A cast changed a whole number while `trepl.debug.verify` was on."""


class CastCheck:
    """Finds the first such cast of an operation's arguments. Its intermediates may round."""

    def __init__(self, operation: Operation) -> None:
        self._operation = operation
        self._computed: set[Hashable] = set()
        self._message: str | None = None

    def inspect(self, call: Call) -> None:
        for conversion in call.conversions() if self._operation.kind is Kind.CALL else ():
            self._message = self._message or self._check_operand(*conversion)

    def note_results(self, call: Call) -> None:
        if not call.only_loads:
            self._computed.update(map(storage_of, call.outputs))

    def _check_operand(self, operand: Any, target: dtype, is_explicit: bool) -> str | None:
        if as_operand(operand) is None:
            given = leaves([self._operation.args, self._operation.kwargs])
            whole = [each for each in given if type(each) is int and float(each) == float(operand)]
            return _describe_change(np.array(whole), target) if is_explicit else None
        source = dtype_of(operand)
        if not source or storage_of(operand) in self._computed or _always_fits(source, target):
            return None
        return _describe_change(host_values(operand), target)

    def inspect_data(self) -> None:
        operation = self._operation
        if operation.name in _FROM_DATA and not self._message:
            args = operation.args[-1:] if operation.name == "__setitem__" else operation.args
            data = list(leaves([args, operation.kwargs.get("data")]))
            arrays = [each.ravel() for each in data if isinstance(each, np.ndarray)]
            arrays.append(np.array([each for each in data if type(each) is int]))
            results = operands_in([operation.result, operation.args])
            if results and (target := dtype_of(results[0])):
                for array in arrays:
                    self._message = self._message or _describe_change(array, target)

    def warn(self) -> None:
        if self._message and (frame := calling_frame()):
            message = f"{self._operation.name}: {self._message}"
            # Python would take every statement of a session for the same line 1, and warn once.
            location = frame.f_code.co_filename, frame.f_lineno
            if (*location, message) not in _warned:
                warnings.warn_explicit(message, CastWarning, *location)
                _warned.add((*location, message))


def _always_fits(source: dtype, target: dtype) -> bool:
    if dtypes.bool in (source, target) or source is target:
        return True
    if source.is_floating_point == target.is_floating_point:
        return dtypes.promotes_to(source, target)
    spare_bytes = 2 if target in dtypes.HALF_TYPES else 1  # For the sign and the exponent.
    return target.is_floating_point and target.itemsize >= source.itemsize + spare_bytes


def _describe_change(values: Array, target: dtype) -> str | None:
    if values.dtype.kind not in "iuf" or not values.size or target is dtypes.bool:
        return None
    if values.dtype.kind == "f":
        # One float may be whole by chance, and every large one is: so all must be small and whole.
        exact_below = 2.0 ** (np.finfo(values.dtype).nmant + 1)
        if not ((values == np.trunc(values)) & (np.abs(values) < exact_below)).all():
            return None
    converted = cast(values, target)
    if target.is_floating_point:
        converted = converted.astype(np.float64)
    # NumPy compares an int64 with a float as two floats, which would hide the change.
    changed = (converted != values) | (converted.astype(values.dtype) != values)
    if not changed.any():
        return None
    index = first_true(changed)
    now = f"{converted[index]:.0f}" if target.is_floating_point else converted[index]
    return (
        f"the cast from {values.dtype} to {target._name} changes {int(values[index])} into {now}"
        + others_text(int(changed.sum()))
    )
