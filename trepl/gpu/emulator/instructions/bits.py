"""Moves, logic, shifts and bit fields."""

from trepl.gpu.emulator.emitter import Emitter, Register, elements, rule, types_of
from trepl.gpu.emulator.ptx import TYPE_BITS, Statement, integer

# For each mode of `prmt`, the plain selectors that the two low bits of its own stand for.
_PERMUTATIONS = {
    "f4e": 0x6543_5432_4321_3210,
    "b4e": 0x0123_7012_6701_5670,
    "rc8": 0x3333_2222_1111_0000,
    "ecl": 0x3333_3222_3211_3210,
    "ecr": 0x3210_2210_1110_0000,
    "rc16": 0x3232_1010_3232_1010,
}


@rule("mov", modifiers="")
def _move(code: Emitter, statement: Statement) -> None:
    (type,), (result, operand) = types_of(statement), statement.operands
    results, operands = elements(result), elements(operand)
    part = f"b{TYPE_BITS[type] // max(len(results), len(operands))}"
    if len(operands) > 1:
        code.assign(result, _packed(code, [code.source(x, part) for x in operands], part))
        return
    value = code.source(operands[0], type)
    if len(results) == 1:
        code.assign(results[0], value)
        return
    words = [value]
    if value.bits == 64:
        words = [code.compute(half, value, bits=32) for half in ("low_half", "high_half")]
    for number, each in enumerate(results):
        word, shift = divmod(number * TYPE_BITS[part], 32)
        code.assign(each, code.compute("shr_by_u32", words[word], mode=shift))


def _packed(code: Emitter, parts: list[Register], type: str) -> Register:
    bits = TYPE_BITS[type]
    while len(parts) > 1:
        pairs = zip(parts[::2], parts[1::2], strict=True)
        if bits == 8:
            parts = [code.compute("prmt", *pair, code.literal(0x40)) for pair in pairs]
        else:
            parts = [code.compute(f"pack_b{2 * bits}", *pair, bits=2 * bits) for pair in pairs]
        bits *= 2
    return parts[0]


@rule("and", "or", "xor", modifiers="")
def _logic(code: Emitter, statement: Statement) -> None:
    (type,), (result, left, right) = types_of(statement), statement.operands
    a, b = code.source(left, type), code.source(right, type)
    kind = "pred" if type == "pred" else f"b{a.bits}"
    code.assign(result, code.compute(f"{statement.opcode}_{kind}", a, b))


@rule("not", modifiers="")
def _not(code: Emitter, statement: Statement) -> None:
    _logic(code, statement._replace(opcode="xor", operands=(*statement.operands, "-1")))


@rule("cnot", modifiers="")
def _is_zero(code: Emitter, statement: Statement) -> None:
    (type,), (result, operand) = types_of(statement), statement.operands
    value = code.extended(operand, type)
    zero, one = code.literal(0, value.bits), code.literal(1, value.bits)
    is_zero = code.compute(f"eq_b{value.bits}", value, zero, bits=1)
    code.assign(result, code.compute(f"select_b{value.bits}", one, zero, is_zero))


@rule("lop3", modifiers="")
def _look_up(code: Emitter, statement: Statement) -> None:
    result, a, b, c, table = statement.operands
    sources = (code.source(each, "b32") for each in (a, b, c))
    code.assign(result, code.compute("lop3", *sources, mode=integer(str(table)) & 0xFF))


@rule("shl", "shr", modifiers="")
def _shift(code: Emitter, statement: Statement) -> None:
    (type,), (result, operand, count) = types_of(statement), statement.operands
    is_left = statement.opcode == "shl"
    value = code.source(operand, type) if is_left else code.extended(operand, type)
    kind = f"{'b' if is_left else 's' if type[0] == 's' else 'u'}{value.bits}"
    if isinstance(count, str) and count.isdigit() and integer(count) < value.bits:
        value = code.compute(f"{statement.opcode}_by_{kind}", value, mode=integer(count))
    else:
        value = code.compute(f"{statement.opcode}_{kind}", value, code.source(count, "u32"))
    code.assign(result, value)


def _amount(code: Emitter, statement: Statement, value: Register) -> Register:
    if "wrap" in statement.modifiers:
        return code.compute("and_b32", value, code.literal(31))
    return code.compute("min_u32", value, code.literal(32))


@rule("shf", modifiers="l r wrap clamp")
def _funnel_shift(code: Emitter, statement: Statement) -> None:
    result, *operands = statement.operands
    low, high, count = (code.source(each, "b32") for each in operands)
    handler = "shf_l" if "l" in statement.modifiers else "shf_r"
    code.assign(result, code.compute(handler, low, high, _amount(code, statement, count)))


@rule("bmsk", modifiers="wrap clamp")
def _bit_mask(code: Emitter, statement: Statement) -> None:
    result, *operands = statement.operands
    start, length = (_amount(code, statement, code.source(each, "b32")) for each in operands)
    code.assign(result, code.compute("bfi_b32", code.literal(-1), code.literal(0), start, length))


@rule("szext", modifiers="wrap clamp")
def _extend(code: Emitter, statement: Statement) -> None:
    (type,), (result, operand, count) = types_of(statement), statement.operands
    field = code.literal(0), _amount(code, statement, code.source(count, "u32"))
    value = code.source(operand, "b32")
    code.assign(result, code.compute("bfe_b32", value, *field, mode=type == "s32"))


@rule("popc", "clz", "brev", modifiers="")
def _count(code: Emitter, statement: Statement) -> None:
    (type,), (result, operand) = types_of(statement), statement.operands
    value, bits = code.source(operand, type), 0 if statement.opcode == "brev" else 32
    code.assign(result, code.compute(f"{statement.opcode}_b{value.bits}", value, bits=bits))


@rule("bfind", modifiers="shiftamt")
def _find_top_bit(code: Emitter, statement: Statement) -> None:
    (type,), (result, operand) = types_of(statement), statement.operands
    value = code.source(operand, type)
    bits = value.bits
    if type[0] == "s":
        value = code.compute(
            f"xor_b{bits}", value, code.compute(f"shr_by_s{bits}", value, mode=bits - 1)
        )
    zeros = code.compute(f"clz_b{bits}", value, bits=32)
    if "shiftamt" in statement.modifiers:
        is_zero = code.compute("eq_b32", zeros, code.literal(bits), bits=1)
        code.assign(result, code.compute("select_b32", code.literal(-1), zeros, is_zero))
        return
    code.assign(result, code.compute("sub_b32", code.literal(bits - 1), zeros))


@rule("bfe", "bfi", modifiers="")
def _field(code: Emitter, statement: Statement) -> None:
    (type,), (result, *operands, start, length) = types_of(statement), statement.operands
    if len(operands) != (1 if statement.opcode == "bfe" else 2):
        raise ValueError
    sources = [code.source(each, type) for each in operands]
    sources += [code.source(start, "u32"), code.source(length, "u32")]
    handler = f"{statement.opcode}_b{sources[0].bits}"
    code.assign(result, code.compute(handler, *sources, mode=type[0] == "s"))


@rule("prmt", modifiers=" ".join(_PERMUTATIONS))
@rule("fns", modifiers="")
def _select_from_bits(code: Emitter, statement: Statement) -> None:
    result, *operands = statement.operands
    a, b, c = (code.source(each, "b32") for each in operands)
    for mode in _PERMUTATIONS.keys() & statement.modifiers:
        shift = code.compute("shl_by_b32", code.compute("and_b32", c, code.literal(3)), mode=4)
        selectors = code.compute("shr_u64", code.literal(_PERMUTATIONS[mode], 64), shift)
        c = code.compute("low_half", selectors, bits=32)
    code.assign(result, code.compute(statement.opcode, a, b, c))
