"""Keeping matplotlib's windows responsive while the prompt waits for keys.

IPython's input hook for Tk serves only the first window's application, and so freezes the others
once that is closed. matplotlib's own `flush_events` serves every window of every toolkit.
"""

import select
import sys
import time
from typing import Any

from prompt_toolkit.eventloop.inputhook import InputHookContext

_POLL_SECONDS = 1 / 60


def window_canvas() -> Any:
    """The canvas of pyplot's current figure, if it has one and that is in a window."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    canvas = pyplot.gcf().canvas if pyplot and pyplot.get_fignums() else None
    return canvas if canvas and canvas.required_interactive_framework else None


def serve_windows(context: InputHookContext) -> None:
    """An input hook: it returns when the prompt has work to do, or the last window has closed."""
    while not context.input_is_ready() and (canvas := window_canvas()):
        canvas.flush_events()
        if sys.platform == "win32":  # It cannot wait for a pipe.
            time.sleep(_POLL_SECONDS)
        elif select.select([context.fileno()], [], [], _POLL_SECONDS)[0]:
            return
