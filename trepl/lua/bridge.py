"""Values crossing between Lua and Python. The Lua half is packages/trepl/bridge.lua."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.engine.tensor import Tensor
from trepl.lua.api.memory import pressure
from trepl.lua.api.types import TYPE_OF, LuaObject, as_bytes
from trepl.lua.errors import ArgError

Function = Callable[..., Any]

_SAME_IN_BOTH = frozenset({int, float, bool, bytes, type(None)})
_NEEDS_NO_CONVERSION = frozenset({int, float, bool, type(None), Tensor})
_MAX_NESTING = 100
_EXACT_INTEGERS = 2**53

NEGATIVE_ZERO = object()  # Lua sends this for -0, which lupa would turn into the int 0.


def to_text(string: bytes) -> str:
    return string.decode(errors="surrogateescape")


def to_string(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


class Bridge:
    """Converts arguments and results.

    Lua holds a tensor, a storage or a generator through a proxy, whose metatable is its class.
    Strings are `str` in Python, sequences lists, and other tables dicts. A 0-d tensor is a number
    in Lua, and a boolean tensor a ByteTensor on the same memory.
    """

    def __init__(self, lua: Any, lua_type: Callable[[Any], str | None]) -> None:
        self._lua, self._lua_type = lua, lua_type

    def connect(self, lua_side: Any) -> None:
        """Take the Lua half, which cannot load until Lua can call Python."""
        self._objects, self._box = lua_side[b"objects"], lua_side[b"box"]
        self._item, self._with_signs = lua_side[b"item"], lua_side[b"withSigns"]

    def item(self, table: Any, key: Any) -> Any:
        """`table[key]`, still as a Lua value."""
        value = self._item(table, key)
        return -0.0 if value is NEGATIVE_ZERO else value

    def export(self, function: Function) -> Function:
        """`function` for Lua.

        It returns True for its first argument, a class and an object to box, or None and values.
        """
        incoming, outgoing = self.from_lua, self.to_lua

        def call(*arguments: Any) -> Any:
            if _NEEDS_NO_CONVERSION.issuperset(map(type, arguments)):
                result = function(*arguments)
            else:
                result = function(*map(incoming, arguments))
            kind = type(result)
            if kind in _SAME_IN_BOTH:
                return None, result
            if kind is Tensor:
                source = arguments[0] if arguments else None
                return result is source or self._tensor(result, source)
            if kind is str:
                return None, to_string(result)
            return None, *map(outgoing, result if isinstance(result, tuple) else (result,))

        call.__wrapped__ = function  # type: ignore[attr-defined]
        return call

    def _tensor(self, tensor: Tensor, source: object = None) -> tuple[bytes | None, Any]:
        view = tensor._view
        if not view.shape:
            return None, tensor.item()
        if view.dtype is dtypes.bool:
            return self._tensor(as_bytes(tensor), source)
        if view.dtype._is_shell:
            raise ArgError(f"Lua has no tensors of {view.dtype._name}; cast it with to() first")
        shared = type(source) is Tensor and source._view.storage is view.storage
        pressure.add(0 if shared else view.numel * view.dtype.itemsize)
        if tensor._node is not None:
            tensor = tensor.detach()
        return TYPE_OF[view.dtype, view.storage.backend.device.type].lua_name, tensor

    def to_lua(self, value: Any, exactly: bool = False) -> Any:
        """Lua's numbers are doubles. With `exactly`, an int that would round is an error."""
        if isinstance(value, int) and abs(value) > _EXACT_INTEGERS:
            if exactly and (abs(value) > sys.float_info.max or float(value) != value):
                raise ArgError("Lua would round an integer above 2^53; pass a float or a string")
            return float(value)
        if isinstance(value, Tensor):
            name, content = self._tensor(value)
            return self._box(name, content) if name else content
        if isinstance(value, LuaObject):
            pressure.add(0)
            return self._box(to_string(value.lua_class), value)
        if isinstance(value, str):
            return to_string(value)
        if isinstance(value, np.generic):
            return self.to_lua(value.item(), exactly)
        if isinstance(value, list | tuple):
            return self._lua.table_from([self.to_lua(item, exactly) for item in value])
        if isinstance(value, dict):
            return self._lua.table_from(
                {self.to_lua(k, exactly): self.to_lua(v, exactly) for k, v in value.items()}
            )
        return value

    def from_lua(self, value: Any, depth: int = 0, memo: dict[str, Any] | None = None) -> Any:
        if type(value) in _NEEDS_NO_CONVERSION:
            return value
        if type(value) is bytes:
            return to_text(value)
        if value is NEGATIVE_ZERO:
            return -0.0
        kind = self._lua_type(value)
        if kind == "userdata":
            proxied = self._objects[value]
            return value if proxied is None else proxied
        if kind != "table":
            return value
        if depth > _MAX_NESTING:
            raise ArgError(f"a table contains itself, or is nested more than {_MAX_NESTING} deep")
        if memo is None:
            return self._from_table(value, depth, {})
        address = repr(value)  # A table may hold one row a million times.
        if address not in memo:
            memo[address] = self._from_table(value, depth, memo)
        return memo[address]

    def _from_table(self, value: Any, depth: int, memo: dict[str, Any]) -> Any:
        items = {
            to_text(key) if type(key) is bytes else key: (
                item if type(item) in _NEEDS_NO_CONVERSION else self.from_lua(item, depth + 1, memo)
            )
            for key, item in self._with_signs(value).items()
        }
        try:
            return [items[position] for position in range(1, len(items) + 1)]
        except KeyError:
            return items
