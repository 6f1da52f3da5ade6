"""Making a class of one's own a container of pytrees."""

import dataclasses
from collections.abc import Callable, Iterable
from typing import Any

from trepl.core.pytree import (
    SUPPORTED_NODES,
    Context,
    FlattenFn,
    FlattenWithKeysFn,
    GetAttrKey,
    NodeDef,
    UnflattenFn,
    add_node,
    flatten_sequence,
)
from trepl.engine.tensor.size import Size
from trepl.torch.utils._pytree.serialization import CODECS, Codec

add_node(Size, flatten_sequence, lambda items, _: tuple(items))  # Its leaves may become anything.
CODECS[Size] = Codec("torch.Size")


def register_pytree_node(
    cls: type,
    flatten_fn: FlattenFn,
    unflatten_fn: UnflattenFn,
    *,
    serialized_type_name: str | None = None,
    to_dumpable_context: Callable[[Context], Any] | None = None,
    from_dumpable_context: Callable[[Any], Context] | None = None,
    flatten_with_keys_fn: FlattenWithKeysFn | None = None,
) -> None:
    """Make `cls` a container: `flatten_fn(x)` gives the two arguments of `unflatten_fn`.

    Those are the children and a context. Paths need `flatten_with_keys_fn`, which pairs each child
    with a key. `treespec_dumps` needs the name, and converters if JSON cannot hold the context.
    """
    if cls in SUPPORTED_NODES:
        raise ValueError(f"{cls} is already registered as pytree node")
    converters = [each for each in (to_dumpable_context, from_dumpable_context) if each]
    if len(converters) == 1:
        raise ValueError("give both to_dumpable_context and from_dumpable_context, or neither")
    SUPPORTED_NODES[cls] = NodeDef(cls, flatten_fn, unflatten_fn, flatten_with_keys_fn)
    if serialized_type_name is not None:
        CODECS[cls] = Codec(serialized_type_name, *converters)


def _deregister_pytree_node(cls: type) -> None:
    del SUPPORTED_NODES[cls]
    CODECS.pop(cls, None)


def register_dataclass(
    cls: type,
    *,
    field_names: list[str] | None = None,
    drop_field_names: list[str] | None = None,
    serialized_type_name: str | None = None,
) -> None:
    """Make a class a container of the fields that its constructor takes, but for those set to None.

    A class that is no dataclass must list its `field_names`. Dropped fields return to defaults.
    """
    names = _field_names(cls, field_names, drop_field_names or [])

    def flatten(instance: Any) -> tuple[list[Any], Context]:
        present = [name for name in names if getattr(instance, name) is not None]
        absent = [name for name in names if name not in present]
        return [getattr(instance, name) for name in present], [present, absent]

    def unflatten(values: Iterable[Any], context: Context) -> Any:
        present, absent = context
        return cls(**dict(zip(present, values, strict=True)), **dict.fromkeys(absent))

    add_node(cls, flatten, unflatten, lambda instance: map(GetAttrKey, flatten(instance)[1][0]))
    if serialized_type_name is not None:
        CODECS[cls] = Codec(serialized_type_name)


def _field_names(cls: type, given: list[str] | None, dropped: list[str]) -> list[str]:
    if not dataclasses.is_dataclass(cls):
        if given is None:
            raise ValueError(f"{cls} is not a dataclass, so field_names must list its fields")
        return given
    fields = [field.name for field in dataclasses.fields(cls) if field.init]
    if given is None:
        return fields
    if wrong := set(given) ^ (set(fields) - set(dropped)):
        raise ValueError(
            f"each field of {cls} must be in either field_names or drop_field_names, and nothing "
            f"else: see {sorted(wrong)}"
        )
    return given


@dataclasses.dataclass(frozen=True)
class ConstantNode:
    value: Any


def register_constant(cls: type) -> None:
    """Make instances part of a tree's structure, with no leaves. They must compare by value."""
    if cls.__eq__ is object.__eq__ or cls.__hash__ is None:  # type: ignore[comparison-overlap]
        raise TypeError(f"a constant needs its own __eq__ and __hash__, which {cls} lacks")
    add_node(cls, lambda value: ([], ConstantNode(value)), lambda _, node: node.value, lambda _: ())
