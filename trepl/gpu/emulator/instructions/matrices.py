"""Tensor cores' products, and the loads and stores of their fragments.

Each instruction gets a plan, which is a structure of c/matrices.c followed by its tables.
"""

import re
from functools import cache

import numpy as np

from trepl.gpu.emulator import fragments
from trepl.gpu.emulator.emitter import (
    SPACES,
    Emitter,
    Register,
    Unsupported,
    elements,
    rule,
    space_of,
)
from trepl.gpu.emulator.fragments import Indices, Layout
from trepl.gpu.emulator.library import Form
from trepl.gpu.emulator.ptx import Operand, Statement

# The bits of each, and its Type in c/matrices.c.
_TYPES = {
    **{name: (int(name[1:]), 0) for name in ("b1", "u4", "u8")},
    **{name: (int(name[1:]), 1) for name in ("s4", "s8", "s32")},
    "f16": (16, 2),
    "bf16": (16, 3),
    "tf32": (32, 4),
    "f32": (32, 5),
    "f64": (64, 6),
}
_SATURATES, _IS_XOR = 1, 2
_MOST_FRAGMENT_BITS = 256  # For each lane.
_SHAPES = (
    "m16n16k16 m32n8k16 m8n32k16 m16n16k8 m8n8k4 m8n8k16 m8n8k32 m8n8k128"
    " m16n8k4 m16n8k8 m16n8k16 m16n8k32 m16n8k64 m16n8k128 m16n8k256"
)
_PRODUCT = f"sync aligned row col satfinite rn xor and popc {_SHAPES} {' '.join(_TYPES)}"

_Modifiers = tuple[str, ...]
_Fields = list[int | Indices]


def shape_of(modifiers: _Modifiers) -> tuple[int, int, int]:
    (name,) = set(_SHAPES.split()).intersection(modifiers)
    m, n, k = map(int, re.findall(r"\d+", name))
    return m, n, k


def products_in(modifiers: _Modifiers) -> int:
    return 4 if "m8n8k4" in modifiers and "f16" in modifiers else 1


def _plan(fields: _Fields) -> bytes:
    """Each table is replaced by the index of its first word."""
    words, tables = [], np.empty(0, np.int64)
    for each in fields:
        if isinstance(each, int):
            words.append(each)
        else:
            words.append(len(fields) + len(tables))
            tables = np.append(tables, each)
    return np.append(words, tables).astype(np.uint32).tobytes()


def _require(registers: int, places: Indices, bits: int) -> None:
    if registers * max(bits, 32) < len(places) * bits:
        raise Unsupported("a fragment has too few registers")


def _sources(code: Emitter, operand: Operand, type: str) -> list[Register]:
    held = type if type in ("f32", "f64") else "b32"
    return [code.source(each, held) for each in elements(operand)]


def _results(code: Emitter, operand: Operand, type: str) -> list[Register]:
    return [code.result(each, "b64" if type == "f64" else "b32") for each in elements(operand)]


# Products.


@rule("mma", modifiers=_PRODUCT)
def _product(code: Emitter, statement: Statement) -> None:
    types = [each for each in statement.modifiers if each in _TYPES]
    if len(types) == 2:  # `wmma` leaves out the factors' type if they are halves.
        types[1:1] = "f16", "f16"
    d, a, b, c = statement.operands
    results = _results(code, d, types[0])
    sources = [_sources(code, *each) for each in zip((a, b, c), types[1:], strict=True)]
    counts = tuple(map(len, (results, *sources)))
    plan = _product_plan(statement.modifiers, tuple(types), counts)
    code.emit("mma", results, [r for each in sources for r in each], form=Form.ALIGNED, data=plan)


@cache
def _product_plan(modifiers: _Modifiers, types: _Modifiers, counts: tuple[int, ...]) -> bytes:
    (m, n, k), products = shape_of(modifiers), products_in(modifiers)
    orders = dict(zip("ab", (each for each in modifiers if each in ("row", "col")), strict=True))
    fields: _Fields = []
    for number, (matrix, type) in enumerate(zip("dabc", types, strict=True)):
        bits, kind = _TYPES[type]
        if products > 1:
            layout = fragments.quad_pair_layout(matrix, orders.get(matrix) == "row", bits)
        else:
            layout = fragments.layout(matrix, m, n, k, bits)
        places = layout.offsets(k if matrix == "a" else n)
        _require(counts[number], places, bits)
        fields += [sum(counts[:number]), kind, bits, len(places), places]
    flags = _SATURATES * ("satfinite" in modifiers) | _IS_XOR * ("xor" in modifiers)
    return _plan([*fields, products, m, n, k, flags])


# Loads and stores.


@rule("wmma", modifiers=f"mma load store a b c d {' '.join(SPACES)} {_PRODUCT}")
def _wmma(code: Emitter, statement: Statement) -> None:
    (_product if "mma" in statement.modifiers else _move_fragment)(code, statement)


def _move_fragment(code: Emitter, statement: Statement) -> None:
    modifiers, operands = statement.modifiers, statement.operands
    (type,) = _TYPES.keys() & modifiers
    is_load = "load" in modifiers
    fragment, address = operands[:2] if is_load else operands[1::-1]
    results = _results(code, fragment, type) if is_load else []
    sources = [] if is_load else _sources(code, fragment, type)
    plan, line_length = _transfer_plan(modifiers, type, len(results or sources))
    stride = code.source(operands[2], "u32") if operands[2:] else code.literal(line_length)
    code.emit(
        "wmma_load" if is_load else "wmma_store",
        results,
        [*sources, stride],
        address=address,
        space=space_of(statement),
        form=Form.ALIGNED,
        data=plan,
    )


@cache
def _transfer_plan(modifiers: _Modifiers, type: str, registers: int) -> tuple[bytes, int]:
    """The plan, and the length of a line: a row in row-major memory, and else a column."""
    (matrix,), bits = set("abcd").intersection(modifiers), _TYPES[type][0]
    layout = fragments.layout(matrix, *shape_of(modifiers), bits)
    lines, positions = layout if "row" in modifiers else layout.transposed()
    length = int(positions.max()) + 1
    if bits < 8:  # These cannot be transposed, so whole words will do.
        lines, positions = lines[:: 32 // bits], positions[:: 32 // bits] * bits // 32
    element_bits = bits if bits >= 8 else 32
    held = Layout(lines, positions)
    _require(registers, lines, element_bits)
    if len(lines) * element_bits > _MOST_FRAGMENT_BITS:
        raise Unsupported("this type has no such shape")
    moved, run = _requests(held, element_bits)

    # Where each element comes among the requests' bytes.
    order = moved.offsets(length).reshape(-1, run, 32).transpose(0, 2, 1).ravel()
    places = np.argsort(order)[np.searchsorted(np.sort(order), held.offsets(length))]
    # A factor of halves has 8 registers, and repeats itself to fill them.
    places = np.resize(places, (registers * max(element_bits, 32) // element_bits, 32))
    fragment: _Fields = [0, 0, element_bits, len(places), places]
    sizes = [len(lines) // run, run * element_bits // 8, min(16, length * bits // 8), bits]
    tables = [moved.rows[::run], moved.columns[::run] * element_bits // 8]
    return _plan([*fragment, *sizes, *tables]), length


def _requests(held: Layout, bits: int) -> tuple[Layout, int]:
    """The elements that each lane moves, as in ptxas's code, and how many go in one request."""
    if bits == 16:  # In pairs along a line. If need be they are then transposed, as by `movmatrix`.
        return fragments.tiled(int(held.rows.max()) + 1, int(held.columns.max()) + 1, 2), 2
    adjacent = held.offsets(1 << 16)[:, 0] == np.arange(len(held.rows))
    return held, int(adjacent.cumprod().sum())


@rule("ldmatrix", "stmatrix", modifiers="sync aligned m8n8 x1 x2 x4 trans shared shared::cta")
def _move_rows(code: Emitter, statement: Statement) -> None:
    is_load = statement.opcode == "ldmatrix"
    fragment, address = statement.operands if is_load else statement.operands[::-1]
    results = _results(code, fragment, "b16") if is_load else []
    sources = [] if is_load else _sources(code, fragment, "b16")
    count = len(results or sources)
    if f"x{count}" not in statement.modifiers or "b16" not in statement.modifiers:
        raise Unsupported
    plan = _rows_plan(count, "trans" in statement.modifiers)
    fields = {"space": space_of(statement), "form": Form.ALIGNED, "data": plan}
    code.emit(statement.opcode, results, sources, address=address, **fields)


@rule("movmatrix", modifiers="sync aligned m8n8 trans")
def _transpose(code: Emitter, statement: Statement) -> None:
    result, value = statement.operands
    operands = [code.result(result, "b32")], [code.source(value, "b32")]
    code.emit("movmatrix", *operands, form=Form.ALIGNED, data=_rows_plan(1, True))


@cache
def _rows_plan(matrices: int, is_transposed: bool) -> bytes:
    """For matrices of 8 by 8 halves, which lie one after another."""
    layout = fragments.tiled(8, 8, 2)
    one = (layout.transposed() if is_transposed else layout).offsets(8)
    places = np.concatenate([one + 64 * nth for nth in range(matrices)])
    return _plan([0, 0, 16, len(places), places])
