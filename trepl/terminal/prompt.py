"""Reading statements from the keyboard."""

import sys

from prompt_toolkit import PromptSession, print_formatted_text
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import FormattedText
from prompt_toolkit.lexers import PygmentsLexer
from prompt_toolkit.output import create_output
from prompt_toolkit.styles import Style
from pygments.lexers.python import PythonLexer

from trepl.session.interpreter import Interpreter
from trepl.session.transcript import CONTINUATION, PROMPT
from trepl.terminal.completion import NameCompleter
from trepl.terminal.history import SavedHistory
from trepl.terminal.keys import bindings

_STYLE = Style.from_dict(
    {
        "prompt": "ansiblue bold",
        "prompt-continuation": "ansiblue bold",
        "pygments.comment": "ansibrightblack",
        "pygments.keyword": "ansimagenta",
        "pygments.literal.number": "ansicyan",
        "pygments.literal.string": "ansigreen",
        "pygments.name.builtin": "ansiblue",
        "pygments.name.class": "bold",
        "pygments.name.decorator": "ansiyellow",
        "pygments.name.function": "bold",
        "pygments.operator.word": "ansimagenta",
    }
)


class Prompt:
    def __init__(self, interpreter: Interpreter) -> None:
        self._lexer = PygmentsLexer(PythonLexer)
        self._session: PromptSession[list[str]] = PromptSession(
            PROMPT,
            multiline=True,
            prompt_continuation=lambda _width, _line, wrapped: "" if wrapped else CONTINUATION,
            lexer=self._lexer,
            style=_STYLE,
            include_default_pygments_style=False,
            key_bindings=bindings,
            completer=NameCompleter(interpreter.namespace, interpreter.starting_names),
            complete_while_typing=False,
            history=SavedHistory(),
            enable_history_search=True,
            enable_suspend=True,
            # Under `trepl | tee log`, editing moves to standard error.
            output=None if sys.stdout.isatty() else create_output(always_prefer_tty=True),
        )

    @property
    def width(self) -> int:
        return self._session.output.get_size().columns

    def read(self) -> list[str]:
        """The statements of one input. Ctrl-C and Ctrl-D raise as they do in `input`."""
        self._session.app.erase_when_done = False
        statements = self._session.prompt()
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
                style=_STYLE,
                include_default_pygments_style=False,
                output=self._session.output,
            )
