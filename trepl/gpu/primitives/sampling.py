"""Random numbers from a counter-based generator: random_floats.cu and random_integers.cu."""

from __future__ import annotations

from functools import lru_cache
from struct import Struct
from typing import TYPE_CHECKING

import numpy as np

from trepl.core import dtypes
from trepl.core.backend import Distribution, Scalar
from trepl.core.codegen import csource
from trepl.core.dtypes import dtype
from trepl.core.errors import TensorValueError
from trepl.core.process import forks
from trepl.core.strides import ceil_div
from trepl.core.view import View
from trepl.gpu.launches import Launch
from trepl.gpu.primitives.sorting import argsort
from trepl.gpu.templates import BLOCK, declare_output, kernel

if TYPE_CHECKING:
    from trepl.gpu.backend import GpuBackend

SAME_AS: dict[Distribution, Distribution] = {"strided normal": "normal", "natural": "integer"}
_ITEMS = 4
_BYTES_PER_COUNTER = 16
_STATE = Struct("<QQ")
_counter_lock = forks.lock()


class PhiloxStream:
    """A seed, and the next counter that has not been used with it."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.counter = 0

    def save(self) -> bytes:
        return _STATE.pack(self.seed, self.counter)

    def restore(self, state: bytes) -> None:
        if len(state) != _STATE.size:
            raise TensorValueError(
                f"the state of a GPU's generator has {_STATE.size} bytes: got {len(state)}"
            )
        self.seed, self.counter = _STATE.unpack(state)

    def take(self, counters: int) -> tuple[int, int]:
        """The seed, and the first of so many counters."""
        with _counter_lock:
            first = self.counter
            self.counter = (first + counters) % 2**64
        return self.seed, first


def sample(
    gpu: GpuBackend,
    distribution: Distribution,
    out: View,
    a: Scalar,
    b: Scalar,
    stream: PhiloxStream,
) -> None:
    distribution = SAME_AS.get(distribution, distribution)
    if distribution == "permutation":
        keys = gpu.allocate(out.shape, dtypes.int64)
        sample(gpu, "integer", keys, 0, 2**64, stream)
        argsort(gpu, out, keys, descending=False)
        return
    parameters: tuple[Scalar, ...]
    if distribution == "integer":
        parameters = int(a) % 2**64, (int(b) - int(a)) % 2**64
    else:
        bounds = representable_bounds(out.dtype, a, b) if distribution == "uniform" else (0, 0)
        parameters = a, b, *bounds
    launch, counters = _plan(gpu, distribution, out.dtype, out.numel)
    launch(out, out.numel, *stream.take(counters), *parameters)


@lru_cache(maxsize=4096)
def _plan(
    gpu: GpuBackend, distribution: Distribution, stored: dtype, count: int
) -> tuple[Launch, int]:
    """The launch, and how many counters it uses."""
    if distribution == "integer":
        name, compute, parameters = "random_integers", dtypes.int64, "QQ"
    else:
        name, compute = "random_floats", dtypes.arithmetic_type(stored)
        parameters = 4 * compute._struct_code
    width = per_counter(distribution, stored)
    compiled = kernel(
        name,
        csource.arithmetic_header(compute),
        declare_output(compute, stored),
        ITEMS=_ITEMS,
        NORMAL=distribution == "normal",
        WIDTH=width,
    )
    counters = ceil_div(count, width)
    blocks = ceil_div(counters, BLOCK * _ITEMS)
    return gpu.prepare(compiled, blocks, "PqQQ" + parameters), counters


def per_counter(distribution: Distribution, stored: dtype) -> int:
    """How many numbers one counter gives."""
    if distribution == "integer":
        return 1
    return _BYTES_PER_COUNTER // dtypes.arithmetic_type(stored).itemsize


@lru_cache(maxsize=256)
def representable_bounds(stored: dtype, low: float, high: float) -> tuple[float, float]:
    """The least and the greatest value of a dtype in [low, high); if none, the nearest to `low`."""
    with np.errstate(all="ignore"):
        nearest, top, up, down = np.array([low, high, np.inf, -np.inf]).astype(stored._numpy)
        lowest = float(nearest if float(nearest) >= low else np.nextafter(nearest, up))
        highest = float(top if float(top) < high else np.nextafter(top, down))
    return (lowest, highest) if lowest <= highest else (float(nearest), float(nearest))
