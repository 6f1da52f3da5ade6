"""Casts between float8 and float32, as formulas on their bits that compute in int32.

They give PyTorch's bits. The conversions of ml_dtypes do not: e4m3fn would overflow to NaN.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from trepl.core import dtypes
from trepl.core.codegen.formula import Formula, formula_of
from trepl.core.dtypes import dtype

# Of float32.
_FRACTION_BITS, _BIAS = 23, 127
_MAGNITUDE, _INFINITY, _SIGNALLING_NAN = 0x7FFFFFFF, 0x7F800000, 0x7F800001


class _Format(NamedTuple):
    """A signed float8. Where the code for NaN is 0x80, there is no negative zero."""

    fraction_bits: int
    bias: int
    largest: int
    overflow: int  # The code for what lies beyond `largest`.
    nan: int


_FORMATS = {
    dtypes.float8_e4m3fn: _Format(3, 7, largest=0x7E, overflow=0x7E, nan=0x7F),
    dtypes.float8_e4m3fnuz: _Format(3, 8, largest=0x7F, overflow=0x80, nan=0x80),
    dtypes.float8_e5m2: _Format(2, 15, largest=0x7B, overflow=0x7C, nan=0x7F),
    dtypes.float8_e5m2fnuz: _Format(2, 16, largest=0x7F, overflow=0x80, nan=0x80),
}


def _at_most(value: Any, limit: int) -> Any:
    return np.where(value > limit, limit, value)


def _encode(form: _Format, bits: Any) -> Any:
    magnitude = bits & _MAGNITUDE
    least_normal = _BIAS + 1 - form.bias
    # Below the least normal, each step of the exponent drops one more bit of the fraction.
    exponent = _at_most(magnitude >> _FRACTION_BITS, least_normal)
    shift = _at_most(_FRACTION_BITS - form.fraction_bits + least_normal - exponent, 25)
    exact = magnitude - (exponent - 1) * (1 << _FRACTION_BITS)
    code = (exact + (1 << shift - 1) - 1 + (exact >> shift & 1)) >> shift  # Ties go to even.
    code = np.where(code > form.largest, form.overflow, code)
    code = np.where(magnitude > _INFINITY, form.nan, code)
    signed = np.where(bits < 0, code | 0x80, code)
    return np.where(code == 0, 0, signed) if form.nan == 0x80 else signed


def _decode(form: _Format, code: Any) -> Any:
    magnitude = code & 0x7F
    # A subnormal's leading one moves to where float32 keeps its implicit bit.
    leading = np.where(magnitude > 3, np.where(magnitude > 7, form.fraction_bits, 2), magnitude > 1)
    exponent = _BIAS - form.bias - form.fraction_bits + leading
    bits = (magnitude << _FRACTION_BITS - leading) + (exponent << _FRACTION_BITS)
    nan = _INFINITY | 1 << _FRACTION_BITS - 1 | magnitude << _FRACTION_BITS - form.fraction_bits
    beyond = np.where(magnitude == form.overflow, _INFINITY, nan)
    bits = np.where(magnitude > form.largest, beyond, np.where(magnitude == 0, 0, bits))
    signed = np.where(code > 0x7F, bits | ~_MAGNITUDE, bits)
    return np.where(code == 0x80, _SIGNALLING_NAN, signed) if form.nan == 0x80 else signed


def _encode_exponent(bits: Any) -> Any:
    """e8m0 is float32's exponent alone. It drops the sign, and a tie rounds up."""
    magnitude = _at_most(bits & _MAGNITUDE, _INFINITY)
    half = 1 << _FRACTION_BITS - 1
    return np.where(magnitude == half, 0, (magnitude + half) >> _FRACTION_BITS)


def _decode_exponent(code: Any) -> Any:
    power = np.where(code == 0, 1 << _FRACTION_BITS - 1, code << _FRACTION_BITS)
    return np.where(code == 0xFF, _SIGNALLING_NAN, power)


@cache
def encoder(element: dtype) -> Formula:
    """From the bits of a float32 to the nearest code."""
    if element is dtypes.float8_e8m0fnu:
        return formula_of("to_float8", _encode_exponent)
    return formula_of("to_float8", lambda bits: _encode(_FORMATS[element], bits))


@cache
def decoder(element: dtype) -> Formula:
    """From a code to the bits of the same number as a float32."""
    if element is dtypes.float8_e8m0fnu:
        return formula_of("from_float8", _decode_exponent)
    return formula_of("from_float8", lambda code: _decode(_FORMATS[element], code))
