"""The mode that repeats each GPU primitive on the CPU, and compares the results.

Primitives that only move or select values must agree exactly. Arithmetic may differ by rounding,
which depends on the order of a sum and grows where terms cancel. To bound that without a rule for
each primitive, the CPU runs it again on inputs perturbed by one rounding error. The tolerance is a
multiple of how far its own answer moves.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.arrays import QUIET, Array
from trepl.core.codegen.formula import COPY, MAXIMUM, MINIMUM
from trepl.core.dtypes import arithmetic_type
from trepl.core.errors import VerificationError
from trepl.core.pytree import tree_map
from trepl.core.shell_backend import ShellBackend, shell_backend
from trepl.core.strides import memory_order, span
from trepl.core.view import View
from trepl.debug.casts import CastCheck
from trepl.debug.elements import element_text, first_true, number_text, others_text
from trepl.debug.modes import Mode
from trepl.debug.primitive_calls import TRANSFERS, Call, is_output
from trepl.engine.autograd.call_sites import calling_frame
from trepl.engine.observers import Kind, Operation
from trepl.engine.rules.type_info import finfo
from trepl.engine.tensor import primitives, wrap
from trepl.engine.tensor.backends import CPU
from trepl.engine.tensor.describe import describe

_NOTHING_COMPARED = (
    "has compared nothing, since no operation has run on a GPU: move the tensors with .cuda()."
    " On the CPU it checks only casts."
)
_DATA_MOVEMENT = (*TRANSFERS, "gather", "scatter", "sort")
# In ulps: CUDA's error bound for erfc and pow, plus libm's.
_FUNCTION_ERROR = 16
_LONG_SUM_ERROR = 4096
_PERTURBATIONS = 4


def _memory_of(view: View) -> Array:
    """The memory from a view's first element to its last, fetched without running any kernel."""
    return primitives.to_host(view.restride((span(view.shape, view.strides),), (1,)))


class _Snapshot:
    """Host copies of a call's operands, taken before the GPU runs: an output may be read too."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._memory = {view: _memory_of(view) for view in (*call.inputs, *call.outputs)}

    def replay(self, widen: Callable[[Array], Array] | None = None) -> tuple[Any, list[Array]]:
        """What the CPU returns, and the memory of each output.

        `widen` turns each operand's floats into float64, in which the call is then made.
        """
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

        arguments = {
            key: tree_map(partial(on_cpu, is_written=is_output(key)), each)
            for key, each in self._call.arguments.items()
        }
        is_shell = isinstance(self._call.backend, ShellBackend)
        returned = getattr(shell_backend(CPU) if is_shell else CPU, self._call.name)(**arguments)
        return returned, [_memory_of(view) for view in outputs]


class _Verifier(Mode):
    label = "verify"
    name = "debug.verify"

    def __init__(self) -> None:
        self._saw_cpu_work = False
        self._compared_or_warned = False
        self._warned_at: set[object] = set()  # A `with` block in a loop warns only once.

    def check_coverage(self, last: bool) -> None:
        super().check_coverage(last)
        detector = self.pytorch_detector
        is_due = (last or self._saw_cpu_work) and not self._compared_or_warned
        if is_due and detector and not detector.has_warned:
            self._compared_or_warned = True
            frame = calling_frame() if detector.name == self.name else None
            location = frame and (frame.f_code.co_filename, frame.f_lineno)
            if location is None or location not in self._warned_at:
                self._warned_at.add(location)
                # Not a warning, which could be made an error: checking only casts is a valid use.
                print(f"{detector.name} {_NOTHING_COMPARED}", file=sys.stderr)
        if last:
            self._saw_cpu_work = self._compared_or_warned = False

    def started(self, operation: Operation) -> None:
        operation.notes[self] = CastCheck(operation)

    def before(self, operation: Operation, call: Call) -> None:
        QUIET.copy().run(operation.notes[self].inspect, call)
        if call.on_gpu and "stream" not in call.arguments:  # The devices' random streams differ.
            call.notes[self] = _Snapshot(call)
            self._compared_or_warned = True
        elif call.inputs and call.name not in TRANSFERS:
            self._saw_cpu_work = True

    def after(self, operation: Operation, call: Call) -> None:
        snapshot = call.notes.get(self)
        if snapshot and (difference := QUIET.copy().run(_difference, call, snapshot)):
            where = f" in the gradient of {operation.name}" * (operation.kind is Kind.GRADIENT)
            reason = f"the GPU and the CPU disagree{where}: {difference}"
            raise VerificationError(reason, operation.name)

    def finished(self, operation: Operation) -> None:
        QUIET.copy().run(operation.notes[self].inspect_data)
        operation.notes[self].warn()


VERIFIER = _Verifier()


def _difference(call: Call, snapshot: _Snapshot) -> str | None:
    returned, expected = snapshot.replay()
    gpu = call.backend.device
    source = f"from the primitive {call.name}"
    if call.name == "download":
        got, wanted = (np.asarray(each, np.float64) for each in (call.result, returned))
        wrong = (call.result != returned) & ~(np.isnan(got) & np.isnan(wanted))
        if not wrong.any():
            return None
        index = first_true(wrong)
        values = call.result[index], returned[index]
        return _mismatch_text(index, call.inputs[0], *values, int(wrong.sum()), source)
    if call.result != returned:
        # Where there are outputs, a back end has declined, and left the work to other primitives.
        return None if expected else f"{call.result} on {gpu} but {returned} on the CPU, {source}"
    # A wrong position explains a wrong value, so integers come first.
    outputs = sorted(enumerate(call.outputs), key=lambda pair: pair[1].dtype.is_floating_point)
    for position, out in outputs:
        got, wanted = _memory_of(out), expected[position]
        wrong = _mismatches(call, snapshot, position, got, wanted)
        if wrong.any():
            (at,) = first_true(wrong)
            shown = out if call.name in ("map", "gather") else _squeezed(out)
            index = _unravel(shown, at)
            return _mismatch_text(index, shown, got[at], wanted[at], int(wrong.sum()), source)
    return None


def _mismatch_text(
    index: tuple[int, ...], view: View, gpu: object, cpu: object, count: int, source: str
) -> str:
    return (
        f"{number_text(gpu)} on {view.storage.backend.device} but {number_text(cpu)} on the CPU "
        f"at {element_text(index)} of {describe(wrap(view))}{others_text(count)}, {source}"
    )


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


def _mismatches(call: Call, snapshot: _Snapshot, position: int, gpu: Array, cpu: Array) -> Array:
    """Which elements of the output at `position` differ beyond rounding."""
    out = call.outputs[position]
    if not out.dtype.is_floating_point:
        return np.asarray(gpu != cpu)
    gpu, cpu = gpu.astype(np.float64), cpu.astype(np.float64)
    differs: Array = (gpu != cpu) & ~(np.isnan(gpu) & np.isnan(cpu))
    if not differs.any() or _is_exact(call):
        return differs

    stored, eps = finfo(out.dtype), _arithmetic_eps(call)
    ulps = _error_ulps(call, out)
    # Rounding may make just one side overflow.
    gpu, cpu = (np.clip(each, stored.min, stored.max) for each in (gpu, cpu))
    gap = np.abs(gpu - cpu)
    allowed = (stored.eps + ulps * eps) * np.maximum(np.abs(cpu), stored.tiny)
    if (differs & ~(gap <= allowed)).any():
        exact = snapshot.replay(lambda memory: memory.astype(np.float64))[1][position]
        allowed += ulps * _sensitivity(snapshot, position, exact, eps)
        allowed += _FUNCTION_ERROR * _cpu_error(out, cpu, exact, eps)
    return np.asarray(differs & ~(gap <= allowed))


def _is_exact(call: Call) -> bool:
    if call.name in ("map", "reduce", "arg_reduce", "scan", "scatter") and call.formula:
        return call.formula in (COPY, MAXIMUM, MINIMUM)
    return call.name in _DATA_MOVEMENT


def _arithmetic_eps(call: Call) -> float:
    floats = [view.dtype for view in call.outputs if view.dtype.is_floating_point]
    return max(finfo(arithmetic_type(element)).eps for element in floats)


def _error_ulps(call: Call, out: View) -> float:
    """The rounding error that one element can accumulate, from the most terms that it can have."""
    if call.name == "map":
        return _FUNCTION_ERROR
    terms = max((max(*view.shape, view.numel // out.numel, 1) for view in call.inputs), default=1)
    return min(_FUNCTION_ERROR + terms / 4, _LONG_SUM_ERROR)


def _sensitivity(snapshot: _Snapshot, position: int, exact: Array, eps: float) -> Array:
    """How far each element moves when the inputs are off by one rounding."""
    generator = np.random.default_rng(0)

    def perturbed(memory: Array) -> Array:
        return memory.astype(np.float64) * (1 + eps * generator.standard_normal(len(memory)))

    moves = [np.abs(snapshot.replay(perturbed)[1][position] - exact) for _ in range(_PERTURBATIONS)]
    return np.asarray(np.nan_to_num(np.max(moves, axis=0), nan=0, posinf=0))


def _cpu_error(out: View, cpu: Array, exact: Array, eps: float) -> float:
    """The CPU's own worst error. Perturbing inputs misses some, such as that of `1 + erf(x)`."""
    finite = np.isfinite(exact) & (np.abs(cpu) < finfo(out.dtype).max)
    errors = eps * np.abs(cpu) if out.dtype is not dtypes.float32 else np.abs(cpu - exact)
    return float(errors.max(initial=0, where=finite))
