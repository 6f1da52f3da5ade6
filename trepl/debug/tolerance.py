"""How far two right answers may lie apart.

Whatever only moves or picks values must agree exactly. Arithmetic may differ by its rounding,
which depends on the order of a sum and grows where terms cancel. No rule for each primitive is
needed to bound that: the CPU runs it again on inputs shaken by one rounding error, and the bound
is a multiple of how far its own answer moves.
"""

import numpy as np

from trepl.core import dtypes
from trepl.core.arrays import Array
from trepl.core.codegen.formula import COPY, MAXIMUM, MINIMUM
from trepl.core.dtypes import arithmetic_type
from trepl.core.view import View
from trepl.debug.calls import TRANSFERS, Call
from trepl.debug.mirror import Mirror
from trepl.engine.rules.type_info import finfo

_MOVERS = (*TRANSFERS, "gather", "scatter", "sort")
# In units of the last place: CUDA's bound for erfc and pow, and libm's, added.
_FUNCTION_ERROR = 16
_LONG_SUM_ERROR = 4096
_SHAKES = 4


def disagreements(call: Call, mirror: Mirror, position: int, gpu: Array, cpu: Array) -> Array:
    """Which elements in the stretch of the output at `position` differ beyond rounding."""
    out = call.outputs[position]
    if not out.dtype.is_floating_point:
        return np.asarray(gpu != cpu)
    gpu, cpu = gpu.astype(np.float64), cpu.astype(np.float64)
    differs: Array = (gpu != cpu) & ~(np.isnan(gpu) & np.isnan(cpu))
    if not differs.any() or _is_exact(call):
        return differs

    stored, eps = finfo(out.dtype), _arithmetic_eps(call)
    slack = _roundings(call, out)
    # Rounding may carry one side over the edge, into infinity.
    gpu, cpu = (np.clip(each, stored.min, stored.max) for each in (gpu, cpu))
    gap = np.abs(gpu - cpu)
    allowed = (stored.eps + slack * eps) * np.maximum(np.abs(cpu), stored.tiny)
    if (differs & ~(gap <= allowed)).any():
        exact = mirror.replay(lambda stretch: stretch.astype(np.float64))[1][position]
        allowed += slack * _sensitivity(mirror, position, exact, eps)
        allowed += _FUNCTION_ERROR * _noise(out, cpu, exact, eps)
    return np.asarray(differs & ~(gap <= allowed))


def _is_exact(call: Call) -> bool:
    if call.name in ("map", "reduce", "arg_reduce", "scan", "scatter") and call.formula:
        return call.formula in (COPY, MAXIMUM, MINIMUM)
    return call.name in _MOVERS


def _arithmetic_eps(call: Call) -> float:
    floats = [view.dtype for view in call.outputs if view.dtype.is_floating_point]
    return max(finfo(arithmetic_type(element)).eps for element in floats)


def _roundings(call: Call, out: View) -> float:
    """How many roundings can pile up in one element, judged by the most terms that it can have."""
    if call.name == "map":
        return _FUNCTION_ERROR
    terms = max((max(*view.shape, view.numel // out.numel, 1) for view in call.inputs), default=1)
    return min(_FUNCTION_ERROR + terms / 4, _LONG_SUM_ERROR)


def _sensitivity(mirror: Mirror, position: int, exact: Array, eps: float) -> Array:
    """How far each element moves when the inputs are off by one rounding."""
    generator = np.random.default_rng(0)

    def shaken(stretch: Array) -> Array:
        return stretch.astype(np.float64) * (1 + eps * generator.standard_normal(len(stretch)))

    moves = [np.abs(mirror.replay(shaken)[1][position] - exact) for _ in range(_SHAKES)]
    return np.asarray(np.nan_to_num(np.max(moves, axis=0), nan=0, posinf=0))


def _noise(out: View, cpu: Array, exact: Array, eps: float) -> float:
    """The CPU's own worst error. No input explains that of `1 + erf(x)`, far out in its tail."""
    finite = np.isfinite(exact) & (np.abs(cpu) < finfo(out.dtype).max)
    errors = eps * np.abs(cpu) if out.dtype is not dtypes.float32 else np.abs(cpu - exact)
    return float(errors.max(initial=0, where=finite))
