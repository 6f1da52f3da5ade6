"""A magic's options, parsed as a command's are."""

import shlex
from argparse import ArgumentParser, Namespace
from typing import NoReturn

from trepl.session.magics import UsageError


class Options(ArgumentParser):
    def __init__(self, magic: str, flags: str = "") -> None:
        """Each letter of `flags` is an option that takes no value."""
        super().__init__(magic, add_help=False)
        for letter in flags:
            self.add_argument(f"-{letter}", action="store_true")

    def parse(self, line: str) -> Namespace:
        """Quotes count only around a whole word, since an argument may be a piece of Python."""
        try:
            words = shlex.split(line, posix=False)
            return self.parse_intermixed_args([w[1:-1] if w[0] in "'\"" else w for w in words])
        except ValueError as error:
            reason = str(error)[:1].lower() + str(error)[1:]
            raise UsageError(f"{self.prog}: {reason}; %help {self.prog} says more") from None

    def error(self, message: str) -> NoReturn:
        raise ValueError(message)
