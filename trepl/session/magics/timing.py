"""`%time`, `%timeit` and `%profile`, each also as a cell. All wait for the devices."""

import gc
import re
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count, repeat
from time import process_time

from trepl.core.units import counted
from trepl.display.timing import Timing
from trepl.session.magics import Frontend, UsageError
from trepl.session.stopwatch import Stopwatch, wait_for_devices

_OPTION = re.compile(r"-(?:([oq]+)|([nr]) *(\d+))(?: +|$)")
_SECONDS_PER_RUN = 0.2
_RUNS = 7


def time(frontend: Frontend, line: str, cell: str = "") -> object:
    """Run a statement once, wait for the devices, and show the time and its value."""
    statement = _compile_argument(frontend, "time", line, cell)
    wait_for_devices()
    stopwatch, start = Stopwatch(), process_time()
    with stopwatch:
        value = statement()
    timing, cpu = stopwatch.timing, process_time() - start
    frontend.show(
        f"Wall time: {_duration(timing.seconds)}{_timing_notes(timing)}; CPU time: {_duration(cpu)}"
    )
    return value


def profile(frontend: Frontend, line: str, cell: str = "") -> None:
    """Run a statement once, and list its operations with their calls, time and rate.

    Compiling and transfers are counted apart. Each operation is waited for, so the total is more
    than %time's. A CUDA kernel of your own also shows its registers and occupancy and, in the
    emulator, its memory requests, sectors, bank conflicts, divergence and costliest lines.
    """
    from trepl.debug.profiler import Profiler

    statement, profiler = _compile_argument(frontend, "profile", line, cell), Profiler()
    with profiler.recording() as recorded:
        statement()
    frontend.show(recorded.table(frontend.width))


@dataclass(frozen=True, repr=False)
class TimeitResult:
    """`timings` has the seconds for one loop in each run."""

    loops: int
    timings: list[float]
    notes: str

    @property
    def repeat(self) -> int:
        return len(self.timings)

    @property
    def average(self) -> float:
        return statistics.fmean(self.timings)

    @property
    def stdev(self) -> float:
        return statistics.pstdev(self.timings)

    @property
    def best(self) -> float:
        return min(self.timings)

    @property
    def worst(self) -> float:
        return max(self.timings)

    def __repr__(self) -> str:
        runs, loops = counted(self.repeat, "run"), counted(self.loops, "loop")
        return (
            f"{_duration(self.average)} ± {_duration(self.stdev)} per loop "
            f"(mean ± std. dev. of {runs}, {loops} each){self.notes}"
        )


def timeit(frontend: Frontend, line: str, cell: str | None = None) -> TimeitResult | None:
    """Time many loops of a statement, waiting for the devices at the end of each run.

    -n sets the loops in a run and -r the runs; -o gives the result as a value, and -q shows
    nothing. Time spent compiling kernels is left out. In a cell, the first line is set-up.
    What Python statements assign is not kept.
    """
    numbers, flags = {"r": _RUNS}, ""
    while option := _OPTION.match(line):
        line, flags = line[option.end() :], flags + (option[1] or "")
        numbers |= {option[2]: int(option[3])} if option[2] else {}
    if 0 in numbers.values():
        raise UsageError("%timeit: -n and -r take 1 or more")
    # Or `x = x @ w` would leave x multiplied a million times.
    frontend = frontend.with_copied_namespace()
    statement = _compile_argument(frontend, "timeit", line if cell is None else cell)
    set_up = frontend.prepare("" if cell is None else line)
    total = Timing()

    def run(loops: int) -> float:
        nonlocal total
        set_up()
        timing = _time_loops(statement, loops)
        total = total.plus(timing)
        return timing.seconds - timing.compile_seconds

    trials = (digit * 10**power for power in count() for digit in (1, 2, 5))
    loops = numbers.get("n") or next(n for n in trials if run(n) >= _SECONDS_PER_RUN)
    timings = [run(loops) / loops for _ in range(numbers["r"])]
    result = TimeitResult(loops, timings, _timing_notes(total, "without "))
    if "q" not in flags:
        frontend.show(repr(result))
    return result if "o" in flags else None


def _time_loops(statement: Callable[[], object], loops: int) -> Timing:
    stopwatch, collecting = Stopwatch(), gc.isenabled()
    wait_for_devices()
    gc.disable()  # As Python's timeit does.
    try:
        with stopwatch:
            for _ in repeat(None, loops):
                statement()
    finally:
        if collecting:
            gc.enable()
    return stopwatch.timing


def _compile_argument(frontend: Frontend, magic: str, *parts: str) -> Callable[[], object]:
    source = "".join(parts)
    if not source.strip():
        raise UsageError(f"%{magic}: takes a statement, as in %{magic} x @ x")
    return frontend.prepare(source)


def _timing_notes(timing: Timing, before_compile: str = "") -> str:
    compiling = f", {before_compile}compile {_duration(timing.compile_seconds)}"
    return compiling * bool(timing.compile_seconds) + ", emulated" * timing.emulated


def _duration(seconds: float) -> str:
    for unit, scale in (("ns", 1e9), ("µs", 1e6), ("ms", 1e3)):
        if seconds * scale < 999.5:
            return f"{seconds * scale:.3g} {unit}"
    return f"{seconds:.3g} s" if seconds < 999.5 else f"{seconds:.0f} s"
