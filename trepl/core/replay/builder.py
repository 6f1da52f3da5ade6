"""Writes the instructions that build a call's Python objects again, from the ones that it made."""

from __future__ import annotations

import weakref
from collections.abc import Container, Iterable
from enum import Enum
from types import BuiltinFunctionType, FunctionType
from typing import Any

from trepl.core.replay.program import Op, Operand, Program
from trepl.core.replay.schemas import constant_types, descriptions, slots_of
from trepl.core.replay.symbols import Symbol
from trepl.core.view import Storage

_ATOMS = {int, float, str, range, BuiltinFunctionType}
_UNSET: Any = object()
_IN_PROGRESS = None


class Unrecordable(Exception):
    """Its message says why."""


class Builder:
    """`inputs` has the registers of the arguments' objects by id, and `buffers` those of the new
    storages' memory by serial number. `created` is what `note_new` was told of, in order.
    """

    def __init__(
        self,
        program: Program,
        inputs: dict[int, int],
        buffers: dict[int, int],
        created: Iterable[object] = (),
    ) -> None:
        self._program, self._inputs, self._buffers = program, inputs, buffers
        self._built: dict[int, Operand | None] = {}
        self._checked: set[int] = set()
        self._calls: dict[int, Operand] = {}
        # Also for those that were dropped, so that a counter ends where the definition leaves it.
        self._fresh = {
            id(each): {
                name: self._call(call, False) for name, call in description.per_object.items()
            }
            for each in created
            if (description := descriptions.get(type(each))) and description.per_object
        }
        self.has_met_objects = False

    def build(self, value: Any) -> Operand:
        kind, program = type(value), self._program
        if kind in constant_types or kind in _ATOMS:
            return program.constant(value)
        if kind in descriptions:
            self.has_met_objects = True
            if (register := self._inputs.get(id(value))) is not None:
                return register
            return self._instance(value) if descriptions[kind].is_built else program.constant(value)
        if kind is Symbol:
            return program.number(value)
        if isinstance(value, tuple) and not kind.__dictoffset__:
            items = [*map(self.build, value)]
            is_constant = max(items, default=-1) < 0
            return program.constant(value) if is_constant else program.sequence(kind, items)
        if id(value) in self._inputs:
            raise Unrecordable("it keeps a list or a dict that it was given")
        if kind is list:
            return program.sequence(list, [*map(self.build, value)])
        if kind is dict:
            return program.call(dict, [self.build(tuple(value.items()))] if value else [])
        if kind is weakref.ref and (target := value()) is not None:
            return program.call(weakref.ref, [self.build(target)])
        self._require_constant(value)
        return program.constant(value)

    def _call(self, call: tuple[Any, ...], is_pure: bool = True) -> Operand:
        return self._program.call(
            call[0], [*map(self._program.constant, call[1:])], is_pure=is_pure
        )

    def _instance(self, value: Any) -> Operand:
        kind, program = type(value), self._program
        register = self._built.get(id(value), _UNSET)
        if register is _IN_PROGRESS:  # A cycle: it is made now, and filled when its turn ends.
            register = self._built[id(value)] = program.new(kind, {})
        if register is not _UNSET:
            return register
        self._built[id(value)] = _IN_PROGRESS
        given = self._special_slots(value)
        slots = {}
        for name, offset in slots_of(kind).items():
            if name in given:
                slots[offset] = given[name]
            elif (content := getattr(value, name, _UNSET)) is None:
                slots[offset] = program.none
            elif content is not _UNSET:
                slots[offset] = self.build(content)
        if (register := self._built[id(value)]) is _IN_PROGRESS:
            register = self._built[id(value)] = program.new(kind, slots)
        else:
            for offset, operand in slots.items():
                program.store(Op.SET, register, offset, operand)
        return register

    def _special_slots(self, value: Any) -> dict[str, Operand]:
        """Those that are not copied from the recorded object."""
        kind = type(value)
        description = descriptions[kind]
        given = dict.fromkeys(description.reset, self._program.none)
        if isinstance(value, Storage):
            if value.serial not in self._buffers:
                raise Unrecordable("it uses a storage that is neither an argument's nor its own")
            given["_buffer"] = self._buffers[value.serial]
        elif description.per_object:
            if id(value) not in self._fresh:
                raise Unrecordable(f"it uses a {kind.__name__} that is not in its key")
            given |= self._fresh[id(value)]
        for name, call in description.per_call.items():
            if id(call) not in self._calls:
                self._calls[id(call)] = self._call(call)
            given[name] = self._calls[id(call)]
        if kind.__dictoffset__ and vars(value):
            raise Unrecordable(f"it sets an attribute on a {kind.__name__}")
        return given

    def _require_constant(self, value: Any) -> None:
        """All replays will share it. Most are gradients' closures, which never change a cell."""
        kind = type(value)
        if kind in constant_types or kind in _ATOMS or id(value) in self._checked:
            return
        self._checked.add(id(value))
        for part in _parts_of(value, self._inputs):
            self._require_constant(part)


def _parts_of(value: Any, inputs: Container[int]) -> Iterable[object]:
    kind = type(value)
    if kind is FunctionType:
        cells = [each.cell_contents for each in value.__closure__ or () if _is_filled(each)]
        return [*cells, *(value.__defaults__ or ())]
    if isinstance(value, tuple):
        return value
    if kind in (list, dict) and id(value) not in inputs:
        return [*value, *value.values()] if kind is dict else value
    if kind is slice:
        return value.start, value.stop, value.step
    if isinstance(value, Enum) or (kind is weakref.ref and value() is None):
        return ()
    raise Unrecordable(f"its result holds a {kind.__name__}, in a closure or otherwise")


def _is_filled(cell: Any) -> bool:
    try:
        cell.cell_contents  # noqa: B018
    except ValueError:
        return False
    return True
