"""The C extension: it launches kernels and replays records, and holds no rules.

An install without a compiler lacks it, and Python and NumPy then do all the work.
"""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trepl.native import _extension as extension

__all__ = ["extension", "is_available"]

is_available = os.environ.get("TREPL_NATIVE") != "0"
if is_available:
    try:
        import trepl.native._extension as extension
    except ModuleNotFoundError:
        is_available = False
