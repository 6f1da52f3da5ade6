"""Comparisons and selections."""

from trepl.gpu.emulator.emitter import Emitter, Register, Unsupported, elements, rule, types_of
from trepl.gpu.emulator.instructions import floats
from trepl.gpu.emulator.instructions.floats import FLOATS
from trepl.gpu.emulator.ptx import TYPE_BITS, Operand, Statement

_NOT = 0xFFFFFFFF

# The handler for each, whether to swap its operands, and whether to negate its outcome.
_INTEGER = {
    "eq": ("eq", False, 0),
    "ne": ("eq", False, _NOT),
    **dict.fromkeys(("lt", "lo"), ("lt", False, 0)),
    **dict.fromkeys(("gt", "hi"), ("lt", True, 0)),
    **dict.fromkeys(("ge", "hs"), ("lt", False, _NOT)),
    **dict.fromkeys(("le", "ls"), ("lt", True, _NOT)),
}
_FLOAT = {
    "eq": ("eq", False, 0),
    "neu": ("eq", False, _NOT),
    "ne": ("ne", False, 0),
    "equ": ("ne", False, _NOT),
    "lt": ("lt", False, 0),
    "geu": ("lt", False, _NOT),
    "gt": ("lt", True, 0),
    "leu": ("lt", True, _NOT),
    "le": ("le", False, 0),
    "gtu": ("le", False, _NOT),
    "ge": ("le", True, 0),
    "ltu": ("le", True, _NOT),
    "num": ("num", False, 0),
    "nan": ("num", False, _NOT),
}
_MODIFIERS = " ".join((*_INTEGER, *_FLOAT, "and", "or", "xor", "ftz"))
_ONES = {"f16": 0x3C00, "bf16": 0x3F80, "f32": 0x3F800000}


def _compared(code: Emitter, statement: Statement, a: Operand, b: Operand) -> list[Register]:
    """The outcome for each of the one or two numbers in the operands."""
    type, modifiers = types_of(statement)[-1], statement.modifiers
    if type in FLOATS:
        name, is_swapped, mode = _FLOAT[modifiers[0]]
        sides = [floats.read(code, each, type, "ftz" in modifiers) for each in (a, b)]
        kind = "f"
    else:
        name, is_swapped, mode = _INTEGER[modifiers[0]]
        sides = [[code.extended(each, type)] for each in (a, b)]
        kind = "b" if name == "eq" else "s" if type[0] == "s" else "u"
    pairs = zip(*(sides[::-1] if is_swapped else sides), strict=True)
    return [code.compute(f"{name}_{kind}{x.bits}", x, y, bits=1, mode=mode) for x, y in pairs]


def _combined(code: Emitter, statement: Statement, outcomes: list[Register]) -> list[Register]:
    for logic in {"and", "or", "xor"}.intersection(statement.modifiers):
        other = code.source(statement.operands[3], "pred")
        return [code.compute(f"{logic}_pred", each, other) for each in outcomes]
    return outcomes


@rule("setp", modifiers=_MODIFIERS)
def _set_predicate(code: Emitter, statement: Statement) -> None:
    results = elements(statement.operands[0])
    outcomes = _compared(code, statement, statement.operands[1], statement.operands[2])
    if len(results) > len(outcomes):
        outcomes.append(code.compute("mov_pred", outcomes[0], mode=_NOT))
    for result, outcome in zip(results, _combined(code, statement, outcomes), strict=False):
        code.assign(result, outcome)


@rule("set", modifiers=_MODIFIERS)
def _set(code: Emitter, statement: Statement) -> None:
    outcomes = _compared(code, statement, statement.operands[1], statement.operands[2])
    true = code.literal(_ONES.get(types_of(statement)[0].removesuffix("x2"), -1))
    values = [
        code.compute("select_b32", true, code.literal(0), each)
        for each in _combined(code, statement, outcomes)
    ]
    code.assign(
        statement.operands[0], code.compute("pack_b32", *values) if values[1:] else values[0]
    )


@rule("selp", modifiers="")
@rule("slct", modifiers="ftz")
def _select(code: Emitter, statement: Statement) -> None:
    type, (result, first, second, choice) = types_of(statement)[0], statement.operands
    if statement.opcode == "selp":
        chosen = code.source(choice, "pred")
    else:
        test = statement._replace(modifiers=("ge", *statement.modifiers))
        (chosen,) = _compared(code, test, choice, "0")
    a, b = code.source(first, type), code.source(second, type)
    code.assign(result, code.compute(f"select_b{a.bits}", a, b, chosen))


@rule("testp", modifiers="finite infinite number notanumber normal subnormal")
def _test(code: Emitter, statement: Statement) -> None:
    (test, type), (result, operand) = statement.modifiers, statement.operands
    if type not in ("f32", "f64"):
        raise Unsupported
    bits = TYPE_BITS[type]
    normal, sign = 1 << (23 if bits == 32 else 52), 1 << bits - 1
    infinity = sign - normal
    # The magnitudes, as integers, from the first to before the last. Zero counts as normal.
    start, end, mode = {
        "finite": (0, infinity, 0),
        "infinite": (infinity, infinity + 1, 0),
        "number": (0, infinity + 1, 0),
        "notanumber": (0, infinity + 1, _NOT),
        "subnormal": (1, normal, 0),
        "normal": (1, normal, _NOT),
    }[test]
    size = code.compute(f"and_b{bits}", code.source(operand, type), code.literal(sign - 1, bits))
    above = code.compute(f"sub_b{bits}", size, code.literal(start, bits))
    outcome = code.compute(f"lt_u{bits}", above, code.literal(end - start, bits), bits=1, mode=mode)
    if test == "normal":
        is_finite = code.compute(f"lt_u{bits}", size, code.literal(infinity, bits), bits=1)
        outcome = code.compute("and_pred", outcome, is_finite)
    code.assign(result, outcome)
