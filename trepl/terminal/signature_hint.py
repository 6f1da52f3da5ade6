"""The signature of the call that is being typed, on the line below the cursor."""

from functools import partial

from prompt_toolkit.application import get_app
from prompt_toolkit.filters import has_completions, has_focus, is_done
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.layout import (
    ConditionalContainer,
    Float,
    FloatContainer,
    FormattedTextControl,
    Layout,
    Window,
)

from trepl.core.columns import display_width
from trepl.session.language import Hint, Language
from trepl.session.magics.syntax import starts_cell
from trepl.session.transcript import PROMPT

_GAP = "..."


def with_hint(layout: Layout, language: Language) -> Layout:
    line = Window(FormattedTextControl(partial(_text, language)), height=1)
    shown = ConditionalContainer(line, has_focus("DEFAULT_BUFFER") & ~has_completions & ~is_done)
    below_cursor = Float(shown, left=len(PROMPT), ycursor=True)
    return Layout(FloatContainer(layout.container, [below_cursor]), layout.current_window)


def _text(language: Language) -> StyleAndTextTuples:
    app = get_app()
    typed = app.current_buffer.document.text_before_cursor
    try:
        hint = language.hint(typed) if "(" in typed and not starts_cell(typed) else None
    except Exception:  # Nobody asked for it, so an odd object must not break the prompt.
        hint = None
    return _fit(hint, app.output.get_size().columns - len(PROMPT) - 1) if hint else []


def _fit(hint: Hint, width: int) -> StyleAndTextTuples:
    """Elide parameters from both ends until the hint fits, keeping the current one."""
    first, stop = 0, len(hint.parameters)

    def shown() -> list[str]:
        before, after = [_GAP] * (first > 0), [_GAP] * (stop < len(hint.parameters))
        return [*before, *hint.parameters[first:stop], *after]

    while stop - first > 1 and display_width(f"{hint.name}({', '.join(shown())})") > width:
        if stop - 1 > (hint.current or 0):
            stop -= 1
        else:
            first += 1
    current = None if hint.current is None else hint.current - first + (first > 0)
    pieces: StyleAndTextTuples = [("class:hint", f"{hint.name}(")]
    for index, text in enumerate(shown()):
        style = "class:hint.current" if index == current else "class:hint"
        pieces += [("class:hint", ", " * (index > 0)), (style, text)]
    return [*pieces, ("class:hint", ")")]
