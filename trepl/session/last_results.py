"""The last three results and the last exception. They are released when memory runs out."""

import builtins
import sys

from trepl.core.process import reclaim
from trepl.display.fallback_traceback import safe_traceback

_RESULT_NAMES = ("_", "__", "___")
_results: list[object] = []  # The latest first.


def keep_result(value: object) -> None:
    _results[:] = [value, *_results][: len(_RESULT_NAMES)]
    vars(builtins).update(zip(_RESULT_NAMES, _results, strict=False))


def keep_for_post_mortem(error: BaseException) -> None:
    """Leave an error where `%debug` and `pdb.pm()` look."""
    vars(sys).update(
        last_exc=error,
        last_type=type(error),
        last_value=error,
        last_traceback=safe_traceback(error),
    )


def last_error() -> BaseException | None:
    """What the latest failed statement raised, unless it has been released."""
    return getattr(sys, "last_value", None)


def _drop_results() -> bool:
    had_any = bool(_results)
    for name, value in zip(_RESULT_NAMES, _results, strict=False):
        if vars(builtins).get(name) is value:  # gettext puts a `_` of its own there.
            vars(builtins).pop(name, None)
    _results.clear()
    return had_any


def _drop_error() -> bool:
    names = ("last_exc", "last_type", "last_value", "last_traceback")
    return sum(vars(sys).pop(name, None) is not None for name in names) > 0


reclaim.release_hooks += [_drop_results, _drop_error]
