"""The element types and how they promote."""

from __future__ import annotations

import builtins
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np

from trepl.core.errors import TensorTypeError
from trepl.core.process.interrupts import uninterrupted
from trepl.core.process.real_pytorch import refuse_pytorch_objects


class Kind(IntEnum):
    """Families of dtypes, in the order of promotion."""

    BOOL = 0
    INTEGER = 1
    FLOAT = 2


class dtype:
    """The type of a tensor's elements, such as `torch.float32`."""

    is_complex = False

    def __init__(
        self, name: str, torch7_name: str, kind: Kind, itemsize: int, code: str = ""
    ) -> None:
        self._name = name
        self._torch7_name = torch7_name
        self._kind = kind
        self.itemsize = itemsize
        self._struct_code = code  # Of the C type that holds it, if there is one.
        self._is_shell = name.startswith(("uint16", "uint32", "uint64", "float8"))
        self.is_floating_point = kind is Kind.FLOAT
        self.is_signed = not name.startswith(("bool", "uint", "float8_e8m0"))

    @cached_property
    @uninterrupted
    def _numpy(self) -> np.dtype[Any]:
        if self in ML_DTYPES:
            import ml_dtypes  # noqa: F401 - It teaches NumPy the name, and is slow to import.
        return np.dtype(self._name)

    def __eq__(self, other: object) -> builtins.bool:
        if type(other) is dtype:
            return self is other
        refuse_pytorch_objects(other=other)  # It prints as ours does, so False would mislead.
        return NotImplemented

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return f"torch.{self._name}"

    def __reduce__(self) -> str:
        return self._name


bool = dtype("bool", "Bool", Kind.BOOL, 1, "?")
uint8 = dtype("uint8", "Byte", Kind.INTEGER, 1, "B")
int8 = dtype("int8", "Char", Kind.INTEGER, 1, "b")
int16 = dtype("int16", "Short", Kind.INTEGER, 2, "h")
int32 = dtype("int32", "Int", Kind.INTEGER, 4, "i")
int64 = dtype("int64", "Long", Kind.INTEGER, 8, "q")
float16 = dtype("float16", "Half", Kind.FLOAT, 2)
bfloat16 = dtype("bfloat16", "BFloat16", Kind.FLOAT, 2)
float32 = dtype("float32", "Float", Kind.FLOAT, 4, "f")
float64 = dtype("float64", "Double", Kind.FLOAT, 8, "d")

# PyTorch calls these shell dtypes. No kernel knows them: see Note [shell dtypes].
uint16 = dtype("uint16", "UInt16", Kind.INTEGER, 2)
uint32 = dtype("uint32", "UInt32", Kind.INTEGER, 4)
uint64 = dtype("uint64", "UInt64", Kind.INTEGER, 8)
float8_e4m3fn = dtype("float8_e4m3fn", "Float8_e4m3fn", Kind.FLOAT, 1)
float8_e4m3fnuz = dtype("float8_e4m3fnuz", "Float8_e4m3fnuz", Kind.FLOAT, 1)
float8_e5m2 = dtype("float8_e5m2", "Float8_e5m2", Kind.FLOAT, 1)
float8_e5m2fnuz = dtype("float8_e5m2fnuz", "Float8_e5m2fnuz", Kind.FLOAT, 1)
float8_e8m0fnu = dtype("float8_e8m0fnu", "Float8_e8m0fnu", Kind.FLOAT, 1)

# All that the back ends compute with. Each has a class, such as `FloatTensor`.
ALL = (bool, uint8, int8, int16, int32, int64, float16, bfloat16, float32, float64)
HALF_TYPES = frozenset({float16, bfloat16})  # In a tuple, `in` would call `__eq__`.
WIDE_UNSIGNED = (uint16, uint32, uint64)
FLOAT8_TYPES = (float8_e4m3fn, float8_e4m3fnuz, float8_e5m2, float8_e5m2fnuz, float8_e8m0fnu)
ML_DTYPES = frozenset({bfloat16, *FLOAT8_TYPES})  # NumPy has these only through ml_dtypes.
BY_NAME = {each._name: each for each in ALL + WIDE_UNSIGNED + FLOAT8_TYPES}


def unsupported(shell: dtype) -> TensorTypeError:
    """The error for what a shell dtype cannot do. The operation adds its arguments to it."""
    if shell.is_floating_point:
        return TensorTypeError(f"{shell} is only for storage and casts; cast with float() first")
    return TensorTypeError(f"this is not supported for {shell}; cast with long() first")


def promote_types(type1: dtype, type2: dtype) -> dtype:
    """The smallest dtype of the higher kind that holds both.

    As in PyTorch, a shell dtype promotes only if it is unsigned, and only to a float.
    """
    if type1 is type2:
        return type1
    if type1._is_shell or type2._is_shell:
        lower, higher = sorted((type1, type2), key=lambda each: each._kind)
        if lower.is_floating_point or not higher.is_floating_point or higher._is_shell:
            raise TensorTypeError(f"{type1} and {type2} do not promote; cast with to() first")
    if type1._kind is not type2._kind:
        return type1 if type1._kind > type2._kind else type2
    if type1.itemsize != type2.itemsize:
        return type1 if type1.itemsize > type2.itemsize else type2
    return float32 if type1.is_floating_point else int16


def promotes_to(source: dtype, target: dtype) -> builtins.bool:
    """Whether promoting the two gives `target`. A shell dtype needs a cast to become any other."""
    if source._is_shell or target._is_shell:
        return source is target
    return promote_types(source, target) is target


def can_cast(from_: dtype, to: dtype) -> builtins.bool:
    """Whether a result of one dtype may be written into a tensor of another."""
    return from_._kind <= to._kind


def arithmetic_type(stored: dtype) -> dtype:
    """The dtype that arithmetic runs in: the 16-bit floats are for storage alone."""
    return float32 if stored in HALF_TYPES else stored


def integer_range(integral: dtype) -> tuple[int, int]:
    """The least and the greatest value of an integer or boolean dtype."""
    if integral is bool:
        return 0, 1
    count = 1 << 8 * integral.itemsize
    return (-count // 2, count // 2 - 1) if integral.is_signed else (0, count - 1)
