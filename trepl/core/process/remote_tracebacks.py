"""A traceback as text, for an error that must cross to another process."""

import traceback
from collections.abc import Callable


def _default_formatter(error: BaseException) -> str:
    return "".join(traceback.format_exception(error))


# A session puts its own here, which names the tensors and the layer.
formatter: Callable[[BaseException], str] = _default_formatter


def format_traceback(error: BaseException, skip_prefix: str) -> str:
    """Leading frames are left out while their module's name starts with `skip_prefix`."""
    frames = error.__traceback__
    while frames and str(frames.tb_frame.f_globals.get("__name__")).startswith(skip_prefix):
        frames = frames.tb_next
    return formatter(error.with_traceback(frames or error.__traceback__)).rstrip()
