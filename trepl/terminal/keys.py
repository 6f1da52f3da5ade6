"""What Enter, Tab, Backspace and pasting do at the prompt."""

import re
import textwrap

from prompt_toolkit.application import get_app
from prompt_toolkit.filters import (
    Condition,
    emacs_insert_mode,
    emacs_mode,
    has_focus,
    has_selection,
    vi_insert_mode,
    vi_navigation_mode,
)
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys

from trepl.session.language import Language
from trepl.session.magics import syntax
from trepl.session.statements import INDENT

_editing = has_focus("DEFAULT_BUFFER") & ~has_selection


@Condition
def _in_indentation() -> bool:
    return not get_app().current_buffer.document.current_line_before_cursor.strip(" ")


class Editor:
    def __init__(self, language: Language) -> None:
        self._language = language
        indenting = _editing & _in_indentation & (emacs_insert_mode | vi_insert_mode)
        self.bindings = KeyBindings()
        self.bindings.add("enter", filter=_editing)(self._run_or_continue)
        self.bindings.add("enter", filter=_editing & vi_navigation_mode)(self._run)
        self.bindings.add("escape", "enter", filter=_editing & emacs_mode)(self._run)
        self.bindings.add("tab", filter=indenting)(_indent)
        self.bindings.add("backspace", filter=indenting)(_unindent)
        self.bindings.add(Keys.BracketedPaste, filter=_editing)(self._paste)

    def _run_or_continue(self, event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        document = buffer.document
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif document.on_last_line and not self._is_unfinished(document.text, _is_pasting(event)):
            self._run(event)
        elif _is_pasting(event):
            buffer.insert_text("\n")  # A paste has its own indentation.
        else:
            line = document.current_line_before_cursor
            buffer.insert_text("\n" + self._language.indentation_after(line))

    def _is_unfinished(self, text: str, pasting: bool = False) -> bool:
        text = _unindented(text)
        statements = self._language.statements_of(text)
        if not any(map(syntax.parse_call, statements)):
            return self._language.is_unfinished(text)
        # Magics are not code, so only the last statement can tell, with the empty lines after it.
        last = statements[-1].rstrip() + text[len(text.rstrip()) :]
        if pasting and syntax.is_open_cell(last):
            return True
        return syntax.is_unfinished(last, self._language.is_unfinished)

    def _run(self, event: KeyPressEvent) -> None:
        statements = self._language.statements_of(_unindented(event.current_buffer.text))
        # Several statements are taken off the screen, and come back one by one above their output.
        event.app.erase_when_done = len(statements) > 1
        event.app.exit(result=statements)

    def _paste(self, event: KeyPressEvent) -> None:
        text = re.sub(r"\r\n?", "\n", event.data)
        statements = self._language.prompted_statements(text)
        if statements and not event.current_buffer.text.strip():
            text = "\n".join(
                f"{source}\n{syntax.CELL_END}" if syntax.is_open_cell(source) else source
                for source in statements
            )
            text += "\n" * self._is_unfinished(text)  # One Enter runs it, even after a block.
        event.current_buffer.insert_text(text)


def _is_pasting(event: KeyPressEvent) -> bool:
    """Without bracketed paste, keys that are already queued are the only sign of a paste."""
    return any(press.key != Keys.CPRResponse for press in event.key_processor.input_queue)


def _indent(event: KeyPressEvent) -> None:
    column = event.current_buffer.document.cursor_position_col
    event.current_buffer.insert_text(" " * (INDENT - column % INDENT))


def _unindent(event: KeyPressEvent) -> None:
    column = event.current_buffer.document.cursor_position_col
    event.current_buffer.delete_before_cursor((column - 1) % INDENT + 1 if column else 1)


def _unindented(text: str) -> str:
    """Lines copied from inside a function can run as they are."""
    return textwrap.dedent(text) if text.lstrip("\n").startswith((" ", "\t")) else text
