"""An unpickler that runs no code from the file.

Python's own is unsafe even with `find_class` overridden: it sets any attribute of any object, and
allocates whatever an index claims. This one follows `pickletools`' parse, and does only what is
below.
"""

from __future__ import annotations

import pickletools
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any

from trepl.formats.binary import BoundedReader
from trepl.formats.checkpoint import allowlist
from trepl.formats.errors import FileFormatError, damaged

_LITERALS = {
    "BININT", "BININT1", "BININT2", "INT", "LONG", "LONG1", "LONG4", "BINFLOAT", "BINUNICODE",
    "SHORT_BINUNICODE", "BINUNICODE8", "BINBYTES", "SHORT_BINBYTES", "BINBYTES8", "BYTEARRAY8",
}  # fmt: skip
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_EMPTY = {"EMPTY_LIST": list, "EMPTY_DICT": dict, "EMPTY_SET": set}
# How many items each takes from the stack. Those that are not here take all since the mark.
_COUNTS = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3, "APPEND": 1, "SETITEM": 2}
_CONTAINERS = (list, tuple, dict, set, frozenset)
_COPIES_PER_STEP = 16


class WeightsOnlyUnpickler:
    def __init__(
        self,
        file: BoundedReader,
        persistent_load: Callable[[Any], object],
        trusted: Sequence[allowlist.Trusted],
        encoding: str,
    ) -> None:
        self._file, self._persistent_load = file, persistent_load
        self._trusted, self._encoding = trusted, encoding
        self._trusted_ids = {id(allowlist.unwrap(entry)) for entry in trusted}
        self._stack: list[Any] = []
        self._metastack: list[list[Any]] = []
        self._memo: dict[int, Any] = {}
        self._start, self._copied = file.tell(), 0

    def load(self) -> Any:
        for opcode, argument, _ in pickletools.genops(self._file):  # type: ignore[arg-type]
            self._step(opcode.name, argument)
        return self._stack.pop()

    def _step(self, code: str, argument: Any) -> None:
        stack = self._stack
        if code in _LITERALS:
            stack.append(argument)
        elif code in ("BINPUT", "LONG_BINPUT", "MEMOIZE"):
            self._memo[len(self._memo) if argument is None else argument] = stack[-1]
        elif code in ("BINGET", "LONG_BINGET"):
            stack.append(self._memo[argument])
        elif code == "MARK":
            self._metastack.append(stack)
            self._stack = []
        elif code in _CONSTANTS:
            stack.append(_CONSTANTS[code])
        elif code in _EMPTY:
            stack.append(_EMPTY[code]())
        elif code in ("SHORT_BINSTRING", "BINSTRING"):  # Python 2's strings.
            raw = argument.encode("latin1")
            stack.append(raw if self._encoding == "bytes" else raw.decode(self._encoding))
        elif code in ("GLOBAL", "STACK_GLOBAL"):
            module, name = argument.split(" ") if argument else self._pop(2)
            if type(module) is not str or type(name) is not str:
                raise damaged("expected a name")
            stack.append(allowlist.find(module, name, self._trusted))
        elif code == "BINPERSID":
            stack.append(self._persistent_load(stack.pop()))
        elif code in ("REDUCE", "NEWOBJ"):
            function, arguments = self._pop(2)
            stack.append(self._call(function, arguments, new=code == "NEWOBJ"))
        elif code == "BUILD":
            state = stack.pop()
            self._set_state(stack[-1], state)
        elif code not in ("PROTO", "FRAME", "STOP"):
            self._build_container(code)

    def _pop(self, count: int | None) -> list[Any]:
        if count is None:
            items, self._stack = self._stack, self._metastack.pop()
            return items
        return [self._stack.pop() for _ in range(count)][::-1]

    def _build_container(self, code: str) -> None:
        if code.startswith("TUPLE"):
            items = self._pop(_COUNTS.get(code))
            self._stack.append(tuple(items))
        elif code in ("APPEND", "APPENDS"):
            items = self._pop(_COUNTS.get(code))
            self._top(list).extend(items)
        elif code in ("SETITEM", "SETITEMS"):
            items = self._pop(_COUNTS.get(code))
            target = self._top(dict)
            for key, value in zip(items[::2], items[1::2], strict=True):
                target[allowlist.check_key(key)] = value
        elif code == "ADDITEMS":
            items = self._pop(None)
            self._top(set).update(map(allowlist.check_key, items))
        elif code == "FROZENSET":
            items = self._pop(None)
            self._stack.append(allowlist.BUILDERS[frozenset](items))
        else:
            raise FileFormatError(f"weights_only refuses pickle's {code} instruction")

    def _top(self, kind: type) -> Any:
        top = self._stack[-1]
        if not isinstance(top, kind) and id(type(top)) not in self._trusted_ids:
            raise damaged(f"expected a {kind.__name__}")
        return top

    def _count_copies(self, arguments: Any, depth: int = 3) -> None:
        """Copying one large, memoised list over and over would fill the memory."""
        for each in arguments:
            if isinstance(each, (*_CONTAINERS, str, bytes, bytearray)):
                self._copied += len(each)
                if self._copied > _COPIES_PER_STEP * (self._file.tell() - self._start):
                    raise damaged("it would make far more than it holds")
                if depth > 1 and isinstance(each, tuple):
                    self._count_copies(each, depth - 1)

    def _call(self, function: Any, arguments: Any, new: bool) -> Any:
        if type(arguments) is not tuple or not callable(function):
            raise damaged("expected a function and its arguments")
        self._count_copies([arguments])
        if function in allowlist.BUILDERS:
            return allowlist.BUILDERS[function](*arguments)
        if id(function) not in self._trusted_ids:
            raise FileFormatError(f"weights_only refuses to call {function!r:.200}")
        return function.__new__(function, *arguments) if new else function(*arguments)

    def _set_state(self, target: Any, state: Any) -> None:
        self._count_copies([state])
        if type(target) is OrderedDict:  # A state_dict keeps its `_metadata` so.
            if any(hasattr(OrderedDict, name) for name in dict.keys(state)):
                raise damaged("an attribute hides a method")
            vars(target).update(state)
        elif id(type(target)) not in self._trusted_ids:
            kind = f"{type(target).__module__}.{type(target).__qualname__}"
            raise FileFormatError(f"weights_only refuses to set the state of a {kind}")
        elif hasattr(type(target), "__setstate__"):
            target.__setstate__(state)
        else:
            attributes, slots = state if isinstance(state, tuple) else (state, {})
            if attributes:
                vars(target).update(attributes)
            for name, value in slots.items():
                setattr(target, name, value)
