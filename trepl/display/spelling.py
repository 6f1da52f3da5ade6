"""The name that a misspelt one was meant to be."""

import sys
from contextlib import suppress
from difflib import get_close_matches
from itertools import chain
from types import FrameType

from trepl.display.named_values import variables_of


def meant_name(error: BaseException, frame: FrameType) -> str | None:
    """`frame` is where it was raised. From Python 3.12 on, the traceback module tells it itself."""
    if sys.version_info >= (3, 12) or not isinstance(error, NameError | AttributeError):
        return None
    if not isinstance(error.name, str):
        return None
    names: list[object] = []
    if isinstance(error, NameError):
        names = [*chain(*variables_of(frame)), *frame.f_builtins]
    else:
        with suppress(Exception):  # A __dir__ that fails has nothing to offer.
            names = [*dir(error.obj)]
    private, slack = error.name.startswith("_"), max(1, len(error.name) // 3)
    by_letters = {
        name.lower(): name
        for name in names
        if isinstance(name, str) and name != error.name
        if abs(len(name) - len(error.name)) <= slack and (private or not name.startswith("_"))
    }
    close = get_close_matches(error.name.lower(), by_letters, n=1, cutoff=0.75)
    return by_letters[close[0]] if close else None
