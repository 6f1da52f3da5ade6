"""Formulas over elements: map.cu, any_true.cu and iota.cu."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from struct import pack
from typing import TYPE_CHECKING

import numpy as np

from trepl.core import csource, dtypes
from trepl.core.backend import Operand, Scalar
from trepl.core.csource import MOVED_AS
from trepl.core.dtypes import Kind, dtype
from trepl.core.formula import COPY, OPERAND_NAMES, Formula
from trepl.core.strides import Shape, broadcast_strides, ceil_div, plan_loop
from trepl.core.view import View
from trepl.gpu.layout import PACK_BYTES, PACKED_FROM, Layout
from trepl.gpu.templates import BLOCK, PARAMETER_CODES, Launch, declare_input, kernel

if TYPE_CHECKING:
    from trepl.gpu.backend import GpuBackend

# All that a plan knows of an input: dtype, shape, strides, and whether packs of it would be
# aligned. A scalar is None.
_Input = tuple[dtype, Shape, Shape, bool] | None

_PYTHON_TYPES = {Kind.BOOL: bool, Kind.INTEGER: int, Kind.FLOAT: float}
_ITEMS = 4


def map_formula(
    gpu: GpuBackend, formula: Formula, compute: dtype, out: View, inputs: Sequence[Operand]
) -> None:
    address = gpu.address(out)
    described, arguments = _bind(gpu, compute, inputs)
    aligned = not address % PACK_BYTES
    plan = _plan_map(formula, compute, out.dtype, out.shape, out.strides, aligned, described)
    gpu.launch(plan, address, *arguments)


def any_true(gpu: GpuBackend, formula: Formula, compute: dtype, inputs: Sequence[Operand]) -> bool:
    described, arguments = _bind(gpu, compute, inputs)
    flag = gpu.cleared(1)
    gpu.launch(_plan_any(formula, compute, described), flag.address, *arguments)
    found = np.empty(1, np.uint8)
    gpu.driver.read(found, flag.address)
    return bool(found[0])


def iota(gpu: GpuBackend, out: View) -> None:
    blocks = ceil_div(out.numel, BLOCK * _ITEMS)
    gpu.launch(Launch(kernel("iota", ITEMS=_ITEMS), blocks, "Pq"), gpu.address(out), out.numel)


def _bind(
    gpu: GpuBackend, compute: dtype, inputs: Sequence[Operand]
) -> tuple[tuple[_Input, ...], list[Scalar]]:
    """What the plan needs of the inputs, and their arguments: an address and a scalar for each."""
    described: list[_Input] = []
    arguments: list[Scalar] = []
    for each in inputs:
        if isinstance(each, View):
            address = gpu.address(each)
            described.append((each.dtype, each.shape, each.strides, not address % PACK_BYTES))
            arguments += address, 0
        else:
            described.append(None)
            arguments += 0, _PYTHON_TYPES[compute._kind](each)
    return tuple(described), arguments


@lru_cache(maxsize=4096)
def _plan_map(
    formula: Formula,
    compute: dtype,
    stored: dtype,
    shape: Shape,
    strides: Shape,
    aligned: bool,
    inputs: tuple[_Input, ...],
) -> Launch:
    source = inputs[0] if formula is COPY else None
    if source and source[0] is stored and compute is dtypes.arithmetic_type(stored):
        compute = stored = MOVED_AS[stored.itemsize]
        inputs = ((stored, *source[1:]),)
    return _plan("map", formula, compute, (stored, shape, strides, aligned), inputs)


@lru_cache(maxsize=4096)
def _plan_any(formula: Formula, compute: dtype, inputs: tuple[_Input, ...]) -> Launch:
    assert inputs[0] is not None
    return _plan("any_true", formula, compute, (dtypes.bool, *inputs[0][1:]), inputs)


def _plan(
    name: str,
    formula: Formula,
    compute: dtype,
    out: tuple[dtype, Shape, Shape, bool],
    inputs: tuple[_Input, ...],
) -> Launch:
    stored, shape, out_strides, _ = out
    # A scalar takes the type of a view beside it, so as to share the kernel for two such views.
    stand_in = (next((each[0] for each in inputs if each), compute), (), (), True)
    operands = (out, *(each or stand_in for each in inputs))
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

    names = OPERAND_NAMES[: len(inputs)]
    each_input = " ".join(f"DO({x}, {k})" for k, x in enumerate(names, start=1))
    compiled = kernel(
        name,
        csource.arithmetic_header(compute),
        *(declare_input(f"In_{x}", operands[k][0], compute) for k, x in enumerate(names, start=1)),
        f"typedef {csource.c_type(stored)} Out;",
        f"#define EACH_INPUT(DO) {each_input}",
        f"#define RESULT {csource.evaluate(formula, compute, stored)}",
        INPUTS=len(inputs),
        ITEMS=items,
        RANK=layout.rank,
        WIDTH=width,
    )
    varying = "P" + f"P{PARAMETER_CODES[compute]}" * len(inputs)
    blocks = ceil_div(layout.numel, BLOCK * items)
    return Launch(compiled, blocks, varying, layout.to_bytes() + pack("i", tail))
