"""`%debug`, `%pdb`, `%tb`, `%verify` and `%nan`."""

from trepl.debug.modes import Mode
from trepl.debug.nan_check import NAN_CHECK
from trepl.debug.verifier import VERIFIER
from trepl.session.language import Language
from trepl.session.last_results import last_error
from trepl.session.magics import Frontend, UsageError, parse_on_off


def debug(frontend: Frontend, line: str) -> None:
    """Open the debugger at your deepest line of the last error.

    `p NAME` prints a variable, `up` and `down` change the frame, and `q` leaves.
    """
    if line:
        raise UsageError(f"%debug: takes no arguments: got {line!r}")
    error = last_error()
    if error is None or error.__traceback__ is None or isinstance(error, SyntaxError):
        raise UsageError("%debug: there is no traceback to debug")
    frontend.post_mortem(error)


def pdb(session: Language, line: str) -> None:
    """In a terminal, open the debugger after each error, as %debug does. Alone, it toggles."""
    if session.name != "python":
        raise UsageError("%pdb: the debugger is for Python")
    spelled = {"": "off" if session.debug_on_error else "on", "1": "on", "0": "off"}
    session.debug_on_error = on = parse_on_off("%pdb", spelled.get(line, line.lower()))
    session.show(f"Automatic pdb calling has been turned {'ON' if on else 'OFF'}")


def tb(frontend: Frontend, line: str) -> None:
    """Show the last traceback again, with the frames of trepl that it folded."""
    from trepl.display.tracebacks import format_traceback

    if line:
        raise UsageError(f"%tb: takes no arguments: got {line!r}")
    if (error := last_error()) is None:
        raise UsageError("%tb: there is no traceback to show")
    frontend.show(format_traceback(error, unfold_with=None))


def verify(frontend: Frontend, line: str) -> None:
    """Repeat each GPU operation on the CPU, and raise at the first element that disagrees.

    On any device, warn of a cast that changes a whole number. Alone, it shows its state.
    """
    _switch(frontend, VERIFIER, line)


def nan(frontend: Frontend, line: str) -> None:
    """Stop at the first operation or gradient that makes a NaN or an infinity.

    One that was among its inputs passes, so masking with -inf does. Alone, it shows its state.
    """
    _switch(frontend, NAN_CHECK, line)


def _switch(frontend: Frontend, mode: Mode, line: str) -> None:
    if line:
        mode.switch(parse_on_off(f"%{mode.label}", line), by_magic=True)
    else:
        frontend.show(f"%{mode.label} is {'on' if mode.is_on else 'off'}")
