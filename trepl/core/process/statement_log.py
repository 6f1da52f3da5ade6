"""Which statement made each node of real PyTorch's graphs, at no cost to any operation.

PyTorch numbers a thread's nodes in order, so it is enough to note the number as a statement starts.
"""

import threading
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from trepl.core.process.real_pytorch import loaded_pytorch


class Statement(NamedTuple):
    first_number: int
    file: str
    line: int | None  # None if it has several.


_statements: deque[Statement] = deque(maxlen=1000)


def note_statement(file: str, lines: Iterable[int | None]) -> None:
    if threading.current_thread() is threading.main_thread():
        torch, distinct = loaded_pytorch(), set(filter(None, lines))
        number = torch._C._autograd._get_sequence_nr() if torch else 0
        if _statements and _statements[-1].first_number == number:
            _statements.pop()  # It made no node.
        _statements.append(Statement(number, file, distinct.pop() if len(distinct) == 1 else None))


def statement_of(number: int) -> Statement:
    """One with no line, if it is not known."""
    position = bisect_right(_statements, number, key=lambda each: each.first_number)
    return _statements[position - 1] if position else Statement(-1, "", None)
