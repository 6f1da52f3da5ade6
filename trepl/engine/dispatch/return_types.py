"""The named tuples of operations with several results."""

import functools
from collections import namedtuple
from typing import Any

from trepl.core import pytree

BY_NAME: dict[str, type] = {}


def _repr(results: Any) -> str:
    return "\n\n".join(f"{field}:\n{value!r}" for field, value in results._asdict().items())


def named_results(name: str, fields: str = "values indices") -> Any:
    make: Any = namedtuple
    results = make(name, fields, module="trepl.return_types")
    from_fields = results.__new__

    @functools.wraps(from_fields)
    def new(cls: Any, *fields: Any, **named: Any) -> Any:
        """As PyTorch's, it also takes all its fields in one iterable."""
        return from_fields(cls, *(fields[0] if len(fields) == 1 and not named else fields), **named)

    results.__new__, results.__repr__ = new, _repr
    # PyTorch's are structseqs, which a pytree tells from named tuples by these counts.
    results.n_fields = results.n_sequence_fields = len(results._fields)
    results.n_unnamed_fields = 0
    pytree.add_node(results, pytree.flatten_sequence, lambda items, _: results._make(items))
    BY_NAME[name] = results
    return results
