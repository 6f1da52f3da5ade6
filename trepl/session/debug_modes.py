"""Checking on `%verify` and `%nan` between statements, and switching them off at the end."""

from contextlib import suppress

from trepl.engine.observers import active_observers


def switch_magics_off() -> None:
    if active_observers:
        from trepl.debug.modes import modes_on

        for mode in modes_on():
            if mode.switched_by.startswith("%"):
                mode.switch(False)


def check_mode_coverage() -> None:
    """Have each active mode warn if it has had nothing to check."""
    if active_observers:
        with suppress(Exception):  # The statement may have broken standard error.
            from trepl.debug.modes import modes_on

            for mode in modes_on():
                mode.check_coverage(last=False)
