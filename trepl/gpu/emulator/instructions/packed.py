"""Integers that are packed two or four to a register: dot products, and the video instructions."""

from trepl.gpu.emulator.emitter import Emitter, rule, types_of
from trepl.gpu.emulator.ptx import Statement

# As in c/packed.c.
_A_SIGNED, _B_SIGNED, _D_SIGNED, _HALVES = 1, 2, 4, 8
_FLAGS = {"hi": 16, "sat": 32, "add": 64}
_VIDEO = ("vadd", "vsub", "vavrg", "vabsdiff", "vmin", "vmax")


@rule("dp4a", "dp2a", modifiers="lo hi")
def _dot_product(code: Emitter, statement: Statement) -> None:
    _compute(code, statement, statement.opcode, (_A_SIGNED, _B_SIGNED))


@rule(*(name + count for name in _VIDEO for count in "24"), modifiers="sat add")
def _video(code: Emitter, statement: Statement) -> None:
    mode = _VIDEO.index(statement.opcode[:-1]) << 8 | _HALVES * statement.opcode.endswith("2")
    _compute(code, statement, "video", (_D_SIGNED, _A_SIGNED, _B_SIGNED), mode)


def _compute(
    code: Emitter, statement: Statement, handler: str, signs: tuple[int, ...], mode: int = 0
) -> None:
    """`signs` has the flag that each of the statement's types sets if it is signed."""
    mode |= sum(
        flag for flag, type in zip(signs, types_of(statement), strict=True) if type == "s32"
    )
    mode |= sum(_FLAGS.get(each, 0) for each in statement.modifiers)
    a, b, c = (code.source(each, "b32") for each in statement.operands[1:])
    code.assign(statement.operands[0], code.compute(handler, a, b, c, mode=mode))
