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
from benchmarks.timing import Timing, time_in_process
from benchmarks.workloads import Step
from tests.opdb import catalogue
from tests.opdb.exceptions import ON_SAMPLES, deviation
from tests.oracle import to_trepl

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
            callers = {
                name: Timer(call, "import gc; gc.enable()").timeit
                for name, call in (("trepl", own), ("PyTorch", peer), ("control", peer))
            }
            timing = time_in_process(callers, rounds)
        yield name, timing
