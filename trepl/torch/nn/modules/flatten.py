"""Layers that merge and split dimensions."""

from __future__ import annotations

from collections.abc import Sequence

from trepl.engine.tensor import Tensor
from trepl.torch.nn.modules.module import Module
from trepl.torch.nn.modules.utils import as_tensor, format_attrs


class Flatten(Module):
    """Merges a run of dimensions: all but the batch, unless told."""

    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        super().__init__()
        self.start_dim = start_dim
        self.end_dim = end_dim

    def forward(self, input: Tensor) -> Tensor:
        return as_tensor(self, input=input).flatten(self.start_dim, self.end_dim)

    def extra_repr(self) -> str:
        return format_attrs(self, "start_dim", "end_dim")


class Unflatten(Module):
    """Splits one dimension into several."""

    def __init__(self, dim: int, unflattened_size: Sequence[int]) -> None:
        super().__init__()
        self.dim = dim
        self.unflattened_size = unflattened_size

    def forward(self, input: Tensor) -> Tensor:
        return as_tensor(self, input=input).unflatten(self.dim, self.unflattened_size)

    def extra_repr(self) -> str:
        return format_attrs(self, "dim", "unflattened_size")
