"""From a kernel's PTX, and that of the functions it calls, to the interpreter's instructions."""

from array import array

import trepl.gpu.emulator.instructions  # noqa: F401 (It fills the table of rules.)
from trepl.core.errors import DeviceError
from trepl.gpu.emulator import control_flow, registers
from trepl.gpu.emulator.assembly import INSTRUCTION, PRESET, Assembly
from trepl.gpu.emulator.emitter import Emitter, Instruction, Preset, Register, Unsupported
from trepl.gpu.emulator.fusion import fused
from trepl.gpu.emulator.library import Form, handler_address
from trepl.gpu.emulator.ptx import Function, Label, Ptx, Statement, Variable
from trepl.gpu.emulator.symbols import Symbols

_NO_OPERANDS = [0] * 6


def assemble(ptx: Ptx, name: str, fuse: bool, main_file: int) -> tuple[Assembly, list[Statement]]:
    """The kernel, and the statement that each of its instructions came from."""
    kernel = ptx.functions.get(name)
    if not kernel or not kernel.is_kernel:
        raise DeviceError(f"the PTX has no kernel called {name}")
    try:
        return _Assembler(Symbols(ptx, kernel), fuse, main_file).assemble()
    except Unsupported as error:
        raise DeviceError(f"the emulator cannot run {name}: it has {error}") from None


class LackingInstruction(DeviceError):
    def __init__(self, statement: Statement, line: int, reason: object = "") -> None:
        self.statement, self.line = statement, line
        detail = f" ({reason})" if str(reason) else ""
        super().__init__(f"the emulator lacks the PTX instruction {statement.name}{detail}")


class _Assembler:
    def __init__(self, symbols: Symbols, fuse: bool, main_file: int) -> None:
        self._symbols, self._fuse, self._main_file = symbols, fuse, main_file
        self._true = symbols.preset(Preset.LITERAL, 0xFFFFFFFF, 1)

    def assemble(self) -> tuple[Assembly, list[Statement]]:
        symbols = self._symbols
        bodies = {each: self._translate(each) for each in symbols.functions}
        registers.analyze((each for body in bodies.values() for each in body), self._true)
        everything, code, entry = self._join(bodies)

        shared, values = symbols.lay_out_shared()
        values |= dict.fromkeys(symbols.imports.values(), 0)
        values |= {register: value for (_, value, _), register in symbols.presets.items()}
        presets = sorted(values, key=lambda each: each.preset or 0)
        layout = registers.allocate(everything, presets)
        handlers = list(dict.fromkeys(each.handler for each in code))
        encoded, operands = self._encode(code, handlers)
        assembly = Assembly(
            name=symbols.kernel.name,
            code=encoded,
            entry=entry,
            handlers=handlers,
            operands=operands,
            presets=b"".join(
                PRESET.pack(values[r], r.offset, r.preset, r.bits // 8) for r in presets
            ),
            imports={name: presets.index(each) for name, each in symbols.imports.items()},
            register_layout=(*layout,),
            parameters=list(symbols.parameters.values()),
            shared=shared,
            locals=symbols.locals,
            function_count=len(bodies),
            has_recursion=symbols.has_recursion,
            max_threads=symbols.kernel.max_threads,
        )
        return assembly, [each.statement for each in code]

    def _translate(self, function: Function) -> list[Instruction | str]:
        emitter = Emitter(function, self._symbols)
        statements = function.body.statements
        for each in (*(fused(statements) if self._fuse else statements), Statement("ret", (), ())):
            if isinstance(each, Label):
                emitter.instructions.append(each.name)
                continue
            try:
                emitter.translate(each)
            except Unsupported as error:
                raise LackingInstruction(each, self._line(each), error) from None
            except (ValueError, LookupError, OverflowError):  # Inline PTX reaches us unchecked.
                raise LackingInstruction(each, self._line(each), "with these operands") from None
        return control_flow.ordered(emitter.instructions, self._true)

    def _join(
        self, bodies: dict[Function, list[Instruction | str]]
    ) -> tuple[list[Instruction], list[Instruction], int]:
        """All the instructions, those that are needed, and the index of the kernel's first."""
        everything: list[Instruction] = []
        code: list[Instruction] = []
        starts: dict[str, int] = {}
        for function, body in bodies.items():
            start = starts[function.name] = len(code)
            labels = {}
            for each in body:
                if isinstance(each, str):
                    labels[each] = len(code)
                    continue
                everything.append(each)
                if not registers.is_needless(each):
                    code.append(each)
            for each in code[start:]:
                if each.form is Form.BRANCH:
                    each.offset = labels[each.target]
            if self._symbols.has_recursion:
                self._list_saved_registers(code[start:])
        for each in code:
            if each.form is Form.CALL:
                each.offset = starts[each.target]
        return everything, code, starts[self._symbols.kernel.name]

    def _list_saved_registers(self, body: list[Instruction]) -> None:
        users = [each for each in body if each.handler in ("save", "restore")]
        mentioned = (r.alias for each in body for r in (*each.results, *each.sources))
        saved: list[Register] = [
            each
            for each in dict.fromkeys(mentioned)
            if each.preset is None and not registers.is_temporary(each)
        ]
        if users:
            index = self._symbols.add_local(Variable("registers", "param", 8 * len(saved), 8))
            for each in users:
                each.sources, each.offset, each.mode = [*each.sources, *saved], len(saved), index

    def _encode(self, code: list[Instruction], handlers: list[str]) -> tuple[bytes, bytes]:
        numbers = {name: number for number, name in enumerate(handlers)}
        encoded, operands = [], array("I")
        starts: dict[bytes, int] = {}
        for each in code:
            if each.handler and not handler_address(each.handler):
                raise LackingInstruction(each.statement, self._line(each.statement))
            if each.data:
                if each.data not in starts:
                    starts[each.data] = len(operands)
                    operands.frombytes(each.data)
                each.mode = len(operands) - starts[each.data]
            offsets = [register.alias.offset for register in (*each.results, *each.sources)]
            is_spare = (
                each.is_pure
                and registers.is_temporary(each.results[0])
                and (each.guard is self._true or each.results[0].is_scratch)
            )
            encoded.append(
                INSTRUCTION.pack(
                    *(numbers[each.handler], *(offsets + _NO_OPERANDS)[:6], 4 * len(operands)),
                    *(each.offset, each.guard.offset, each.mode, self._line(each.statement)),
                    *(each.form, each.space, each.order, -each.negated, -is_spare),
                    *(min(len(offsets), 255), len(each.results), 0),
                )
            )
            operands.extend(offsets)
        return b"".join(encoded), operands.tobytes()

    def _line(self, statement: Statement) -> int:
        location = statement.location
        while location and location.file != self._main_file:
            location = location.inlined_at
        return location.line if location else 0
