"""The mode that repeats each GPU primitive on the CPU."""

import sys

import numpy as np

from trepl.core.arrays import QUIET
from trepl.core.errors import VerificationError
from trepl.core.view import View
from trepl.debug import casts
from trepl.debug.calls import TRANSFERS, Call
from trepl.debug.elements import element_text, first_true, number_text, others_text
from trepl.debug.mirror import Mirror, stretch_of
from trepl.debug.modes import Mode
from trepl.debug.tolerance import disagreements
from trepl.engine.autograd.forward_lines import calling_frame
from trepl.engine.tensor import wrap
from trepl.engine.tensor.describe import describe
from trepl.engine.tensor.observers import Kind, Operation

_NOTHING_COMPARED = (
    "has compared nothing, since no operation has run on a GPU: move the tensors with .cuda()."
    " On the CPU it checks only casts."
)


class _Verifier(Mode):
    label = "verify"
    name = "debug.verify"

    def __init__(self) -> None:
        self._cpu_has_worked = False
        self._settled = False  # It has compared something, or said that it has not.
        self._told: set[object] = set()  # The places of blocks, which may be in loops.

    def review(self, last: bool) -> None:
        super().review(last)
        lookout = self.lookout
        if lookout and (last or self._cpu_has_worked) and not (self._settled or lookout.has_spoken):
            self._settled = True
            frame = calling_frame() if lookout.name == self.name else None
            place = frame and (frame.f_code.co_filename, frame.f_lineno)
            if place is None or place not in self._told:
                self._told.add(place)
                # No warning, which could be made an error: finding casts is a fair use of the mode.
                print(f"{lookout.name} {_NOTHING_COMPARED}", file=sys.stderr)
        if last:
            self._cpu_has_worked = self._settled = False

    def started(self, operation: Operation) -> None:
        operation.notes[self] = casts.CastWatch(operation)

    def before(self, operation: Operation, call: Call) -> None:
        QUIET.copy().run(operation.notes[self].inspect, call)
        if call.on_gpu and "stream" not in call.arguments:  # The devices' random streams differ.
            call.notes[self] = Mirror(call)
            self._settled = True
        elif call.inputs and call.name not in TRANSFERS:
            self._cpu_has_worked = True

    def after(self, operation: Operation, call: Call) -> None:
        mirror = call.notes.get(self)
        if mirror and (difference := QUIET.copy().run(_difference, call, mirror)):
            where = f" in the gradient of {operation.name}" * (operation.kind is Kind.GRADIENT)
            reason = f"the GPU and the CPU disagree{where}: {difference}"
            raise VerificationError(reason, operation.name)

    def finished(self, operation: Operation) -> None:
        QUIET.copy().run(operation.notes[self].inspect_data)
        operation.notes[self].warn()


VERIFIER = _Verifier()


def _difference(call: Call, mirror: Mirror) -> str | None:
    returned, expected = mirror.replay()
    gpu = call.backend.device
    source = f"from the primitive {call.name}"
    if call.name == "download":
        got, wanted = (np.asarray(each, np.float64) for each in (call.result, returned))
        wrong = (call.result != returned) & ~(np.isnan(got) & np.isnan(wanted))
        if not wrong.any():
            return None
        index = first_true(wrong)
        values = call.result[index], returned[index]
        return _text(index, call.inputs[0], *values, int(wrong.sum()), source)
    if call.result != returned:
        # Where there are outputs, a back end has declined, and left the work to other primitives.
        return None if expected else f"{call.result} on {gpu} but {returned} on the CPU, {source}"
    # A wrong position explains a wrong value, so integers come first.
    outputs = sorted(enumerate(call.outputs), key=lambda pair: pair[1].dtype.is_floating_point)
    for position, out in outputs:
        got, wanted = stretch_of(out), expected[position]
        wrong = disagreements(call, mirror, position, got, wanted)
        if wrong.any():
            (at,) = first_true(wrong)
            shown = out if call.name in ("map", "gather") else _squeezed(out)
            return _text(_index(shown, at), shown, got[at], wanted[at], int(wrong.sum()), source)
    return None


def _text(
    index: tuple[int, ...], view: View, gpu: object, cpu: object, count: int, source: str
) -> str:
    return (
        f"{number_text(gpu)} on {view.storage.backend.device} but {number_text(cpu)} on the CPU "
        f"at {element_text(index)} of {describe(wrap(view))}{others_text(count)}, {source}"
    )


def _squeezed(view: View) -> View:
    """Primitives keep reduced dimensions and a batch of one, which the user's result lacks."""
    kept = [dim for dim, size in enumerate(view.shape) if size > 1]
    shape, strides = (tuple(each[dim] for dim in kept) for each in (view.shape, view.strides))
    return view.restride(shape, strides)


def _index(view: View, offset: int) -> tuple[int, ...]:
    """The element that lies this far into a view's stretch."""
    index = [0] * len(view.shape)
    for dim in sorted(range(len(index)), key=view.strides.__getitem__, reverse=True):
        if view.strides[dim]:
            index[dim] = min(offset // view.strides[dim], view.shape[dim] - 1)
            offset -= index[dim] * view.strides[dim]
    return tuple(index)
