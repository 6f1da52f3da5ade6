"""Every operation that trepl covers, on one small sample of PyTorch's op_db, without gradients.

A call takes microseconds, so both libraries run in this process. The tests compare their results.
"""

import operator
import random
import warnings
from collections.abc import Iterator
from functools import partial
from timeit import Timer
from typing import Any

import torch

import trepl
from benchmarks.timing import Timing, round_robin
from benchmarks.workloads import Step
from tests.opdb import catalogue
from tests.opdb.exceptions import ON_SAMPLES, deviation
from tests.oracle import to_trepl

_ROUND_SECONDS = 0.002
_SMALL = 8192  # Elements.


def _sample(info: Any) -> tuple[list[Any], dict[str, Any]] | None:
    """A seeded choice, in float32 where the operation takes it, of those that are not empty."""
    supported = info.supported_dtypes("cpu")
    dtype = next(each for each in (torch.float32, torch.int64, torch.bool) if each in supported)
    torch.manual_seed(0)
    samples = [
        ([each.input, *each.args], dict(each.kwargs))
        for each in info.sample_inputs("cpu", dtype, set_seed=False)
        if not isinstance(each.input, torch.Tensor) or 0 < each.input.numel() <= _SMALL
    ]
    agreed = [each for each in samples if not deviation(ON_SAMPLES, info.name, "cpu", *each)]
    return random.Random(info.full_name).choice(agreed) if agreed else None


def _call(info: Any, library: Any, args: list[Any], kwargs: dict[str, Any]) -> Step:
    """Straight to the function where that can be, since an adapter's time would flatter trepl."""
    if {info.full_name, info.name} & catalogue.ADAPTED.keys():
        return partial(catalogue.main_form(info.full_name, info.name), library, *args, **kwargs)
    owner = library if catalogue.is_function(info.name) else library.Tensor
    return partial(operator.attrgetter(info.name)(owner), *args, **kwargs)


def _time(calls: dict[str, Step], rounds: int) -> Timing:
    timers = {library: Timer(call, "import gc; gc.enable()") for library, call in calls.items()}
    counts = {}
    for library, timer in timers.items():
        timer.timeit(3)  # Compiles, and fills the caches.
        counts[library] = max(1, round(3 * _ROUND_SECONDS / timer.timeit(3)))
    timing = Timing({library: [] for library in calls})
    for library in round_robin(list(calls), rounds):
        timing.rounds[library].append(timers[library].timeit(counts[library]) / counts[library])
    return timing


def time_operations(words: list[str], rounds: int) -> Iterator[tuple[str, Timing]]:
    """Those with one of the words in their name."""
    for name in catalogue.NAMES:
        if not any(word in name for word in words):
            continue
        info = catalogue.variants(name)[0]
        with warnings.catch_warnings(action="ignore"):
            if (sample := _sample(info)) is None:
                continue
            peer = _call(info, torch, *sample)
            own = _call(info, trepl, *to_trepl(sample, "cpu"))
            timing = _time({"trepl": own, "PyTorch": peer, "control": peer}, rounds)
        yield name, timing
