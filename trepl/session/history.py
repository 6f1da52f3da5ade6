"""The statements of the running session, by number."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from tempfile import SpooledTemporaryFile

_MAX_IN_MEMORY = 1 << 16


class History:
    """It moves to a temporary file as it grows, so a long session takes no more memory."""

    def __init__(self) -> None:
        self.count = 0
        """The number of the statement that is running."""
        self.earlier: Callable[[], Iterable[str]] = list
        """The statements of earlier sessions, the oldest first. Only a terminal saves them."""
        self._labels = 0
        self._file = SpooledTemporaryFile(_MAX_IN_MEMORY)  # noqa: SIM115  It is never closed.

    def add(self, source: str) -> None:
        self.count, self._labels = self.count + 1, 0
        with suppress(OSError, ValueError):  # A full disk must not stop the session.
            self._file.write(b"%d %b\n" % (self.count, source.encode("unicode_escape")))
            self._file.flush()  # Or a forked child would write it again.

    def next_label(self) -> str:
        """The running statement's number. A magic that compiles again gets 7.2, 7.3 and so on."""
        self._labels += 1
        return str(self.count) if self._labels == 1 else f"{self.count}.{self._labels}"

    def statements(self) -> dict[int, str]:
        self._file.seek(0)
        records = (line[:-1].partition(b" ") for line in self._file.readlines())
        return {int(number): source.decode("unicode_escape") for number, _, source in records}
