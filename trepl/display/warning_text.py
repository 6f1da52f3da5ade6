"""Warnings that name the user's own cell and line, however deep in a library they arose."""

import linecache
import sys
from collections.abc import Callable
from traceback import walk_stack

from trepl.display.user_frames import Origin, is_trepls, origin_of, short_path


def format_warning(
    plain: Callable[..., str],
    message: Warning | str,
    category: type[Warning],
    filename: str,
    lineno: int,
    line: str | None = None,
    *,
    name_file: Callable[[str], str] = str,
) -> str:
    """A wrapper of `warnings.formatwarning`, which is `plain`. It runs beneath the warning's cause.

    A place that is not on the stack, as a SyntaxWarning's, stays. Another library's is added.
    """
    stack = list(walk_stack(sys._getframe()))
    named = [frame for frame, at in stack if (frame.f_code.co_filename, at) == (filename, lineno)]
    own = [(frame, number) for frame, number in stack if origin_of(frame) is Origin.USER]
    origin = ""
    is_above_all = filename in ("sys", "<sys>")  # Its stack level was too high.
    if own and (is_above_all or (named and origin_of(named[0]) is not Origin.USER)):
        if named and origin_of(named[0]) is Origin.LIBRARY and not is_trepls(named[0]):
            origin = f"  (from {short_path(filename, named[0])}:{lineno})\n"
        filename, lineno, line = own[0][0].f_code.co_filename, own[0][1], None
    line = linecache.getline(filename, lineno) if line is None else line
    return plain(message, category, name_file(filename), lineno, line) + origin
