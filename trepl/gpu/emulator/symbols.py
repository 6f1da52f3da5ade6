"""What a kernel and the functions that it calls share: the call graph, variables and constants."""

from functools import cached_property
from hashlib import sha256

from trepl.gpu.emulator.assembly import RESERVED_SHARED, Slot
from trepl.gpu.emulator.control_flow import components
from trepl.gpu.emulator.emitter import Preset, Register, Unsupported, elements
from trepl.gpu.emulator.library import (
    FUNCTION_WINDOW,
    LOCAL_SLOT_BITS,
    LOCAL_WINDOW,
    SHARED_SLOT_BITS,
    SHARED_WINDOW,
)
from trepl.gpu.emulator.ptx import Function, Ptx, Statement, Variable

_MAX_SHARED_SLOTS = (1 << 32 - SHARED_SLOT_BITS) - 2
_RESERVED = Variable(RESERVED_SHARED, "shared", 1024, 16)


def call_parts(call: Statement) -> tuple[tuple[str, ...], str, tuple[str, ...]]:
    """Its results, the function or the register that points to it, and its arguments."""
    operands = list(call.operands)
    results = () if isinstance(operands[0], str) else operands.pop(0)
    name, arguments = operands[0], operands[1] if operands[1:] else ()
    return elements(results), str(name), () if isinstance(arguments, str) else elements(arguments)


def function_address(name: str) -> int:
    """It is the same in every build of a source, since builds may share a table of functions."""
    return FUNCTION_WINDOW + 16 * int.from_bytes(sha256(name.encode()).digest()[:6])


def _aligned(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


class Symbols:
    def __init__(self, ptx: Ptx, kernel: Function) -> None:
        self.ptx, self.kernel = ptx, kernel
        self._variables = {RESERVED_SHARED: _RESERVED, **ptx.variables}
        self.presets: dict[tuple[Preset, int, int], Register] = {}
        self.imports: dict[str, Register] = {}  # The addresses of the module's variables.
        self.locals: list[Slot] = []
        self.local_bytes = 0
        self._local_addresses: dict[tuple[str, str], int] = {}
        self._shared: dict[tuple[str, str], dict[tuple[bool, int], Register]] = {}
        self._passed: dict[tuple[str, str], Register] = {}

        self.parameters: dict[str, tuple[int, int]] = {}  # The kernel's offsets and sizes.
        self.parameter_bytes = 0
        for each in kernel.parameters:
            offset = _aligned(self.parameter_bytes, each.alignment)
            self.parameters[each.name] = offset, each.size
            self.parameter_bytes = offset + each.size

        self._callees: dict[Function, list[Function]] = {}
        self._cycles = components([kernel], self._callees_of)
        self.functions = [each for cycle in self._cycles for each in cycle]  # Callees come first.
        self.has_recursion = any(
            self.is_recursive(caller, callee)
            for caller in self.functions
            for callee in self._callees[caller]
        )

    # Calls.

    def callees(self, caller: Function, call: Statement) -> list[Function]:
        """Those that it may reach. There are none if the driver supplies the function."""
        results, name, arguments = call_parts(call)
        if name not in caller.body.registers:
            return [self.ptx.functions[name]] if name in self.ptx.functions else []
        passed = map(caller.body.variables.get, (*results, *arguments))
        sizes = [each and each.size for each in passed]
        return [
            each
            for each in self._pointed_to
            if len(each.results) == len(results)
            and [variable.size for variable in (*each.results, *each.parameters)] == sizes
        ]

    def is_recursive(self, caller: Function, callee: Function) -> bool:
        return self._cycle_numbers[caller] == self._cycle_numbers[callee]

    @cached_property
    def _cycle_numbers(self) -> dict[Function, int]:
        return {each: number for number, cycle in enumerate(self._cycles) for each in cycle}

    def _callees_of(self, caller: Function) -> list[Function]:
        calls = (
            s for s in caller.body.statements if isinstance(s, Statement) and s.opcode == "call"
        )
        self._callees[caller] = [each for call in calls for each in self.callees(caller, call)]
        return self._callees[caller]

    @cached_property
    def _pointed_to(self) -> list[Function]:
        functions = self.ptx.functions.values()
        variables = [*self._variables.values()]
        names = set()
        for function in functions:
            variables += function.body.variables.values()
            moves = (s for s in function.body.statements if isinstance(s, Statement))
            names |= {each.operands[-1] for each in moves if each.opcode == "mov"}
        names |= {word.rstrip(")").rpartition("(")[2] for v in variables for word in v.initializer}
        return [each for each in functions if each.name in names and not each.is_kernel]

    # Registers that outlive a function.

    def preset(self, source: Preset, value: int, bits: int) -> Register:
        key = source, value, bits
        return self.presets.get(key) or self.presets.setdefault(key, Register(bits, source))

    @property
    def level(self) -> Register:
        """What to add to a local variable's address, for the depth of recursion."""
        return self.preset(Preset.RECURSION_LEVEL, 0, 64)

    def passed_in_register(self, owner: Function, name: str) -> Register | None:
        """A scalar that goes to or from a function. A structure is in local memory instead."""
        variable = self.variable(owner, name)
        if not variable or variable.space != "param" or variable.is_array:
            return None
        if owner is self.kernel and name in self.parameters:
            return None
        return self._passed.setdefault((owner.name, name), Register(8 * variable.size))

    # Variables.

    def variable(self, owner: Function, name: str) -> Variable | None:
        passed = (each for each in (*owner.parameters, *owner.results) if each.name == name)
        return owner.body.variables.get(name) or next(passed, None) or self._variables.get(name)

    def address(
        self, owner: Function, name: str, is_generic: bool, bits: int
    ) -> tuple[Register, bool]:
        """A register that holds it, and whether it is in local memory."""
        variable = self.variable(owner, name)
        if not variable:
            if name not in self.ptx.functions:
                raise Unsupported(f"{name} is not defined")
            return self.preset(Preset.LITERAL, function_address(name), 64), False
        key = owner.name if name not in self._variables else "", name
        if variable.space == "shared":
            forms = self._shared.setdefault(key, {})
            return forms.setdefault((is_generic, bits), Register(bits, Preset.LITERAL)), False
        if bits != 64:
            raise Unsupported("an address needs 64 bits")
        if owner is self.kernel and name in self.parameters:
            return self.preset(Preset.PARAMETER_ADDRESS, self.parameters[name][0], 64), False
        if variable.space in ("global", "const"):
            if variable.is_extern or name not in self._variables:
                raise Unsupported(f"{name} is not defined")
            return self.imports.setdefault(name, Register(64, Preset.LITERAL)), False
        if key not in self._local_addresses:
            self._local_addresses[key] = self.locals[self.add_local(variable)].address
        return self.preset(Preset.LITERAL, self._local_addresses[key], 64), True

    def add_local(self, variable: Variable) -> int:
        """Returns its index."""
        address = LOCAL_WINDOW + (len(self.locals) + 1 << LOCAL_SLOT_BITS)
        is_watched = variable.space == "local"
        self.locals.append(
            Slot(variable.name, address, variable.size, self.local_bytes, is_watched)
        )
        self.local_bytes += _aligned(variable.size, 8)
        return len(self.locals) - 1

    def lay_out_shared(self) -> tuple[list[Slot], dict[Register, int]]:
        """The arrays, ending with the dynamic memory, and the values of their addresses.

        An address's low bits are the offset that a card would use, which decides the bank.
        """
        declared = [("", each) for each in self._variables.values()]
        declared += [(f.name, each) for f in self.functions for each in f.body.variables.values()]
        used = [(owner, each) for owner, each in declared if (owner, each.name) in self._shared]
        dynamic = [(owner, each) for owner, each in used if each.is_extern]
        if len(used) > _MAX_SHARED_SLOTS:
            raise Unsupported(f"more than {_MAX_SHARED_SLOTS} shared arrays")
        slots: list[Slot] = []
        values: dict[Register, int] = {}
        end = 0
        for names in (*([pair] for pair in used if not pair[1].is_extern), dynamic):
            alignment = max((each.alignment for _, each in names), default=1)
            if names is dynamic and names:
                alignment = max(alignment, 16)
            name, size = (names[0][1].name, names[0][1].size) if names else ("", 0)
            offset = _aligned(end, alignment)
            address = (len(slots) + 1 << SHARED_SLOT_BITS) + offset
            slots.append(Slot(name, SHARED_WINDOW + address, size, offset, True))
            end = offset + size
            for owner, each in names:
                for (is_generic, _), register in self._shared[owner, each.name].items():
                    values[register] = address + SHARED_WINDOW * is_generic
        return slots, values
