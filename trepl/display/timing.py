"""The timing line: `[0.0712s, compile 0.0650s, emulated]`."""

import re
from typing import NamedTuple

PAGE_WIDTH = 80
"""Where lines are aligned when there is no terminal to measure."""

_TIMING_LINE = re.compile(r" *\[\d+\.\d+s(, compile \d+\.\d+s)?(, emulated)?\] *")


class Timing(NamedTuple):
    seconds: float = 0.0
    compile_seconds: float = 0.0
    emulated: bool = False

    def __str__(self) -> str:
        notes = [f"{self.seconds:.4f}s"]
        if self.compile_seconds:
            notes.append(f"compile {self.compile_seconds:.4f}s")
        if self.emulated:
            notes.append("emulated")
        return f"[{', '.join(notes)}]"

    def plus(self, other: "Timing") -> "Timing":
        return Timing(
            self.seconds + other.seconds,
            self.compile_seconds + other.compile_seconds,
            self.emulated or other.emulated,
        )

    def line(self, width: int = PAGE_WIDTH) -> str:
        return str(self).rjust(width)


def is_timing_line(line: str) -> bool:
    return _TIMING_LINE.fullmatch(line) is not None
