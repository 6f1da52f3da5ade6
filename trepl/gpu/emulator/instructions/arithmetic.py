"""Arithmetic on integers and floats."""

from trepl.gpu.emulator.emitter import Emitter, Register, Unsupported, rule, types_of
from trepl.gpu.emulator.instructions import floats
from trepl.gpu.emulator.instructions.floats import FLOATS, HALVES
from trepl.gpu.emulator.ptx import TYPE_BITS, Statement

_FLOAT = "rn rz rm rp ftz sat"
_ARITY = {"add": 2, "sub": 2, "mul": 2, "div": 2, "min": 2, "max": 2, "fma": 3, "mad": 3}


def clamped(code: Emitter, value: Register, is_signed: bool, type: str) -> Register:
    """An integer of 32 or 64 bits, within the range of a type."""
    bits, kind = TYPE_BITS[type], f"{'s' if is_signed else 'u'}{value.bits}"
    low, high = (-(1 << bits - 1), (1 << bits - 1) - 1) if type[0] == "s" else (0, (1 << bits) - 1)
    if is_signed and low > -(1 << value.bits - 1):
        value = code.compute(f"max_{kind}", value, code.literal(low, value.bits))
    if high < (1 << value.bits - is_signed) - 1:
        value = code.compute(f"min_{kind}", value, code.literal(high, value.bits))
    return value


def _kind(type: str) -> str:
    """The type that an integer has once it is extended."""
    return f"{'s' if type[0] == 's' else 'u'}{max(TYPE_BITS[type], 32)}"


@rule("fma", modifiers=f"{_FLOAT} relu")
@rule("sqrt", "rcp", modifiers=f"{_FLOAT} approx")
@rule("rsqrt", "ex2", "lg2", "sin", "cos", "tanh", modifiers="approx ftz")
def _float(code: Emitter, statement: Statement) -> None:
    (type,), opcode, modifiers = types_of(statement), statement.opcode, statement.modifiers
    result, *operands = statement.operands
    if len(operands) != _ARITY.get(opcode, 1):
        raise ValueError
    sources = [floats.read(code, each, type, "ftz" in modifiers) for each in operands]
    with floats.rounding(code, floats.rounding_of(modifiers)):
        numbers = [_float_value(code, statement, *each) for each in zip(*sources, strict=True)]
    code.assign(result, floats.finished(code, numbers, type, modifiers))


def _float_value(code: Emitter, statement: Statement, *sources: Register) -> Register:
    opcode, bits = statement.opcode.replace("mad", "fma"), sources[0].bits
    one = code.source("1.0", f"f{bits}") if opcode in ("rcp", "div") else None
    if one and opcode == "rcp":
        return code.compute(f"div_f{bits}", one, *sources)
    if one and "approx" in statement.modifiers:  # So it is 0 for a divisor above 2**126.
        inverse = code.compute("flush_f32", code.compute("div_f32", one, sources[1]))
        return code.compute("mul_f32", sources[0], inverse)
    if opcode == "fma" and statement.modifiers[-1] in HALVES:
        return code.compute("odd_fma_f32", *sources)
    value = code.compute(f"{opcode}_f{bits}", *sources)
    return floats.keeping_nan(code, value, *sources) if "NaN" in statement.modifiers else value


@rule("add", "sub", modifiers=f"{_FLOAT} cc")
@rule("addc", "subc", modifiers="cc")
def _add(code: Emitter, statement: Statement) -> None:
    (type,) = types_of(statement)
    if type in FLOATS:
        _float(code, statement)
        return
    result, left, right = statement.operands
    a, b = code.source(left, type), code.source(right, type)
    code.assign(result, _sum(code, statement, statement.opcode[:3], a, b))


def _sum(code: Emitter, statement: Statement, opcode: str, a: Register, b: Register) -> Register:
    """`add` or `sub`, with the statement's saturation and carries."""
    if "sat" in statement.modifiers:
        wide = code.compute(f"{opcode}_b64", code.widen(a, True), code.widen(b, True))
        return code.compute("low_half", clamped(code, wide, True, "s32"), bits=32)
    terms = [b]
    if statement.opcode.endswith("c"):
        terms.append(code.widen(code.carry) if a.bits == 64 else code.carry)
    carries = []
    for term in terms:
        total = code.compute(f"{opcode}_b{a.bits}", a, term)
        if "cc" in statement.modifiers:
            pair = (total, a) if opcode == "add" else (a, term)
            carries.append(code.compute(f"lt_u{a.bits}", *pair, bits=1))
        a = total
    if carries:
        carry = code.compute("or_pred", carries[0], carries[-1])
        code.copy(code.carry, code.compute("select_b32", code.literal(1), code.literal(0), carry))
    return a


@rule("mul", "mad", "madc", "mul24", "mad24", modifiers=f"{_FLOAT} lo hi wide cc")
def _multiply(code: Emitter, statement: Statement) -> None:
    (type,), modifiers = types_of(statement), statement.modifiers
    if type in FLOATS:
        _float(code, statement)
        return
    result, left, right, *addend = statement.operands
    bits, kind = TYPE_BITS[type], _kind(type)
    a, b = code.extended(left, type), code.extended(right, type)
    if statement.opcode.endswith("24"):
        a, b = (code.compute(f"extend_{kind}", each, mode=8) for each in (a, b))
        wide = code.compute(f"mul_wide_{kind}", a, b, bits=64)
        shifted = code.compute("shr_by_u64", wide, mode=16 * ("hi" in modifiers))
        value = code.compute("low_half", shifted, bits=32)
    elif statement.opcode == "mad" and modifiers == ("lo", type):
        code.assign(result, code.compute(f"mad_b{a.bits}", a, b, code.source(addend[0], type)))
        return
    elif "lo" in modifiers or bits == 16:
        value = code.compute(f"mul_b{a.bits}", a, b)
        value = code.compute("shr_by_u32", value, mode=16) if "hi" in modifiers else value
    elif "hi" in modifiers:
        value = code.compute(f"mul_hi_{kind}", a, b)
    else:
        value = code.compute(f"mul_wide_{kind}", a, b, bits=64)
    if statement.opcode.startswith("mad"):
        value = _sum(code, statement, "add", value, code.source(addend[0], f"b{value.bits}"))
    code.assign(result, value)


@rule("div", "rem", modifiers=f"{_FLOAT} approx full")
@rule("min", "max", modifiers="ftz NaN")
def _signed_binary(code: Emitter, statement: Statement) -> None:
    (type,) = types_of(statement)
    if type in FLOATS:
        _float(code, statement)
        return
    result, left, right = statement.operands
    sources = code.extended(left, type), code.extended(right, type)
    handler = f"{statement.opcode}_{_kind(type)}"
    if statement.opcode in ("min", "max"):
        code.assign(result, code.compute(handler, *sources))
    else:  # An idle lane must not divide by zero.
        code.emit(handler, [code.result(result, type)], sources)


@rule("abs", "neg", modifiers="ftz")
def _sign(code: Emitter, statement: Statement) -> None:
    (type,), (result, operand) = types_of(statement), statement.operands
    if type not in FLOATS:
        value = code.extended(operand, type)
        if statement.opcode == "abs":
            code.assign(result, code.compute(f"abs_s{value.bits}", value))
            return
        zero = code.literal(0, value.bits)
        code.assign(result, code.compute(f"sub_b{value.bits}", zero, value))
        return
    if "ftz" in statement.modifiers:
        value = floats.finished(code, floats.read(code, operand, type, True), type, ())
    else:
        value = code.source(operand, type)
    signs = 0x80008000 if type in HALVES else 1 << value.bits - 1
    handler, mask = ("and", ~signs) if statement.opcode == "abs" else ("xor", signs)
    code.assign(
        result, code.compute(f"{handler}_b{value.bits}", value, code.literal(mask, value.bits))
    )


@rule("copysign", modifiers="")
def _copysign(code: Emitter, statement: Statement) -> None:
    (type,), (result, signed, sized) = types_of(statement), statement.operands
    if type not in ("f32", "f64"):
        raise Unsupported
    bits = TYPE_BITS[type]
    sign = code.compute(
        f"and_b{bits}", code.source(signed, type), code.literal(1 << bits - 1, bits)
    )
    size = code.compute(
        f"and_b{bits}", code.source(sized, type), code.literal(~(1 << bits - 1), bits)
    )
    code.assign(result, code.compute(f"or_b{bits}", sign, size))


@rule("sad", modifiers="")
def _sum_of_absolute_difference(code: Emitter, statement: Statement) -> None:
    (type,), (result, *operands) = types_of(statement), statement.operands
    a, b, c = (code.extended(each, type) for each in operands)
    high, low = (code.compute(f"{name}_{_kind(type)}", a, b) for name in ("max", "min"))
    code.assign(
        result, code.compute(f"add_b{a.bits}", code.compute(f"sub_b{a.bits}", high, low), c)
    )
