"""Floats of every format, for the rules. A 16-bit one is computed as a float and rounded back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from trepl.gpu.emulator.emitter import Emitter, Register, Unsupported
from trepl.gpu.emulator.ptx import Operand

HALVES = ("f16", "f16x2", "bf16", "bf16x2")
FLOATS = (*HALVES, "f32", "f64")
ROUNDINGS = {"rz": 1, "rm": 2, "rp": 3}  # As in c/floats.c. To the nearest is 0.


def rounding_of(modifiers: Sequence[str]) -> int:
    return next((ROUNDINGS[each] for each in modifiers if each in ROUNDINGS), 0)


@contextmanager
def rounding(code: Emitter, mode: int) -> Iterator[None]:
    if mode:
        code.emit("set_rounding", mode=mode)
    yield
    if mode:
        code.emit("set_rounding")


def read(code: Emitter, operand: Operand, type: str, flush: bool) -> list[Register]:
    """Its one or two numbers, as f32 or f64."""
    if type not in FLOATS:
        raise Unsupported
    if isinstance(operand, str) and operand[0] == "-" and code.register(operand[1:]):
        return [negated(code, each) for each in read(code, operand[1:], type, flush)]
    value = code.source(operand, type)
    if type not in HALVES:
        return [code.compute(f"flush_{type}", value) if flush else value]
    parts = [value, code.compute("shr_by_u32", value, mode=16)] if type.endswith("x2") else [value]
    if flush:
        parts = [_flushed_half(code, each, type) for each in parts]
    return [code.compute(f"f32_from_{type.removesuffix('x2')}", each) for each in parts]


def finished(
    code: Emitter, numbers: Sequence[Register], type: str, modifiers: Sequence[str], mode: int = 0
) -> Register:
    """The numbers as the type, after `.sat`, `.relu` and `.ftz`. `mode` is how halves round."""
    parts = []
    for value in numbers:
        if "sat" in modifiers:
            value = code.compute(f"saturate_f{value.bits}", value)
        if "relu" in modifiers:
            value = keeping_nan(code, code.compute("max_f32", value, code.literal(0)), value, value)
        if type in HALVES:
            handler = f"{'directed_' if mode else ''}{type.removesuffix('x2')}_from_f32"
            value = code.compute(handler, value, mode=mode)
        if "ftz" in modifiers:
            is_half = type in HALVES
            value = (
                _flushed_half(code, value, type)
                if is_half
                else code.compute(f"flush_{type}", value)
            )
        parts.append(value)
    return code.compute("pack_b32", *parts) if len(parts) == 2 else parts[0]


def negated(code: Emitter, value: Register) -> Register:
    return code.compute(f"xor_b{value.bits}", value, code.literal(1 << value.bits - 1, value.bits))


def keeping_nan(code: Emitter, value: Register, a: Register, b: Register) -> Register:
    """The value, or a NaN if either of the others is one."""
    are_numbers = code.compute("num_f32", a, b, bits=1)
    return code.compute("select_b32", value, code.literal(0x7FFFFFFF), are_numbers)


def _flushed_half(code: Emitter, value: Register, type: str) -> Register:
    exponent = code.compute("and_b32", value, code.literal(0x7F80 if type[0] == "b" else 0x7C00))
    is_tiny = code.compute("eq_b32", exponent, code.literal(0), bits=1)
    sign = code.compute("and_b32", value, code.literal(0x8000))
    return code.compute("select_b32", sign, value, is_tiny)
