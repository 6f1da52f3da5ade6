"""Several formulas as one, which rounds at every link just as they would apart."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from trepl.core import dtypes
from trepl.core.arrays import cast
from trepl.core.codegen.csource import c_type, convert, evaluate
from trepl.core.codegen.formula import OPERAND_NAMES, Formula
from trepl.core.dtypes import dtype


class FusedOp(NamedTuple):
    """It computes in the chain's type, or on booleans. `reads` counts inputs, then links."""

    formula: Formula
    compute: dtype
    stored: dtype
    reads: tuple[int, ...]


@lru_cache(maxsize=1024)
def fuse_formulas(links: tuple[FusedOp, ...], inputs: int, compute: dtype) -> Formula:
    last = links[-1]
    predicate = last.formula.predicate or last.compute is dtypes.bool
    call = f"chain({', '.join(OPERAND_NAMES[:inputs])})"
    return Formula("fused", _in_numpy(links), call, predicate, _in_c(links, inputs, compute))


def _in_numpy(links: tuple[FusedOp, ...]) -> Callable[..., Any]:
    def run(*inputs: Any) -> Any:
        values = list(inputs)
        for formula, compute, stored, reads in links:
            result = np.asarray(formula.numpy(*[cast(values[each], compute) for each in reads]))
            values.append(cast(result, stored))
        return values[-1]

    return run


def _in_c(links: tuple[FusedOp, ...], inputs: int, compute: dtype) -> str:
    functions, lines = [], []
    for place, (formula, own, stored, reads) in enumerate(links, inputs):
        kept = stored if place + 1 < inputs + len(links) else compute  # `map` stores the last.
        parameters = ", ".join(f"{c_type(own)} {name}" for name in OPERAND_NAMES[: len(reads)])
        functions.append(
            f"INLINE {c_type(kept)} link{place}({parameters}) "
            f"{{ typedef {c_type(own)} T; return {evaluate(formula, own, kept)}; }}"
        )
        arguments = ", ".join(convert(f"value{each}", compute, own) for each in reads)
        lines.append(f"  const {c_type(kept)} stored{place} = link{place}({arguments});")
        lines.append(f"  const T value{place} = {convert(f'stored{place}', kept, compute)};")
    parameters = ", ".join(f"T value{place}" for place in range(inputs))
    body = [f"INLINE T chain({parameters}) {{", *lines, f"  return value{place};", "}"]
    return "\n".join([*functions, *body])
