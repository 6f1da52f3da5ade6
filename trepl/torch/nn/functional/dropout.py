"""Dropout."""

from __future__ import annotations

from trepl.engine.dispatch.registry import Replay, unlisted
from trepl.engine.functions import empty_like
from trepl.engine.rules import checks
from trepl.engine.rules.checks import FLOATS
from trepl.engine.tensor import Tensor
from trepl.torch.nn.functional.activation import SELU_SATURATION


def check_probability(**setting: float) -> None:
    (p,) = setting.values()
    checks.require(0 <= p <= 1, "a probability must lie in [0, 1]", **setting)


def _keep_mask(input: Tensor, p: float, mask_dims: int | None) -> Tensor:
    """Ones and zeros, drawn for the first `mask_dims` dimensions or for all."""
    checks.require_kind(FLOATS, input=input)
    if mask_dims is None:
        noise = empty_like(input)
    else:
        checks.require_min_rank(mask_dims, input=input)
        noise = input.new_empty(input.shape[:mask_dims] + (1,) * (input.ndim - mask_dims))
    return noise.zero_() if p == 1 else noise.bernoulli_(1 - p)


def _dropout(
    input: Tensor, p: float, training: bool, inplace: bool, mask_dims: int | None
) -> Tensor:
    check_probability(p=p)
    checks.require_kind(checks.ANY_KIND, input=input)
    if not training or p == 0:
        return input
    noise = _keep_mask(input, p, mask_dims).div_(1 - p or 1)
    return input.mul_(noise) if inplace else input * noise


@unlisted(replay=Replay.FLOATS_VARY)
def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """Zero each element with probability `p`, and scale the others to keep the mean."""
    return _dropout(input, p, training, inplace, None)


@unlisted(replay=Replay.FLOATS_VARY)
def dropout1d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """`dropout` of whole channels of (batch, channels, length), or of one sample."""
    checks.require_rank((2, 3), input=input)
    return _dropout(input, p, training, inplace, input.ndim - 1)


@unlisted(replay=Replay.FLOATS_VARY)
def dropout2d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """`dropout` of whole channels. The first dimension is always the batch."""
    return _dropout(input, p, training, inplace, 2)


@unlisted(replay=Replay.FLOATS_VARY)
def dropout3d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """`dropout` of whole channels of (batch, channels, depth, height, width), or of one sample."""
    return _dropout(input, p, training, inplace, 2 if input.ndim == 5 else 1)


def _alpha_dropout(
    input: Tensor, p: float, training: bool, inplace: bool, mask_dims: int | None
) -> Tensor:
    if not training or not 0 < p < 1:
        return _dropout(input, p, training, inplace, mask_dims)
    kept, scale = _keep_mask(input, p, mask_dims), ((SELU_SATURATION**2 * p + 1) * (1 - p)) ** -0.5
    factor, shift = kept * scale, (1 - p - kept) * (SELU_SATURATION * scale)
    return input.mul_(factor).add_(shift) if inplace else input * factor + shift


@unlisted(replay=Replay.FLOATS_VARY)
def alpha_dropout(
    input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False
) -> Tensor:
    """The dropout that keeps the mean and variance of `selu`'s outputs."""
    return _alpha_dropout(input, p, training, inplace, None)


@unlisted(replay=Replay.FLOATS_VARY)
def feature_alpha_dropout(
    input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False
) -> Tensor:
    """`alpha_dropout` of whole channels."""
    return _alpha_dropout(input, p, training, inplace, 2)
