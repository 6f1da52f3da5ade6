"""The emulator's switches, which tests set through the environment."""

from __future__ import annotations

import os
from dataclasses import dataclass

from trepl.core.errors import DeviceError


@dataclass(frozen=True)
class Settings:
    checked: bool = False  # Check every access, and poison memory each time that it is reused.
    reverse: bool = False  # Run blocks and threads from the last to the first.
    devices: int = 1

    @classmethod
    def from_environment(cls) -> Settings:
        return cls(
            checked=bool(_number("TREPL_EMULATOR_CHECKS", range(2))),
            reverse=bool(_number("TREPL_EMULATOR_REVERSE", range(2))),
            devices=_number("TREPL_EMULATOR_DEVICES", range(1, 17)),
        )


def _number(variable: str, allowed: range) -> int:
    """A variable's value, which is the first that is allowed unless it is set."""
    text = os.environ.get(variable) or str(allowed[0])
    if text not in map(str, allowed):
        raise DeviceError(f"{variable} must be from {allowed[0]} to {allowed[-1]}: got {text!r}")
    return int(text)
