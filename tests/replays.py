"""Comparing a replay with the Python definition, in everything that either leaves behind."""

import contextlib
import functools
import gc
import sys
import types
import warnings
import weakref

import numpy as np

from trepl.core import replay
from trepl.core.replay import doors, recorder
from trepl.core.replay.symbols import Symbol
from trepl.core.view import Storage, View
from trepl.engine.autograd.graph import Node
from trepl.engine.autograd.saved_tensors import SavedNumber, SavedTensor, WriteLog
from trepl.engine.tensor import Tensor, primitives

_WALKED = (Tensor, View, Storage, Node, SavedTensor, SavedNumber, WriteLog)
# Addresses, caches and counters, which differ between any two runs.
_INCIDENTAL = {"_address", "_buffer", "cached", "serial", "sequence_nr", "tied", "_ctx"}


@functools.cache
def _slots(cls):
    members = (pair for base in cls.__mro__ for pair in vars(base).items())
    names = {name for name, each in members if isinstance(each, types.MemberDescriptorType)}
    return sorted(name for name in names - _INCIDENTAL if not name.startswith("__"))


@functools.cache
def _position(code, offset):
    """Several offsets stand for one call, as the interpreter specialises it."""
    return repr((code.co_name, list(code.co_positions())[offset // 2]))


class _Walk:
    def __init__(self, with_elements):
        self.lines, self.objects, self._numbers = [], [], {}
        self._with_elements = with_elements

    def add(self, path, value):
        kind = type(value)
        assert kind is not Symbol, f"a symbol has leaked into {path}"
        if kind is weakref.ref:
            self.add(path, value())
        elif kind is View:  # No program can tell two equal views apart.
            self.add_fields(path, value)
            if self._with_elements:
                self.lines.append((path, primitives.to_host(value).tobytes()))
        elif isinstance(value, _WALKED):
            if id(value) not in self._numbers:
                self._numbers[id(value)] = len(self.objects)
                self.objects.append((f"{kind.__name__} at {path[-60:]}", value))
            self.lines.append((path, kind, self._numbers[id(value)]))
        elif isinstance(value, tuple | list | dict):
            self.lines.append((path, kind, len(value)))
            for place, item in enumerate(value.values() if isinstance(value, dict) else value):
                self.add(f"{path}[{place}]", item)
        elif kind is slice:
            self.add(path, (value.start, value.stop, value.step))
        elif kind is types.FunctionType:
            self.lines.append((path, value.__code__))
            for name, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
                with contextlib.suppress(ValueError):  # The cell is empty.
                    if cell.cell_contents is not value:
                        self.add(f"{path}.{name}", cell.cell_contents)
        elif isinstance(value, np.ndarray):
            self.lines.append((path, value.dtype, value.shape, value.tobytes()))
        else:
            text = repr(value)
            self.lines.append((path, kind, None if " at 0x" in text else text))

    def add_fields(self, path, value):
        for name in _slots(type(value)):
            content = getattr(value, name, "unset")
            self.add(
                f"{path}.{name}",
                _position(*content) if name == "call_site" and content else content,
            )
        for name, content in sorted(getattr(value, "__dict__", {}).items()):
            if name not in _INCIDENTAL:
                self.add(f"{path}.{name}", content)


def snapshot(value, with_elements=True):
    """All that `value` leads to: bits, layouts, versions, the graph, and which objects are one."""
    walk = _Walk(with_elements)
    walk.add("value", value)
    for path, each in walk.objects:  # It grows meanwhile.
        walk.add_fields(path, each)
    nodes = [each for _, each in walk.objects if isinstance(each, Node)]
    order = sorted(range(len(nodes)), key=lambda place: nodes[place].sequence_nr)
    return [*walk.lines, ("the order of the nodes", order)]


def outcome(call, *args, with_elements=True):
    """A snapshot of the result or the error, of the arguments afterwards, and of the warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = call(*args)
        except Exception as error:
            if isinstance(error, AssertionError | NameError) or "misspelt" in str(error):
                raise  # Both runs would agree on a mistake of the test's.
            result = _described(error)
    said = [(each.category, str(each.message), each.filename, each.lineno) for each in caught]
    return snapshot((result, args, said), with_elements)


def has_raised(outcome):
    return any(line[:2] == ("value[0]", str) and "raised " in line[2][:8] for line in outcome)


def _described(error):
    stack, entry = [], error.__traceback__
    while entry:
        if not entry.tb_frame.f_globals.get("__name__", "").startswith(replay.__name__):
            stack.append(f"{entry.tb_frame.f_code.co_name}:{entry.tb_lineno}")
        entry = entry.tb_next
    notes = [*map(str, getattr(error, "__notes__", []))]
    return f"raised {error!r}, with the notes {notes}, in {' '.join(stack)}"


def assert_identical(actual, expected):
    for ours, wanted in zip(actual, expected, strict=False):
        assert ours == wanted, f"replayed: {ours!r:.600}\ndefinition: {wanted!r:.600}"
    assert len(actual) == len(expected)


def assert_as_defined(call, make_arguments=tuple, with_elements=True):
    """`call(*make_arguments())` does the same with the cache as without."""
    outcomes = []
    for context in (replay.suspended, contextlib.nullcontext):
        with replay.suspended():
            arguments = make_arguments()
        with context():
            outcomes.append(outcome(call, *arguments, with_elements=with_elements))
    assert_identical(outcomes[1], outcomes[0])


@contextlib.contextmanager
def recording_at_once():
    """An empty cache, which records each call at its first sighting."""
    doors.reset_cache(sightings=1)
    try:
        yield
    finally:
        doors.reset_cache()


@contextlib.contextmanager
def refusals():
    reasons = []
    recorder.refusal_listeners.append(reasons.append)
    try:
        yield reasons
    finally:
        recorder.refusal_listeners.remove(reasons.append)


@contextlib.contextmanager
def definitions_entered():
    """The names of the operations whose Python runs in this thread within the block."""
    names = []

    def watch(frame, event, _):
        if event == "call" and frame.f_code.co_qualname in _WRAPPERS:
            names.append(frame.f_locals.get("name", frame.f_code.co_name))

    sys.setprofile(watch)
    try:
        yield names
    finally:
        sys.setprofile(None)


_WRAPPERS = {
    "make_operation.<locals>.operation",
    "_define_operator.<locals>.operator",
    "_propagate",
    "_step",
}


def is_replayed(call, *args, **kwargs):
    """Make the call, and say whether it ran without any definition."""
    with definitions_entered() as names:
        call(*args, **kwargs)
    return not names


def live_symbols():
    gc.collect()
    return [each for each in gc.get_objects() if type(each) is Symbol]


def expressions(table):
    """Those of a table, which semicolons and the ends of lines divide."""
    return [each.strip() for line in table.strip().splitlines() for each in line.split(";")]
