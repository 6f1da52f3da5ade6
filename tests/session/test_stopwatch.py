import pytest

from trepl.core.activity import activity
from trepl.session import language, stopwatch
from trepl.session.interpreter import Interpreter


@pytest.fixture
def run(monkeypatch):
    """Runs statements against a clock that moves only when told to. The device takes 2 seconds."""
    now = [0.0]

    def spend(seconds):
        now[0] += seconds

    class SlowToPrint:
        def __repr__(self):
            spend(100)
            return "printed"

    monkeypatch.setattr(stopwatch, "perf_counter", lambda: now[0])
    monkeypatch.setattr(stopwatch, "synchronize_all", lambda: spend(2))
    monkeypatch.setattr(language, "keep_for_post_mortem", lambda error: None)
    for name in ("sys.ps1", "sys.ps2", "builtins._"):
        monkeypatch.setattr(name, None, raising=False)
    monkeypatch.setattr(activity, "compile_seconds", 7.0)
    monkeypatch.setattr(activity, "emulated_calls", 7)
    return Interpreter({"spend": spend, "SlowToPrint": SlowToPrint, "activity": activity}).run


@pytest.mark.parametrize(
    ("source", "timing"),
    [
        ("spend(1)", "[3.0000s]"),
        ("spend(1); SlowToPrint()", "[3.0000s]"),
        ("spend(1); 1 / 0", "[3.0000s]"),
        ("spend(1); raise KeyboardInterrupt", "[1.0000s]"),
        ("activity.compile_seconds += 0.5", "[2.0000s, compile 0.5000s]"),
        ("activity.emulated_calls += 1", "[2.0000s, emulated]"),
        ("1 +", "[0.0000s]"),
    ],
)
def test_the_clock_waits_for_the_device_but_not_for_printing(run, source, timing):
    assert str(run(source).timing) == timing


def test_a_fault_that_the_device_reports_late_is_the_statements_error(run, monkeypatch):
    monkeypatch.setattr(stopwatch, "synchronize_all", lambda: 1 / 0)
    outcome = run("5")
    assert (type(outcome.error), outcome.text) == (ZeroDivisionError, "")
