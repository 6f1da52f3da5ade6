"""Arithmetic: `add`, `sub`, `mul`, `div`, `remainder`, `pow`, `neg`, `abs`, `addcmul`, `lerp`..."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.backend import Operand as Input
from trepl.core.backend import Scalar
from trepl.core.codegen.formula import Formula
from trepl.core.dtypes import dtype as DType
from trepl.core.errors import TensorTypeError, TensorValueError
from trepl.core.view import View
from trepl.engine.dispatch.pointwise import (
    Call,
    Pointwise,
    ValueCheck,
    binary,
    pointwise,
    real,
    require_tensors,
    unary,
)
from trepl.engine.dispatch.registry import Replay, attribute, make_operation, op, publish_function
from trepl.engine.rules import checks, promotion
from trepl.engine.rules.checks import ANY_KIND, FLOATS, INTEGERS, NUMBERS
from trepl.engine.rules.promotion import Operand
from trepl.engine.tensor import Tensor, primitives
from trepl.engine.tensor.describe import arg_text


def zero_gradient(grad: Tensor) -> Tensor:
    """The gradient of a step function."""
    return grad.new_zeros(grad.shape)


def _integer_check(rule: str, is_invalid: Formula) -> ValueCheck:
    """A check that raises if `is_invalid` holds for an integer second operand."""

    def check(compute: DType, inputs: Sequence[Input], named: dict[str, Operand]) -> None:
        second = inputs[1]
        if not compute.is_floating_point and (
            primitives.holds_anywhere(is_invalid, compute, primitives.unexpanded(second))
            if isinstance(second, View)
            else is_invalid.numpy(second)
        ):
            raise TensorValueError(f"{rule}: {arg_text(**named)}")

    return check


_ALPHA_OPERANDS = ("input", "other", "alpha")
ADD = Pointwise("add", np.add, "a + b", lambda grad: grad, lambda grad: grad)
SUB = Pointwise("sub", np.subtract, "a - b", lambda grad: grad, lambda grad: -grad, kinds=NUMBERS)
_ADD_SCALED = Pointwise(
    "add",
    lambda a, b, c: a + c * b,
    "a + c * b",
    lambda grad: grad,
    lambda grad, c: grad * c,
    operands=_ALPHA_OPERANDS,
)
_SUB_SCALED = Pointwise(
    "sub",
    lambda a, b, c: a - c * b,
    "a - c * b",
    lambda grad: grad,
    lambda grad, c: -grad * c,
    operands=_ALPHA_OPERANDS,
    kinds=NUMBERS,
)


def _checked_alpha(alpha: Any, input: Operand, other: Operand) -> Scalar:
    """`alpha` takes no part in type promotion, so it must suit the result's dtype."""
    scale, result = promotion.number(alpha, "alpha"), result_type(input, other)
    if isinstance(scale, float) and not result.is_floating_point:
        raise TensorTypeError(f"an integer result needs an integer alpha: alpha is {scale}")
    return bool(scale) if result is dtypes.bool else scale


def _refuse_booleans(**operands: object) -> None:
    for name, operand in operands.items():
        if isinstance(operand, bool) or getattr(operand, "dtype", None) is dtypes.bool:
            rule = "booleans cannot be subtracted; use ~ to invert a mask, or ^"
            raise TensorTypeError(f"{rule}: {arg_text(**{name: operand})}")


@op(method=False, replay=Replay.QUERY)
def result_type(tensor: Operand, other: Operand) -> DType:
    """The dtype that arithmetic on the two would give."""
    return promotion.common_type(
        each if isinstance(each, Tensor) else promotion.number(each, name)
        for name, each in (("input", tensor), ("other", other))
    )


@pointwise()
def add(input: Operand, other: Operand, *, alpha: Scalar = 1) -> Call:
    """input + alpha * other."""
    if alpha.__class__ is int and alpha == 1:
        return ADD, input, other
    return _ADD_SCALED, input, other, _checked_alpha(alpha, input, other)


@pointwise("subtract")
def sub(input: Operand, other: Operand, *, alpha: Scalar = 1) -> Call:
    """input - alpha * other."""
    _refuse_booleans(input=input, other=other)
    if alpha.__class__ is int and alpha == 1:
        return SUB, input, other
    return _SUB_SCALED, input, other, _checked_alpha(alpha, input, other)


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
    Pointwise(
        "sign", lambda a: (a > 0).astype(np.int8) - (a < 0), "(a > 0) - (a < 0)", zero_gradient
    ),
    "sgn",
)
unary(
    "1 over each element.",
    real("reciprocal", np.reciprocal, "1 / a", lambda grad, result: -grad * result * result),
)


@op("resolve_conj", "resolve_neg")
def conj(input: Tensor) -> Tensor:
    """The tensor itself, since no tensor is complex."""
    checks.require_kind(ANY_KIND, input=input)
    return input


publish_function(["real"], make_operation("real", conj))


@attribute
def _real(input: Tensor) -> Tensor:
    """The tensor itself, since no tensor is complex."""
    return input


@op()
def positive(input: Tensor) -> Tensor:
    """The tensor itself."""
    checks.require_kind(NUMBERS, input=input)
    return input


_ADDC_OPERANDS = ("input", "tensor1", "tensor2", "value")
_ADDCMUL = Pointwise(
    "addcmul",
    lambda a, b, c, d: a + d * b * c,
    "a + d * b * c",
    lambda grad: grad,
    lambda grad, c, d: grad * (c * d),
    lambda grad, b, d: grad * (b * d),
    operands=_ADDC_OPERANDS,
    kinds=NUMBERS,
)
_ADDCDIV = Pointwise(
    "addcdiv",
    lambda a, b, c, d: a + d * b / c,
    "a + d * b / c",
    lambda grad: grad,
    lambda grad, c, d: grad * (d / c),
    lambda grad, b, c, d: -grad * (d * b / (c * c)),
    operands=_ADDC_OPERANDS,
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


_CHECK_DIVISOR = _integer_check(
    "ZeroDivisionError: integer division by zero",
    Formula("is_zero", lambda a: a == 0, "a == 0", predicate=True),
)

DIV = real(
    "div", np.true_divide, "a / b", lambda grad, b: grad / b, lambda grad, a, b: -grad * (a / b / b)
)


FLOOR_DIVIDE = binary(
    "The quotient rounded down, as Python's `//`.",
    Pointwise(
        "floor_divide",
        np.floor_divide,
        "floored_quotient(a, b)",
        zero_gradient,
        zero_gradient,
        kinds=NUMBERS,
        check=_CHECK_DIVISOR,
    ),
    numbers="both",
)
_TRUNC_DIVIDE = Pointwise(
    "div",
    lambda a, b: np.trunc(a / b),
    "truncated_quotient(a, b)",
    zero_gradient,
    zero_gradient,
    kinds=NUMBERS,
    integer=Formula("div", lambda a, b: (a - np.fmod(a, b)) // b, "truncated_quotient(a, b)"),
    check=_CHECK_DIVISOR,
)


@pointwise("divide")
def div(input: Operand, other: Operand, *, rounding_mode: str | None = None) -> Call:
    """input / other, or with `rounding_mode` "floor" or "trunc" the rounded quotient."""
    modes = {None: DIV, "floor": FLOOR_DIVIDE, "trunc": _TRUNC_DIVIDE}
    checks.one_of(modes, rounding_mode=rounding_mode)
    return modes[rounding_mode], input, other


@pointwise()
def true_divide(input: Operand, other: Operand) -> Call:
    """input / other, as floats."""
    return DIV, input, other


def _floored_remainder(a: Any, b: Any) -> Any:
    rest = np.fmod(a, b)
    return np.where((rest != 0) & ((rest < 0) != (b < 0)), rest + b, rest)


REMAINDER = binary(
    "The remainder with the divisor's sign, as Python's `%`.",
    Pointwise(
        "remainder",
        _floored_remainder,
        "floored_remainder(a, b)",
        lambda grad: grad,
        lambda grad, a, b: -grad * (a // b),
        kinds=NUMBERS,
        check=_CHECK_DIVISOR,
    ),
    numbers="either",
)
binary(
    "The remainder with the dividend's sign, as C's `fmod`.",
    Pointwise(
        "fmod",
        np.fmod,
        "truncated_remainder(a, b)",
        lambda grad: grad,
        lambda grad, a, b: -grad * _TRUNC_DIVIDE(a, b),
        kinds=NUMBERS,
        check=_CHECK_DIVISOR,
    ),
    numbers="other",
)


binary(
    "The greatest common divisor.",
    Pointwise("gcd", np.gcd, "greatest_divisor(a, b)", kinds=INTEGERS),
)
binary(
    "The least common multiple.",
    Pointwise(
        "lcm",
        lambda a, b: np.abs(a // np.where(a == 0, 1, np.gcd(a, b)) * b),
        "a == 0 ? 0 : absolute(truncated_quotient(a, greatest_divisor(a, b)) * b)",
        kinds=INTEGERS,
    ),
)


_CHECK_EXPONENT = _integer_check(
    "integers to negative integer powers are not allowed",
    Formula("is_negative", lambda a: a < 0, "a < 0", predicate=True),
)


def _pow_variant(numpy: Any, c: str) -> Pointwise:
    return Pointwise(
        "pow",
        numpy,
        c,
        lambda grad, a, b: (grad * (b * a ** (b - 1).where(b != 0, 0))).where(b != 0, 0),
        lambda grad, a, b, result: grad * (result * a.log()).where((a != 0) | (b < 0), 0),
        operands=("input", "exponent"),
        kinds=NUMBERS,
        check=_CHECK_EXPONENT,
    )


_POW = _pow_variant(np.power, "power(a, b)")
_SQUARE = Pointwise(
    "pow",
    lambda a, b: a * a,
    "a * a",
    lambda grad, a: grad * (2 * a),
    operands=("input", "exponent"),
)
# As in PyTorch, the common exponents are special cases: faster, and rounded as users expect.
_SPECIAL_EXPONENTS = {
    2: _SQUARE,
    3: _pow_variant(lambda a, b: a * a * a, "a * a * a"),
    0.5: _pow_variant(lambda a, b: np.sqrt(a), "sqrt(a)"),
    -0.5: _pow_variant(lambda a, b: 1 / np.sqrt(a), "1 / sqrt(a)"),
}


@pointwise()
def _pow(input: Operand, exponent: Operand) -> Call:
    """input raised to the power of exponent."""
    require_tensors("either", input, exponent)
    for value, special in _SPECIAL_EXPONENTS.items() if isinstance(exponent, int | float) else ():
        if exponent == value:
            return special, input, exponent
    return _POW, input, exponent


@pointwise()
def square(input: Tensor) -> Call:
    """Each element times itself."""
    return _SQUARE, input, 2


@op(out=True, in_place=True)
def float_power(input: Operand, exponent: Operand) -> Tensor:
    """`pow`, in float64."""
    require_tensors("either", input, exponent)
    operands = (each.double() if isinstance(each, Tensor) else each for each in (input, exponent))
    return _pow(*operands)
