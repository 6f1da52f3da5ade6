"""The arguments, sizes and examples that follow the summary in each public docstring.

The text is in the files beside this one, so that a family shares it. A section opens with the
names that it is for, such as `[Conv{1,2,3}d conv{1,2,3}d]`; `[*]` is for the whole file. It holds
any of prose, `Args:`, `Shape:` and `Example:`, laid out as in a docstring.

A name's prose adds up over its sections. For the rest a later section wins, argument by argument,
and only the arguments in the signature are shown. `$sizes` and `$new_sizes` stand for the spatial
sizes of a name that ends in 1d, 2d or 3d.
"""

import inspect
import os
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from trepl import native

_SIZES = {"1d": "L", "2d": "H, W", "3d": "D, H, W"}
_NEW_SIZES = {"1d": "L_out", "2d": "H_out, W_out", "3d": "D_out, H_out, W_out"}


class _Section:
    __slots__ = ("arguments", "example", "prose", "shape")

    def __init__(self, body: str) -> None:
        body, _, self.example = body.partition("\nExample:")
        body, _, self.shape = body.partition("\nShape:")
        self.prose, _, entries = body.partition("\nArgs:")
        self.arguments: dict[str, str] = {}
        # An entry starts at the first indentation, and goes on at the second.
        for entry in entries.replace("\n     ", "\0").split("\n    ")[1:]:
            text = "\n    " + entry.replace("\0", "\n     ")
            for name in entry[: entry.index(":")].split(", "):
                self.arguments[name.lstrip("*")] = text


class Reference:
    """The text of `topic`.txt, over that of common.txt."""

    def __init__(self, topic: str) -> None:
        self.sections: dict[str, list[_Section]] = {}
        for names, section in (*_read("common"), *_read(topic)):
            for name in names:
                self.sections.setdefault(name, []).append(section)
        self._shared = _arguments(self.sections.pop("*"))

    def document(self, members: Iterable[Any]) -> None:
        """Complete the docstrings of these functions, methods and classes."""
        for member in dict.fromkeys(filter(callable, members)):
            if "\nArgs:" in (summary := member.__doc__ or ""):  # Another module has it too.
                continue
            complete = partial(self._complete, summary, member)
            # The extension's operations can wait until somebody asks.
            can_wait = native.is_available and type(member) is native.extension.operation
            doc: Any = complete if can_wait else complete()
            member.__doc__ = doc

    def document_listed(self, members: Iterable[Any]) -> None:
        """`document` those that a section names, and their in-place forms."""
        names = {*self.sections, *(f"{name}_" for name in self.sections)}
        self.document(each for each in members if getattr(each, "__name__", None) in names)

    def _complete(self, summary: str, member: Any) -> str:
        name = member.__name__
        is_own = name in self.sections  # Or it may be the in-place form of a name that is.
        sections = self.sections.get(name if is_own else name.removesuffix("_"), [])
        parameters = _parameters(member)
        if not sections and parameters in ([], ["input"]):
            return summary
        known = self._shared | _arguments(sections) if sections else self._shared
        entries = "".join({known[each]: None for each in parameters if each in known})
        text = inspect.cleandoc(summary) if "\n" in summary else summary
        shape = example = ""
        for section in sections:
            text += section.prose and f"\n{section.prose}"
            shape, example = section.shape or shape, section.example or example
        if "$" in shape:
            shape = shape.replace("$sizes", _SIZES[name[-2:]])
            shape = shape.replace("$new_sizes", _NEW_SIZES[name[-2:]])
        text += entries and f"\n\nArgs:{entries}"
        text += shape and f"\n\nShape:{shape}"
        return f"{text}\n\nExample:{example}" if example and is_own else text


def _arguments(sections: list[_Section]) -> dict[str, str]:
    return {name: entry for section in sections for name, entry in section.arguments.items()}


def _read(topic: str) -> Iterator[tuple[list[str], _Section]]:
    with open(os.path.join(os.path.dirname(__file__), f"{topic}.txt"), encoding="utf-8") as file:
        text = file.read()
    for section in f"\n{text}".split("\n[")[1:]:
        heading, _, body = section.partition("]")
        yield [name for each in heading.split() for name in _expand(each)], _Section(body.rstrip())


def _expand(pattern: str) -> list[str]:
    """Braces, as in a shell."""
    if "{" not in pattern:
        return [pattern]
    start, _, rest = pattern.partition("{")
    choices, _, rest = rest.partition("}")
    ends = _expand(rest)
    return [start + choice + end for choice in choices.split(",") for end in ends]


def _parameters(member: Any) -> list[str]:
    """Those that a caller gives. `inspect.signature` is too slow for an import."""
    is_class = isinstance(member, type)
    function = member.__init__ if is_class else member
    extras: list[str] = []
    while (inner := getattr(function, "__wrapped__", None)) is not None:
        extras += getattr(function, "extra_keywords", ())
        function = inner
    code = getattr(function, "__code__", None)
    if code is None:
        return []
    names, positional = code.co_varnames, code.co_argcount
    named = positional + code.co_kwonlyargcount
    starred = named + bool(code.co_flags & inspect.CO_VARARGS)
    end = starred + bool(code.co_flags & inspect.CO_VARKEYWORDS)
    first = is_class or member.__qualname__.startswith("Tensor.")
    ordered = names[first:positional] + names[named:starred] + names[positional:named]
    return [*ordered, *names[starred:end], *extras]
