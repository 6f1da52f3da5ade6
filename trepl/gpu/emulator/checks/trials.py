"""Runs a launch under the checks, and again wherever one run cannot tell whether there is a fault.

A read of something unset is a fault only if a result depends on it, and a race on flags only if a
result depends on the order. Each run but the last is undone, so both can simply be tried.
"""

from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

from trepl.gpu.emulator.checks.messages import Messages
from trepl.gpu.emulator.checks.shadows import NO_LIMIT, Race, Shadows
from trepl.gpu.emulator.library import Options
from trepl.gpu.emulator.module import KernelFault

# What unset reads give in place of 0. As floats of any width these are NaN, huge and hugely
# negative, and as integers -1, huge and hugely negative.
_FILLS = (0xFFFFFFFF, 0x7B7B7B7B, 0xFBFBFBFB)
_RESTARTS = 3  # After so many, the loads of every array are tracked.

Run = Callable[[Options, Callable[[bytes], object]], None]


class _Outcome(NamedTuple):
    fault: tuple[str, int, int] | None
    changes: dict[int, int]  # A digest for each area, by its address on the host.
    printed: list[bytes]  # In no order.


class Trials:
    """`run` launches the kernel. `title_at` names the memory at an address of the host."""

    def __init__(
        self,
        run: Run,
        options: Options,
        shadows: Shadows,
        messages: Callable[[], Messages],
        title_at: Callable[[int], str],
    ) -> None:
        self._run, self._options, self._shadows = run, options, shadows
        self._messages, self._title_at = messages, title_at
        self._checks = shadows.checks
        self.printed = b""  # By the first run.
        options.hooks, options.state = shadows.hooks, shadows.address

    def check(self, can_repeat: bool, finds_unset: bool) -> bool:
        """Raises CheckFailed. True if memory is still as the first run left it."""
        checks = self._checks
        checks.tracks_all_loads = not can_repeat
        fault = self._first_run()
        race = Race.from_buffer_copy(checks.race)
        if fault and fault.what == "race":
            raise self._messages().race(race)
        unset_reads = checks.unset_reads if finds_unset else 0
        is_in_doubt = can_repeat and bool(unset_reads or (race.address and not fault))
        if is_in_doubt:
            expected = self._outcome(fault, self.printed)
            checks.finds_races, checks.max_branches = False, 4 * checks.branches + 100_000
            if unset_reads:
                self._vary_fills(expected)
            if race.address and not fault:
                self._vary_order(expected, race)
        if fault:
            raise self._messages().fault(fault)
        return not is_in_doubt

    def _first_run(self) -> KernelFault | None:
        def keep(printed: bytes) -> None:
            self.printed = printed

        self._checks.finds_races, self._checks.max_branches = True, NO_LIMIT
        restarts = 0
        while (fault := self._attempt(self._options, keep)) and fault.what == "restart":
            self._shadows.end_run(undoes=True)
            self.printed, restarts = b"", restarts + 1
            self._checks.tracks_all_loads = restarts >= _RESTARTS
        return fault

    def _attempt(self, options: Options, write: Callable[[bytes], object]) -> KernelFault | None:
        try:
            self._run(options, write)
        except KernelFault as fault:
            return fault
        return None

    def _outcome(self, fault: KernelFault | None, printed: bytes) -> _Outcome:
        if fault:
            return _Outcome((fault.what, fault.pc, fault.address), {}, [])
        areas = self._shadows.areas(compares=True)
        changes = {each.data: each.digest for each in areas if each.digest}
        return _Outcome(None, changes, sorted(printed.splitlines()))

    def _again(self, options: Options, fill: int = 0, filled: int = 0) -> _Outcome:
        self._shadows.end_run(undoes=True)
        self._checks.fill, self._checks.filled = fill, filled
        printed = bytearray()
        return self._outcome(self._attempt(options, printed.extend), bytes(printed))

    def _vary_fills(self, expected: _Outcome) -> None:
        def outcome(fill: int, filled: int) -> _Outcome:
            return self._again(self._options, fill, filled)

        fill = next((each for each in _FILLS if outcome(each, NO_LIMIT) != expected), None)
        reads = self._checks.unset_reads
        if fill is None or outcome(0, 0) != expected:  # It may read the clock.
            return
        # The read to blame is the first whose filling makes the difference.
        filled = 1
        if (got := outcome(fill, filled)) == expected:
            filled = bisect_left(range(reads), True, 2, key=lambda n: outcome(fill, n) != expected)
            got = outcome(fill, filled)
        raise self._messages().unset(self._difference(expected, got), self._checks.last_filled)

    def _difference(self, one: _Outcome, other: _Outcome) -> str:
        if one.fault or other.fault:
            is_endless = other.fault and other.fault[0] in ("endless", "deadlock")
            return "the end of a loop" if is_endless else "whether the kernel faults"
        if differing := one.changes.items() ^ other.changes.items():
            return f"the result in {self._title_at(min(differing)[0])}"
        return "what is printed"

    def _vary_order(self, expected: _Outcome, race: Race) -> None:
        raced = [each.data for each in self._shadows.areas(compares=False) if each.has_flag_race]

        def compared(outcome: _Outcome) -> object:
            # The order of atomics may rightly change the rest, as it does a queue or a float sum.
            if self._checks.has_atomics:
                return outcome.fault, [outcome.changes.get(each) for each in raced]
            return outcome

        self._checks.max_branches *= 32
        for reverse in (False, True):
            options = Options.from_buffer_copy(self._options)
            options.is_serial, options.reverse = True, reverse
            if compared(self._again(options)) != compared(expected):
                raise self._messages().race(race)
