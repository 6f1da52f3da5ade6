"""Which registers a function's statements read and write, and where their values go."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from trepl.gpu.emulator.ptx import Address, Body, Label, Operand, Statement

# Others write their first operand, unless that is an address.
_WRITE_NOTHING = {"bra", "brx", "nanosleep"}
_TAKE_EFFECT = {"ld", "st", "atom", "red", "call", "shfl", "vote", "bar", "barrier", "wmma", "mma"}


def names_in(operands: Iterable[Operand]) -> Iterator[str]:
    for operand in operands:
        if isinstance(operand, Address):
            yield operand.base
        elif isinstance(operand, str):
            yield operand.removeprefix("!")
        else:
            yield from names_in(operand)


def address_of(statement: Statement) -> Address | None:
    return next((each for each in statement.operands if isinstance(each, Address)), None)


def _result_count(statement: Statement) -> int:
    """A call's parameters count as registers."""
    if statement.opcode in ("bar", "barrier"):
        return "red" in statement.modifiers
    if not statement.operands or statement.opcode in _WRITE_NOTHING:
        return 0
    if statement.opcode == "call":
        return not isinstance(statement.operands[0], str)
    return not isinstance(statement.operands[0], Address) or "param" in statement.modifiers


def results_of(statement: Statement) -> list[str]:
    return list(names_in(statement.operands[: _result_count(statement)]))


def sources_of(statement: Statement) -> list[str]:
    guard = [statement.guard] if statement.guard else []
    return [*names_in(statement.operands[_result_count(statement) :]), *guard]


class Dataflow:
    """Built with -G, a function writes most registers once, and each loop's code is contiguous."""

    def __init__(self, body: Body) -> None:
        self._body = body
        self.statements = {
            at: s for at, s in enumerate(body.statements) if isinstance(s, Statement)
        }
        self._labels = {s.name: at for at, s in enumerate(body.statements) if isinstance(s, Label)}
        self.writers: dict[str, list[int]] = defaultdict(list)
        self.readers: dict[str, list[int]] = defaultdict(list)
        for at, statement in self.statements.items():
            for name in results_of(statement):
                self.writers[name].append(at)
            for name in sources_of(statement):
                self.readers[name].append(at)

    def definition(self, register: str) -> Statement | None:
        """The statement that writes it, if there is just one."""
        writers = self.writers.get(register, ())
        return self.statements[writers[0]] if len(writers) == 1 else None

    def only_tested(self) -> set[str]:
        """Registers whose values reach a branch, but not memory, an address, a call or a lane."""
        tests = (name for each in self._with({"bra"}) for name in sources_of(each))
        effects = (name for each in self._with(_TAKE_EFFECT) for name in sources_of(each))
        return self._reaching(tests) - self._reaching(effects)

    def stored(self) -> set[str]:
        """Registers whose values go into a plain store, but for one to a local variable."""
        stores = (
            each for each in self._with({"st"}) if not {"param", "volatile"} & {*each.modifiers}
        )
        outer = (each for each in stores if next(names_in(each.operands)) in self._body.registers)
        return self._reaching(name for each in outer for name in names_in(each.operands[1:]))

    def _with(self, opcodes: set[str]) -> Iterator[Statement]:
        return (each for each in self.statements.values() if each.opcode in opcodes)

    def _reaching(self, registers: Iterable[str]) -> set[str]:
        found, rest = set(), list(registers)
        while rest:
            if (register := rest.pop()) not in found:
                found.add(register)
                for at in self.writers.get(register, ()):
                    rest += sources_of(self.statements[at])
        return found

    def ends_its_loop(self, position: int) -> bool:
        """Whether a statement's result decides when the innermost loop round it ends."""
        branches = {at: to for at in self.statements if (to := self._target(at)) is not None}
        ends = {to: at for at, to in branches.items() if to <= position <= at}
        if not ends:
            return False
        first = max(ends)
        seen, rest = set(), [position]
        while rest:
            if (at := rest.pop()) not in seen:
                seen.add(at)
                rest += [r for name in results_of(self.statements[at]) for r in self.readers[name]]
        # A conditional branch is followed by one to its other side.
        tests = seen & branches.keys()
        ways = {branches.get(at + side, at + 1) for at in tests for side in (0, 1)}
        loop = range(first, ends[first] + 1)
        return first in ways or any(self._leaves(way, loop) for way in ways)

    def _leaves(self, at: int, loop: range) -> bool:
        """Whether the code at a position goes straight out of a loop, as `break` does."""
        while at in loop:
            following = list(self._successors(at))
            if len(following) != 1 or following[0] <= at:
                return not following
            at = following[0]
        return True

    def unset_reads(self) -> dict[str, int]:
        """Registers that may be read before they are written, each with a place where it is."""
        phis = {name for name in self.readers if len(self.writers.get(name, ())) != 1}
        phis |= {name for name in self.readers if self._is_merged(name)}
        unset_at = {0: frozenset(phis & self._body.registers.keys())}
        found: dict[str, int] = {}
        rest = [0]
        while rest:
            unset = unset_at[at := rest.pop()]
            if statement := self.statements.get(at):
                for register in unset.intersection(sources_of(statement)):
                    found[register] = min(at, found.get(register, at))
                unset = unset.difference(results_of(statement))
            for to in self._successors(at):
                if not unset <= (known := unset_at.get(to, frozenset())):
                    unset_at[to] = known | unset
                    rest.append(to)
        return found

    def _is_merged(self, register: str) -> bool:
        """Where paths join, a variable is copied from a register that each of them may set."""
        definition = self.definition(register)
        return bool(definition and definition.opcode == "mov")

    def _target(self, at: int) -> int | None:
        statement = self.statements.get(at)
        is_branch = statement and statement.opcode == "bra"
        return self._labels[next(names_in(statement.operands))] if statement and is_branch else None

    def _successors(self, at: int) -> Iterator[int]:
        if (target := self._target(at)) is not None:
            yield target
        statement = self.statements.get(at)
        stops = statement and statement.opcode in ("bra", "ret", "exit") and not statement.guard
        if not stops and at + 1 < len(self._body.statements):
            yield at + 1
