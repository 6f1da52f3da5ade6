"""`torch.__version__`."""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from trepl.torch import version

__all__ = ["TorchVersion"]


def _comparison(name: str) -> Callable[[str, object], bool]:
    def compare(self: str, other: object) -> Any:
        from packaging.version import InvalidVersion, Version

        is_parts = isinstance(other, Iterable) and not isinstance(other, str)
        if is_parts or isinstance(other, str | Version):
            text = ".".join(map(str, other)) if is_parts else str(other)  # type: ignore[call-overload]
            try:
                return getattr(operator, name)(Version(str(self)), Version(text))
            except InvalidVersion:
                pass
        return getattr(str, name)(self, other)

    return compare


class TorchVersion(str):
    """A string that compares as a version does: it is above "2.9", and above `(2, 9)`."""

    __slots__ = ()
    __hash__ = str.__hash__
    __eq__ = _comparison("__eq__")
    __lt__ = _comparison("__lt__")
    __le__ = _comparison("__le__")
    __gt__ = _comparison("__gt__")
    __ge__ = _comparison("__ge__")


__version__ = TorchVersion(version.__version__)
