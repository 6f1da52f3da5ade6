"""`cp.async`, and the barriers in shared memory that can wait for it."""

from trepl.gpu.emulator.emitter import Emitter, Register, Unsupported, rule, space_of
from trepl.gpu.emulator.instructions.memory import ATOMICS
from trepl.gpu.emulator.library import Order, Space
from trepl.gpu.emulator.ptx import Address, Operand, Statement, integer

_HINTS = "ca cg L2::cache_hint L2::64B L2::128B L2::256B"
_BARRIER = Order.STRONG | Order.BLOCK_SCOPE


@rule(
    "cp",
    modifiers=f"async commit_group wait_group wait_all mbarrier arrive noinc {_HINTS}"
    " shared shared::cta global",
)
def _asynchronous_copy(code: Emitter, statement: Statement) -> None:
    modifiers, operands = statement.modifiers, statement.operands
    if "commit_group" in modifiers:
        code.emit("cp_async_commit")
    elif "wait_group" in modifiers:
        code.emit("cp_async_wait", mode=integer(str(operands[0])) + 1)
    elif "wait_all" in modifiers:
        code.emit("cp_async_wait")
    elif "mbarrier" in modifiers:
        code.emit("cp_async_wait")
        _arrive(code, statement, "_", operands[0], code.literal("noinc" in modifiers, 64), False)
    else:
        _copy(code, *operands[: -1 if "L2::cache_hint" in modifiers else None])


def _copy(code: Emitter, target: Operand, source: Operand, size: Operand, *limit: Operand) -> None:
    """The limit is how many bytes to read, or a predicate that says to read none."""
    nbytes = integer(str(size))
    if nbytes not in (4, 8, 16) or not isinstance(source, Address):
        raise Unsupported
    read = code.literal(nbytes)
    if limit and code.declared_bits(limit[0]) == 1:
        read = code.compute("select_b32", code.literal(0), read, code.source(limit[0], "pred"))
    elif limit:
        read = code.source(limit[0], "u32")
    start = code.compute(
        "add_b64", code.source(source.base, "u64"), code.literal(source.offset, 64)
    )
    code.emit("cp_async", [], [start, read], address=target, space=Space.SHARED, mode=nbytes)


@rule(
    "mbarrier",
    modifiers="init inval arrive arrive_drop noComplete test_wait try_wait parity pending_count"
    " shared shared::cta cta acquire release",
)
def _barrier(code: Emitter, statement: Statement) -> None:
    action, operands, space = statement.modifiers[0], statement.operands, space_of(statement)
    if action in ("init", "inval"):
        count = code.source(operands[1] if action == "init" else "0", "u32")
        code.emit("mbarrier_init", [], [count], address=operands[0], space=space)
    elif action == "pending_count":
        state = code.source(operands[1], "b64")
        code.assign(operands[0], code.compute("mbarrier_pending_count", state, bits=32))
    elif action in ("test_wait", "try_wait"):
        by_parity = "parity" in statement.modifiers
        code.emit(
            "mbarrier_test_wait",
            [code.result(operands[0], "pred")],
            [code.source(operands[2], "b32" if by_parity else "b64")],
            address=operands[1],
            space=space,
            order=_BARRIER | Order.ACQUIRE,
            mode=by_parity,
        )
    else:
        count = code.widen(code.source(operands[2] if operands[2:] else "1", "u32"))
        _arrive(code, statement, operands[0], operands[1], count, action == "arrive_drop")


def _arrive(
    code: Emitter,
    statement: Statement,
    result: Operand,
    address: Operand,
    count: Register,
    leaves: bool,
) -> None:
    """Those who leave are not expected in later phases."""
    code.emit(
        "atom",
        [code.result(result, "b64")],
        [count, count if leaves else code.literal(0, 64)],
        address=address,
        space=space_of(statement),
        order=_BARRIER | Order.RELEASE,
        mode=ATOMICS.index("arrive") | 8 << 8,
    )
