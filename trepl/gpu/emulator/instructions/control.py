"""Branches and calls."""

from collections.abc import Sequence

from trepl.gpu.emulator.emitter import Emitter, Register, Unsupported, rule
from trepl.gpu.emulator.library import Form, Space
from trepl.gpu.emulator.ptx import Function, Statement
from trepl.gpu.emulator.symbols import call_parts

# The functions that a card's driver supplies: the handler, and the bits of what goes out and in.
_SYSTEM_CALLS = {
    "vprintf": ("vprintf", [32], [64, 64]),
    "__assertfail": ("assertfail", [], [64, 64, 32, 64, 64]),
    "malloc": ("malloc", [64], [64]),
    "free": ("free", [], [64]),
}


@rule("bra", modifiers="uni")
def _branch(code: Emitter, statement: Statement) -> None:
    code.emit("", form=Form.BRANCH, target=statement.operands[0])


def _branch_if(code: Emitter, predicate: Register, negated: bool, label: str) -> None:
    code.guard, code.negated = predicate, negated
    code.emit("", form=Form.BRANCH, target=label)
    code.guard, code.negated = code.true, False


def _branch_around(code: Emitter) -> str:
    """Turns the guard into a branch, to a label for the caller to place after the statement."""
    end = f"{code.new_label()} end"
    if code.guard is not code.true:
        _branch_if(code, code.guard, not code.negated, end)
    return end


@rule("brx", modifiers="idx uni")
def _switch(code: Emitter, statement: Statement) -> None:
    end = _branch_around(code)
    index, table = code.source(statement.operands[0], "u32"), str(statement.operands[1])
    for number, label in enumerate(code.function.body.branch_targets[table]):
        _branch_if(code, code.compute("eq_b32", index, code.literal(number), bits=1), False, label)
    code.emit("trap")
    code.instructions.append(end)


@rule("ret", "exit", modifiers="uni")
def _return(code: Emitter, statement: Statement) -> None:
    ends_thread = statement.opcode == "exit" or code.function.is_kernel
    code.emit("", form=Form.EXIT if ends_thread else Form.RETURN)


@rule("trap", "brkpt", modifiers="")
def _trap(code: Emitter, statement: Statement) -> None:
    code.emit("trap")


@rule("nanosleep", modifiers="")
def _sleep(code: Emitter, statement: Statement) -> None:
    code.emit("nanosleep")


@rule("call", modifiers="uni")
def _call(code: Emitter, statement: Statement) -> None:
    results, name, arguments = call_parts(statement)
    callees, pointer = code.symbols.callees(code.function, statement), code.register(name)
    if not callees and not pointer:
        _system_call(code, name, results, arguments)
        return
    end = _branch_around(code)
    for callee in callees:
        other = code.new_label()
        if pointer:
            address = code.address_of(callee.name, is_generic=True)
            _branch_if(
                code, code.compute("eq_b64", code.source(name, "u64"), address, bits=1), True, other
            )
        _call_function(code, callee, results, arguments)
        if pointer:
            _branch_if(code, code.true, False, end)
            code.instructions.append(other)
    if pointer:
        code.emit("bad_call")
    code.instructions.append(end)


def _system_call(
    code: Emitter, name: str, results: Sequence[str], arguments: Sequence[str]
) -> None:
    if name not in _SYSTEM_CALLS:
        raise Unsupported(f"to {name}, which is not defined")
    handler, *expected = _SYSTEM_CALLS[name]
    outputs, inputs = (
        [found for each in names if (found := code.symbols.passed_in_register(code.function, each))]
        for names in (results, arguments)
    )
    if [[each.bits for each in side] for side in (outputs, inputs)] != expected:
        raise ValueError
    code.emit(handler, outputs, inputs)


def _call_function(
    code: Emitter, callee: Function, results: Sequence[str], arguments: Sequence[str]
) -> None:
    caller, symbols = code.function, code.symbols
    if callee.is_kernel:
        raise Unsupported("to a kernel")
    is_recursive = symbols.is_recursive(caller, callee)
    values = [_read(code, caller, each) for each in arguments]
    if is_recursive:
        code.emit("save", [], [symbols.level])
    for parameter, value in zip(callee.parameters, values, strict=True):
        _write(code, callee, parameter.name, value)
    code.emit("", form=Form.CALL, target=callee.name)
    values = [_read(code, callee, each.name) for each in callee.results]
    if is_recursive:
        values = [[code.compute(f"mov_b{x.bits}", x) for x in value] for value in values]
        code.emit("restore", [], [symbols.level])
    for result, value in zip(results, values, strict=False):
        _write(code, caller, result, value)


def _pieces(code: Emitter, owner: Function, name: str) -> tuple[Register, int, range]:
    """A structure's address, the size of the pieces to move it in, and their offsets."""
    variable = code.symbols.variable(owner, name)
    if not variable:
        raise ValueError
    size = 4 if variable.size % 4 == 0 else 1
    return code.located(owner, name, is_generic=True), size, range(0, variable.size, size)


def _read(code: Emitter, owner: Function, name: str) -> list[Register]:
    if register := code.symbols.passed_in_register(owner, name):
        return [register]
    address, size, offsets = _pieces(code, owner, name)
    values = [code.scratch(32) for _ in offsets]
    for offset, value in zip(offsets, values, strict=True):
        code.emit(f"ld_1x{size}", [value], [address], offset=offset, space=Space.PARAMETER)
    return values


def _write(code: Emitter, owner: Function, name: str, values: list[Register]) -> None:
    if register := code.symbols.passed_in_register(owner, name):
        (value,) = values
        code.copy(register, value)
        return
    address, size, offsets = _pieces(code, owner, name)
    for offset, value in zip(offsets, values, strict=True):
        code.emit(f"st_1x{size}", [], [value, address], offset=offset, space=Space.PARAMETER)
