"""The line of the user's code that created a node, for an error in backward to show."""

import os
import sys
from collections.abc import Callable
from functools import partial
from itertools import islice
from types import CodeType, FrameType
from typing import Any

from trepl import native

# Code and an offset into it. Unlike a frame, it keeps no variable alive.
Site = tuple[CodeType, int]
# First and last line, first and last column.
Position = tuple[int | None, int | None, int | None, int | None]

_PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(__file__))) + os.sep
# The search stops at these, which run the user's code. Lua has no frames, so its nodes get no line.
_RUNNERS = ("trepl.lua", "trepl.session")


class _LibraryModules(dict[str, bool]):
    def __missing__(self, name: str) -> bool:
        self[name] = own = f"{name}.".startswith("trepl.") and not name.startswith(_RUNNERS)
        return own


_in_library = _LibraryModules()


def calling_frame() -> FrameType | None:
    """The nearest caller outside the library."""
    frame: Any = sys._getframe(1)
    try:
        while _in_library[frame.f_globals["__name__"]]:
            frame = frame.f_back
    except (AttributeError, KeyError):  # The stack has ended, or the code has no module.
        pass
    return frame  # type: ignore[no-any-return]


def _calling_site() -> Site | None:
    caller = calling_frame()
    return (caller.f_code, caller.f_lasti) if caller else None


calling_site: Callable[[], Site | None] = (
    partial(native.extension.calling_site, _in_library) if native.is_available else _calling_site
)


class ForwardNote(str):
    """The note on an error in backward. A front draws it from its parts, with an underline."""

    heading: str
    file: str
    function: str
    position: Position
    module_path: str | None = None  # For PyTorch's nodes. trepl's are found in the traceback.


def note_forward_line(
    error: BaseException, operation: str, site: Site | None, module_path: str | None = None
) -> None:
    if site is None or site[0].co_filename.startswith(_PACKAGE):
        return
    code, offset = site
    position = next(islice(code.co_positions(), offset // 2, None))
    note = forward_note(operation, code.co_filename, code.co_name, position)
    note.module_path = module_path
    error.add_note(note)


def forward_note(operation: str, file: str, function: str, position: Position) -> ForwardNote:
    import linecache

    heading = f"In the gradient of {operation}, whose forward line was:"
    source = linecache.getline(file, position[0] or 0).strip()
    place = f'  File "{file}", line {position[0]}, in {function}'
    note = ForwardNote(f"{heading}\n{place}\n    {source}".rstrip())
    note.heading, note.position, note.file, note.function = heading, position, file, function
    return note
