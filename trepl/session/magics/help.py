"""`%help`, `name?` and `name??`."""

import builtins
import fnmatch
import inspect
import re
import reprlib
import sys
import textwrap
from contextlib import suppress
from typing import Any

from trepl.display.arrays import describe_array
from trepl.display.colour import bold, highlighted, wants_colour
from trepl.display.docstrings import fill, fit_docstring
from trepl.display.sources import definition_of, find_source
from trepl.session.magics import Frontend, UsageError
from trepl.session.magics.registry import MAGICS, Magic, find_magic

_PATTERN = re.compile(r"(?:([^*]+)\.)?(\w*\*[\w*]*)")
_KEEP_TOGETHER = "\N{NO-BREAK SPACE}"
_LONGEST_UNBROKEN = 60
_ADVICE = (
    "`_`, `__` and `___` are the last results. A closing `;` hides a value, and Tab completes."
    " In a terminal, Ctrl-R searches the history, and a line of %% ends a cell."
)


def help(frontend: Frontend, line: str) -> None:
    """List the magics, or say more about one."""
    if line:
        spellings = (line, f"%{line}", f"%%{line}")
        name = next((name for name in spellings if name in MAGICS), "%" + line.removeprefix("%"))
        frontend.show(_describe_magic(find_magic(name), frontend))
        return
    margin = max(len(magic.usage) for magic in MAGICS.values()) + 2
    gap = margin if 2 * margin < frontend.width else 0  # Or there is no room for columns.
    rows = [
        _wrap(f"{magic.usage}  ".ljust(gap), magic.summary, frontend) for magic in MAGICS.values()
    ]
    frontend.show("\n".join([*rows, "", _wrap("", _ADVICE, frontend)]))


def describe(frontend: Frontend, line: str) -> None:
    """Show an object's type, signature and documentation. `torch.*max*?` lists names that match."""
    _inspect(frontend, line, with_source=False)


def show_source(frontend: Frontend, line: str) -> None:
    """Show an object's source, or else its documentation."""
    _inspect(frontend, line, with_source=True)


def _inspect(frontend: Frontend, line: str, with_source: bool) -> None:
    if not line or line.startswith("%"):
        help(frontend, line)
    elif pattern := _PATTERN.fullmatch(line):
        owner, wildcard = pattern.groups()
        names = dir(_find(frontend, owner)) if owner else {*frontend.namespace, *vars(builtins)}
        public = [name for name in names if not name.startswith("_") or wildcard.startswith("_")]
        matches = sorted(fnmatch.filter(public, wildcard))
        frontend.show(_wrap("", "  ".join(matches) or f"No name matches {line}", frontend))
    else:
        # `show` would break the long lines of code, which could then not be copied.
        print(_describe_object(line, _find(frontend, line), with_source, frontend))


def _find(frontend: Frontend, expression: str) -> object:
    """A property is described, and not run."""
    owner, _, name = expression.rpartition(".")
    try:
        if owner and name.isidentifier():
            value = eval(owner, frontend.namespace)  # The syntax of `?` allows no calls.
            member = inspect.getattr_static(type(value), name, None)
            return member if type(member) is property and member.__doc__ else getattr(value, name)
        return eval(expression, frontend.namespace)
    except (NameError, AttributeError, LookupError, SyntaxError) as error:
        raise UsageError(f"{expression}?: {error}") from None


def _describe_object(name: str, value: object, with_source: bool, frontend: Frontend) -> str:
    """An object may raise anything when asked for an attribute. That costs only the one field."""
    definition, source, array = definition_of(value), find_source(value), describe_array(value)
    fields = {"Type": array or type(value).__name__}
    if definition is type(value) and not array:
        with suppress(Exception):
            fields["Value"] = " ".join(_short_repr(value).split())
    with suppress(Exception):
        fields["Signature"] = name + _signature(value)
    if not array:
        with suppress(Exception):
            fields["File"] = source.file if source else inspect.getfile(definition)
    if with_source and source:
        code = textwrap.dedent(source.text)
        body = (highlighted(code) if wants_colour(sys.stdout) else code).removesuffix("\n")
    else:
        fields |= {"Source": "not available"} if with_source else {}
        body = _fit(_documentation(value, definition) or "It has no documentation.", frontend)
    rows = [
        _wrap(f"{label}:".ljust(11), text, frontend).replace(label, _emphasised(label), 1)
        for label, text in fields.items()
    ]
    return "\n".join([*rows, "", body]).replace(_KEEP_TOGETHER, " ")


def _documentation(value: object, definition: Any) -> str:
    """A class may document its arguments in `__init__`."""
    try:
        text = inspect.getdoc(value)
    except Exception:
        text = inspect.getdoc(definition)
    initialiser = vars(value).get("__init__") if issubclass(type(value), type) else None
    more = initialiser.__doc__ if inspect.isfunction(initialiser) else None
    return "\n\n".join(inspect.cleandoc(each) for each in (text, more) if each)


def _short_repr(value: object) -> str:
    short = reprlib.Repr()
    short.maxstring = short.maxother = 200
    return short.repr(value)


def _signature(value: Any) -> str:
    """A layer's is that of its `forward`. A line may break only between parameters."""
    is_layer = callable(value) and hasattr(type(value), "forward")
    signature = inspect.signature(value.forward if is_layer else value)
    if inspect.isclass(value):
        signature = signature.replace(return_annotation=signature.empty)  # That of `__init__`.
    text = str(signature)
    for parameter in map(str, signature.parameters.values()):
        if len(parameter) < _LONGEST_UNBROKEN:
            text = text.replace(parameter, parameter.replace(" ", _KEEP_TOGETHER))
    text = re.sub(r"trepl\.(?:engine|core)\.(?:[a-z_]+\.)*", "", text).replace("trepl.", "torch.")
    return re.sub(r"(:\s|-> )'([^']*)'", r"\1\2", text)  # Postponed annotations come quoted.


def _emphasised(text: str) -> str:
    return bold(text) if wants_colour(sys.stdout) else text


def _describe_magic(magic: Magic, frontend: Frontend) -> str:
    try:
        documentation = inspect.getdoc(magic.load())
    except ImportError:  # It needs an extra, which it will name when it is used.
        documentation = None
    return f"{magic.usage}\n\n{_fit(documentation or magic.summary, frontend)}"


def _fit(documentation: str, frontend: Frontend) -> str:
    return fit_docstring(documentation, frontend.width, _emphasised)


def _wrap(label: str, text: str, frontend: Frontend) -> str:
    if " " not in text:  # A path is better whole, so that it can be clicked.
        return label + text
    return fill(label + text, frontend.width, len(label) if 2 * len(label) < frontend.width else 4)
