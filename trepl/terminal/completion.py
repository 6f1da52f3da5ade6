"""Completion of names and attributes, from the live objects. It calls nothing that was typed."""

import ast
import builtins
import keyword
import re
from collections import ChainMap
from collections.abc import Iterator
from typing import Any

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from trepl.display.lookup import UNKNOWN, look_up
from trepl.session.namespace import StartingNames

# A name, or an attribute of a chain such as `layers[0].weight`. After a call there is no match.
_BEFORE_CURSOR = re.compile(r"(?<![\w.])(?:(?P<owner>\w+(?:\.\w+|\[[^][]*\])*)\.)?(?P<start>\w*)$")


class NameCompleter(Completer):
    def __init__(self, namespace: dict[str, Any], starting_names: StartingNames) -> None:
        self._namespace = namespace
        self._starting_names = starting_names

    def get_completions(self, document: Document, _event: CompleteEvent) -> Iterator[Completion]:
        typed = _BEFORE_CURSOR.search(document.current_line_before_cursor)
        if not typed or not typed[0]:
            return
        start = typed["start"]
        for name in sorted(self._candidates(typed["owner"]), key=lambda name: (name.lower(), name)):
            if name.startswith(start) and (start or not name.startswith("_")):
                yield Completion(name, -len(start))

    def _candidates(self, owner: str | None) -> set[str]:
        self._starting_names.bind_all()
        names = ChainMap(self._namespace, vars(builtins))
        if owner is None:
            return {*names, *keyword.kwlist}
        try:
            value = look_up(ast.parse(owner, mode="eval").body, names)
            return set() if value is UNKNOWN else set(dir(value))
        except Exception:  # Half-typed text, or a __dir__ that fails: there is nothing to offer.
            return set()
