"""The statements of earlier sessions."""

import sys
from collections.abc import Iterable
from contextlib import suppress

from platformdirs import user_state_path
from prompt_toolkit.history import FileHistory


class SavedHistory(FileHistory):
    """A history file whose I/O errors do not end the session."""

    def __init__(self, language: str) -> None:
        name = "history" if language == "python" else f"history.{language}"
        self._path = user_state_path("trepl", appauthor=False) / name
        self._saving = True
        self._stored = 0
        super().__init__(self._path)

    def earlier(self) -> list[str]:
        """The statements of other sessions, the oldest first."""
        statements = list(self.load_history_strings())
        for own in reversed(self.get_strings()[-self._stored :] if self._stored else []):
            with suppress(ValueError):
                statements.remove(own)
        return statements[::-1]

    def load_history_strings(self) -> Iterable[str]:
        try:
            return super().load_history_strings()
        except OSError:
            return []  # Saving will say what is wrong. Here it would garble the prompt.

    def store_string(self, string: str) -> None:
        if not self._saving:
            return
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch(mode=0o600)  # People type secrets.
            super().store_string(string.encode(errors="replace").decode())
            self._stored += 1
        except OSError as error:
            self._saving = False
            print(f"trepl: history is not saved: {self._path}: {error.strerror}", file=sys.stderr)
