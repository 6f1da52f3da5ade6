"""Pointwise formulas: map.cu, transpose.cu, any_true.cu and iota.cu."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from struct import pack
from typing import TYPE_CHECKING

import numpy as np

from trepl.core import dtypes
from trepl.core.backend import Operand
from trepl.core.codegen.csource import INT_OF_SIZE
from trepl.core.codegen.formula import COPY, Formula
from trepl.core.dtypes import dtype
from trepl.core.strides import (
    Shape,
    broadcast_strides,
    ceil_div,
    coalesce_dims,
    plan_loop,
    replaced,
)
from trepl.core.view import View
from trepl.gpu.layout import PACK_BYTES, PACKED_FROM, Layout
from trepl.gpu.primitives.operands import Inputs, Spec, bind, declare, parameter_codes, specs_of
from trepl.gpu.templates import BLOCK, Launch, declare_unsigned, kernel

if TYPE_CHECKING:
    from trepl.gpu.backend import GpuBackend

_ITEMS = 4
_SIDE = 64  # Of a transposed tile.


def map_formula(
    gpu: GpuBackend, formula: Formula, compute: dtype, out: View, inputs: Sequence[Operand]
) -> None:
    address = gpu.address(out)
    described, arguments = bind(compute, inputs)
    aligned = not address % PACK_BYTES
    plan = _plan_map(formula, compute, out.dtype, out.shape, out.strides, aligned, described)
    gpu.launch(plan, address, *arguments)


def any_true(gpu: GpuBackend, formula: Formula, compute: dtype, inputs: Sequence[Operand]) -> bool:
    described, arguments = bind(compute, inputs)
    flag = gpu.zeroed(1)
    gpu.launch(_plan_any(formula, compute, described), flag.address, *arguments)
    found = np.empty(1, np.uint8)
    gpu.driver.read(found, flag.address)
    return bool(found[0])


def iota(gpu: GpuBackend, out: View) -> None:
    blocks = ceil_div(out.numel, BLOCK * _ITEMS)
    gpu.launch(Launch(kernel("iota", ITEMS=_ITEMS), blocks, "Pq"), gpu.address(out), out.numel)


@lru_cache(maxsize=4096)
def _plan_map(
    formula: Formula,
    compute: dtype,
    stored: dtype,
    shape: Shape,
    strides: Shape,
    aligned: bool,
    inputs: Inputs,
) -> Launch:
    source = inputs[0] if formula is COPY else None
    if source and source[0] is stored and compute is dtypes.arithmetic_type(stored):
        compute = stored = INT_OF_SIZE[stored.itemsize]
        inputs = ((stored, *source[1:]),)
        operands = strides, broadcast_strides(source[1], source[2], shape)
        if transpose := _plan_transpose(stored.itemsize, *plan_loop(shape, operands)):
            return transpose
    return _plan("map", formula, compute, (stored, shape, strides, aligned), inputs)


def _plan_transpose(itemsize: int, sizes: Shape, strides: Sequence[Shape]) -> Launch | None:
    out, source = strides
    if out[-1] != 1 or source[-1] <= 1 or 1 not in source:
        return None
    down = source.index(1)
    if min(sizes[down], sizes[-1]) < _SIDE // 2:
        return None
    matrices = Layout(*coalesce_dims(replaced(sizes, down, 1)[:-1], (out[:-1], source[:-1])))
    tiles = ceil_div(sizes[down], _SIDE), ceil_div(sizes[-1], _SIDE)
    bits = declare_unsigned("Bits", itemsize)
    compiled = kernel("transpose", bits, ITEMS=_SIDE**2 // BLOCK, RANK=matrices.rank, SIDE=_SIDE)
    fixed = pack("4q2I", sizes[down], sizes[-1], out[down], source[-1], *tiles)
    blocks = matrices.numel * tiles[0] * tiles[1]
    return Launch(compiled, blocks, "PPq", matrices.to_bytes() + fixed)


@lru_cache(maxsize=4096)
def _plan_any(formula: Formula, compute: dtype, inputs: Inputs) -> Launch:
    assert inputs[0] is not None
    return _plan("any_true", formula, compute, (dtypes.bool, *inputs[0][1:]), inputs)


def _plan(name: str, formula: Formula, compute: dtype, out: Spec, inputs: Inputs) -> Launch:
    stored, shape, out_strides, _ = out
    operands = (out, *specs_of(inputs, compute))
    strides = tuple(broadcast_strides(each[1], each[2], shape) for each in operands[1:])
    layout = Layout(*plan_loop(shape, (out_strides, *strides)))

    width = PACK_BYTES // max(each[0].itemsize for each in operands)
    aligned = all(
        each[3] or not steps[-1] for each, steps in zip(operands, layout.strides, strict=True)
    )
    if not (layout.numel >= PACKED_FROM and aligned and layout.can_pack(width)):
        width = 1
    layout, tail = layout.in_packs(width)
    items = _ITEMS if width == 1 else _ITEMS // 2

    declarations = declare(formula, compute, stored, operands[1:])
    compiled = kernel(name, *declarations, ITEMS=items, RANK=layout.rank, WIDTH=width)
    varying = "P" + parameter_codes(compute, len(inputs))
    blocks = ceil_div(layout.numel, BLOCK * items)
    return Launch(compiled, blocks, varying, layout.to_bytes() + pack("i", tail))
