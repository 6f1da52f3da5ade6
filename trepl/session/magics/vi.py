"""`%vi`."""

from types import SimpleNamespace

from trepl.session.magics import Front, switched_on

editing = SimpleNamespace(vi=False)
"""The terminal looks here before each prompt."""


def vi(_front: Front, line: str) -> None:
    """Edit with vi's keys, or with Emacs's again. `%vi on` in the start-up file makes it last."""
    editing.vi = switched_on("%vi", line)
