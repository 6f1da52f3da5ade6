"""Gives each register its place in a warp's register file.

PTX uses a new register for nearly every value. Those that live within one basic block share a few
rows, which stay in the processor's cache. No lane waits inside a block, so all of such a row may be
written even while some lanes are idle, which spares the masking.
"""

from collections.abc import Iterable
from typing import NamedTuple

from trepl.gpu.emulator.emitter import Instruction, Preset, Register
from trepl.gpu.emulator.library import Form

_UNSEEN, _LASTING = -1, -2
_ROW_BYTES = {1: 4, 32: 128, 64: 256}


class Layout(NamedTuple):
    rows: int  # Where they start, after the predicates.
    wide_rows: int
    size: int


def is_temporary(register: Register) -> bool:
    return register.block >= 0


def analyze(code: Iterable[Instruction | str], true: Register) -> None:
    """Finds which registers are temporary, and which only copy a preset one."""
    block = position = 0
    for each in code:
        if isinstance(each, str):
            block += 1
            continue
        position += 1
        may_wait = each.form >= Form.BARRIER
        for register in (each.guard, *each.sources):
            if register.block != block or may_wait:
                register.block = _LASTING
            register.last_use = position
        for register in each.results:
            is_whole = register.is_scratch or each.guard is true
            if register.block == _UNSEEN and is_whole and not may_wait:
                register.block = block
            elif register.block != block or may_wait:
                register.block = _LASTING
            register.last_use = position
            register.writes += 1
        block += each.form is not Form.PLAIN


def is_needless(instruction: Instruction) -> bool:
    """Whether it copies a preset register, which its result then stands for."""
    if instruction.handler not in ("mov_b32", "mov_b64"):
        return False
    (result,), source = instruction.results, instruction.sources[0].alias
    if result.writes != 1 or source.preset is None:
        return False
    # A variable that is set on one path alone must stay unset on the others.
    if source.preset is Preset.LITERAL and not is_temporary(result):
        return False
    result.alias = source
    return True


def allocate(code: list[Instruction], presets: Iterable[Register]) -> Layout:
    """Sets every `offset`. Needless instructions are still in `code`, to keep the positions."""
    counts = dict.fromkeys(_ROW_BYTES, 0)
    free: dict[int, list[int]] = {bits: [] for bits in _ROW_BYTES}
    placed: list[Register] = []

    def place(register: Register) -> None:
        if is_temporary(register) and free[register.bits]:
            register.offset = free[register.bits].pop()
        else:
            register.offset = counts[register.bits]
            counts[register.bits] += 1
        placed.append(register)

    for register in presets:
        place(register)
    for position, each in enumerate(code, 1):
        operands = (*each.results, *each.sources, each.guard)
        for register in operands:
            if register.offset < 0 and register.alias is register:
                place(register)
        for register in operands:
            if register.last_use == position and register.block >= 0 and register.offset >= 0:
                register.last_use = -1
                free[register.bits].append(register.offset)

    rows = -(-counts[1] * _ROW_BYTES[1] // 128) * 128
    starts = {1: 0, 32: rows, 64: rows + counts[32] * _ROW_BYTES[32]}
    for register in placed:
        register.offset = starts[register.bits] + register.offset * _ROW_BYTES[register.bits]
    return Layout(rows, starts[64], starts[64] + counts[64] * _ROW_BYTES[64])
