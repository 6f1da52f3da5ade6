"""Mixing groups of channels."""

from __future__ import annotations

from trepl.engine.tensor import Tensor
from trepl.torch.nn import functional as F
from trepl.torch.nn.modules.module import Module
from trepl.torch.nn.modules.utils import format_attrs


class ChannelShuffle(Module):
    """Interleaves the channels of `groups` groups."""

    def __init__(self, groups: int) -> None:
        super().__init__()
        self.groups = groups

    def forward(self, input: Tensor) -> Tensor:
        return F.channel_shuffle(input, self.groups)

    def extra_repr(self) -> str:
        return format_attrs(self, "groups")
