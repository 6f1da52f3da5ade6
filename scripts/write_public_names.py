"""Lists every public name, with its parameters. Run it after a change that is meant to be for ever.

Annotations are left out: they are no promise, and each Python spells them in its own way.
"""

import contextlib
import importlib
import inspect
import io
import re
from collections.abc import Iterator
from enum import EnumType
from pathlib import Path
from types import ModuleType

import trepl
from trepl import cli
from trepl.session.magics.registry import MAGICS

LISTING = Path(__file__).parents[1] / "tests" / "public_names.txt"
_IMPORTED_BY_NAME = ("trepl.dask",)
# A constructor is on its class's line, and only some Pythons add the other two.
_OPERATOR = re.compile(r"__(?!init__|new__|annotate|replace__).*__")


def listing() -> str:
    modules = [trepl, *map(importlib.import_module, _IMPORTED_BY_NAME)]
    values = dict(entry for module in modules for entry in _contents(module))
    homes = {value: name for name, value in reversed(values.items()) if isinstance(value, type)}
    lines = [line for name, value in values.items() for line in _described(name, value, homes)]
    magics = sorted(magic.usage for magic in MAGICS.values())
    return "\n".join([*_commands(), *magics, *lines]) + "\n"


def _commands() -> Iterator[str]:
    commands = re.findall(r"^ +trepl ([a-z-]+)", _help(), re.MULTILINE)
    for words in ([], *([command] for command in commands)):
        options = _help(*words).partition("\noptions:")[2]
        flags = re.findall(r"(?:^  |, )(--?[\w-]+)", options, re.MULTILINE)
        yield " ".join(["trepl", *words, *sorted(flags)])


def _help(*words: str) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as text, contextlib.suppress(SystemExit):
        cli._dispatch([*words, "--help"])
    return text.getvalue()


def _contents(module: ModuleType) -> Iterator[tuple[str, object]]:
    inner = []
    for name in sorted(name for name in _offered(module) if not name.startswith("_")):
        path, value = f"{module.__name__}.{name}", getattr(module, name)
        if isinstance(value, ModuleType) and value.__name__ == path:
            inner.append(value)
        else:
            yield path, value
    for each in inner:
        yield from _contents(each)


def _offered(module: ModuleType) -> list[str]:
    """The names that a module declares; failing that, the functions and classes that it defines."""
    members = vars(module)
    if "__dir__" in members:
        return dir(module)
    own = [
        name for name, each in members.items() if getattr(each, "__module__", "") == module.__name__
    ]
    return list(members.get("__all__", own))


def _described(name: str, value: object, homes: dict[type, str]) -> Iterator[str]:
    if not isinstance(value, type):
        yield name + _parameters(value)
    elif homes[value] != name:
        yield f"{name} = {homes[value]}"
    else:
        yield from _class(value, homes)


def _class(kind: type, homes: dict[type, str]) -> Iterator[str]:
    """Its nearest public bases, and the members that it adds to theirs."""
    public = [base for base in kind.__mro__[1:-1] if base in homes or not _is_ours(base)]
    bases = [base for base in public if not any(base in each.__mro__[1:] for each in public)]
    names = ", ".join(homes.get(base, base.__name__) for base in bases)
    yield homes[kind] + _parameters(kind) + f": {names}" * bool(names)
    for name in dir(kind):
        member = inspect.getattr_static(kind, name)
        is_operator = _OPERATOR.fullmatch(name) and callable(member)
        inherited = any(inspect.getattr_static(b, name, kind) is member for b in (*bases, object))
        if (is_operator or not name.startswith("_")) and not inherited:
            yield f"  .{name}{_parameters(getattr(kind, name))}"


def _is_ours(value: object) -> bool:
    return str(getattr(value, "__module__", "")).startswith("trepl")


def _parameters(value: object) -> str:
    if not (callable(value) and _is_ours(value)) or isinstance(value, EnumType):
        return ""
    try:
        signature = inspect.signature(value)
    except ValueError:  # A class whose constructor is written in C.
        return ""
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    return re.sub(r" at 0x\w+| from '[^']*'", "", str(inspect.Signature(bare)))


if __name__ == "__main__":
    LISTING.write_text(listing(), encoding="utf-8")
