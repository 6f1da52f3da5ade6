"""The last three results and the last exception. They are released when memory runs out."""

import builtins
import sys

from trepl.core.process import low_memory
from trepl.display.fallback_traceback import safe_traceback

_RESULT_NAMES = ("_", "__", "___")
_ERROR_NAMES = ("last_exc", "last_type", "last_value", "last_traceback")
_results: list[object] = []  # The latest first.


def keep_result(value: object) -> None:
    """A name that the user has put among the built-ins, as gettext does `_`, is left alone."""
    free = [name for name in _RESULT_NAMES if _is_free(name)]
    _results[:] = [value, *_results][: len(_RESULT_NAMES)]
    named = zip(_RESULT_NAMES, _results, strict=False)
    vars(builtins).update((name, result) for name, result in named if name in free)


def _is_free(name: str) -> bool:
    current = vars(builtins).get(name)  # doctest leaves None there.
    return current is None or any(current is result for result in _results)


def show_with_user_hook(value: object) -> None:
    """Call a `sys.displayhook` such as rich's. Most of them set `_`."""
    sys.displayhook(value)
    if vars(builtins).get("_") is value:
        _results[:1] = [value]


def keep_for_post_mortem(error: BaseException) -> None:
    """Leave an error where `%debug` and `pdb.pm()` look."""
    values = error, type(error), error, safe_traceback(error)
    vars(sys).update(zip(_ERROR_NAMES, values, strict=True))


def last_error() -> BaseException | None:
    """What the latest failed statement raised, unless it has been released."""
    return getattr(sys, "last_value", None)


def drop_results() -> bool:
    had_any = bool(_results)
    for name, value in zip(_RESULT_NAMES, _results, strict=False):
        if vars(builtins).get(name) is value:  # gettext puts a `_` of its own there.
            vars(builtins).pop(name, None)
    _results.clear()
    return had_any


def drop_error() -> bool:
    return sum(vars(sys).pop(name, None) is not None for name in _ERROR_NAMES) > 0


low_memory.release_hooks += [drop_results, drop_error]
