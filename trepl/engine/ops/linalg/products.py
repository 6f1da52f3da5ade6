"""Products: `matmul`, `mm`, `bmm`, `dot`, `outer`, `addmm`, `tensordot`, `kron`, `cross`..."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from math import prod
from typing import Any

from trepl.core import dtypes
from trepl.core.backend import Scalar
from trepl.core.strides import Shape
from trepl.core.view import View
from trepl.engine.autograd.recording import record
from trepl.engine.dispatch.registry import Replay, function, op, unlisted
from trepl.engine.observers import active_observers
from trepl.engine.ops.shape.views import permuted_view
from trepl.engine.rules import checks, promotion
from trepl.engine.rules.checks import NUMBERS, wrap_dim, wrap_dims
from trepl.engine.rules.precision import in_float32
from trepl.engine.tensor import Tensor, primitives, wrap


def contract_into(out: View, left: View, right: View, batch: int, rows: int) -> None:
    """Every product of matrices comes this way, so its work can be counted."""
    primitives.contract(out, left, right, batch, rows)
    for observer in active_observers:
        observer.multiplied(prod(out.shape) * prod(left.shape[batch + rows :]))


def contract(
    left: Tensor, right: Tensor, batch: int, rows: int, columns: int, order: Shape | None = None
) -> Tensor:
    """(batch, m, k) @ (batch, k, n), in which each letter is a group of dimensions.

    `batch`, `rows` and `columns` count the dimensions in batch, m and n. The rest are k.
    """
    a, b = left._view, right._view
    shape = a.shape[: batch + rows] + b.shape[len(b.shape) - columns :]
    out = primitives.allocate(shape, a.dtype, a.storage.backend, order)
    contract_into(out, a, b, batch, rows)
    inner = len(a.shape) - batch - rows

    def grad_left(grad: Tensor, right: Tensor) -> Tensor:
        return contract(grad, swap_dim_groups(right, batch, inner), batch, rows, inner)

    def grad_right(grad: Tensor, left: Tensor) -> Tensor:
        return contract(swap_dim_groups(left, batch, rows), grad, batch, inner, columns)

    gradients = grad_left, grad_right
    return record("matmul", wrap(out), (left, right), gradients, left=left, right=right)


def swap_dim_groups(factor: Tensor, batch: int, rows: int) -> Tensor:
    """(batch, m, k) as (batch, k, m): the transpose of a factor of `contract`."""
    middle = batch + rows
    order = (*range(batch), *range(middle, factor.ndim), *range(batch, middle))
    return permuted_view("transpose", factor, order)


def _expand_batch(matrices: Tensor, batch: Shape) -> Tensor:
    shape = matrices._view.shape
    return matrices if shape[:-2] == batch else matrices.expand(batch + shape[-2:])


def _matmul(**factors: Tensor) -> Tensor:
    left, right = factors.values()
    checks.same_type(**factors)
    checks.require_kind(NUMBERS, **factors)
    checks.require_min_rank(1, **factors)
    a, b = left._view.shape, right._view.shape
    batch = checks.broadcast((a[:-2], b[:-2]))
    if batch is None or a[-1] != b[max(len(b) - 2, 0)]:
        rule = "the batches differ" if batch is None else "the inner sizes differ"
        raise checks.size_mismatch(rule, **factors)
    if len(b) <= 2:  # One large product, not a batch of small ones.
        return contract(left, right, 0, len(a) - 1, len(b) - 1)
    if len(a) == 1:
        return contract(left.expand(batch + a), right, len(batch), 0, 1)
    return contract(_expand_batch(left, batch), _expand_batch(right, batch), len(batch), 1, 1)


@op(out=True)
def matmul(input: Tensor, other: Tensor) -> Tensor:
    """The matrix product. Leading dimensions are batches and broadcast; a vector may be either."""
    return _matmul(input=input, other=other)


def _mm(**factors: Tensor) -> Tensor:
    checks.require_rank(2, **factors)
    return _matmul(**factors)


def _bmm(**factors: Tensor) -> Tensor:
    checks.require_rank(3, **factors)
    if len({len(factor) for factor in factors.values()}) > 1:
        raise checks.size_mismatch("the batches differ", **factors)
    return _matmul(**factors)


@op(out=True)
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    """The product of two matrices."""
    return _mm(input=input, mat2=mat2)


@op(out=True)
def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    """The products of two equally long batches of matrices."""
    return _bmm(input=input, mat2=mat2)


@op(out=True)
def mv(input: Tensor, vec: Tensor) -> Tensor:
    """The product of a matrix and a vector."""
    checks.require_rank(2, input=input)
    checks.require_rank(1, vec=vec)
    return _matmul(input=input, vec=vec)


@op("vdot", out=True)
def dot(input: Tensor, tensor: Tensor) -> Tensor:
    """The dot product of two vectors."""
    checks.require_rank(1, input=input, tensor=tensor)
    return _matmul(input=input, tensor=tensor)


@op("ger", out="casting")
def outer(input: Tensor, vec2: Tensor) -> Tensor:
    """The matrix of all products of two vectors' elements."""
    checks.require_rank(1, input=input, vec2=vec2)
    checks.same_device(input=input, vec2=vec2)
    return input.unsqueeze(1) * vec2


def _scaled_sum(input: Tensor, product: Tensor, beta: Scalar, alpha: Scalar) -> Tensor:
    """beta * input + alpha * product. With beta 0, a NaN in input does not come through."""
    checks.same_type(input=input, product=product)
    if not checks.broadcasts_to(input._view.shape, product._view.shape):
        raise checks.size_mismatch(input=input, product=product)
    beta = promotion.as_element(beta, input.dtype, "beta")
    alpha = promotion.as_element(alpha, input.dtype, "alpha")
    if beta == 0:
        input = input.masked_fill(input.new_ones((), dtype=dtypes.bool), 0)
    elif beta != 1:
        input = input * beta
    return input + product if alpha == 1 else input.add(product, alpha=alpha)


@op(out=True, in_place=True, replay=Replay.FLOATS_VARY)
@in_float32
def addmm(
    input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1
) -> Tensor:
    """beta * input + alpha * (mat1 @ mat2)."""
    return _scaled_sum(input, _mm(mat1=mat1, mat2=mat2), beta, alpha)


@op(out=True, in_place=True, replay=Replay.FLOATS_VARY)
@in_float32
def addmv(
    input: Tensor, mat: Tensor, vec: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1
) -> Tensor:
    """beta * input + alpha * (mat @ vec)."""
    return _scaled_sum(input, mv(mat, vec), beta, alpha)


@op(out=True, in_place=True, replay=Replay.FLOATS_VARY)
@in_float32
def addr(
    input: Tensor, vec1: Tensor, vec2: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1
) -> Tensor:
    """beta * input + alpha * outer(vec1, vec2)."""
    product = outer(vec1, vec2)
    common = dtypes.promote_types(input.dtype, product.dtype)
    return _scaled_sum(input.to(common), product.to(common), beta, alpha)


@op(out=True, in_place=True, replay=Replay.FLOATS_VARY)
@in_float32
def baddbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1
) -> Tensor:
    """beta * input + alpha * bmm(batch1, batch2)."""
    return _scaled_sum(input, _bmm(batch1=batch1, batch2=batch2), beta, alpha)


@op(out=True, in_place=True, replay=Replay.FLOATS_VARY)
@in_float32
def addbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1
) -> Tensor:
    """beta * input + alpha * the sum of the matrices of bmm(batch1, batch2)."""
    products = _bmm(batch1=batch1, batch2=batch2)
    return _scaled_sum(input, products.sum(0, dtype=products.dtype), beta, alpha)


@function(out=True)
def tensordot(a: Tensor, b: Tensor, dims: int | Sequence[Any] | Tensor = 2) -> Tensor:
    """Contract the last `dims` of a with the first of b, or the two listed sets of dimensions."""
    paired = dims.tolist() if isinstance(dims, Tensor) else dims
    rule = "expected a count, or two lists of dimensions"
    checks.require(not isinstance(paired, Sequence) or len(paired) in (1, 2), rule, dims=dims)
    if not isinstance(paired, Sequence) or len(paired) == 1:
        count = checks.integers(paired, "dims")[0]
        in_range = 0 <= count <= min(a.ndim, b.ndim)
        checks.require(in_range, "dims is out of range", a=a, b=b, dims=dims)
        paired = (range(-count, 0), range(count))
    checks.same_type(a=a, b=b)
    dims_a, dims_b = wrap_dims(paired[0], a), wrap_dims(paired[1], b)
    checks.require(len(dims_a) == len(dims_b), "expected as many dimensions of each", dims=dims)
    shared = checks.broadcast([tuple(map(a.size, dims_a)), tuple(map(b.size, dims_b))])
    if shared is None:
        raise checks.size_mismatch(a=a, b=b, dims=dims)
    left = a.movedim(dims_a, tuple(range(-len(dims_a), 0)))
    right = b.movedim(dims_b, tuple(range(len(dims_b))))
    front, back = left.shape[: a.ndim - len(shared)], right.shape[len(shared) :]
    left = left.expand(front + shared).reshape(prod(front), prod(shared))
    right = right.expand((*shared, *back)).reshape(prod(shared), prod(back))
    return (left @ right).view(front + back)


@op(out=True)
def inner(input: Tensor, other: Tensor) -> Tensor:
    """The dot products along the last dimensions."""
    if not input.ndim or not other.ndim:
        return input * other
    checks.same_type(input=input, other=other)
    if input.size(-1) != other.size(-1):
        raise checks.size_mismatch(input=input, other=other)
    return tensordot(input, other, ([-1], [-1]))


@op(out="casting")
def kron(input: Tensor, other: Tensor) -> Tensor:
    """The Kronecker product: a copy of `other` for each element of input, scaled by it."""
    rank = max(input.ndim, other.ndim)
    blocks, cells = ((1,) * (rank - each.ndim) + each._view.shape for each in (input, other))
    left = input.reshape([size for block in blocks for size in (block, 1)])
    right = other.reshape([size for cell in cells for size in (1, cell)])
    return (left * right).reshape([block * cell for block, cell in zip(blocks, cells, strict=True)])


@op(out=True)
@in_float32
def cross(input: Tensor, other: Tensor, dim: int | None = None) -> Tensor:
    """The cross products of the 3-vectors along `dim`: by default, the first of size 3."""
    checks.same_type(input=input, other=other)
    checks.require_kind(NUMBERS, input=input)
    if dim is None:
        checks.require_size(3 in input.shape, "no dimension has size 3", input=input)
        dim = input.shape.index(3)
    dim = wrap_dim(dim, input)
    if input.ndim != other.ndim or not input.ndim or (input.size(dim), other.size(dim)) != (3, 3):
        raise checks.size_mismatch(f"expected size 3 in dimension {dim}", input=input, other=other)
    checks.common_shape(input=input, other=other)
    return input.roll(-1, dim) * other.roll(1, dim) - input.roll(1, dim) * other.roll(-1, dim)


@unlisted(out=True)
def vecdot(x: Tensor, y: Tensor, *, dim: int = -1) -> Tensor:
    """The dot products along a dimension, after broadcasting."""
    checks.same_type(x=x, y=y)
    checks.require_kind(checks.FLOATS, x=x)
    checks.common_shape(x=x, y=y)
    wide = dtypes.arithmetic_type(x.dtype)
    return (x.to(wide) * y.to(wide)).sum(dim).to(x.dtype)


@unlisted(out=True)
def multi_dot(tensors: Sequence[Tensor]) -> Tensor:
    """The product of several matrices, in the order that is least work. The ends may be vectors."""
    named = checks.tensor_list(tensors)
    checks.require(len(named) > 1, "expected at least two tensors", **named)
    checks.same_type(**named)
    for number, (name, each) in enumerate(named.items()):
        checks.require_rank((1, 2) if number in (0, len(named) - 1) else 2, **{name: each})
        if number and tensors[number - 1].size(-1) != len(each):
            pair = {f"tensors[{number - 1}]": tensors[number - 1], name: each}
            raise checks.size_mismatch("the inner sizes differ", **pair)
    sizes = [tensors[0].shape[:-1].numel(), *map(len, tensors[1:]), tensors[-1].shape[1:].numel()]

    @functools.cache
    def best_split(start: int, stop: int) -> tuple[int, int]:
        """The matrix chain order: the least cost of these factors, and where to split them."""
        ends = sizes[start] * sizes[stop]
        choices = (
            (best_split(start, cut)[0] + best_split(cut, stop)[0] + ends * sizes[cut], cut)
            for cut in range(start + 1, stop)
        )
        return min(choices, default=(0, stop))

    def product(start: int, stop: int) -> Tensor:
        cut = best_split(start, stop)[1]
        return tensors[start] if cut == stop else product(start, cut) @ product(cut, stop)

    return product(0, len(tensors))
