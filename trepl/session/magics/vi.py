"""`%vi`."""

from types import SimpleNamespace

from trepl.session.magics import Frontend, parse_on_off

editing = SimpleNamespace(vi=False)
"""The terminal looks here before each prompt."""


def vi(_frontend: Frontend, line: str) -> None:
    """Edit with vi's keys, or with Emacs's again. `%vi on` in the start-up file makes it last."""
    editing.vi = parse_on_off("%vi", line)
