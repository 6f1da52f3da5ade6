"""`%help`, `name?` and `name??`."""

import builtins
import fnmatch
import inspect
import re
import reprlib
import textwrap
from contextlib import suppress

from trepl.display.arrays import describe_array
from trepl.session.magics import Frontend, UsageError
from trepl.session.magics.registry import MAGICS, Magic, find_magic

_PATTERN = re.compile(r"(?:([^*]+)\.)?(\w*\*[\w*]*)")
_PREFORMATTED = re.compile(r"^(\s|>>>|[-*|] )", re.MULTILINE)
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
        frontend.show(_describe_object(line, _find(frontend, line), with_source, frontend))


def _find(frontend: Frontend, expression: str) -> object:
    try:
        return eval(expression, frontend.namespace)  # The syntax of `?` allows no calls.
    except (NameError, AttributeError, LookupError, SyntaxError) as error:
        raise UsageError(f"{expression}?: {error}") from None


def _describe_object(name: str, value: object, with_source: bool, frontend: Frontend) -> str:
    if isinstance(value, property):
        value = value.fget
    has_code = inspect.isroutine(value) or inspect.isclass(value) or inspect.ismodule(value)
    definition = value if has_code else type(value)
    array = describe_array(value)
    fields = {"Type": array or type(value).__name__}
    if not has_code and not array:
        fields["Value"] = " ".join(_short_repr(value).split())
    if signature := _signature(value):
        fields["Signature"] = name + signature
    if not array:
        with suppress(TypeError, OSError):
            fields["File"] = inspect.getfile(inspect.unwrap(definition))  # type: ignore[arg-type]

    body = _reflow(inspect.getdoc(value) or "It has no documentation.", frontend)
    if with_source:
        try:
            body = textwrap.dedent(inspect.getsource(definition))  # type: ignore[arg-type]
        except (TypeError, OSError):
            fields["Source"] = "not available"
    rows = [_wrap(f"{label}:".ljust(11), text, frontend) for label, text in fields.items()]
    return "\n".join([*rows, "", body])


def _short_repr(value: object) -> str:
    short = reprlib.Repr()
    short.maxstring = short.maxother = 200
    return short.repr(value)


def _signature(value: object) -> str | None:
    function = value if inspect.isclass(value) else getattr(value, "forward", value)
    try:
        signature = inspect.signature(function)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None
    text = str(signature).replace("trepl.engine.tensor.", "").replace("trepl.", "torch.")
    return re.sub(r"(: |-> )'([^']*)'", r"\1\2", text)  # Postponed annotations come quoted.


def _describe_magic(magic: Magic, frontend: Frontend) -> str:
    try:
        documentation = inspect.getdoc(magic.load())
    except ImportError:  # It needs an extra, which it will name when it is used.
        documentation = None
    return f"{magic.usage}\n\n{_reflow(documentation or magic.summary, frontend)}"


def _reflow(documentation: str, frontend: Frontend) -> str:
    """Prose that is too wide is filled again. Indented text and examples stay as they are."""
    paragraphs = documentation.split("\n\n")
    for index, paragraph in enumerate(paragraphs):
        too_wide = max(map(len, paragraph.split("\n"))) > frontend.width
        if too_wide and not _PREFORMATTED.search(paragraph):
            paragraphs[index] = _wrap("", paragraph, frontend)
    return "\n\n".join(paragraphs)


def _wrap(label: str, text: str, frontend: Frontend) -> str:
    if " " not in text:  # A path is better whole, so that it can be clicked.
        return label + text
    margin = " " * (len(label) if 2 * len(label) < frontend.width else 4)
    return textwrap.fill(
        label + text,
        frontend.width,
        subsequent_indent=margin,
        break_long_words=False,
        break_on_hyphens=False,
    )
