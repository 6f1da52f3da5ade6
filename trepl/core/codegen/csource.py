"""The C text that CPU and GPU kernels share, so that both convert and compute alike."""

import math
from collections.abc import Sequence
from functools import cache
from importlib import import_module

from trepl.core import dtypes
from trepl.core.codegen.formula import PRODUCT, SUM, Formula, identity_value
from trepl.core.dtypes import dtype

# A kernel that only moves bits uses these for every dtype of the size, to save compilations.
INT_OF_SIZE = {1: dtypes.uint8, 2: dtypes.int16, 4: dtypes.int32, 8: dtypes.int64}


@cache
def read_source(package: str, path: str) -> str:
    (folder,) = import_module(package).__path__  # `importlib.resources` is slow to import.
    with open(f"{folder}/{path}", encoding="utf-8") as file:
        return file.read()


def types_header() -> str:
    """Declares the type that `c_type` names for each dtype, and what `convert` calls."""
    return read_source("trepl.core.codegen", "c/types.h")


def arithmetic_header(compute: dtype) -> str:
    """Declares `T` and the functions on it that formulas call. It follows `types_header`."""
    return (
        f"typedef {c_type(compute)} T;\n"
        f"#undef T_IS_FLOAT\n#define T_IS_FLOAT {int(compute.is_floating_point)}\n"
        + read_source("trepl.core.codegen", "c/arithmetic.h")
    )


def c_type(stored: dtype) -> str:
    return f"{stored._name}_"


def convert(expression: str, source: dtype, target: dtype) -> str:
    """C that casts an expression from one dtype to another."""
    if source is target:
        return f"({expression})"
    if source in dtypes.HALF_TYPES:
        return convert(f"{source._name}_to_float({expression})", dtypes.float32, target)
    if target in dtypes.HALF_TYPES:
        return f"float_to_{target._name}((float)({expression}))"
    if target is dtypes.bool:
        return f"(bool_)(({expression}) != 0)"
    if source.is_floating_point and not target.is_floating_point:
        expression = f"TRUNCATE_{64 if target is dtypes.int64 else 32}({expression})"
    return f"({c_type(target)})({expression})"


def evaluate(formula: Formula, compute: dtype, target: dtype) -> str:
    """C that gives a formula's result as `target`, from operands `a`, `b`... of type `T`."""
    if formula.predicate or compute is dtypes.bool:
        return convert(f"(bool_)(({formula.c}) != 0)", dtypes.bool, target)
    return convert(f"(T)({formula.c})", compute, target)


def by_stage(expressions: Sequence[str]) -> str:
    """C that picks one of these by the variable `stage`."""
    *earlier, last = expressions
    choices = "".join(f"stage == {stage} ? ({text}) : " for stage, text in enumerate(earlier))
    return f"({choices}({last}))"


def combined(combine: Formula, acc: dtype) -> str:
    """C that combines the accumulators `a` and `b`, whose type need not be `T`."""
    return f"({c_type(acc)})({f'({combine.c}) != 0' if acc is dtypes.bool else combine.c})"


def identity(combine: Formula, compute: dtype) -> str:
    """C for the value that a reduction starts from."""
    cast, limit = f"({c_type(compute)})", identity_value(combine, compute)
    if combine in (SUM, PRODUCT):
        return f"{cast}{limit}"
    if math.isinf(limit):
        return f"{cast}-FLOAT_INFINITY" if limit < 0 else f"{cast}FLOAT_INFINITY"
    # The least int64 has no literal of its own.
    return f"{cast}({limit + 1}LL - 1)" if limit < 0 else f"{cast}{limit}LL"
