"""Embedding layers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

from trepl.core.dtypes import dtype as DType
from trepl.core.errors import errors_from
from trepl.engine.functions import empty
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.backends import DeviceLike
from trepl.torch.nn import functional as F
from trepl.torch.nn import init
from trepl.torch.nn.modules.module import Module
from trepl.torch.nn.modules.utils import layer_errors, non_default_attrs
from trepl.torch.nn.parameter import Parameter


class _EmbeddingBase(Module):
    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None,
        max_norm: float | None,
        norm_type: float,
        scale_grad_by_freq: bool,
        sparse: bool,
        weight: Tensor | None,
        device: DeviceLike | None,
        dtype: DType | None,
    ) -> None:
        super().__init__()
        size = num_embeddings, embedding_dim
        with layer_errors(self):
            checks.require(not sparse, "sparse tensors are not supported", sparse=sparse)
            if padding_idx is not None:
                index = checks.integer(padding_idx, "padding_idx")
                valid = -num_embeddings <= index < num_embeddings
                rule = "padding_idx is out of range"
                checks.require(valid, rule, padding_idx=padding_idx, num_embeddings=num_embeddings)
                padding_idx %= num_embeddings
            if weight is not None and weight.shape != size:
                raise checks.size_mismatch(_weight=weight, size=size)
            self.weight = Parameter(
                empty(size, device=device, dtype=dtype) if weight is None else weight
            )
        self.num_embeddings = num_embeddings
        self.embedding_dim = embedding_dim
        self.padding_idx = padding_idx
        self.max_norm = max_norm
        self.norm_type = norm_type
        self.scale_grad_by_freq = scale_grad_by_freq
        self.sparse = sparse
        if weight is None:
            self.reset_parameters()

    def reset_parameters(self) -> None:
        init.normal_(self.weight)
        if self.padding_idx is not None:
            self.weight.detach()[self.padding_idx] = 0

    @classmethod
    def _from_pretrained(cls, embeddings: Tensor, freeze: bool, **options: Any) -> Self:
        with errors_from(f"{cls.__name__}.from_pretrained"):
            checks.require_rank(2, embeddings=embeddings)
        build: Callable[..., Self] = cls
        return build(*embeddings.shape, _weight=embeddings, **options).requires_grad_(not freeze)

    def _repr_parts(self, **defaults: object) -> list[str]:
        changed = non_default_attrs(
            self, **defaults, max_norm=None, norm_type=2, scale_grad_by_freq=False
        )
        return [str(self.num_embeddings), str(self.embedding_dim), *changed]


class Embedding(_EmbeddingBase):
    """A learnt row for each index. The row `padding_idx` starts as zeros and gets no gradient."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
        _weight: Tensor | None = None,
        _freeze: bool = False,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
    ) -> None:
        options = padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse
        super().__init__(num_embeddings, embedding_dim, *options, _weight, device, dtype)
        self.weight.requires_grad_(not _freeze)

    @classmethod
    def from_pretrained(
        cls,
        embeddings: Tensor,
        freeze: bool = True,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
    ) -> Self:
        """A table that shares the memory of `embeddings`."""
        return cls._from_pretrained(
            embeddings,
            freeze,
            padding_idx=padding_idx,
            max_norm=max_norm,
            norm_type=norm_type,
            scale_grad_by_freq=scale_grad_by_freq,
            sparse=sparse,
        )

    def forward(self, input: Tensor) -> Tensor:
        options = self.padding_idx, self.max_norm, self.norm_type, self.scale_grad_by_freq
        return F.embedding(input, self.weight, *options, self.sparse)

    def extra_repr(self) -> str:
        return ", ".join(self._repr_parts(padding_idx=None))


class EmbeddingBag(_EmbeddingBase):
    """The "sum", "mean" or "max" of the embeddings in each bag of indices."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        mode: str = "mean",
        sparse: bool = False,
        _weight: Tensor | None = None,
        include_last_offset: bool = False,
        padding_idx: int | None = None,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
    ) -> None:
        options = padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse
        super().__init__(num_embeddings, embedding_dim, *options, _weight, device, dtype)
        self.mode = mode
        self.include_last_offset = include_last_offset

    @classmethod
    def from_pretrained(cls, embeddings: Tensor, freeze: bool = True, **options: Any) -> Self:
        """A table that shares the memory of `embeddings`. The options are the constructor's."""
        return cls._from_pretrained(embeddings, freeze, **options)

    def forward(
        self, input: Tensor, offsets: Tensor | None = None, per_sample_weights: Tensor | None = None
    ) -> Tensor:
        options = self.max_norm, self.norm_type, self.scale_grad_by_freq, self.mode, self.sparse
        bags = per_sample_weights, self.include_last_offset, self.padding_idx
        return F.embedding_bag(input, self.weight, offsets, *options, *bags)

    def extra_repr(self) -> str:
        padding = non_default_attrs(self, padding_idx=None)
        return ", ".join([*self._repr_parts(), f"mode={self.mode!r}", *padding])
