"""Sums, products and signs, element by element."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.backend import Operand as Input
from trepl.core.backend import Scalar
from trepl.core.dtypes import dtype as DType
from trepl.core.errors import TensorTypeError, TensorValueError
from trepl.core.formula import Formula
from trepl.core.view import View
from trepl.engine import checks, primitives, promotion
from trepl.engine.checks import ANY_KIND, FLOATS, NUMBERS
from trepl.engine.describe import culprits
from trepl.engine.pointwise import Pointwise, ValueCheck, real
from trepl.engine.pointwise_forms import Call, binary, pointwise, require_tensors, unary
from trepl.engine.promotion import Operand
from trepl.engine.registry import attribute, op, publish
from trepl.engine.tensor import Tensor


def integer_rule(rule: str, broken: Formula) -> ValueCheck:
    """Refuse integer arithmetic whose second operand has a value that is `broken`."""

    def check(compute: DType, inputs: Sequence[Input], named: dict[str, Operand]) -> None:
        second = inputs[1]
        if not compute.is_floating_point and (
            primitives.holds_anywhere(broken, compute, primitives.without_repeats(second))
            if isinstance(second, View)
            else broken.numpy(second)
        ):
            raise TensorValueError(f"{rule}: {culprits(**named)}")

    return check


def flat(grad: Tensor) -> Tensor:
    """The gradient of a step function."""
    return grad.new_zeros(grad.shape)


_SCALED = ("input", "other", "alpha")
ADD = Pointwise("add", np.add, "a + b", lambda grad: grad, lambda grad: grad)
SUB = Pointwise("sub", np.subtract, "a - b", lambda grad: grad, lambda grad: -grad, kinds=NUMBERS)
_ADD_SCALED = Pointwise(
    "add",
    lambda a, b, c: a + c * b,
    "a + c * b",
    lambda grad: grad,
    lambda grad, c: grad * c,
    operands=_SCALED,
)
_SUB_SCALED = Pointwise(
    "sub",
    lambda a, b, c: a - c * b,
    "a - c * b",
    lambda grad: grad,
    lambda grad, c: -grad * c,
    operands=_SCALED,
    kinds=NUMBERS,
)


def factor(value: Any, name: str, *operands: Operand) -> Scalar:
    """A multiplier such as `alpha`, which has no say in the result's dtype."""
    scale = promotion.number(value, name)
    result = result_type(operands[0], operands[-1])
    if isinstance(scale, float) and not result.is_floating_point:
        raise TensorTypeError(f"an integer result needs an integer {name}: {name} is {scale}")
    return bool(scale) if result is dtypes.bool else scale


def refuse_booleans(**operands: object) -> None:
    for name, operand in operands.items():
        if isinstance(operand, bool) or getattr(operand, "dtype", None) is dtypes.bool:
            rule = "booleans cannot be subtracted; use ~ to invert a mask, or ^"
            raise TensorTypeError(f"{rule}: {culprits(**{name: operand})}")


@op(method=False)
def result_type(tensor: Operand, other: Operand) -> DType:
    """The dtype that arithmetic on the two would give."""
    return promotion.common_type(
        each if isinstance(each, Tensor) else promotion.number(each, name)
        for name, each in (("input", tensor), ("other", other))
    )


@pointwise()
def add(input: Operand, other: Operand, *, alpha: Scalar = 1) -> Call:
    """input + alpha * other."""
    if type(alpha) is int and alpha == 1:
        return ADD, input, other
    return _ADD_SCALED, input, other, factor(alpha, "alpha", input, other)


@pointwise("subtract")
def sub(input: Operand, other: Operand, *, alpha: Scalar = 1) -> Call:
    """input - alpha * other."""
    refuse_booleans(input=input, other=other)
    if type(alpha) is int and alpha == 1:
        return SUB, input, other
    return _SUB_SCALED, input, other, factor(alpha, "alpha", input, other)


@op(method=False)
def rsub(input: Tensor, other: Operand, *, alpha: Scalar = 1) -> Tensor:
    """other - alpha * input."""
    require_tensors("other", input, other)
    return sub(other, input, alpha=alpha)


MUL = binary(
    "input * other.",
    Pointwise("mul", np.multiply, "a * b", lambda grad, b: grad * b, lambda grad, a: grad * a),
    "multiply",
    numbers="both",
)

unary(
    "Each element with its sign changed.",
    Pointwise("neg", np.negative, "-a", lambda grad: -grad, kinds=NUMBERS),
    "negative",
)
unary(
    "The absolute value of each element.",
    Pointwise("abs", np.abs, "absolute(a)", lambda grad, a: grad * a.sign(), kinds=NUMBERS),
    "absolute",
)
unary(
    "-1, 0 or 1 by each element's sign; 0 for NaN.",
    Pointwise("sign", lambda a: (a > 0).astype(np.int8) - (a < 0), "(a > 0) - (a < 0)", flat),
    "sgn",
)
unary(
    "1 over each element.",
    real("reciprocal", np.reciprocal, "1 / a", lambda grad, result: -grad * result * result),
)
binary(
    "The magnitudes of input with the signs of other.",
    real(
        "copysign",
        np.copysign,
        "copysign(a, b)",
        lambda grad, a, result: grad * (result / a).where(a != 0, 0),
        flat,
    ),
    numbers="other",
)


@op("resolve_conj", "resolve_neg")
def conj(input: Tensor) -> Tensor:
    """The tensor itself, since no tensor is complex."""
    checks.require_kind(ANY_KIND, input=input)
    return input


publish(["real"], conj, method=False)


@attribute
def _real(input: Tensor) -> Tensor:
    """The tensor itself, since no tensor is complex."""
    return input


@op()
def positive(input: Tensor) -> Tensor:
    """The tensor itself."""
    checks.require_kind(NUMBERS, input=input)
    return input


_TRIPLE = ("input", "tensor1", "tensor2", "value")
_ADDCMUL = Pointwise(
    "addcmul",
    lambda a, b, c, d: a + d * b * c,
    "a + d * b * c",
    lambda grad: grad,
    lambda grad, c, d: grad * (c * d),
    lambda grad, b, d: grad * (b * d),
    operands=_TRIPLE,
    kinds=NUMBERS,
)
_ADDCDIV = Pointwise(
    "addcdiv",
    lambda a, b, c, d: a + d * b / c,
    "a + d * b / c",
    lambda grad: grad,
    lambda grad, c, d: grad * (d / c),
    lambda grad, b, c, d: -grad * (d * b / (c * c)),
    operands=_TRIPLE,
    kinds=FLOATS,
)


@pointwise()
def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Scalar = 1) -> Call:
    """input + value * tensor1 * tensor2."""
    common = promotion.common_type((input, tensor1, tensor2))
    scale = promotion.as_operand(promotion.number(value, "value"), common, "value")
    return _ADDCMUL, input, tensor1, tensor2, scale


@pointwise()
def addcdiv(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Scalar = 1) -> Call:
    """input + value * tensor1 / tensor2."""
    if not (tensor1.is_floating_point() or tensor2.is_floating_point()):
        raise checks.wrong_kind(FLOATS, tensor1=tensor1, tensor2=tensor2)
    return _ADDCDIV, input, tensor1, tensor2, promotion.number(value, "value")


# Measured from the nearer end, so that weights 0 and 1 give the ends exactly.
_LERP = Pointwise(
    "lerp",
    lambda a, b, c: np.where(np.abs(c) < 0.5, a + c * (b - a), b - (b - a) * (1 - c)),
    "fabs(c) < (T)0.5 ? a + c * (b - a) : b - (b - a) * (1 - c)",
    lambda grad, c: grad * (1 - c),
    lambda grad, c: grad * c,
    lambda grad, a, b: grad * (b - a),
    operands=("input", "end", "weight"),
)


@pointwise()
def lerp(input: Tensor, end: Tensor, weight: Operand) -> Call:
    """input + weight * (end - input)."""
    checks.require_kind(FLOATS, input=input)
    checks.same_type(input=input, end=end)
    return _LERP, input, end, weight
