"""The mode that repeats each GPU primitive on the CPU, and compares the results."""

import sys
import weakref
from dataclasses import dataclass, field

from trepl.core.arrays import QUIET
from trepl.core.errors import VerificationError
from trepl.debug.calls import Call, NoCpuForm, Snapshot
from trepl.debug.casts import CastCheck
from trepl.debug.modes import Mode
from trepl.engine.autograd.call_sites import calling_frame
from trepl.engine.observers import Kind, Operation

_NOTHING_COMPARED = (
    "has compared nothing, since no operation has run on a GPU: move the tensors with .cuda()."
    " On the CPU it checks only casts."
)


@dataclass
class _State:
    casts: CastCheck
    unchecked: list[Call] = field(default_factory=list)


class _Verifier(Mode):
    label = "verify"
    name = "debug.verify"

    def __init__(self) -> None:
        self._saw_cpu_work = False
        self._compared_or_warned = False
        self._warned_at: set[object] = set()  # A `with` block in a loop warns only once.
        self._unchecked: set[str] = set()

    def check_coverage(self, last: bool) -> None:
        if (last or self._saw_cpu_work) and not self._compared_or_warned:
            self._compared_or_warned = True
            frame = calling_frame() if self.switched_by == self.name else None
            location = frame and (frame.f_code.co_filename, frame.f_lineno)
            if location is None or location not in self._warned_at:
                self._warned_at.add(location)
                self._tell(_NOTHING_COMPARED)
        if last:
            self._saw_cpu_work = self._compared_or_warned = False

    def started(self, operation: Operation) -> None:
        # A cycle would keep its tensors on the GPU.
        operation.notes[self] = _State(CastCheck(weakref.proxy(operation)))

    def before(self, operation: Operation, call: Call) -> None:
        if call.on_gpu and (snapshot := call.snapshot()):
            call.notes[self] = snapshot
            self._compared_or_warned = True
        elif call.inputs and not call.only_loads:
            self._saw_cpu_work = True
        QUIET.copy().run(operation.notes[self].casts.inspect, call)

    def after(self, operation: Operation, call: Call) -> None:
        state: _State = operation.notes[self]
        state.casts.note_results(call)
        if not _compare(operation, call.notes.pop(self, None)):
            state.unchecked.append(call)

    def finished(self, operation: Operation) -> None:
        state: _State = operation.notes[self]
        if state.unchecked:
            whole = state.unchecked[0].enclosing(operation)
            if not (whole and _compare(operation, whole)):
                for name in sorted({call.name for call in state.unchecked} - self._unchecked):
                    self._unchecked.add(name)
                    self._tell(f"does not check {name}, which the CPU cannot repeat.")
        QUIET.copy().run(state.casts.inspect_data)
        state.casts.warn()

    def _tell(self, text: str) -> None:
        """Not a warning, which could be made an error: checking only a part is a valid use."""
        print(self.switched_by, text, file=sys.stderr)


VERIFIER = _Verifier()


def _compare(operation: Operation, snapshot: Snapshot | None) -> bool:
    """Raise if the devices disagree. False if the CPU cannot say."""
    try:
        difference = snapshot and QUIET.copy().run(snapshot.difference)
    except NoCpuForm:
        return False
    if difference:
        where = f" in the gradient of {operation.name}" * (operation.kind is Kind.GRADIENT)
        reason = f"the GPU and the CPU disagree{where}: {difference}"
        raise VerificationError(reason, operation.name)
    return True
