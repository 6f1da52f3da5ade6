"""Opening a debugger on an error."""

from types import FrameType, TracebackType
from typing import Any

from trepl.display.origins import Origin, origin_of


def open_at_user_frame(debugger: Any, error: BaseException) -> None:
    """Start pdb, or IPython's, at the user's deepest line. `down` leads on into the libraries."""
    whole_stack = debugger.get_stack

    def get_stack(frame: FrameType | None, traceback: TracebackType | None) -> tuple[Any, int]:
        entries, _ = whole_stack(frame, traceback)
        stack = [entry for entry in entries if origin_of(entry[0]) is not Origin.FRONT] or entries
        own = [depth for depth, entry in enumerate(stack) if origin_of(entry[0]) is Origin.USER]
        return stack, max(own, default=len(stack) - 1)

    debugger.get_stack = get_stack
    debugger.reset()
    debugger.interaction(None, error.__traceback__)
