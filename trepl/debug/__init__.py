"""The debug modes, as `with` blocks. None costs anything while it is off.

They see the operations of trepl's engine, and those of real PyTorch.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from trepl.core import import_finder
from trepl.core.errors import NonFiniteError, VerificationError
from trepl.debug.casts import CastWarning
from trepl.debug.nan_check import NAN_CHECK
from trepl.debug.profiler import Profile, Profiler
from trepl.debug.profiler import Row as Row
from trepl.debug.verifier import VERIFIER

__all__ = [
    "CastWarning",
    "NonFiniteError",
    "Profile",
    "VerificationError",
    "nan",
    "profile",
    "verify",
]
__dir__ = __all__.copy
import_finder.publish(__name__, [*__all__, "Row"])  # A Profile's pickle holds its rows.


def verify(enabled: bool = True) -> AbstractContextManager[None]:
    """Repeat each GPU operation on the CPU, and raise VerificationError where they disagree.

    On any device, a cast that changes a whole number gives a CastWarning.
    """
    return VERIFIER.switched(enabled)


def nan(enabled: bool = True) -> AbstractContextManager[None]:
    """Raise NonFiniteError at the first operation or gradient that makes a NaN or an infinity.

    One that was among its inputs passes, so masking with -inf does.
    """
    return NAN_CHECK.switched(enabled)


@contextmanager
def profile(quiet: bool = False) -> Iterator[Profile]:
    """Time this thread's operations in the block. Their table is printed unless `quiet`."""
    with Profiler().recording() as recorded:
        yield recorded
    if not quiet:
        print(recorded)
