"""`cvt`, between every pair of types."""

from trepl.gpu.emulator.emitter import Emitter, Register, Unsupported, rule, types_of
from trepl.gpu.emulator.instructions import floats
from trepl.gpu.emulator.instructions.arithmetic import clamped
from trepl.gpu.emulator.instructions.floats import FLOATS, HALVES
from trepl.gpu.emulator.ptx import TYPE_BITS, Operand, Statement

_TO_INTEGRAL = ("rni", "rzi", "rmi", "rpi")


@rule("cvt", modifiers=f"rn rz rm rp rna ftz sat relu {' '.join(_TO_INTEGRAL)}")
def _convert(code: Emitter, statement: Statement) -> None:
    (target, source), modifiers = types_of(statement), statement.modifiers
    result, *operands = statement.operands
    if len(operands) != (2 if target.endswith("x2") else 1) or source.endswith("x2"):
        raise Unsupported
    if target == "tf32":
        if modifiers != ("rna", "tf32", "f32"):
            raise Unsupported
        code.assign(result, code.compute("tf32_from_f32", code.source(operands[0], "f32")))
        return
    if target not in FLOATS:
        code.assign(result, _integer(code, statement, operands[0], target, source), target)
        return
    numbers = [_float(code, statement, each, target, source) for each in reversed(operands)]
    # Here `.ftz` is about floats of 32 bits alone.
    finishes = [each for each in modifiers if each != "ftz" or target == "f32"]
    code.assign(
        result, floats.finished(code, numbers, target, finishes, floats.rounding_of(modifiers))
    )


def _read_float(code: Emitter, statement: Statement, operand: Operand, type: str) -> Register:
    (value,) = floats.read(code, operand, type, "ftz" in statement.modifiers and type == "f32")
    for mode in _TO_INTEGRAL:
        if mode in statement.modifiers and (mode != "rzi" or types_of(statement)[0] in FLOATS):
            return code.compute(f"{mode}_f{value.bits}", value)
    return value


def _integer(
    code: Emitter, statement: Statement, operand: Operand, target: str, source: str
) -> Register:
    bits = max(TYPE_BITS[target], 32)
    if source in FLOATS:
        number = _read_float(code, statement, operand, source)
        value = code.compute(f"{target[0]}{bits}_from_f{number.bits}", number, bits=bits)
        value = clamped(code, value, target[0] == "s", target)
        if source == "f64" and TYPE_BITS[target] < 32:  # A NaN sets the top bit alone.
            is_number = code.compute("num_f64", number, number, bits=1)
            top = code.literal(1 << TYPE_BITS[target] - 1)
            value = code.compute("select_b32", value, top, is_number)
        return value
    value = code.source(operand, source)
    if "sat" in statement.modifiers:
        value = clamped(code, code.extend(value, source), source[0] == "s", target)
    elif TYPE_BITS[target] > TYPE_BITS[source]:
        value = code.extend(value, source)
    if bits == 64:
        return code.widen(value, source[0] == "s")
    return code.compute("low_half", value, bits=32) if value.bits == 64 else value


def _float(
    code: Emitter, statement: Statement, operand: Operand, target: str, source: str
) -> Register:
    """An f64 or an f32. For a half, one that rounds to it as the exact number would."""
    mode = floats.rounding_of(statement.modifiers)
    if source in FLOATS:
        value = _read_float(code, statement, operand, source)
    else:
        value = code.extended(operand, source)
        if target[0] == "b" and value.bits == 64:  # It would be rounded twice.
            raise Unsupported
        bits = 32 if target == "f32" or (target in HALVES and TYPE_BITS[source] < 32) else 64
        is_exact = target in HALVES or TYPE_BITS[source] < bits
        with floats.rounding(code, 0 if is_exact else mode):
            value = code.compute(f"f{bits}_from_{source[0]}{value.bits}", value, bits=bits)
        if mode and source[0] == "u":  # clang converts by a subtraction, which rounds down to -0.
            value = code.compute(f"and_b{bits}", value, code.literal((1 << bits - 1) - 1, bits))
    if value.bits == 64 and target in HALVES:
        return code.compute("odd_f32_from_f64", value, bits=32)
    if value.bits == 64 and target == "f32":
        with floats.rounding(code, mode):
            return code.compute("f32_from_f64", value, bits=32)
    if value.bits == 32 and target == "f64":
        return code.compute("f64_from_f32", value, bits=64)
    return value
