"""Whether two devices' results differ by more than rounding, and how a difference is worded.

Rounding depends on the order of a sum and grows where terms cancel. To bound it without a rule for
each primitive, the CPU runs the call again on inputs perturbed by one rounding error. The tolerance
is a multiple of how far its own answer moves.
"""

from collections.abc import Callable, Iterable, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from trepl.core import dtypes
from trepl.core.arrays import Array
from trepl.core.dtypes import dtype
from trepl.debug.elements import element_text, number_text, others_text
from trepl.engine.rules.type_info import finfo

# Turns an operand's floats into float64, in which the call is then made.
Widen = Callable[[Array], Array]

# In ulps: CUDA's error bound for erfc and pow, plus libm's.
FUNCTION_ERROR = 16
_LONG_SUM_ERROR = 4096
_COARSE_ERROR = 4
_PERTURBATIONS = 4


class Precision(NamedTuple):
    stored: dtype
    eps: float  # Of the arithmetic.
    ulps: float  # The rounding error that one element can accumulate.
    coarse_eps: float = 0.0  # Of a narrower type that terms may be rounded to, such as TF32.
    flushes_subnormals: bool = False


def sum_error(inputs: Iterable[Sequence[int]], results: int) -> float:
    """In ulps, from the most terms that one result can have, given the inputs' shapes."""
    terms = max((max(*shape, prod(shape) // results, 1) for shape in inputs), default=1)
    return min(FUNCTION_ERROR + terms / 4, _LONG_SUM_ERROR)


def unequal(gpu: Array, cpu: Array) -> Array:
    """One NaN equals another."""
    return np.asarray((gpu != cpu) & ((gpu == gpu) | (cpu == cpu)))


def beyond_rounding(
    gpu: Array, cpu: Array, precision: Precision, rerun: Callable[[Widen], Array]
) -> Array:
    """Which elements disagree. `rerun` gives the CPU's result for widened inputs."""
    differs = unequal(gpu, cpu)
    if not differs.any():
        return differs
    stored, eps, ulps = finfo(precision.stored), precision.eps, precision.ulps
    # Rounding may make just one side overflow.
    gpu, cpu = (np.clip(each.astype(np.float64), stored.min, stored.max) for each in (gpu, cpu))
    gap = np.abs(gpu - cpu)
    allowed = (stored.eps + ulps * eps) * np.maximum(np.abs(cpu), stored.tiny)
    allowed += stored.tiny * precision.flushes_subnormals
    if (differs & ~(gap <= allowed)).any():
        exact = rerun(lambda memory: memory.astype(np.float64))
        moves = _sensitivity(rerun, exact, eps)
        allowed += ulps * moves + FUNCTION_ERROR * _cpu_error(precision, cpu, exact)
        if precision.coarse_eps:
            # The trials underrate a few elements, and Winograd's method spreads errors.
            allowed += _COARSE_ERROR * precision.coarse_eps / eps * (moves + moves.mean())
            allowed += _COARSE_ERROR * precision.coarse_eps * np.abs(cpu)
    return np.asarray(differs & ~(gap <= allowed))


def _sensitivity(rerun: Callable[[Widen], Array], exact: Array, eps: float) -> Array:
    """How far each element moves when the inputs are off by one rounding."""
    generator = np.random.default_rng(0)

    def perturbed(memory: Array) -> Array:
        return memory.astype(np.float64) * (1 + eps * generator.standard_normal(len(memory)))

    moves = np.zeros(exact.shape)
    for _ in range(_PERTURBATIONS):
        moves = np.maximum(moves, np.abs(rerun(perturbed) - exact))
    return np.asarray(np.nan_to_num(moves, nan=0, posinf=0))


def _cpu_error(precision: Precision, cpu: Array, exact: Array) -> float:
    """The CPU's own worst error. Perturbing inputs misses some, such as that of `1 + erf(x)`."""
    finite = np.isfinite(exact) & (np.abs(cpu) < finfo(precision.stored).max)
    is_float32 = precision.stored is dtypes.float32
    errors = np.abs(cpu - exact) if is_float32 else precision.eps * np.abs(cpu)
    return float(np.max(errors, initial=0, where=finite))


def mismatch_text(
    gpu: object, cpu: object, device: str, index: Sequence[int], tensor: str, count: int
) -> str:
    return (
        f"{number_text(gpu)} on {device} but {number_text(cpu)} on the CPU "
        f"at {element_text(index)} of {tensor}{others_text(count)}"
    )
