"""Syntax highlighting, and the prompt's colours."""

from collections.abc import Callable
from functools import cache

from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.lexers import Lexer, PygmentsLexer, SimpleLexer
from prompt_toolkit.styles import Style

from trepl.display.colour import SYNTAX_STYLES
from trepl.session.magics.syntax import parse_call

STYLE = Style.from_dict(
    {
        "prompt": "ansiblue bold",
        "prompt-continuation": "ansiblue bold",
        "magic": "ansiyellow",
        "auto-suggestion": "ansibrightblack italic",
        "bottom-toolbar": "noreverse ansibrightblack",
        "hint": "ansibrightblack italic",
        "hint.current": "ansidefault underline",
        "completion-menu": "bg:ansidefault ansidefault",
        "completion-menu.completion.current": "bg:ansidefault ansiblue reverse",
        **{f"pygments.{token.lower()}": style for token, style in SYNTAX_STYLES.items()},
    }
)
_CELL_LANGUAGES = {"%%cuda": "cuda", "%%lua": "lua"}


class Highlighter(Lexer):
    """The session's language, or a cell's own. No lexer loads before there is text."""

    def __init__(self, language: str) -> None:
        self._language = language

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        call = parse_call(document.text)
        if not document.text or (call and call.name == "!"):
            return SimpleLexer().lex_document(document)
        if call is None or not document.text.startswith(call.name):
            return _lexer(self._language).lex_document(document)
        lexer = _lexer(_CELL_LANGUAGES.get(call.name, self._language))
        rest = lexer.lex_document(Document(document.text.removeprefix(call.name)))
        return lambda row: rest(row) if row else [("class:magic", call.name), *rest(row)]


@cache
def _lexer(name: str) -> Lexer:
    from pygments.lexers import find_lexer_class_by_name

    return PygmentsLexer(find_lexer_class_by_name(name))
