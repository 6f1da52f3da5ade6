"""Pointwise formulas: map.cu, transpose.cu, any_true.cu and iota.cu."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from struct import pack
from typing import TYPE_CHECKING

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
from trepl.core.view import View, read_element
from trepl.gpu.launches import Launch
from trepl.gpu.layout import PACK_BYTES, PACKED_FROM, Layout
from trepl.gpu.primitives.operands import (
    ByAlignment,
    Inputs,
    Spec,
    declare,
    describe,
    parameter_codes,
    specs_of,
)
from trepl.gpu.templates import BLOCK, declare_unsigned, kernel

if TYPE_CHECKING:
    from trepl.gpu.backend import GpuBackend

_ITEMS = 4
_SIDE = 64  # Of a transposed tile.


def map_formula(
    gpu: GpuBackend, formula: Formula, compute: dtype, out: View, inputs: Sequence[Operand]
) -> None:
    plan = _plan_map(gpu, formula, compute, out.dtype, out.shape, out.strides, describe(inputs))
    plan.choose(out, *inputs)(out, *inputs)


def any_true(gpu: GpuBackend, formula: Formula, compute: dtype, inputs: Sequence[Operand]) -> bool:
    launch = _plan_any(gpu, formula, compute, describe(inputs)).choose(None, *inputs)
    flag = gpu.zeros((1,), dtypes.bool)
    launch(flag, *inputs)
    return bool(read_element(flag))


def iota(gpu: GpuBackend, out: View) -> None:
    _plan_iota(gpu, out.numel)(out)


@lru_cache(maxsize=4096)
def _plan_iota(gpu: GpuBackend, count: int) -> Launch:
    blocks = ceil_div(count, BLOCK * _ITEMS)
    return gpu.prepare(kernel("iota", ITEMS=_ITEMS), blocks, "P", pack("q", count))


@lru_cache(maxsize=4096)
def _plan_map(
    gpu: GpuBackend,
    formula: Formula,
    compute: dtype,
    stored: dtype,
    shape: Shape,
    strides: Shape,
    inputs: Inputs,
) -> ByAlignment[Launch]:
    source = inputs[0] if formula is COPY else None
    if source and source[0] is stored and compute is dtypes.arithmetic_type(stored):
        compute = stored = INT_OF_SIZE[stored.itemsize]
        inputs = ((stored, *source[1:]),)
        operands = strides, broadcast_strides(source[1], source[2], shape)
        if transpose := _plan_transpose(gpu, stored.itemsize, *plan_loop(shape, operands)):
            return ByAlignment(lambda width: transpose)
    return _plan(gpu, "map", formula, compute, (stored, shape, strides), inputs)


def _plan_transpose(
    gpu: GpuBackend, itemsize: int, sizes: Shape, strides: Sequence[Shape]
) -> Launch | None:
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
    return gpu.prepare(compiled, blocks, "PP_q", matrices.to_bytes() + fixed)


@lru_cache(maxsize=4096)
def _plan_any(
    gpu: GpuBackend, formula: Formula, compute: dtype, inputs: Inputs
) -> ByAlignment[Launch]:
    assert inputs[0] is not None
    return _plan(gpu, "any_true", formula, compute, (dtypes.bool, *inputs[0][1:]), inputs)


def _plan(
    gpu: GpuBackend, name: str, formula: Formula, compute: dtype, out: Spec, inputs: Inputs
) -> ByAlignment[Launch]:
    stored, shape, out_strides = out
    operands = (out, *specs_of(inputs, compute))
    strides = tuple(broadcast_strides(each[1], each[2], shape) for each in operands[1:])
    layout = Layout(*plan_loop(shape, (out_strides, *strides)))

    def launch(width: int) -> Launch:
        packs, tail = layout.in_packs(width)
        items = _ITEMS if width == 1 else _ITEMS // 2
        declarations = declare(formula, compute, stored, operands[1:])
        compiled = kernel(name, *declarations, ITEMS=items, RANK=packs.rank, WIDTH=width)
        varying = "P" + parameter_codes(compute, inputs)
        blocks = ceil_div(packs.numel, BLOCK * items)
        return gpu.prepare(compiled, blocks, varying, packs.to_bytes() + pack("i", tail))

    width = PACK_BYTES // max(each[0].itemsize for each in operands)
    if layout.numel < PACKED_FROM or not layout.can_pack(width):
        return ByAlignment(launch)
    return ByAlignment(launch, width, [k for k, steps in enumerate(layout.strides) if steps[-1]])
