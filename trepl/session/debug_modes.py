"""Checking on `%verify` and `%nan` between statements."""

from contextlib import suppress

from trepl.engine.observers import active_observers


def review_modes() -> None:
    """Let each that is on say so if it sees nothing."""
    if active_observers:
        with suppress(Exception):  # The statement may have broken standard error, or PyTorch.
            from trepl.debug.modes import modes_on

            for mode in modes_on():
                mode.check_coverage(last=False)
