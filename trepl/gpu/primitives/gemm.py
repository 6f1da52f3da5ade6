"""Matrix products: by cuBLAS where it can, and otherwise by matmul.cu."""

from __future__ import annotations

from functools import lru_cache, partial
from struct import pack
from typing import TYPE_CHECKING

from trepl.core.codegen import csource
from trepl.core.dtypes import arithmetic_type, dtype
from trepl.core.strides import Shape, ceil_div
from trepl.core.view import View
from trepl.gpu.cublas import Cublas, Matrices
from trepl.gpu.launches import Launch, function_launch
from trepl.gpu.templates import declare_input, declare_output, kernel

if TYPE_CHECKING:
    from trepl.gpu.backend import GpuBackend

_SIDE = 64
_ITEMS = 4


def matmul(gpu: GpuBackend, out: View, left: View, right: View) -> None:
    sizes = (*out.shape, left.shape[2])
    cublas = gpu.memory.retry_on_oom(gpu.driver.cublas) if out.dtype.is_floating_point else None
    if cublas and cublas.can_multiply(out.dtype, sizes):
        left, left_matrices = _for_cublas(gpu, left)
        right, right_matrices = _for_cublas(gpu, right)
        launch = _plan_cublas(gpu, cublas, out.dtype, sizes, left_matrices, right_matrices)
    else:
        launch = _plan(gpu, out.dtype, sizes, left.strides, right.strides)
    launch(out, left, right)


def _for_cublas(gpu: GpuBackend, factor: View) -> tuple[View, Matrices]:
    """The factor, or a copy if cuBLAS cannot take its strides."""
    matrices = Matrices.describe(factor.shape, factor.strides)
    if matrices:
        return factor, matrices
    distinct = factor if factor.strides[0] else factor.narrow(0, 0, 1)
    return _for_cublas(gpu, gpu.contiguous(distinct).broadcast_to(factor.shape))


@lru_cache(maxsize=4096)
def _plan_cublas(
    gpu: GpuBackend, cublas: Cublas, stored: dtype, sizes: Shape, left: Matrices, right: Matrices
) -> Launch:
    multiply = cublas.product(stored, sizes, left, right)
    return function_launch(partial(gpu.memory.retry_on_oom, multiply))


@lru_cache(maxsize=4096)
def _plan(gpu: GpuBackend, stored: dtype, sizes: Shape, left: Shape, right: Shape) -> Launch:
    batches, rows, columns, inner = sizes
    compute = arithmetic_type(stored)
    compiled = kernel(
        "matmul",
        csource.arithmetic_header(compute),
        declare_input("In", stored, compute),
        declare_output(compute, stored),
        ITEMS=_ITEMS,
        SIDE=_SIDE,
    )
    factors = pack("8q", rows, *left, columns, right[0], right[2], right[1])
    blocks = batches * ceil_div(rows, _SIDE) * ceil_div(columns, _SIDE)
    return gpu.prepare(compiled, blocks, "PPP", factors + pack("q", inner))
