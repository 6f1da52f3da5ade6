"""A traceback as text, for an error that must cross to another process."""

import traceback
from collections.abc import Callable


def _pythons(error: BaseException) -> str:
    return "".join(traceback.format_exception(error))


# A session puts its own here, which names the tensors and the layer.
formatter: Callable[[BaseException], str] = _pythons


def format_traceback(error: BaseException, skip_prefix: str) -> str:
    """Without the first frames, as long as they belong to modules whose names start so."""
    frames = error.__traceback__
    while frames and str(frames.tb_frame.f_globals.get("__name__")).startswith(skip_prefix):
        frames = frames.tb_next
    return formatter(error.with_traceback(frames or error.__traceback__)).rstrip()
