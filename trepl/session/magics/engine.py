"""`%engine`."""

from trepl.display.arrays import show_foreign
from trepl.session.magics import Frontend, UsageError, parse_on_off
from trepl.session.switching import SwitchError, switch


def engine(frontend: Frontend, line: str) -> None:
    """Choose what `torch` is from now on, for all code: trepl, or real PyTorch.

    Variables such as `nn` and `F` follow. Once a library has imported `torch`, or while a variable
    holds one of its tensors, a switch would mix the two, and you are told to restart.
    """
    on = parse_on_off("%engine", line)
    try:
        rebound = [name for name in switch(on, frontend.namespace) if name != "torch"]
    except SwitchError as error:
        raise UsageError(f"%engine: {error}") from None
    others = f" These follow: {', '.join(rebound)}." if rebound else ""
    frontend.show(f"`torch` is now {'trepl' if on else 'PyTorch'}.{others}")
    if not on:
        show_foreign(True)
