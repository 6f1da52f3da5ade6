"""The ways to pass through. Each is a heading of table.toml."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_CODE_KEYWORDS = ("fn", "fn_or_name", "func", "obj")


def returns_its_argument(*args: Any, **kwargs: Any) -> Any:
    """Its argument, which runs as written. Given only options, a decorator."""
    given = [*args[:1], *map(kwargs.get, _CODE_KEYWORDS)]
    code = (each for each in given if not isinstance(each, bool | None))
    return next(code, returns_its_argument)


def registers(*args: Any, **kwargs: Any) -> Any:
    """The function that is being registered for a compiler. Without one, a decorator."""
    return returns_its_argument(*filter(callable, args[1:]), **kwargs)


def returns_its_second_argument(the_type: object, the_value: Any) -> Any:
    """The value."""
    return the_value


@contextmanager
def marks_a_block(*args: object, **kwargs: object) -> Iterator[None]:
    """A block that runs as written."""
    yield


def returns_none(*args: object, **kwargs: object) -> None:
    """Nothing, since there is no compiler to tell."""


def returns_false(*args: object, **kwargs: object) -> bool:
    """Always false in trepl."""
    return False


def returns_zero() -> int:
    """Always zero in trepl."""
    return 0
