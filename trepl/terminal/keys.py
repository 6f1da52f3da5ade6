"""What Enter, Tab, Backspace and pasting do at the prompt."""

import re
import textwrap

from prompt_toolkit.application import get_app
from prompt_toolkit.filters import Condition, has_focus, has_selection
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys

from trepl.session.statements import is_unfinished, statements_of
from trepl.session.transcript import prompted_statements

_INDENT = 4
_OPENS_BLOCK = re.compile(r"[^#]*[:([{]\s*(#.*)?")
_ENDS_BLOCK = re.compile(r"\s*(return|raise|pass|break|continue)\b")

bindings = KeyBindings()
_editing = has_focus("DEFAULT_BUFFER") & ~has_selection


@Condition
def _in_indentation() -> bool:
    return not get_app().current_buffer.document.current_line_before_cursor.strip(" ")


@bindings.add("enter", filter=_editing)
def _run_or_continue(event: KeyPressEvent) -> None:
    buffer = event.current_buffer
    document = buffer.document
    if buffer.complete_state and buffer.complete_state.current_completion:
        buffer.complete_state = None
    elif document.on_last_line and not is_unfinished(_unindented(document.text)):
        _run(event)
    elif any(press.key != Keys.CPRResponse for press in event.key_processor.input_queue):
        buffer.insert_text("\n")  # Keys that come this fast are pasted, with their own indentation.
    else:
        buffer.insert_text("\n" + _indentation_after(document.current_line_before_cursor))


@bindings.add("escape", "enter", filter=_editing)
def _run(event: KeyPressEvent) -> None:
    statements = statements_of(_unindented(event.current_buffer.text))
    # Several statements are taken off the screen, and come back one by one above their output.
    event.app.erase_when_done = len(statements) > 1
    event.app.exit(result=statements)


@bindings.add("tab", filter=_editing & _in_indentation)
def _indent(event: KeyPressEvent) -> None:
    column = event.current_buffer.document.cursor_position_col
    event.current_buffer.insert_text(" " * (_INDENT - column % _INDENT))


@bindings.add("backspace", filter=_editing & _in_indentation)
def _unindent(event: KeyPressEvent) -> None:
    column = event.current_buffer.document.cursor_position_col
    event.current_buffer.delete_before_cursor((column - 1) % _INDENT + 1 if column else 1)


@bindings.add(Keys.BracketedPaste, filter=_editing)
def _paste(event: KeyPressEvent) -> None:
    text = re.sub(r"\r\n?", "\n", event.data)
    if not event.current_buffer.text.strip() and (statements := prompted_statements(text)):
        text = "\n".join(statements)
        text += "\n" * is_unfinished(text)  # So that one Enter runs it, even if it ends in a block.
    event.current_buffer.insert_text(text)


def _unindented(text: str) -> str:
    """Lines copied from inside a function can run as they are."""
    return textwrap.dedent(text) if text.lstrip("\n").startswith((" ", "\t")) else text


def _indentation_after(line: str) -> str:
    margin = line[: len(line) - len(line.lstrip())]
    if _OPENS_BLOCK.fullmatch(line):
        return margin + " " * _INDENT
    return margin[:-_INDENT] if _ENDS_BLOCK.match(line) else margin
