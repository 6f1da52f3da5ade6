"""The classes that may be in a key or in a replay's result, and which of their fields count."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from enum import Enum, IntEnum, auto
from functools import cache
from typing import Any, NamedTuple

from trepl import native

Call = tuple[Any, ...]  # A function, then its arguments.


class Field(IntEnum):
    """How a slot counts in a key. key.c has the same list."""

    KEYED = 0  # Its value does, and a change of it is replayed.
    WEAK = 1  # Likewise, for what a weak reference leads to.
    PRESENCE = 2  # Only whether it is None. The code that reads further must `refuse`.
    EMPTY = 3  # There is no key unless it is None or an empty dict.
    RELATIVE = 4  # Its difference from the first such integer in the call.


class Reach(Enum):
    """How far a key follows an operation's arguments."""

    OPERANDS = auto()
    CLOSURES = auto()  # Also into functions, which must be trepl's own.
    GRAPH = auto()  # Also into the fields that `describe` is given as `graph`.


class Description(NamedTuple):
    fields: dict[Reach, dict[str, Field]]
    per_object: Mapping[str, Call]
    per_call: Mapping[str, Call]
    reset: tuple[str, ...]
    is_built: bool


descriptions: dict[type, Description] = {}
constant_types: set[type] = set()
native_schemas = (
    {reach: native.extension.Schema(reach is not Reach.OPERANDS) for reach in Reach}
    if native.is_available
    else {}
)


def describe(
    cls: type,
    fields: Mapping[str, Field] = {},
    *,
    graph: Mapping[str, Field] = {},
    usual: Mapping[str, object] = {},
    per_object: Mapping[str, Call] = {},
    per_call: Mapping[str, Call] = {},
    reset: tuple[str, ...] = (),
    is_built: bool = True,
) -> None:
    """Let instances of exactly this class be in keys, and be built by replays.

    A field whose `usual` value is not None is flattened faster if that is given. In a new instance
    the slots in `per_object` and `per_call` get the result of a call, and those in `reset` None.
    Unless it `is_built`, one that is no argument is a global, which the record keeps.
    """
    by_reach = {reach: {**fields, **(graph if reach is Reach.GRAPH else {})} for reach in Reach}
    descriptions[cls] = Description(by_reach, per_object, per_call, reset, is_built)
    for reach, schema in native_schemas.items():
        schema.add(cls, [(name, kind, usual.get(name)) for name, kind in by_reach[reach].items()])


def describe_constants(*classes: type) -> None:
    """Instances of these never change, and a key holds their identity."""
    constant_types.update(classes)
    for schema in native_schemas.values():
        for cls in classes:
            schema.add(cls, None)


def _find_slots(cls: type) -> dict[str, int]:
    names = [name for base in cls.__mro__ for name in vars(base).get("__slots__", ())]
    return {name: native.extension.slot_offset(cls, name) for name in names if name[:2] != "__"}


# Where each of an instance's slots is in its memory.
slots_of: Callable[[type], dict[str, int]] = cache(_find_slots)

describe_constants(type(None), type(...), bool, type)
if native.is_available:
    describe_constants(native.extension.operation)
