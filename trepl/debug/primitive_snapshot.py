"""Repeating a primitive of trepl's GPU on its CPU.

Primitives that only move or select values must agree exactly. Arithmetic may differ by rounding.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from trepl.core import dtypes
from trepl.core.arrays import Array
from trepl.core.codegen.formula import COPY, MAXIMUM, MINIMUM
from trepl.core.dtypes import arithmetic_type
from trepl.core.pytree import tree_map
from trepl.core.shell_backend import ShellBackend, shell_backend
from trepl.core.strides import memory_order, span
from trepl.core.view import View
from trepl.debug import rounding
from trepl.debug.elements import describe_operand, first_true
from trepl.engine.rules.type_info import finfo
from trepl.engine.tensor import primitives
from trepl.engine.tensor.backends import CPU

if TYPE_CHECKING:
    from trepl.debug.primitive_calls import PrimitiveCall

_DATA_MOVEMENT = ("upload", "download", "gather", "scatter", "sort")


class PrimitiveSnapshot:
    def __init__(self, call: PrimitiveCall) -> None:
        self._call = call
        self._memory = {view: _memory_of(view) for view in (*call.inputs, *call.outputs)}

    def difference(self) -> str | None:
        difference = self._first_difference()
        return difference and f"{difference}, from the primitive {self._call.name}"

    def _first_difference(self) -> str | None:
        call = self._call
        returned, expected = self._replay()
        if call.name == "download":
            wrong = rounding.unequal(call.result, returned)
            if not wrong.any():
                return None
            index = first_true(wrong)
            return self._text(call.result[index], returned[index], index, call.inputs[0], wrong)
        if call.result != returned:
            # Where there are outputs, a back end has declined, and left the work to others.
            both = f"{call.result} on {call.device} but {returned} on the CPU"
            return None if expected else both
        # A wrong position explains a wrong value, so integers come first.
        outputs = sorted(enumerate(call.outputs), key=lambda pair: pair[1].dtype.is_floating_point)
        for position, out in outputs:
            got, wanted = _memory_of(out), expected[position]
            wrong = self._mismatches(position, got, wanted)
            if wrong.any():
                (at,) = first_true(wrong)
                shown = out if call.name in ("map", "gather") else _squeezed(out)
                return self._text(got[at], wanted[at], _unravel(shown, at), shown, wrong)
        return None

    def _text(self, gpu: Any, cpu: Any, index: tuple[int, ...], view: View, wrong: Array) -> str:
        tensor, count = describe_operand(view), int(wrong.sum())
        return rounding.mismatch_text(gpu, cpu, self._call.device, index, tensor, count)

    def _mismatches(self, position: int, gpu: Array, cpu: Array) -> Array:
        call = self._call
        out = call.outputs[position]
        if not out.dtype.is_floating_point or _is_exact(call):
            return rounding.unequal(gpu, cpu)
        floats = [view.dtype for view in call.outputs if view.dtype.is_floating_point]
        eps = max(finfo(arithmetic_type(element)).eps for element in floats)
        ulps: float = rounding.FUNCTION_ERROR
        if call.name != "map":
            ulps = rounding.sum_error((view.shape for view in call.inputs), max(out.numel, 1))
        precision = rounding.Precision(out.dtype, eps, ulps)
        return rounding.beyond_rounding(
            gpu, cpu, precision, lambda widen: self._replay(widen)[1][position]
        )

    def _replay(self, widen: rounding.Widen | None = None) -> tuple[Any, list[Array]]:
        """What the CPU returns, and the memory of each output."""
        outputs: list[View] = []

        def on_cpu(value: Any, is_written: bool) -> Any:
            if widen and isinstance(value, dtypes.dtype) and value.is_floating_point:
                return dtypes.float64
            if not isinstance(value, View):
                return value
            memory, element = self._memory[value], value.dtype
            if widen and element.is_floating_point:
                memory, element = widen(memory), dtypes.float64
            view = primitives.from_host(memory, element, CPU).restride(value.shape, value.strides)
            if is_written:
                outputs.append(view)
            return view

        call = self._call
        arguments = {
            key: tree_map(partial(on_cpu, is_written=call.is_output(key)), each)
            for key, each in call.arguments.items()
        }
        is_shell = isinstance(call.backend, ShellBackend)
        returned = getattr(shell_backend(CPU) if is_shell else CPU, call.name)(**arguments)
        return returned, [_memory_of(view) for view in outputs]


def _memory_of(view: View) -> Array:
    """The memory from a view's first element to its last, fetched without running any kernel."""
    return primitives.to_host(view.restride((span(view.shape, view.strides),), (1,)))


def _squeezed(view: View) -> View:
    """Primitives keep reduced dimensions and a batch of one, which the user's result lacks."""
    return view.permute(tuple(dim for dim, size in enumerate(view.shape) if size > 1))


def _unravel(view: View, offset: int) -> tuple[int, ...]:
    """The element that lies this far past a view's first."""
    index = [0] * len(view.shape)
    for dim in memory_order(view.strides):
        if view.strides[dim]:
            index[dim] = min(offset // view.strides[dim], view.shape[dim] - 1)
            offset -= index[dim] * view.strides[dim]
    return tuple(index)


def _is_exact(call: PrimitiveCall) -> bool:
    if call.name in ("map", "reduce", "arg_reduce", "scan", "scatter") and call.formula:
        return call.formula in (COPY, MAXIMUM, MINIMUM)
    return call.name in _DATA_MOVEMENT
