"""Times the same work on trepl and its peers, interleaved, after checking the results."""

import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from time import sleep
from typing import NamedTuple

import numpy as np

from benchmarks.worker import Worker
from benchmarks.workloads import Workload

_ROUND_SECONDS = 0.1
_SHORT_ROUND_SECONDS = 0.002
_WARM_UP_CALLS = 16  # Enough that a call is recorded, with symbols for its numbers if they vary.
_COOLDOWN_SECONDS = 0.05  # Idle threads spin for a while, and would slow the next worker.


class Timing(NamedTuple):
    """Each worker's seconds per call, in each round."""

    rounds: dict[str, list[float]]

    def seconds(self, worker: str) -> float:
        return statistics.median(self.rounds[worker])

    def ratio(self, worker: str, peer: str) -> float:
        """Taken round by round, so that a slow spell of the machine falls on both."""
        pairs = zip(self.rounds[worker], self.rounds[peer], strict=True)
        return statistics.median(own / other for own, other in pairs)


def check_agreement(name: str, own: Sequence[np.ndarray], peer: Sequence[np.ndarray]) -> None:
    for actual, expected in zip(own, peer, strict=True):
        if expected.dtype.kind == "f":
            # Sums cancel, so an element's error is measured against the largest.
            atol = 1e-4 * max(1.0, np.abs(expected).max())
            np.testing.assert_allclose(actual, expected, 0, atol, err_msg=name, strict=True)
        else:
            np.testing.assert_array_equal(actual, expected, name, strict=True)


def round_robin(names: list[str], rounds: int) -> Iterator[str]:
    for number in range(rounds):
        first = number % len(names)
        yield from names[first:] + names[:first]


def time_in_process(
    callers: Mapping[str, Callable[[int], float]], rounds: int, calls: int | None = None
) -> Timing:
    """For work of microseconds. A caller gives the seconds that so many calls take."""
    counts = {}
    for name, caller in callers.items():
        caller(calls or _WARM_UP_CALLS)
        counts[name] = calls or _calls_in_a_short_round(caller)
    timing = Timing({name: [] for name in callers})
    for name in round_robin(list(callers), rounds):
        timing.rounds[name].append(callers[name](counts[name]) / counts[name])
    return timing


def _calls_in_a_short_round(caller: Callable[[int], float]) -> int:
    seconds = min(caller(_WARM_UP_CALLS) for _ in range(3)) / _WARM_UP_CALLS
    return max(1, round(_SHORT_ROUND_SECONDS / seconds))


def time_workload(
    workload: Workload, workers: dict[str, Worker], scale: float, rounds: int
) -> Timing:
    workers = {
        name: worker for name, worker in workers.items() if name != "CuPy" or workload.for_cupy
    }
    results, calls = {}, {}
    for name, worker in workers.items():
        worker.call("prepare", workload.name, scale)
        results[name] = worker.call("results")
        worker.call("settle")
        calls[name] = max(1, round(_ROUND_SECONDS / worker.call("seconds", 1)))
    for name in workers:
        check_agreement(f"{workload.name} on {name}", results[name], results["PyTorch"])
    timing = Timing({name: [] for name in workers})
    for name in round_robin(list(workers), rounds):
        sleep(_COOLDOWN_SECONDS)
        seconds = workers[name].call("seconds", calls[name])
        calls[name] = max(1, round(_ROUND_SECONDS / seconds))
        timing.rounds[name].append(seconds)
    return timing
