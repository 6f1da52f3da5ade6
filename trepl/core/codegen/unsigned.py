"""A formula on uint16, uint32 or uint64, as one on their bits that computes in int64."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.codegen.formula import OPERAND_NAMES, Formula
from trepl.core.dtypes import dtype

# In float64. Its result, cast to int64, has the bits of the uint64.
FLOAT_TO_UINT64 = Formula(
    "to_uint64",
    lambda a: np.where(a >= 2.0**63, np.where(a < 2.0**64, a - 2.0**64, 0), a),
    "a >= 0x1p63 ? (a < 0x1p64 ? a - 0x1p64 : 0) : a",
)

_CALL = re.compile(r"(\w+)\(([^()]*)\)")
_DEPENDS_ON_SIGN = re.compile(r"[<>/%]|\w\(")
_NAME = re.compile(r"\w+")
# The functions of c/arithmetic.h, which are signed, for uint64.
_UINT64_FUNCTIONS = {
    "absolute": "{0}",
    "floored_quotient": "({0} / {1})",
    "truncated_quotient": "({0} / {1})",
    "floored_remainder": "({0} % {1})",
    "truncated_remainder": "({0} % {1})",
    "power": "(T)power({0}, {1})",
    "shift_left": "(T)shift_left({0}, {1})",
    "shift_right": "({1} < 64 ? {0} >> {1} : (T)0)",
}


def _rewritten(
    formula: Formula, c: str, names: dict[str, str], read: Callable[..., Any]
) -> Formula:
    """`names` replaces words of `c`, and `read` does the same to NumPy's operands."""
    text = _NAME.sub(lambda name: names.get(name[0], name[0]), c)
    return replace(formula, numpy=lambda *operands: formula.numpy(*read(operands)), c=text)


@lru_cache(maxsize=1024)
def zero_extended(formula: Formula, sources: tuple[dtype | None, ...]) -> Formula:
    """Each operand that `sources` calls uint16 or uint32 loses the sign that reading it gave it."""
    masks = [
        dtypes.integer_range(each)[1] if each in (dtypes.uint16, dtypes.uint32) else -1
        for each in sources
    ]
    pairs = zip(OPERAND_NAMES, masks, strict=False)
    names = {name: f"({name} & {mask}LL)" for name, mask in pairs if mask != -1}
    return _rewritten(formula, formula.c, names, lambda each: map(np.bitwise_and, each, masks))


@lru_cache(maxsize=1024)
def in_uint64(formula: Formula) -> Formula:
    """All operands are uint64. A formula that calls any other function is refused."""
    if not _DEPENDS_ON_SIGN.search(formula.c):
        return formula
    if not _UINT64_FUNCTIONS.keys() >= set(re.findall(r"(\w+)\(", formula.c)):
        raise dtypes.unsupported(dtypes.uint64)
    c = _CALL.sub(lambda call: _UINT64_FUNCTIONS[call[1]].format(*call[2].split(", ")), formula.c)
    names = {name: f"((uint64_){name})" for name in OPERAND_NAMES} | {"T": "uint64_"}
    return _rewritten(formula, c, names, lambda each: [x.astype(np.uint64) for x in each])
