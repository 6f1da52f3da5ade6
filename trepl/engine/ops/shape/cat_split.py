"""Joining and splitting: `cat`, `stack`, `split`, `chunk`, `unbind`..."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import Any

from trepl.core.dtypes import promote_types
from trepl.core.process.low_memory import require_memory
from trepl.core.strides import ceil_div, replaced
from trepl.engine.autograd.graph import Gradient
from trepl.engine.autograd.recording import alias, record, record_outputs
from trepl.engine.dispatch.registry import function, op
from trepl.engine.ops.shape.views import atleast_1d, atleast_2d, atleast_3d
from trepl.engine.rules import checks
from trepl.engine.rules.checks import Sizes, integer, integers, wrap_dim
from trepl.engine.tensor import Tensor, primitives, wrap

_BYTES_PER_PIECE = 400  # The Python objects of a view. An expanded tensor may have 10**12 slices.


def _narrow_gradient(dim: int, start: int, length: int) -> Gradient:
    return lambda grad: grad.narrow(dim, start, length)


@function("concat", "concatenate", out="casting", no_overlap=True)
def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Join tensors along a dimension that they have."""
    named = checks.tensor_list(tensors)
    backend = checks.same_device(**named)
    checks.require_min_rank(1, **named)
    dtype = functools.reduce(promote_types, (tensor._view.dtype for tensor in tensors))
    # As in PyTorch, an empty vector goes with any shape.
    joined = {name: each for name, each in named.items() if each._view.shape != (0,)}
    if not joined:
        joined, dim = named, 0
    first_name, first = next(iter(joined.items()))
    dim = wrap_dim(dim, first)
    for name, tensor in joined.items():
        if tensor.ndim != first.ndim or replaced(tensor.shape, dim) != replaced(first.shape, dim):
            rule = f"sizes must match except in dimension {dim}"
            raise checks.size_mismatch(rule, **{first_name: first, name: tensor})
    total = sum(tensor._view.shape[dim] for tensor in joined.values())
    out = primitives.allocate(replaced(first._view.shape, dim, total), dtype, backend)
    gradients: list[Gradient] = []
    start = 0
    for name, tensor in named.items():
        if name not in joined:
            gradients.append(lambda grad: grad.new_zeros(0))
            continue
        length = tensor._view.shape[dim]
        primitives.copy(out.narrow(dim, start, length), tensor._view)
        gradients.append(_narrow_gradient(dim, start, length))
        start += length
    return record("cat", wrap(out), tensors, gradients)


@function(out="casting")
def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Join tensors of one shape along a new dimension."""
    named = checks.tensor_list(tensors)
    checks.same_device(**named)
    for name, tensor in named.items():
        if tensor._view.shape != tensors[0]._view.shape:
            raise checks.size_mismatch(**{"tensors[0]": tensors[0], name: tensor})
    dim = wrap_dim(dim, tensors[0], added=1)
    return cat([tensor.unsqueeze(dim) for tensor in tensors], dim)


def _checked_list(tensors: Sequence[Tensor]) -> Any:
    return list(checks.tensor_list(tensors).values())


@function(out="casting")
def hstack(tensors: Sequence[Tensor]) -> Tensor:
    """Join side by side: vectors end to end, others along dimension 1."""
    tensors = atleast_1d(_checked_list(tensors))
    return cat(tensors, 0 if tensors[0].ndim == 1 else 1)


@function("row_stack", out="casting")
def vstack(tensors: Sequence[Tensor]) -> Tensor:
    """Join one above the other; a vector is a row."""
    return cat(atleast_2d(_checked_list(tensors)))


@function(out="casting")
def dstack(tensors: Sequence[Tensor]) -> Tensor:
    """Join along dimension 2."""
    return cat(atleast_3d(_checked_list(tensors)), 2)


@function(out="casting")
def column_stack(tensors: Sequence[Tensor]) -> Tensor:
    """Join side by side; a vector is a column."""
    columns = [each if each.ndim > 1 else each.reshape(-1, 1) for each in _checked_list(tensors)]
    return cat(columns, 1)


def _dim_and_length(input: Tensor, dim: int) -> tuple[int, int]:
    checks.require_min_rank(1, input=input)
    dim = wrap_dim(dim, input)
    return dim, input._view.shape[dim]


@op()
def split_with_sizes(input: Tensor, split_sizes: Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    """Views of the given lengths along a dimension."""
    dim, length = _dim_and_length(input, dim)
    sizes = integers(split_sizes, "split_sizes")
    if sum(sizes) != length or min(sizes, default=0) < 0:
        raise checks.size_mismatch(f"the sizes must add up to {length}", input=input, sizes=sizes)
    starts = itertools.accumulate(sizes, initial=0)
    pieces = tuple(
        alias(input, input._view.narrow(dim, start, size))
        for start, size in zip(starts, sizes, strict=False)
    )
    record_outputs("split", pieces, input, lambda grads: cat(grads, dim))
    return pieces


@op()
def split(input: Tensor, split_size_or_sections: Sizes, dim: int = 0) -> tuple[Tensor, ...]:
    """Views along a dimension: of one length, with a shorter last one, or of the listed lengths."""
    sizes = split_size_or_sections
    if isinstance(sizes, Sequence):
        return split_with_sizes(input, sizes, dim)
    size, (dim, length) = integer(sizes, "split_size"), _dim_and_length(input, dim)
    checks.require(size > 0 or size == length == 0, "the size must be positive", split_size=size)
    require_memory(length // (size or 1) * _BYTES_PER_PIECE)
    lengths = [min(size, length - start) for start in range(0, length, size or 1)]
    return split_with_sizes(input, lengths or [0], dim)


@op()
def chunk(input: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    """At most `chunks` views of one length, with a shorter last one."""
    dim, length = _dim_and_length(input, dim)
    checks.require(integer(chunks, "chunks") > 0, "chunks must be positive", chunks=chunks)
    return split(input, ceil_div(length, chunks) if length else [0] * chunks, dim)


@op()
def tensor_split(
    input: Tensor, indices_or_sections: Sizes | Tensor, dim: int = 0
) -> tuple[Tensor, ...]:
    """That many views of nearly one length, or the views between the listed positions."""
    dim, length = _dim_and_length(input, dim)
    if isinstance(indices_or_sections, Sequence) or getattr(indices_or_sections, "ndim", 0) > 0:
        edges = [None, *integers(indices_or_sections, "indices"), None]
        lead = [slice(None)] * dim
        return tuple(input[*lead, start:stop] for start, stop in itertools.pairwise(edges))
    sections = integer(indices_or_sections, "sections")
    checks.require(sections > 0, "sections must be positive", sections=sections)
    require_memory(sections * _BYTES_PER_PIECE)
    size, longer = divmod(length, sections)
    return split_with_sizes(input, [size + 1] * longer + [size] * (sections - longer), dim)


def _define_even_split(name: str, dim: int, rank: int, doc: str) -> None:
    def split_along(input: Tensor, indices_or_sections: Sizes) -> tuple[Tensor, ...]:
        checks.require_min_rank(rank, input=input)
        axis = min(dim, input.ndim - 1)
        pieces = tensor_split(input, indices_or_sections, axis)
        if not isinstance(indices_or_sections, Sequence) and input.size(axis) % len(pieces):
            rule = f"dimension {axis} does not split evenly"
            raise checks.size_mismatch(rule, input=input, sections=indices_or_sections)
        return pieces

    split_along.__name__ = name
    split_along.__doc__ = f"`tensor_split` {doc}, where sections must be of one length."
    op()(split_along)


_define_even_split("vsplit", 0, 2, "along dimension 0")
_define_even_split("hsplit", 1, 1, "along dimension 1, or along a vector")
_define_even_split("dsplit", 2, 3, "along dimension 2")


@op()
def unbind(input: Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    """Every slice along a dimension, as views."""
    input.size(dim)  # For a 0-d tensor, this raises an IndexError.
    dim, length = _dim_and_length(input, dim)
    require_memory(length * _BYTES_PER_PIECE)
    source = input._view
    shape, strides = replaced(source.shape, dim), replaced(source.strides, dim)
    slices = tuple(
        alias(input, source.restride(shape, strides, index * source.strides[dim]))
        for index in range(length)
    )
    record_outputs("unbind", slices, input, lambda grads: stack(grads, dim))
    return slices
