"""`?name`, `??name` and `help(value)`, from what packages/trepl/inspect.lua finds out."""

import inspect
import re
import textwrap
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from trepl.engine.printing.number_format import options
from trepl.lua.api.signatures import Overloads
from trepl.lua.runtime import PACKAGES

_SUMMARY = re.compile(r"(?:\((.*?)\) )?(.*)", re.DOTALL)
_COMMENT_ABOVE = re.compile(
    r"(?:^[ \t]*--(?!\[\[).*\n)+\Z|^[ \t]*--\[\[(?:(?!]])[\s\S])*]]-*\s*\Z", re.M
)
_COMMENT_MARKS = re.compile(r"^[ \t]*--(\[\[|-*) ?|]]-*\s*\Z", re.MULTILINE)
_MAX_COMMENT_LINES = 100
_ABOUT_RESULTS = "With `res`, it resizes that tensor and writes the result there."


@dataclass
class Facts:
    kind: str
    """`function`, `class`, `object`, or one of Lua's types."""
    home: str = ""
    name: str = ""
    names: list[str] = field(default_factory=list)
    parameters: list[str] | None = None
    python: Any = None
    """What the function calls, if it is Python's."""
    source: str = ""
    first: int = 0
    last: int = 0


@cache
def summaries() -> dict[tuple[str, str], str]:
    sections = tomllib.loads(Path(__file__).with_name("summaries.toml").read_text("utf-8"))
    return {
        (section, name): text
        for section, texts in sections.items()
        for names, text in texts.items()
        for name in names.split()
    }


def _summary(facts: Facts) -> str | None:
    section, name = facts.home.rstrip(".:"), facts.name
    if section == "torch" and facts.kind != "function":
        name = re.sub(r"\w+(?=Tensor|Storage)", "", name)
    if facts.home.endswith(":"):
        section = "torch" if section == "Tensor" else "methods" * section.startswith("nn.")
    if section == "cudnn" and (section, name) not in summaries():
        section = "nn"
    return summaries().get((section, name))


def _lines_of(source: str, typed_sources: Mapping[str, str]) -> list[str]:
    if source in typed_sources:
        return typed_sources[source].split("\n")
    for path in (PACKAGES / source[1:], Path(source[1:])):
        if source.startswith("@") and path.is_file():
            return path.read_text("utf-8-sig", "replace").split("\n")
    return []


def _final_comment(lines: list[str]) -> str:
    before = "".join(line + "\n" for line in lines[-_MAX_COMMENT_LINES:])
    comment = _COMMENT_ABOVE.search(before)
    return textwrap.dedent(_COMMENT_MARKS.sub("", comment[0])).strip() if comment else ""


def _python_parameters(function: Any) -> str:
    def shown(parameter: inspect.Parameter) -> str:
        if parameter.kind is parameter.VAR_POSITIONAL:
            return "..."
        return parameter.name if parameter.default is parameter.empty else f"[{parameter.name}]"

    return ", ".join(map(shown, inspect.signature(function).parameters.values()))


def _fill(text: str) -> str:
    return textwrap.fill(text, options.linewidth, break_on_hyphens=False)


def describe(
    facts: Facts, typed: str = "", with_source: bool = False, sources: Mapping[str, str] = {}
) -> str:
    """`typed` is the name that the user gave. `sources` has the text of chunks without a file."""
    lines = _lines_of(facts.source, sources)
    title = facts.home + facts.name if facts.name else typed or facts.kind
    function = inspect.unwrap(facts.python) if facts.python else None
    overloads = getattr(function, "__self__", None)
    stated, summary = _SUMMARY.fullmatch(_summary(facts) or "").groups()  # type: ignore[union-attr]
    text = _fill(summary) or _final_comment(lines[: max(facts.first - 1, 0)])
    if stated is not None:
        forms = [stated]
    elif isinstance(overloads, Overloads):
        forms = overloads.usage(is_method=facts.home.endswith(":"))
        if any("[res]" in form for form in forms):
            text = _fill(f"{summary} {_ABOUT_RESULTS}")
        elif overloads.updates:
            text = _fill(f"{summary} It writes to the tensor, and returns it.")
    elif function:
        forms, text = [_python_parameters(function)], text or inspect.getdoc(function) or ""
    else:
        forms = [] if facts.parameters is None else [", ".join(facts.parameters)]
    heading = "\n".join(f"{title}({form})" for form in forms) or f"{title}: a {facts.kind}"
    if facts.kind == "object":
        heading = f"{typed}: an object of the class\n{heading}" if typed else heading
    names = sorted({name for name in facts.names if not name.startswith("_")}, key=str.lower)
    listing = _fill("  ".join(names))
    if with_source and lines:
        listing = textwrap.dedent("\n".join(lines[facts.first - 1 : facts.last]))
    return "\n\n".join(filter(None, [heading, text, listing]))


def text(facts: dict[str, Any]) -> str:
    """For Lua's `help`."""
    return describe(Facts(**facts))
