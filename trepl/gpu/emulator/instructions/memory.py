"""Loads, stores, atomics, fences, and addresses between the spaces."""

from trepl.gpu.emulator.emitter import (
    SPACES,
    Emitter,
    Preset,
    Register,
    Unsupported,
    elements,
    rule,
    space_of,
    types_of,
)
from trepl.gpu.emulator.library import LOCAL_WINDOW, SHARED_WINDOW, Order, Space
from trepl.gpu.emulator.ptx import TYPE_BITS, Address, Operand, Statement

_ORDERS = {
    "volatile": Order.STRONG,
    "relaxed": Order.STRONG,
    "mmio": Order.STRONG,
    "acquire": Order.STRONG | Order.ACQUIRE,
    "release": Order.STRONG | Order.RELEASE,
    "acq_rel": Order.STRONG | Order.ACQUIRE | Order.RELEASE,
    "cta": Order.BLOCK_SCOPE,
}
_CACHE_HINTS = (
    "nc ca cg cs lu cv wb wt L2::cache_hint L2::64B L2::128B L2::256B L1::no_allocate"
    " L1::evict_normal L1::evict_unchanged L1::evict_first L1::evict_last"
)
_ACCESS = " ".join((*SPACES, *_ORDERS, "weak gpu sys", _CACHE_HINTS))

# In the order of c/atomics.c.
ATOMICS = (
    *("add", "and", "or", "xor", "exch", "cas", "inc", "dec", "min.u", "max.u", "min.s", "max.s"),
    *("add.f32", "add.f64", "add.f16", "add.bf16", "arrive"),
)


def _order(statement: Statement) -> Order:
    return Order(sum(_ORDERS.get(each, 0) for each in statement.modifiers))


def _parameter(code: Emitter, address: Operand, size: int) -> Register | None:
    """The register that holds a parameter, if it need not be read from memory."""
    if not isinstance(address, Address):
        return None
    if code.register(address.base):
        start, length = code.parameter_pointers.get(address.base, (0, 0))
        if size >= 4 and 0 <= address.offset <= length - size:
            return code.compute(f"ld_parameter_{size}", bits=8 * size, mode=start + address.offset)
        return None
    if passed := code.symbols.passed_in_register(code.function, address.base):
        if address.offset or 8 * size > passed.bits:
            raise Unsupported("on a part of a scalar parameter")
        return passed
    if code.function.is_kernel and address.base in code.symbols.parameters and size >= 4:
        start, length = code.symbols.parameters[address.base]
        if 0 <= address.offset <= length - size:
            return code.symbols.preset(Preset.PARAMETER_VALUE, start + address.offset, 8 * size)
    return None


@rule("ld", "ldu", modifiers=f"{_ACCESS} v2 v4")
def _load(code: Emitter, statement: Statement) -> None:
    (type,), space = types_of(statement), space_of(statement)
    results, address = elements(statement.operands[0]), statement.operands[1]
    bits = TYPE_BITS[type]
    if space is Space.PARAMETER and isinstance(address, Address):
        places = [
            Address(address.base, address.offset + n * bits // 8) for n in range(len(results))
        ]
        held = [found for each in places if (found := _parameter(code, each, bits // 8))]
        if len(held) == len(results):
            for result, value in zip(results, held, strict=True):
                is_wider = value.bits == 64 > bits
                code.assign(
                    result, code.compute("low_half", value, bits=32) if is_wider else value, type
                )
            return

    # The handler pads with zeros to 32 bits. Any other extension comes after it.
    widest = 32 if bits < 32 and type[0] != "s" else bits
    is_direct = [code.declared_bits(each) <= widest for each in results]
    values = [
        code.result(each, type) if direct else code.scratch(bits)
        for each, direct in zip(results, is_direct, strict=True)
    ]
    handler = f"ld_{len(values)}x{bits // 8}"
    code.emit(handler, values, address=address, space=space, order=_order(statement))
    for result, value, direct in zip(results, values, is_direct, strict=True):
        if not direct:
            code.assign(result, value, type)


@rule("st", modifiers=f"{_ACCESS} v2 v4")
def _store(code: Emitter, statement: Statement) -> None:
    (type,), space = types_of(statement), space_of(statement)
    address, size = statement.operands[0], TYPE_BITS[type] // 8
    values = [code.source(each, type) for each in elements(statement.operands[1])]
    held = _parameter(code, address, size * len(values)) if space is Space.PARAMETER else None
    if held and held.preset is None and not held.is_scratch and len(values) == 1:
        code.copy(held, values[0])
        return
    handler = f"st_{len(values)}x{size}"
    code.emit(handler, [], values, address=address, space=space, order=_order(statement))


@rule("atom", "red", modifiers=f"{_ACCESS} noftz add and or xor exch cas inc dec min max")
def _atomic(code: Emitter, statement: Statement) -> None:
    (type,) = types_of(statement)
    result, address, *operands = ("_",) * (statement.opcode == "red") + statement.operands
    (name,) = {each.partition(".")[0] for each in ATOMICS}.intersection(statement.modifiers)
    if type[0] == "f" or type.startswith("bf"):
        name += f".{type.removesuffix('x2')}"
    elif name in ("min", "max"):
        name += f".{type[0]}"
    if name not in ATOMICS or TYPE_BITS[type] not in (16, 32, 64):
        raise Unsupported
    code.emit(
        "atom",
        [code.result(result, type)],
        [code.source(operands[0], type), code.source(operands[name == "cas"], type)],
        address=address,
        space=space_of(statement),
        order=_order(statement) | Order.STRONG,
        mode=ATOMICS.index(name) | TYPE_BITS[type] // 8 << 8,
    )


@rule("membar", "fence", modifiers="sc acq_rel acquire release cta gl gpu sys")
def _fence(code: Emitter, statement: Statement) -> None:
    order = _order(statement)
    if not order & (Order.ACQUIRE | Order.RELEASE):
        order |= _ORDERS["acq_rel"]
    code.emit("fence", order=order)


@rule("prefetch", "prefetchu", "applypriority", "discard", "pmevent")
def _hint(code: Emitter, statement: Statement) -> None:
    pass


@rule("createpolicy")
def _cache_policy(code: Emitter, statement: Statement) -> None:
    code.assign(statement.operands[0], code.literal(0, 64))


@rule("cvta", modifiers=f"to {' '.join(SPACES)}")
def _convert_address(code: Emitter, statement: Statement) -> None:
    """Only shared addresses differ from their generic ones."""
    (type,), (result, operand) = types_of(statement), statement.operands
    if type != "u64":
        raise Unsupported
    value = code.source(operand, type)
    if space_of(statement) is Space.SHARED:
        handler = "sub_b64" if "to" in statement.modifiers else "add_b64"
        value = code.compute(handler, value, code.literal(SHARED_WINDOW, 64))
    code.assign(result, value)


@rule("isspacep", modifiers="global shared shared::cta local const param")
def _is_in_space(code: Emitter, statement: Statement) -> None:
    space, (result, operand) = space_of(statement), statement.operands
    address = code.source(operand, "u64")
    if space in (Space.GLOBAL, Space.CONSTANT, Space.PARAMETER):
        code.emit("is_in_space", [code.result(result, "pred")], [address], mode=space)
        return
    window = code.literal((SHARED_WINDOW if space is Space.SHARED else LOCAL_WINDOW) >> 56, 64)
    top = code.compute("shr_by_u64", address, mode=56)
    code.assign(result, code.compute("eq_b64", top, window, bits=1))
