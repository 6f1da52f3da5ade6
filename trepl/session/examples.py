"""Reading examples that were copied with their prompts, in the styles that documentation uses.

After the first line of a statement, some give each line the continuation prompt, some repeat the
first prompt, and some have none. Only the syntax tells the last two from output.
"""

import re
import tokenize
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

from trepl.session.compiling import Syntax, syntax_of

_CONTINUES_BLOCK = re.compile(r"\s|(elif|else|except|finally)\b")


class _Prompt(Enum):
    NONE = auto()
    FIRST = auto()
    CONTINUATION = auto()


class _Line(NamedTuple):
    text: str
    prompt: _Prompt
    code: str


def example_statements(
    lines: list[str], first: str, continuation: str, dots_optional: bool
) -> list[str]:
    """The statements, without their prompts and the output between them.

    The prompts are regular expressions.
    """
    parsed, statements, index = [_split(line, first, continuation) for line in lines], [], 0
    while index < len(parsed):
        statement = [""]
        if parsed[index].prompt is _Prompt.FIRST:
            statement = _statement_at(parsed, index, dots_optional)
        statements.append("\n".join(statement))
        index += len(statement)
    return [source for source in statements if source.strip()]


def lines_in_strings(source: str) -> set[int]:
    """The index of each line that starts inside a string."""
    inside: set[int] = set()
    # Indentation is of no interest here, and a wrong one would stop the tokenizer.
    lines = (line.lstrip() + "\n" for line in source.split("\n"))
    with suppress(tokenize.TokenError, SyntaxError, ValueError):
        for token in tokenize.generate_tokens(lines.__next__):
            inside.update(range(token.start[0], token.end[0]))
    return inside


def _split(text: str, first: str, continuation: str) -> _Line:
    for prompt, pattern in ((_Prompt.FIRST, first), (_Prompt.CONTINUATION, continuation)):
        if match := re.match(f"{pattern}(?: |$)", text):  # Editors strip a lone prompt's space.
            return _Line(text, prompt, text[match.end() :])
    return _Line(text, _Prompt.NONE, text)


def _statement_at(lines: list[_Line], start: int, dots_optional: bool) -> list[str]:
    statement = [lines[start].code]
    while (index := start + len(statement)) < len(lines):
        more = _rest_of_string(statement, lines, index, dots_optional)
        if not more and lines[index].prompt is _Prompt.CONTINUATION:
            more, dots_optional = [lines[index].code], False
        if not more and dots_optional:
            more = _without_dots(statement, lines, index)
        if not more:
            break
        statement += more
    return statement


def _rest_of_string(
    statement: list[str], lines: list[_Line], start: int, dots_optional: bool
) -> list[str]:
    """The lines up to the end of an open string. The last shows which prompt, if any, they have."""
    source = "\n".join(statement)
    for quotes in ('"""', "'''"):
        if quotes in statement[-1] and len(statement) in lines_in_strings(f"{source}\n{quotes}"):
            ends = (n for n in range(start, len(lines)) if quotes in lines[n].text)
            end = next(ends, None)
            if end is None or not (dots_optional or lines[end].prompt is _Prompt.NONE):
                break
            prompt = lines[end].prompt
            rest = [x.code if x.prompt is prompt else x.text for x in lines[start : end + 1]]
            # Otherwise the string was never closed, and those quotes are in the error's message.
            if syntax_of("\n".join([source, *rest])) is not Syntax.INVALID:
                return rest
    return []


def _without_dots(statement: list[str], lines: list[_Line], start: int) -> list[str]:
    """The next line of code, with the empty lines before it, if it belongs to the statement."""
    index = next((n for n in range(start, len(lines)) if lines[n].code.strip()), None)
    if index is None:
        return []
    _, prompt, code = lines[index]
    first = lines[start - len(statement)]
    syntax = syntax_of("\n".join(statement))
    # A line without a prompt may be aligned with the code after the first one.
    aligned = code.removeprefix(" " * (len(first.text) - len(first.code)))
    for line in [code, aligned] if prompt is _Prompt.NONE else [code]:
        if syntax is Syntax.INCOMPLETE or (syntax is Syntax.BLOCK and _CONTINUES_BLOCK.match(line)):
            more = [*[""] * (index - start), line]
            if syntax_of("\n".join([*statement, *more])) is not Syntax.INVALID:
                return more
    return []
