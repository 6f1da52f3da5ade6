"""The text of a statement's value."""

from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass
from inspect import unwrap
from types import SimpleNamespace
from typing import Any

from trepl.display.arrays import describe_array, is_displayed, printable
from trepl.display.timing import PAGE_WIDTH
from trepl.engine.printing.number_format import options
from trepl.engine.printing.printable import Printable, holds_floats
from trepl.engine.printing.text import Excerpt
from trepl.engine.tensor import Tensor

_VIEWS: tuple[type, ...] = type({}.values()), type({}.items())
_PLAIN_KINDS = (list, tuple, dict, OrderedDict, defaultdict, deque, SimpleNamespace, *_VIEWS)
# A subclass with a repr of its own, such as the result of `max`, knows best how it should look.
_PLAIN_REPRS: set[object] = {kind.__repr__ for kind in _PLAIN_KINDS}
_PLAIN_TYPES = frozenset({int, float, bool, str, type(None)})
_INDENT = "  "
_MAX_ITEMS = 1000
_EDGE_ITEMS = 10
_MAX_NUMBERS = 8


def format_value(value: object) -> str:
    """The text, ending in a newline. As in Torch7, an empty line follows a tensor."""
    if issubclass(type(value), Tensor):
        return f"{value!r}\n\n"
    if array := printable(value):
        narrowed = options.linewidth < PAGE_WIDTH  # By the terminal. Else its own options decide.
        return Excerpt(array).text(options.linewidth if narrowed else None) + "\n\n"
    return f"{text}\n" if (text := format_container(value)) else f"{value!r}\n"


def format_container(value: object, width: int | None = None) -> str | None:
    """A line for each tensor of a list, dict, dataclass or the like. None for other values."""
    if not is_container(value) or not holds_tensor(value, set()):
        return None
    return "\n".join(_lines(value, "", "", "", width or options.linewidth, ()))


def is_container(value: object) -> bool:
    kind = type(value)
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return getattr(kind.__repr__, "__module__", None) == "collections"
    if is_dataclass(kind):  # The repr that the decorator writes comes from no file.
        code = getattr(unwrap(kind.__repr__), "__code__", None)
        return code is not None and code.co_filename == "<string>"
    return kind.__repr__ in _PLAIN_REPRS


def _fields_of(container: Any) -> dict[str, object] | None:
    """The items of a container that names them, as in `Batch(images=...)`."""
    if is_dataclass(container):
        return {each.name: getattr(container, each.name) for each in fields(container) if each.repr}
    if isinstance(container, SimpleNamespace):
        return vars(container)
    if isinstance(container, tuple) and hasattr(container, "_fields"):
        return dict(zip(container._fields, container, strict=True))
    return None


def _items_of(container: Any) -> Iterable[object]:
    named = container if isinstance(container, dict) else _fields_of(container)
    return container if named is None else named.values()


def holds_tensor(container: Any, seen: set[int]) -> bool:
    seen.add(id(container))
    return any(
        is_displayed(item)
        or (is_container(item) and id(item) not in seen and holds_tensor(item, seen))
        for item in _items_of(container)
        if type(item) not in _PLAIN_TYPES
    )


def _lines(
    value: Any, margin: str, label: str, end: str, width: int, enclosing: tuple[int, ...]
) -> Iterator[str]:
    start = margin + label
    if is_displayed(value):
        yield start + _tensor_line(value, width - len(start + end)) + end
    elif id(value) in enclosing:
        yield f"{start}...{end}"
    elif not (is_container(value) and holds_tensor(value, set())):
        yield start + repr(value).replace("\n", "\n" + margin) + end
    else:
        opening, closing = _brackets(value)
        yield start + opening
        items, inner, inside = labelled(value), margin + _INDENT, (*enclosing, id(value))
        left_out = range(_EDGE_ITEMS, len(items) - _EDGE_ITEMS if len(items) > _MAX_ITEMS else 0)
        for index, (item_label, item) in enumerate(items):
            if index not in left_out:
                yield from _lines(item, inner, item_label, ",", width, inside)
            elif index == left_out.start:
                yield f"{inner}... {len(left_out)} more"
        yield margin + closing + end


def _brackets(container: object) -> tuple[str, str]:
    name = "" if type(container) in (list, tuple, dict) else type(container).__name__
    if isinstance(container, tuple) or _fields_of(container) is not None:
        return f"{name}(", ")"
    opening, closing = "{}" if isinstance(container, dict) else "[]"
    return (f"{name}({opening}", f"{closing})") if name else (opening, closing)


def labelled(container: Any) -> list[tuple[str, object]]:
    if isinstance(container, dict):
        return [(f"{describe_array(key) or repr(key)}: ", item) for key, item in container.items()]
    if (named := _fields_of(container)) is not None:
        return [(f"{name}=", item) for name, item in named.items()]
    return [("", item) for item in container]


def _tensor_line(value: object, width: int) -> str:
    """Type and size, and the numbers too where they are few. A scalar's is never left out."""
    array = printable(value)
    if array is None:
        return str(describe_array(value))
    if not (array.has_values and 0 < array.numel <= _MAX_NUMBERS):
        return array.label
    line = f"{array.description} = {_numbers(array)}{array.label.removeprefix(array.description)}"
    return line if len(line) <= width or not array.shape else array.label


def _numbers(array: Printable) -> str:
    values = array.read(array.shape, array.strides, 0)
    digits = array.options.precision + 1

    def text(item: Any) -> str:
        if isinstance(item, list):
            return f"[{', '.join(map(text, item))}]"
        return f"{item:.{digits}g}" if isinstance(item, float) else str(item)

    return text((values.astype(float) if holds_floats(values) else values).tolist())
