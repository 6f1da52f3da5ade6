"""Watches one run of a definition, and writes its record. See Note [record and replay]."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import get_ident
from typing import Any

import numpy as np

from trepl import native
from trepl.core.replay.builder import Builder, Unrecordable
from trepl.core.replay.doors import Policy
from trepl.core.replay.hooks import recorders
from trepl.core.replay.program import Memory, Op, Operand, Program
from trepl.core.replay.schemas import Field, descriptions, slots_of
from trepl.core.replay.symbols import Symbol, concrete
from trepl.core.view import Storage, View

_MAX_INSTRUCTIONS = 20_000
_MAX_CONSTANT_ARRAY = 1 << 16  # Bytes.
_MAX_WASTED_WORK = (
    1 << 18
)  # Bytes that a replay may pass over before it finds that a count differs.
_VARIES = object()
_OWN_MODULES = ("trepl.", "contextlib", "functools")

# Called with each refusal's reason. For tests, and for finding out why an operation is slow.
refusal_listeners: list[Callable[[str], object]] = []


class Recorder:
    """The extension makes one, runs the definition on what `start` gives, and then calls `finish`.

    `inputs` are the first registers: the key's objects, and the numbers that were left out of it.
    `earlier` keeps those numbers from one recording of the key to the next.
    """

    def __init__(
        self, policy: Policy, inputs: Sequence[Any], values: tuple[Any, ...], earlier: list[object]
    ) -> None:
        self.thread: int | None = get_ident()  # None while a host call runs.
        self.created: list[object] = []
        self._policy, self._values = policy, values
        self._program = Program(len(inputs))
        self._registers: dict[int, int] = {}
        self._before: list[tuple[Any, dict[str, Field], list[Any]]] = []
        self._buffers: dict[int, int] = {}  # Of the new storages, by serial number.
        self._bases: dict[int, int] = {}  # The same, as a launch takes them.
        self._slots: dict[tuple[int, str], Any] = {}
        self._touched: set[int] = set()  # The ids of the storages that kernels have been given.
        self._has_touched_borrowed = False
        self._allocated = self._work = 0
        numbers = []
        for register, each in enumerate(inputs):
            if type(each) in (int, float):
                numbers.append(Symbol(self._program, register, each, True))
                continue
            self._registers[id(each)] = register
            description = descriptions.get(type(each))
            fields = description.fields[policy.reach] if description else {}
            self._before.append((each, fields, _contents(each, fields)))
        self._earlier, self._caller = earlier, 0
        self._seen = [
            old if repr(old) == repr(new.value) else _VARIES
            for old, new in zip(earlier or [each.value for each in numbers], numbers, strict=True)
        ]
        # A number is guarded, which is quicker, until it has been seen to change.
        pairs = zip(self._seen, numbers, strict=True)
        self._numbers = [new if old is _VARIES else new.fixed() for old, new in pairs]

    def start(self) -> tuple[Any, ...]:
        values, self._values = self._values, ()
        self._caller = id(sys._getframe().f_back)
        if Symbol not in map(type, self._numbers):
            return values
        return tuple(_substituted(values, self._policy.varying, iter(self._numbers)))

    def finish(self, result: Any) -> tuple[Any, native.extension.Record | None]:
        """The result for the caller, and the record if there is one."""
        record, self._earlier[:] = None, self._seen
        try:
            if self._program.is_open and self in recorders:
                record = self._assemble(result)
        except Unrecordable as obstacle:
            self.refuse(str(obstacle))
        except RecursionError:
            self.refuse("its result is nested too deeply")
        self.abandon()
        return concrete(result), record

    def abandon(self, error: BaseException | None = None) -> None:
        """End the recording, and put numbers wherever the call has left symbols."""
        self._program.is_open = False
        if self in recorders:
            recorders.remove(self)
        self._replace_symbols()

    def _replace_symbols(self) -> None:
        while self.created:
            owner = self.created.pop()
            for name in slots_of(type(owner)):
                if type(content := getattr(owner, name, None)) in (Symbol, tuple):
                    setattr(owner, name, concrete(content))

    def refuse(self, reason: str) -> None:
        if not self._program.is_open:
            return
        self._program.is_open = False
        self._before.clear()  # Or backward could not free its saved tensors.
        self._registers.clear()
        self._replace_symbols()
        for listener in refusal_listeners:
            listener(reason)

    def _assemble(self, result: Any) -> native.extension.Record:
        program = self._program
        builder = Builder(program, self._registers, self._buffers, self.created)
        returned = builder.build(result)
        changes = [
            (self._registers[id(owner)], slots_of(type(owner))[name], builder.build(value))
            for owner, fields, before in self._before
            for name, value in _changes(owner, fields, before)
        ]
        if program.obstacle:
            raise Unrecordable(program.obstacle)
        if not (builder.has_met_objects or program.has_effects or self._policy.is_query):
            raise Unrecordable("it makes no tensor and writes to none")
        has_counts = any(type(each.value) is not bool for each in program.guards_on_elements)
        if has_counts and self._work > _MAX_WASTED_WORK:
            raise Unrecordable("it is large, and depends on its elements' values")
        for change in changes:
            program.store(Op.SET, *change)
        return program.assemble(returned)

    # What the hooks report.

    def enter_operation(self) -> None:
        """A finaliser, a signal handler or a debugger may call one: that is no part of this."""
        frame = sys._getframe(1)
        while self._program.is_open and (outer := frame.f_back) and id(outer) != self._caller:
            if not str(frame.f_globals.get("__name__")).startswith(_OWN_MODULES):
                self.refuse("other code has interrupted it")
            frame = outer

    def read_slot(self, owner: object, name: str) -> Any:
        register = self._registers.get(id(owner))
        if register is None:
            return getattr(owner, name)
        if (register, name) not in self._slots:
            offset, value = slots_of(type(owner))[name], concrete(getattr(owner, name))
            self._slots[register, name] = self._program.slot_symbol(register, offset, value)
        return self._slots[register, name]

    def bump_version(self, storage: Storage) -> None:
        """Called before it happens. A new storage's version is the same in every replay."""
        if (register := self._registers.get(id(storage))) is not None:
            self._slots[register, "_version"] = self.read_slot(storage, "_version") + 1
            self._program.begin_effects()
            slot, one = slots_of(Storage)["_version"], self._program.constant(1)
            self._program.store(Op.INCREMENT, register, slot, one)
        elif storage.serial not in self._buffers:
            self.refuse("it writes to a storage that is neither an argument's nor its own")

    def allocated(self, storage: Storage) -> None:
        program, kind = self._program, type(storage._buffer)
        is_inline = kind is native.extension.HostBuffer
        buffer = program.allocate(None if is_inline else storage.backend.new_buffer, storage.nbytes)
        self._buffers[storage.serial] = base = buffer
        if kind.__base__ is not native.extension.Buffer:  # Only a storage can find its address.
            base = Builder(program, {}, self._buffers).build(storage)
            program.free_early(base)
        self._bases[storage.serial] = base
        self._allocated += storage.nbytes
        if self._allocated > self._policy.max_bytes:
            self.refuse("it allocates too much")

    def launch(self, launch: object, operands: tuple[Any, ...]) -> list[Any]:
        program = self._program
        if self.thread and program.is_open:
            program.launch(launch, [*map(self._memory, operands)])
            if len(program) > _MAX_INSTRUCTIONS:
                self.refuse("it is too long")
        return [*map(_concrete_operand, operands)]

    def address(self, view: View, value: int) -> Any:
        program = self._program
        return program.address_symbol(self._memory(view), value) if program.is_open else value

    def read(self, view: View, load: Callable[[View], Any], may_vary: bool) -> Any:
        """The one element of `view`, as `load` gives it. For a query it always may vary."""
        program, code = self._program, view.dtype._struct_code
        with self._paused():
            value = load(_concrete_operand(view))
        if code and view.storage.backend.device.type == "cpu":
            # An argument's element is read before any launch, so that a guard may follow a write.
            storage = view.storage
            may_be_written = id(storage) in self._touched or self._has_touched_borrowed
            is_early = id(view) in self._registers and not (may_be_written or storage.borrowed)
            symbol = program.element_symbol(self._memory(view), code, value, is_early)
        else:
            symbol = Symbol(program, program.call(load, self._arguments([view])), value, False)
        return symbol if program.is_open and (may_vary or self._policy.is_query) else symbol.fixed()

    @contextmanager
    def host_call(
        self, function: Callable[..., Any], args: Sequence[Any], has_effects: bool
    ) -> Iterator[list[Any]]:
        if has_effects:
            self._program.begin_effects()
        self._program.call(function, self._arguments(args), is_pure=False)
        with self._paused():
            yield [*map(_concrete_operand, args)]

    @contextmanager
    def _paused(self) -> Iterator[None]:
        thread, self.thread = self.thread, None
        try:
            yield
        finally:
            self.thread = thread

    def _arguments(self, args: Sequence[Any]) -> list[Operand]:
        for each in args:
            if type(each) is View:
                self._touch(each.storage)
        builder = Builder(self._program, self._registers, self._buffers)
        try:
            return [
                self._program.constant(each.copy())
                if _is_small_array(each)
                else builder.build(each)
                for each in args
            ]
        except Unrecordable as obstacle:
            self.refuse(str(obstacle))
            return []

    def _touch(self, storage: Storage) -> None:
        self._touched.add(id(storage))
        self._has_touched_borrowed |= storage.borrowed  # It may cover any other storage.

    def _memory(self, operand: Any) -> Memory:
        program = self._program
        if type(operand) is not View:
            return program.number(operand), program.none, 0, 0
        itemsize, storage = operand.dtype.itemsize, operand.storage
        offset: Any = operand._offset
        self._touch(storage)
        self._work += itemsize * operand.numel
        if (base := self._registers.get(id(operand))) is not None:
            return base, program.none, itemsize, 0
        base = self._registers.get(id(storage), self._bases.get(storage.serial))
        if base is None:
            self.refuse("it uses a storage that is neither an argument's nor its own")
            base = program.none
        if type(offset) is Symbol:
            return base, program.number(offset), itemsize, 0
        return base, program.none, itemsize, offset * itemsize


def _contents(owner: Any, fields: dict[str, Field]) -> list[Any]:
    if type(owner) is dict:
        return [*owner, *owner.values()]
    return [*owner] if type(owner) is list else [getattr(owner, name) for name in fields]


def _changes(owner: Any, fields: dict[str, Field], before: list[Any]) -> Iterator[tuple[str, Any]]:
    """The slots of an argument's object that the call has set, with their new values."""
    after = _contents(owner, fields)
    if len(after) == len(before) and not any(map(operator.is_not, after, before)):
        return
    if not fields:
        raise Unrecordable("it changes a list or a dict that it was given")
    for (name, kind), old, new in zip(fields.items(), before, after, strict=True):
        if new is not old:
            if kind not in (Field.KEYED, Field.WEAK):
                raise Unrecordable(f"it sets {type(owner).__name__}.{name}")
            yield name, new


def _substituted(value: Any, varying: Any, numbers: Iterator[Any]) -> Any:
    """`value` with the next of `numbers` for each varying one, in the order of key.c."""
    kind = type(value)
    if kind in varying:
        return next(numbers)
    if kind is slice:
        return slice(*_substituted((value.start, value.stop, value.step), varying, numbers))
    if kind in (tuple, list):
        return kind([_substituted(each, varying, numbers) for each in value])
    return value


def _concrete_operand(operand: Any) -> Any:
    if type(operand) is not View:
        return concrete(operand)
    offset: Any = operand._offset
    if type(offset) is not Symbol:
        return operand
    return View(operand.storage, operand.dtype, operand.shape, operand.strides, offset.value)


def _is_small_array(value: object) -> bool:
    """An array is made from the key alone, since reading any tensor into one refuses."""
    return type(value) is np.ndarray and value.nbytes <= _MAX_CONSTANT_ARRAY
