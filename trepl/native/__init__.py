"""The C extension: it launches kernels and replays records, and holds no rules.

An install without a compiler lacks it, and Python and NumPy then do all the work.
"""

import ctypes
import importlib
import importlib.util
import os
import shlex
import sys
import warnings
from functools import cache
from typing import TYPE_CHECKING

from trepl.native import sources

if TYPE_CHECKING:
    from trepl.native import _extension as extension

__all__ = ["extension", "fault", "how_to_build", "is_available", "open_library"]

_EXTENSION = f"{__name__}._extension"
_checksum = cache(sources.checksum)

is_available = False
fault: str | None = None
"""What is wrong with an extension that was built, but cannot be used."""


def open_library(path: str) -> ctypes.CDLL:
    """Raises OSError unless it loads, and was built from the sources that are here now."""
    library = ctypes.CDLL(path)
    is_stamped = hasattr(library, "source_checksum")
    if not is_stamped or ctypes.c_uint32.in_dll(library, "source_checksum").value != _checksum():
        raise OSError(f"{path} is stale: the C sources have changed since it was built")
    return library


def how_to_build() -> str:
    checkout = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    script = os.path.join(checkout, "scripts", "build_native.py")
    if os.path.exists(script):
        return f"run `{shlex.join([sys.executable, script])}`"
    return "install trepl again, with pip's --force-reinstall --no-deps --no-cache-dir"


_is_wanted = sources.is_wanted()
_spec = None if _is_wanted is False else importlib.util.find_spec(_EXTENSION)
if _spec and _spec.origin:
    try:
        open_library(_spec.origin)
        if not TYPE_CHECKING:
            extension = importlib.import_module(_EXTENSION)
        is_available = True
    except (ImportError, OSError) as error:
        fault = str(error)
if _is_wanted and not is_available:
    _reason = fault or "it was not built"
    raise ImportError(f"TREPL_NATIVE=1 needs the C extension, but {_reason}; {how_to_build()}")
if fault:
    warnings.warn(
        f"trepl runs without its C extension, and so more slowly: {fault}; {how_to_build()}",
        RuntimeWarning,
        stacklevel=1,
    )
