"""Rewrites PTX that was built with -G, so that the checks see more than its addresses tell."""

import re
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from trepl.gpu.emulator import ptx
from trepl.gpu.emulator.checks import dwarf
from trepl.gpu.emulator.checks.dataflow import Dataflow, address_of, names_in, results_of
from trepl.gpu.emulator.checks.sources import Sources
from trepl.gpu.emulator.checks.subscripts import FRAME, Named, check_subscripts
from trepl.gpu.emulator.emitter import Emitter, rule
from trepl.gpu.emulator.ptx import Address, Body, Label, Statement
from trepl.gpu.programs.mangling import own_name

_NEVER_SET = re.compile(r'\((\d+)\): warning #549-D: variable "(\w+)"')
_FOLDED_NANS = {"0f7FC00000": 32, "2143289344": 32, "0d7FF8000000000000": 64}
_UNSET = "unset_local"  # When its function returns.


@rule(_UNSET)
def _unset_local(code: Emitter, statement: Statement) -> None:
    code.emit(_UNSET, [], [code.source(statement.operands[0], "u64")])


class Instrumentation:
    """`warnings` is the compiler's log."""

    def __init__(
        self, module: ptx.Ptx, debug: dwarf.DebugInfo, sources: Sources, warnings: str
    ) -> None:
        self._module, self._debug, self._sources = module, debug, sources
        self._never_set = {int(line): name for line, name in _NEVER_SET.findall(warnings)}
        self._done: set[str] = set()
        self.variables = {name: self._named(each) for name, each in module.variables.items()}

    def rewrite(self, name: str) -> Iterator[Body]:
        """Rewrites a function and all that it calls. It gives those that were not yet done."""
        rest = [name]
        while rest:
            function = self._module.functions.get(name := rest.pop())
            if not function or name in self._done:
                continue
            self._done.add(name)
            body = function.body
            self._locate_inlined(body, name)
            statements = [each for each in body.statements if isinstance(each, Statement)]
            rest += [
                n for s in statements if s.opcode in ("call", "mov") for n in names_in(s.operands)
            ]
            self.variables |= {symbol: self._named(each) for symbol, each in body.variables.items()}
            if any(self._sources.is_users(each.location) for each in statements):
                _order_stores(body)
                pointers = {each.symbol: _named(each) for each in self._debug.pointers(name)}
                check_subscripts(body, self.variables | pointers, self._sources)
                self._split_frame(body, function.is_kernel)
                self._load_unset_registers(body, name)
            yield body

    def _locate_inlined(self, body: Body, function: str) -> None:
        """With -G, only DWARF says where a __forceinline__ function is called."""
        statements = body.statements
        labels = {each.name: at for at, each in enumerate(statements) if isinstance(each, Label)}
        for first, last, caller in self._debug.inlined_calls(function):
            for at in range(labels.get(first, len(statements)), labels.get(last, 0)):
                if isinstance(each := statements[at], Statement) and each.location:
                    location = each.location._replace(inlined_at=caller)
                    statements[at] = each._replace(location=location)

    def _named(self, variable: ptx.Variable) -> Named:
        name, parts = own_name(variable.name), self._debug.variables.get(variable.name, [])
        if variable.space in ("local", "param"):
            arrays = (a._replace(offset=p.offset + a.offset) for p in parts for a in p.arrays)
            return Named("", "a local variable", variable.size, 0, tuple(arrays))
        title = f"variable {name}"
        if variable.space == "shared":
            title, parts = f"shared array {name}", self._debug.shared(variable.name, name)
        if len(parts) != 1:
            return Named(name, title, variable.size, 0, ())
        named = _named(parts[0]._replace(name=name))
        return named._replace(title=title, itemsize=named.itemsize or variable.size)

    def _add_local(self, body: Body, symbol: str, named: Named, alignment: int) -> None:
        body.variables[symbol] = ptx.Variable(symbol, "local", named.size, alignment)
        self.variables[symbol] = named

    def _split_frame(self, body: Body, is_kernel: bool) -> None:
        """A function's variables share one array. Apart, each has a name, and a gap after it."""
        frames = (each for each in body.variables.values() if each.space == "local")
        frame = next((each for each in frames if each.name in self._debug.variables), None)
        if not frame:
            return
        flow = Dataflow(body)
        uses = {at: _frame_offset(flow.statements[at]) for at in flow.readers[FRAME]}
        if None in uses.values() or len(flow.readers["%SPL"]) > 1:
            return
        variables = sorted(self._debug.variables[frame.name], key=attrgetter("offset", "size"))
        ends = [each.offset for each in variables[1:]] + [frame.size]
        symbols = []
        for variable, end in zip(variables, ends, strict=True):
            if not 0 < variable.size <= end - variable.offset:
                continue
            symbols.append(symbol := f"{frame.name}_{variable.offset}")
            self._add_local(body, symbol, _named(variable), frame.alignment)
            for at, offset in uses.items():
                if offset is not None and 0 <= (inner := offset - variable.offset) < variable.size:
                    body.statements[at] = _rebased(flow.statements[at], Address(symbol, inner))
        for at, each in reversed(flow.statements.items()):
            if each.opcode == "ret" and not is_kernel:
                unset = (each._replace(opcode=_UNSET, modifiers=(), operands=(s,)) for s in symbols)
                body.statements[at:at] = unset

    def _load_unset_registers(self, body: Body, function: str) -> None:
        """A register that may be read unset starts with a load of memory that is."""
        names = self._restore_folded(body)
        flow = Dataflow(body)
        unset = {r: at for r, at in flow.unset_reads().items() if body.registers[r] > 1}
        if unset:
            names |= self._debug.register_names(function)
        for register, at in unset.items():
            copies, use = [register], flow.statements[at]
            while use.opcode == "mov" and (copy := results_of(use)[0]) not in copies:
                copies.append(copy)
                if later := flow.readers[copy]:
                    use = flow.statements[later[0]]
            name = next((names[each] for each in copies if each in names), "")
            title = f"variable {name}" if name else "a variable"
            symbol = f"unset_{len(self.variables)}"
            self._add_local(body, symbol, Named(name, title, 8, 0, ()), 8)
            modifiers = "local", f"b{body.registers[register]}"
            load = Statement("ld", modifiers, (register, Address(symbol)), location=use.location)
            body.statements.insert(0, load)

    def _restore_folded(self, body: Body) -> dict[str, str]:
        """The compiler takes a float that is never set for NaN, but warns. Gives registers."""
        statements = {at: s for at, s in enumerate(body.statements) if isinstance(s, Statement)}
        lines = [s.location.line for s in statements.values() if s.location and s.location.line]
        warned = (
            name for line, name in self._never_set.items() if min(lines) <= line <= max(lines)
        )
        name, names = next(warned, ""), {}
        for at, statement in statements.items() if name else ():
            for literal in _FOLDED_NANS.keys() & statement.operands:
                register = f"%unset{at}"
                names[register], body.registers[register] = name, _FOLDED_NANS[literal]
                operands = tuple(
                    register if each == literal else each for each in statement.operands
                )
                body.statements[at] = statement._replace(operands=operands)
        return names


def _named(variable: dwarf.Variable) -> Named:
    name, arrays = variable.name, variable.arrays
    if arrays and arrays[0].name == name:
        return Named(name, f"array {name}", variable.size, arrays[0].itemsize, arrays)
    return Named(name, f"variable {name}", variable.size, 0, arrays)


def _frame_offset(statement: Statement) -> int | None:
    if (address := address_of(statement)) and address.base == FRAME:
        return address.offset
    last = str(statement.operands[-1])
    return int(last) if statement.opcode == "add" and last.isdigit() else None


def _rebased(statement: Statement, address: Address) -> Statement:
    if address_of(statement):
        operands = (address if isinstance(each, Address) else each for each in statement.operands)
        return statement._replace(operands=tuple(operands))
    if address.offset:
        return statement._replace(
            operands=(statement.operands[0], address.base, str(address.offset))
        )
    return statement._replace(opcode="mov", operands=(statement.operands[0], address.base))


def _order_stores(body: Body) -> None:
    """A vector's members are stored from the last, but an error should name the first."""

    def vector_of(each: Statement | Label) -> object:
        if isinstance(each, Label) or each.opcode != "st" or "volatile" in each.modifiers:
            return object()
        return each.modifiers, each.location, each.guard, (address_of(each) or Address("", 0)).base

    def offset_of(each: Statement | Label) -> int:
        return (
            address.offset if isinstance(each, Statement) and (address := address_of(each)) else 0
        )

    runs = groupby(body.statements, vector_of)
    body.statements[:] = [each for _, run in runs for each in sorted(run, key=offset_of)]
