"""Times the same work on trepl and its peers, in turns, after checking that the results agree."""

import statistics
from collections.abc import Iterator, Sequence
from time import sleep
from typing import NamedTuple

import numpy as np

from benchmarks.side import Side
from benchmarks.workloads import Workload

_TURN_SECONDS = 0.1
_SETTLING_SECONDS = 0.05  # Idle threads spin for a while, and would slow the next side.


class Timing(NamedTuple):
    """Each side's seconds for a call, a figure to a round."""

    rounds: dict[str, list[float]]

    def seconds(self, side: str) -> float:
        return statistics.median(self.rounds[side])

    def ratio(self, side: str, peer: str) -> float:
        """Taken round by round, so that a slow spell of the machine falls on both."""
        pairs = zip(self.rounds[side], self.rounds[peer], strict=True)
        return statistics.median(own / other for own, other in pairs)


def check_agreement(name: str, own: Sequence[np.ndarray], peer: Sequence[np.ndarray]) -> None:
    for actual, expected in zip(own, peer, strict=True):
        if expected.dtype.kind == "f":
            # Sums cancel, so an element's error is measured against the largest.
            slack = 1e-4 * max(1.0, np.abs(expected).max())
            np.testing.assert_allclose(actual, expected, 0, slack, err_msg=name, strict=True)
        else:
            np.testing.assert_array_equal(actual, expected, name, strict=True)


def turns(names: list[str], rounds: int) -> Iterator[str]:
    for number in range(rounds):
        first = number % len(names)
        yield from names[first:] + names[:first]


def time_workload(workload: Workload, sides: dict[str, Side], scale: float, rounds: int) -> Timing:
    sides = {name: side for name, side in sides.items() if name != "CuPy" or workload.for_cupy}
    results, calls = {}, {}
    for name, side in sides.items():
        side.call("prepare", workload.name, scale)
        results[name] = side.call("results")
        calls[name] = max(1, round(_TURN_SECONDS / side.call("seconds", 1)))
    for name in sides:
        check_agreement(f"{workload.name} on {name}", results[name], results["PyTorch"])
    timing = Timing({name: [] for name in sides})
    for name in turns(list(sides), rounds):
        sleep(_SETTLING_SECONDS)
        seconds = sides[name].call("seconds", calls[name])
        calls[name] = max(1, round(_TURN_SECONDS / seconds))
        timing.rounds[name].append(seconds)
    return timing
