"""Line and cell magics, written once for the terminal, scripted sessions and the kernel.

A line magic is a function `(frontend, line)`, and a cell magic `(frontend, line, cell)`. What it
returns is the statement's value. `registry.py` lists them all, and each is imported at its first
use.
"""

from collections.abc import Callable
from typing import Any, Protocol


class UsageError(Exception):
    """A magic was called wrongly. The message is all that is shown."""

    __module__ = "trepl"


class Frontend(Protocol):
    """What a magic may ask of the frontend that runs it."""

    name: str
    """The language: `python` or `lua`."""
    transcript_suffix: str

    @property
    def namespace(self) -> dict[str, Any]:
        """The user's variables."""

    @property
    def width(self) -> int:
        """The columns that text should fit."""

    def prepare(self, source: str) -> Callable[[], object]:
        """Compile statements. Each call runs them in the namespace and returns their value."""

    def with_copied_namespace(self) -> "Frontend":
        """The same frontend with a copy of the variables, so that assignments are discarded."""

    def show(self, text: str) -> None:
        """Show some lines now."""

    def post_mortem(self, error: BaseException) -> None:
        """Open the debugger on an error, and return when the user leaves it."""

    def transcript(self) -> str:
        """The statements that have finished, with their output."""


def parse_on_off(magic: str, line: str) -> bool:
    if line not in ("on", "off"):
        raise UsageError(f"{magic}: takes on or off: got {line!r}")
    return line == "on"
