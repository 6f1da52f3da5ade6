"""Barriers, and what the lanes of a warp tell each other."""

from trepl.gpu.emulator.emitter import Emitter, Unsupported, elements, rule, types_of
from trepl.gpu.emulator.library import Form
from trepl.gpu.emulator.ptx import Statement

_BARRIERS = ("sync", "arrive", "popc", "and", "or")  # As in c/scheduler.c.
_SHUFFLES = ("up", "down", "bfly", "idx")  # These three as in c/exchanges.c.
_REDUCTIONS = ("add", "and", "or", "xor", "min", "max")
_VOTES = {"all": 4, "any": 6, "uni": 5}


@rule("bar", "barrier", modifiers=f"cta aligned warp red {' '.join(_BARRIERS)}")
def _barrier(code: Emitter, statement: Statement) -> None:
    operands = list(statement.operands)
    if "warp" in statement.modifiers:
        mask = code.source(operands[0], "b32")
        code.emit("warp_barrier", [], [mask, mask], form=Form.WARP_SYNC)
        return
    (kind,) = set(_BARRIERS).intersection(statement.modifiers)
    results, predicate = [], code.true
    if "red" in statement.modifiers:
        results = [code.result(operands.pop(0), "u32" if kind == "popc" else "pred")]
        predicate = code.source(operands.pop(), "pred")
    elif kind not in ("sync", "arrive"):
        raise Unsupported
    number, threads = (code.source(each, "u32") for each in (*operands, "0")[:2])
    code.emit(
        "", results, [number, threads, predicate], form=Form.BARRIER, mode=_BARRIERS.index(kind)
    )


@rule("activemask", modifiers="")
def _active_mask(code: Emitter, statement: Statement) -> None:
    code.emit("activemask", [code.result(statement.operands[0], "b32")])


@rule("shfl", modifiers=f"sync {' '.join(_SHUFFLES)}")
def _shuffle(code: Emitter, statement: Statement) -> None:
    if "sync" not in statement.modifiers:
        raise Unsupported("cards since Volta need shfl.sync")
    result, in_range, *_ = (*elements(statement.operands[0]), "_")
    value, lane, bounds, mask = (code.source(each, "b32") for each in statement.operands[1:])
    results = code.result(result, "b32"), code.result(in_range, "pred")
    (mode,) = (number for number, name in enumerate(_SHUFFLES) if name in statement.modifiers)
    code.emit("shfl", results, [lane, bounds, value, mask], form=Form.WARP_SYNC, mode=mode)


@rule("vote", modifiers=f"sync ballot {' '.join(_VOTES)}")
def _vote(code: Emitter, statement: Statement) -> None:
    if "sync" not in statement.modifiers:
        raise Unsupported("cards since Volta need vote.sync")
    result, predicate, mask = statement.operands
    sources = code.source(predicate, "pred"), code.source(mask, "b32")
    if "ballot" in statement.modifiers:
        code.emit("ballot", [code.result(result, "b32")], sources, form=Form.WARP_SYNC)
        return
    (mode,) = (_VOTES[each] for each in statement.modifiers if each in _VOTES)
    code.emit("vote", [code.result(result, "pred")], sources, form=Form.WARP_SYNC, mode=mode)


@rule("match", modifiers="sync any all")
def _match(code: Emitter, statement: Statement) -> None:
    (type,), (outputs, value, mask) = types_of(statement), statement.operands
    lanes, are_all_equal, *_ = (*elements(outputs), "_")
    results = code.result(lanes, "b32"), code.result(are_all_equal, "pred")
    sources = code.source(value, type), code.source(mask, "b32")
    handler = "match_all" if "all" in statement.modifiers else "match_any"
    code.emit(handler, results, sources, form=Form.WARP_SYNC)


@rule("redux", modifiers=f"sync {' '.join(_REDUCTIONS)}")
def _reduce(code: Emitter, statement: Statement) -> None:
    (type,), (result, value, mask) = types_of(statement), statement.operands
    if type not in ("b32", "u32", "s32"):
        raise Unsupported
    (mode,) = (number for number, name in enumerate(_REDUCTIONS) if name in statement.modifiers)
    sources = code.source(value, type), code.source(mask, "b32")
    mode |= (type == "s32") << 31
    code.emit("redux", [code.result(result, type)], sources, form=Form.WARP_SYNC, mode=mode)
