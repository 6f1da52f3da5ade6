"""`torch.autograd`'s anomaly detection."""

from contextlib import ContextDecorator

from trepl.debug.nan_check import ANOMALY_CHECK


class detect_anomaly(ContextDecorator):
    """Raise in this block if a step of backward returns a NaN, and show its forward line.

    `trepl.debug.nan` stops sooner: also in the forward pass, and at an infinity.
    """

    def __init__(self, check_nan: bool = True) -> None:
        self._on = check_nan

    def __enter__(self) -> None:
        self._was_on = ANOMALY_CHECK.is_on
        ANOMALY_CHECK.switch(self._on)

    def __exit__(self, *exception: object) -> None:
        ANOMALY_CHECK.switch(self._was_on)


class set_detect_anomaly(detect_anomaly):
    """Switch `detect_anomaly` on or off: from now on, or, used so, in a block."""

    def __init__(self, mode: bool, check_nan: bool = True) -> None:
        super().__init__(mode and check_nan)
        super().__enter__()

    def __enter__(self) -> None:
        pass


def is_anomaly_enabled() -> bool:
    """Whether `detect_anomaly` is on."""
    return ANOMALY_CHECK.is_on
