"""Reading statements from the keyboard."""

import asyncio
from functools import partial
from typing import TextIO

from prompt_toolkit import PromptSession, print_formatted_text
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.document import Document
from prompt_toolkit.enums import EditingMode
from prompt_toolkit.eventloop.inputhook import new_eventloop_with_inputhook
from prompt_toolkit.formatted_text import FormattedText
from prompt_toolkit.input import create_input
from prompt_toolkit.output import create_output
from prompt_toolkit.shortcuts import CompleteStyle

from trepl.session.language import Language
from trepl.session.magics.vi import editing
from trepl.session.transcript import CONTINUATION, PROMPT
from trepl.terminal.completion import Completions
from trepl.terminal.highlighting import STYLE, Highlighter
from trepl.terminal.history import SavedHistory
from trepl.terminal.keys import Editor
from trepl.terminal.signature_hint import with_hint
from trepl.terminal.status_bar import StatusBar
from trepl.terminal.windows import serve_windows, window_canvas


class Prompt:
    def __init__(self, language: Language, keyboard: TextIO, screen: TextIO) -> None:
        self._lexer = Highlighter(language.name)
        self._status_bar = StatusBar()
        history = SavedHistory(language.name)
        language.history.earlier = history.earlier
        language.serves_windows = True
        self._session: PromptSession[list[str]] = PromptSession(
            PROMPT,
            multiline=True,
            prompt_continuation=lambda _width, _line, wrapped: "" if wrapped else CONTINUATION,
            lexer=self._lexer,
            style=STYLE,
            include_default_pygments_style=False,
            key_bindings=Editor(language).bindings,
            completer=Completions(language),
            complete_while_typing=False,
            complete_style=CompleteStyle.MULTI_COLUMN,
            bottom_toolbar=self._status_bar,
            auto_suggest=AutoSuggestFromHistory(),
            history=history,
            enable_history_search=True,
            enable_suspend=True,
            input=create_input(keyboard),
            output=create_output(screen),
        )
        self._session.app.layout = with_hint(self._session.layout, language)

    @property
    def width(self) -> int:
        return self._session.output.get_size().columns

    def read(self) -> list[str]:
        """The statements of one input. Ctrl-C and Ctrl-D raise as they do in `input`."""
        self._session.app.erase_when_done = False
        self._status_bar.refresh()
        with_windows = partial(new_eventloop_with_inputhook, serve_windows)
        new_loop = with_windows if window_canvas() else asyncio.SelectorEventLoop
        # With a factory, a runner leaves the user's event loop as the current one.
        with asyncio.Runner(loop_factory=new_loop) as runner:
            statements = runner.run(
                self._session.prompt_async(vi_mode=editing.vi, editing_mode=EditingMode.EMACS)
            )
        history = self._session.history
        for source in statements:
            if history.get_strings()[-1:] != [source]:
                history.append_string(source)
        return statements

    def echo(self, source: str) -> None:
        """Show a statement as it would look had it been typed."""
        document = Document(source)
        highlighted = self._lexer.lex_document(document)
        for index in range(document.line_count):
            line = [("class:prompt", CONTINUATION if index else PROMPT), *highlighted(index)]
            print_formatted_text(
                FormattedText(line),
                style=STYLE,
                include_default_pygments_style=False,
                output=self._session.output,
            )
