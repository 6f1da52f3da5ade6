"""The attention layer."""

from __future__ import annotations

from trepl.core.dtypes import dtype as DType
from trepl.engine import checks
from trepl.engine.backends import DeviceLike
from trepl.engine.functions import empty
from trepl.engine.tensor import Tensor
from trepl.nn import functional as F
from trepl.nn import init
from trepl.nn.modules._layers import as_tensor, blamed
from trepl.nn.modules.linear import NonDynamicallyQuantizableLinear
from trepl.nn.modules.module import Module
from trepl.nn.parameter import Parameter


class MultiheadAttention(Module):
    """Attention in `num_heads` subspaces. Inputs are (length, batch, features), or batch first."""

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
    ) -> None:
        super().__init__()
        with blamed(self):
            divides = embed_dim > 0 and num_heads > 0 and embed_dim % num_heads == 0
            checks.require(
                divides,
                "the heads must divide the features",
                embed_dim=embed_dim,
                num_heads=num_heads,
            )
        self.embed_dim = embed_dim
        self.num_heads = num_heads
        self.dropout = dropout
        self.add_zero_attn = add_zero_attn
        self.batch_first = batch_first
        self.head_dim = embed_dim // num_heads
        self.kdim = embed_dim if kdim is None else kdim
        self.vdim = embed_dim if vdim is None else vdim
        self._qkv_same_embed_dim = joint = self.kdim == self.vdim == embed_dim
        parameters = {
            "q_proj_weight": (not joint, embed_dim, embed_dim),
            "k_proj_weight": (not joint, embed_dim, self.kdim),
            "v_proj_weight": (not joint, embed_dim, self.vdim),
            "in_proj_weight": (joint, 3 * embed_dim, embed_dim),
            "in_proj_bias": (bias, 3 * embed_dim),
            "bias_k": (add_bias_kv, 1, 1, embed_dim),
            "bias_v": (add_bias_kv, 1, 1, embed_dim),
        }
        for name, (wanted, *size) in parameters.items():
            self.register_parameter(
                name, Parameter(empty(size, device=device, dtype=dtype)) if wanted else None
            )
        self.out_proj = NonDynamicallyQuantizableLinear(embed_dim, embed_dim, bias, device, dtype)
        self._reset_parameters()

    def _reset_parameters(self) -> None:
        separate = self.q_proj_weight, self.k_proj_weight, self.v_proj_weight
        for weight in [self.in_proj_weight] if self._qkv_same_embed_dim else separate:
            init.xavier_uniform_(weight)
        if self.in_proj_bias is not None:
            init.zeros_(self.in_proj_bias)
            init.zeros_(self.out_proj.bias)
        if self.bias_k is not None:
            init.xavier_normal_(self.bias_k)
            init.xavier_normal_(self.bias_v)

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Tensor | None = None,
        need_weights: bool = True,
        attn_mask: Tensor | None = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Tensor, Tensor | None]:
        """The output and the attention weights. A boolean mask is true where one may not look."""
        query = as_tensor(self, query=query)
        key, value = as_tensor(self, key=key), as_tensor(self, value=value)
        flips = self.batch_first and query.ndim == 3
        if flips:  # The same tensor stays the same, so that it is projected once.
            flipped = {id(each): each.transpose(0, 1) for each in (query, key, value)}
            query, key, value = flipped[id(query)], flipped[id(key)], flipped[id(value)]
        with blamed(self):
            output, weights = F.multi_head_attention_forward(
                query,
                key,
                value,
                self.embed_dim,
                self.num_heads,
                self.in_proj_weight,
                self.in_proj_bias,
                self.bias_k,
                self.bias_v,
                self.add_zero_attn,
                self.dropout,
                self.out_proj.weight,
                self.out_proj.bias,
                training=self.training,
                key_padding_mask=key_padding_mask,
                need_weights=need_weights,
                attn_mask=attn_mask,
                use_separate_proj_weight=not self._qkv_same_embed_dim,
                q_proj_weight=self.q_proj_weight,
                k_proj_weight=self.k_proj_weight,
                v_proj_weight=self.v_proj_weight,
                average_attn_weights=average_attn_weights,
                is_causal=is_causal,
            )
        return output.transpose(0, 1) if flips else output, weights
