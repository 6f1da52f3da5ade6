"""Checking on `%verify` and `%nan` between statements."""

from contextlib import suppress

from trepl.engine.observers import active_observers


def check_mode_coverage() -> None:
    """Have each active mode warn if operations are running where it cannot see them."""
    if active_observers:
        with suppress(Exception):  # The statement may have broken standard error, or PyTorch.
            from trepl.debug.modes import modes_on

            for mode in modes_on():
                mode.check_coverage(last=False)
