"""Sampling the Dirichlet distribution. Rejection takes draws one by one, so it runs on the host."""

from __future__ import annotations

import math
import sys

import numpy as np

from trepl.core import dtypes
from trepl.engine.dispatch.registry import Replay, function
from trepl.engine.generators import Generator
from trepl.engine.ops.creation.factories import make_empty, tensor
from trepl.engine.rules import checks
from trepl.engine.rules.type_info import finfo
from trepl.engine.tensor import Tensor

_THIRD, _SQUEEZE = float(np.float32(1 / 3)), float(np.float32(0.0331))  # PyTorch's are float32.


def _gamma(alpha: float, cell: Tensor, generator: Generator | None) -> float:
    """One draw by Marsaglia and Tsang's method. The numbers that it needs are drawn into `cell`."""

    def unit() -> float:
        return 1 - float(cell.uniform_(generator=generator))

    if alpha == 0:
        return 0
    scale, alpha = (unit() ** (1 / alpha), alpha + 1) if alpha < 1 else (1, alpha)
    d = alpha - _THIRD
    c = 1 / math.sqrt(9 * d)
    while True:
        x = float(cell.normal_(generator=generator))
        if (v := (1 + c * x) ** 3) > 0:
            u = unit()
            if u < 1 - _SQUEEZE * x**4 or math.log(u) < x * x / 2 + d * (1 - v + math.log(v)):
                return float(scale * d * v)


@function(replay=Replay.NEVER)
def __sample_dirichlet(input: Tensor, generator: Generator | None = None) -> Tensor:
    """Shares that sum to 1 along the last dimension, for the concentrations in input."""
    checks.require_kind(checks.FLOATS, input=input)
    valid = checks.all_true(input.isfinite() & (input >= 0))
    checks.require(valid, "a concentration is negative, infinite or NaN", input=input)
    if input.is_meta:
        return input.new_empty(input.shape)
    if not input.is_cpu:  # The device's generator seeds one on the host.
        seed = input.new_empty((), dtype=dtypes.int64).random_(generator=generator)
        generator = Generator().manual_seed(int(seed))
    cell = make_empty((), dtypes.float64, "cpu")
    draws = [_gamma(alpha, cell, generator) for alpha in input.flatten().tolist()]
    gammas = tensor(draws, dtype=dtypes.float64, device=input.device).view(input.shape)
    gammas = gammas.clamp_min(sys.float_info.min)
    limits = finfo(input.dtype)
    shares = (gammas / gammas.sum(-1, keepdim=True)).to(input.dtype)
    return shares.clamp(limits.tiny, 1 - limits.eps / 2)
