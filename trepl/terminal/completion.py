"""What Tab offers: magics and paths from here, and the rest from the language."""

import re
import shlex
from collections.abc import Iterator

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from trepl.session.language import Language
from trepl.session.magics.syntax import starts_cell

_MAGIC_NAME = re.compile(r"\s*(?:%help +|\?+)?(%%?\w*)")
_PLAIN_PATH = re.compile(r"[\w.~/+-]*")
_SWITCH = re.compile(r"\s*(%\w+) +(\w*)")
_EDITED = re.compile(r"\s*%edit +(?:-\w +)*([\w.]*)")
_PATH_ARGUMENT = re.compile(
    r"\s*(?:!|%run |%save |%cd |%edit (?=.*[/~\"']))"
    r"(?:\"[^\"]*\"|'[^']*'|[^\"'])*?([\"'].*|[^\s\"']*)"
)


class Completions(Completer):
    def __init__(self, language: Language) -> None:
        self._language = language

    def get_completions(self, document: Document, _event: CompleteEvent) -> Iterator[Completion]:
        typed, candidates = self._candidates(document.text_before_cursor)
        for text in sorted(candidates, key=lambda text: (not text.endswith("="), text.lower())):
            label = text[text.rstrip("/").rfind("/") + 1 :]
            yield Completion(text, -len(typed), display=label)

    def _candidates(self, text: str) -> tuple[str, list[str]]:
        from trepl.session.completion import paths_starting_with
        from trepl.session.magics.registry import MAGICS

        if name := _MAGIC_NAME.fullmatch(text):
            starts = (name[1], "%" + name[1])
            return name[1], [magic for magic in MAGICS if magic.startswith(starts)]
        switch = _SWITCH.fullmatch(text)
        if switch and switch[1] in MAGICS and MAGICS[switch[1]].arguments == "on|off":
            return switch[2], [word for word in ("on", "off") if word.startswith(switch[2])]
        if argument := _PATH_ARGUMENT.fullmatch(text):
            start = argument[1].lstrip("\"'")
            paths = paths_starting_with(start)
            return start, [_quoted(path) for path in paths] if start == argument[1] else paths
        if argument := _EDITED.fullmatch(text):  # A name, or a file in the working folder.
            start, names = self._language.complete(argument[1])
            files = map(_quoted, paths_starting_with(argument[1]))
            return argument[1], [*files, *(argument[1].removesuffix(start) + x for x in names)]
        return ("", []) if starts_cell(text) else self._language.complete(text)


def _quoted(path: str) -> str:
    """A folder's quote is left open, for the rest of the path."""
    if _PLAIN_PATH.fullmatch(path):
        return path
    quoted = shlex.quote(path)
    return quoted.removesuffix("'") if path.endswith("/") else quoted
