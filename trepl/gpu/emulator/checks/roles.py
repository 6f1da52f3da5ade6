"""What the checks need to know of each instruction."""

from collections.abc import Iterator
from enum import IntFlag

from trepl.gpu.emulator.checks.dataflow import Dataflow, results_of
from trepl.gpu.emulator.ptx import Body, Statement


class Role(IntFlag):
    """As in checks.h."""

    IN_USER_CODE = 1
    IS_VOLATILE = 2
    IS_POLLED = 4
    IS_ONLY_TESTED = MASKS = 8
    IS_STORED = SWAPS = 16
    ACCUMULATES = 32
    COUNTS_THREADS = 64
    COPIES_LATER = 128


def roles_in(body: Body) -> Iterator[tuple[Statement, Role]]:
    flow = Dataflow(body)
    tested, stored = flow.only_tested(), flow.stored()
    for at, statement in flow.statements.items():
        opcode, modifiers = statement.opcode, set(statement.modifiers)
        role = Role.IS_VOLATILE if "volatile" in modifiers else Role(0)
        if opcode == "ld":
            role |= Role.IS_POLLED * bool(role and flow.ends_its_loop(at))
            role |= Role.IS_ONLY_TESTED * tested.issuperset(results_of(statement))
            role |= Role.IS_STORED * (not stored.isdisjoint(results_of(statement)))
        elif opcode in ("atom", "red"):
            role |= Role.MASKS * bool(modifiers & {"and", "or"})
            role |= Role.SWAPS * bool(modifiers & {"cas", "exch"})
            role |= Role.ACCUMULATES * bool(modifiers & {"add", "inc", "dec", "xor"})
        elif opcode in ("bar", "barrier") and "warp" not in modifiers:
            role |= Role.COUNTS_THREADS * (
                len(statement.operands) > (3 if "red" in modifiers else 1)
            )
        elif opcode == "cp" and modifiers & {"ca", "cg"}:
            role |= Role.COPIES_LATER
        if role:
            yield statement, role
