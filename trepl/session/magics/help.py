"""`%help`, `name?` and `name??`."""

import builtins
import fnmatch
import inspect
import re
import reprlib
import textwrap
from contextlib import suppress

from trepl.display.arrays import describe_array
from trepl.session.magics import Front, UsageError
from trepl.session.magics.registry import MAGICS, Magic, find_magic

_PATTERN = re.compile(r"(?:([^*]+)\.)?(\w*\*[\w*]*)")
_LAID_OUT = re.compile(r"^(\s|>>>|[-*|] )", re.MULTILINE)
_ADVICE = (
    "`_`, `__` and `___` are the last results. A closing `;` hides a value, and Tab completes."
    " In a terminal, Ctrl-R searches the history, and a line of %% ends a cell."
)


def help(front: Front, line: str) -> None:
    """List the magics, or say more about one."""
    if line:
        spellings = (line, f"%{line}", f"%%{line}")
        name = next((name for name in spellings if name in MAGICS), "%" + line.removeprefix("%"))
        front.show(_about_magic(find_magic(name), front))
        return
    margin = max(len(magic.usage) for magic in MAGICS.values()) + 2
    gap = margin if 2 * margin < front.width else 0  # Or there is no room for columns.
    rows = [_wrap(f"{magic.usage}  ".ljust(gap), magic.summary, front) for magic in MAGICS.values()]
    front.show("\n".join([*rows, "", _wrap("", _ADVICE, front)]))


def describe(front: Front, line: str) -> None:
    """Show an object's type, signature and documentation. `torch.*max*?` lists names that match."""
    _answer(front, line, with_source=False)


def show_source(front: Front, line: str) -> None:
    """Show an object's source, or else its documentation."""
    _answer(front, line, with_source=True)


def _answer(front: Front, line: str, with_source: bool) -> None:
    if not line or line.startswith("%"):
        help(front, line)
    elif pattern := _PATTERN.fullmatch(line):
        owner, wildcard = pattern.groups()
        names = dir(_find(front, owner)) if owner else {*front.namespace, *vars(builtins)}
        public = [name for name in names if not name.startswith("_") or wildcard.startswith("_")]
        matches = sorted(fnmatch.filter(public, wildcard))
        front.show(_wrap("", "  ".join(matches) or f"No name matches {line}", front))
    else:
        front.show(_about(line, _find(front, line), with_source, front))


def _find(front: Front, expression: str) -> object:
    try:
        return eval(expression, front.namespace)  # Its form allows attributes and items, no calls.
    except (NameError, AttributeError, LookupError, SyntaxError) as error:
        raise UsageError(f"{expression}?: {error}") from None


def _about(name: str, value: object, with_source: bool, front: Front) -> str:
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

    body = _reflow(inspect.getdoc(value) or "It has no documentation.", front)
    if with_source:
        try:
            body = textwrap.dedent(inspect.getsource(definition))  # type: ignore[arg-type]
        except (TypeError, OSError):
            fields["Source"] = "not available"
    rows = [_wrap(f"{label}:".ljust(11), text, front) for label, text in fields.items()]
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


def _about_magic(magic: Magic, front: Front) -> str:
    try:
        documentation = inspect.getdoc(magic.load())
    except ImportError:  # It needs an extra, which it will name when it is used.
        documentation = None
    return f"{magic.usage}\n\n{_reflow(documentation or magic.summary, front)}"


def _reflow(documentation: str, front: Front) -> str:
    """Prose that is too wide is filled again. Indented text and examples stay as they are."""
    paragraphs = documentation.split("\n\n")
    for index, paragraph in enumerate(paragraphs):
        too_wide = max(map(len, paragraph.split("\n"))) > front.width
        if too_wide and not _LAID_OUT.search(paragraph):
            paragraphs[index] = _wrap("", paragraph, front)
    return "\n\n".join(paragraphs)


def _wrap(label: str, text: str, front: Front) -> str:
    if " " not in text:  # A path is better whole, so that it can be clicked.
        return label + text
    margin = " " * (len(label) if 2 * len(label) < front.width else 4)
    return textwrap.fill(
        label + text,
        front.width,
        subsequent_indent=margin,
        break_long_words=False,
        break_on_hyphens=False,
    )
