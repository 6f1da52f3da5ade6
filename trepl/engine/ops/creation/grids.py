"""Grids and combinations of vectors: `meshgrid`, `cartesian_prod`, `combinations`, `vander`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from trepl.core.strides import replaced
from trepl.engine.dispatch.registry import function
from trepl.engine.ops.creation.ranges import arange_like
from trepl.engine.ops.shape.cat_split import cat, stack
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor, limits


@function()
def meshgrid(*tensors: Any, indexing: str | None = None) -> tuple[Tensor, ...]:
    """For each vector, a grid of its values along its own dimension. "xy" swaps the first two."""
    one_list = len(tensors) == 1 and isinstance(tensors[0], Sequence)
    named = checks.tensor_list(tensors[0] if one_list else tensors)
    checks.one_of((None, "ij", "xy"), indexing=indexing)
    checks.same_type(**named)
    checks.require_rank((0, 1), **named)
    shape = [vector.numel() for vector in named.values()]
    grids = [
        vector.reshape(replaced((1,) * len(shape), dim, shape[dim])).expand(shape)
        for dim, vector in enumerate(named.values())
    ]
    swapped = indexing == "xy" and len(grids) > 1
    return tuple(grid.transpose(0, 1) if swapped else grid for grid in grids)


@function()
def cartesian_prod(*tensors: Tensor) -> Tensor:
    """A row for each choice of one element from each vector, as in `itertools.product`."""
    checks.require_rank(1, **checks.tensor_list(tensors))
    if len(tensors) == 1:
        return tensors[0]
    return stack([grid.flatten() for grid in meshgrid(*tensors)], 1)


@function()
def combinations(input: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    """A row for each choice of `r` elements of a vector, as in `itertools.combinations`."""
    checks.require_rank(1, input=input)
    checks.require(0 <= checks.integer(r, "r") <= limits.MAX_DIMS, "r is out of range", r=r)
    if not r:
        return input.new_empty(0)
    indices = arange_like(len(input), input)
    count = math.comb(len(input) + with_replacement * (r - 1), r)
    indices.new_empty(count, r)  # If the result is too large, fail early.
    chosen = indices.unsqueeze(1)
    for _ in range(r - 1):
        last = chosen[:, -1:]
        may_follow = indices >= last if with_replacement else indices > last
        rows, later = may_follow.nonzero(as_tuple=True)
        chosen = cat([chosen[rows], later.unsqueeze(1)], 1)
    return input[chosen]


@function()
def vander(x: Tensor, N: int | None = None, increasing: bool = False) -> Tensor:
    """A matrix whose `N` columns are the powers of a vector, from the highest to the 0th."""
    checks.require_rank(1, x=x)
    count = len(x) if N is None else checks.integer(N, "N")
    checks.require(count >= 0, "N cannot be negative", N=N)
    factors = x.unsqueeze(1).where(arange_like(count, x) > 0, x.new_ones(()))
    return factors.cumprod(1) if increasing else factors.cumprod(1).flip(1)
