"""The named tuples of operations with several results."""

from collections import namedtuple
from typing import Any

BY_NAME: dict[str, type] = {}


def _repr(results: Any) -> str:
    return "\n\n".join(f"{field}:\n{value!r}" for field, value in results._asdict().items())


def named_results(name: str, fields: str = "values indices") -> Any:
    make: Any = namedtuple
    results = make(name, fields, module="trepl.return_types")
    results.__repr__ = _repr
    BY_NAME[name] = results
    return results
