"""lua-cjson, on Python's `json`. Its settings are kept in packages/cjson/init.lua."""

import json
import math
from typing import Any

from trepl.lua.api.types import described
from trepl.lua.errors import ArgError
from trepl.lua.libraries.arguments import checked


class _Null:
    def __str__(self) -> str:
        return "userdata: NULL"


_NULL = _Null()  # A table cannot hold nil.


def _with_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_nulls(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_nulls(item) for item in value]
    return _NULL if value is None else value


def _decode(text: str) -> Any:
    try:
        return _with_nulls(json.loads(text.removeprefix("\ufeff"), parse_int=float, strict=False))
    except (json.JSONDecodeError, RecursionError) as error:
        raise ArgError(f"this is not valid JSON: {error}") from None


def _number(value: float, settings: dict[str, Any]) -> float | None:
    if math.isfinite(value):
        rounded: float = json.loads(f"{value:.{settings['precision']}g}")
        return rounded
    if not settings["invalidNumbers"]:
        raise ArgError(f"JSON has no {value}; see cjson.encode_invalid_numbers")
    return None if settings["invalidNumbers"] == "null" else value


def _table(table: dict[Any, Any], settings: dict[str, Any]) -> Any:
    """One with gaps between its positions is an array with nulls, unless it is too sparse."""
    if all(type(key) is int and key > 0 for key in table):
        length = max(table)
        if not settings["ratio"] or length <= max(len(table) * settings["ratio"], settings["safe"]):
            return [_for_json(table.get(index), settings) for index in range(1, length + 1)]
        if not settings["convert"]:
            raise ArgError("the array is excessively sparse; see cjson.encode_sparse_array")
    if others := [key for key in table if type(key) not in (str, int, float)]:
        raise ArgError(f"a key must be a number or a string: got {described(others[0])}")
    return {
        key if isinstance(key, str) else described(key): _for_json(item, settings)
        for key, item in table.items()
    }


def _for_json(value: Any, settings: dict[str, Any]) -> Any:
    match value:
        case None | _Null():
            return None
        case bool() | str():
            return value
        case int() | float():
            return _number(value, settings)
        case list():
            return [_for_json(item, settings) for item in value] or {}
        case dict():
            return _table(value, settings)
    raise ArgError(f"JSON cannot hold {described(value)}")


def _encode(settings: dict[str, Any], value: Any = None) -> str:
    text = json.dumps(_for_json(value, settings), ensure_ascii=False, separators=(",", ":"))
    return text.replace("/", "\\/")


FUNCTIONS = {"decode": checked(_decode), "encode": _encode, "null": lambda: _NULL}
