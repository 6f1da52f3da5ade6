"""Fusing formulas into one, which rounds after each just as if they ran apart."""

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
    """`compute` is the fused formula's, or bool. `reads` indexes the inputs, then the ops."""

    formula: Formula
    compute: dtype
    stored: dtype
    reads: tuple[int, ...]


@lru_cache(maxsize=1024)
def fuse_formulas(ops: tuple[FusedOp, ...], inputs: int, compute: dtype) -> Formula:
    last = ops[-1]
    predicate = last.formula.predicate or last.compute is dtypes.bool
    call = f"fused({', '.join(OPERAND_NAMES[:inputs])})"
    helpers = _c_functions(ops, inputs, compute)
    return Formula("fused", _numpy_function(ops), call, predicate, helpers)


def _numpy_function(ops: tuple[FusedOp, ...]) -> Callable[..., Any]:
    def run(*inputs: Any) -> Any:
        values = list(inputs)
        for formula, compute, stored, reads in ops:
            result = np.asarray(formula.numpy(*[cast(values[each], compute) for each in reads]))
            values.append(cast(result, stored))
        return values[-1]

    return run


def _c_functions(ops: tuple[FusedOp, ...], inputs: int, compute: dtype) -> str:
    functions, lines = [], []
    for slot, (formula, op_compute, stored, reads) in enumerate(ops, inputs):
        kept = stored if slot + 1 < inputs + len(ops) else compute  # `map` stores the last.
        parameters = ", ".join(
            f"{c_type(op_compute)} {name}" for name in OPERAND_NAMES[: len(reads)]
        )
        functions.append(
            f"INLINE {c_type(kept)} op{slot}({parameters}) "
            f"{{ typedef {c_type(op_compute)} T; return {evaluate(formula, op_compute, kept)}; }}"
        )
        arguments = ", ".join(convert(f"value{each}", compute, op_compute) for each in reads)
        lines.append(f"  const {c_type(kept)} stored{slot} = op{slot}({arguments});")
        lines.append(f"  const T value{slot} = {convert(f'stored{slot}', kept, compute)};")
    parameters = ", ".join(f"T value{slot}" for slot in range(inputs))
    body = [f"INLINE T fused({parameters}) {{", *lines, f"  return value{slot};", "}"]
    return "\n".join([*functions, *body])
