"""The sliding windows that convolution and pooling share."""

from __future__ import annotations

from typing import NamedTuple

from trepl.core.backend import Scalar
from trepl.core.strides import Shape
from trepl.engine.rules import checks
from trepl.engine.rules.checks import Sizes
from trepl.engine.tensor import Tensor
from trepl.torch.nn.functional.padding import padded


def per_axis(rank: int, minimum: int, **setting: Sizes) -> Shape:
    """One number for all the spatial dimensions, or one for each."""
    ((name, value),) = setting.items()
    values = checks.integers(value, name)
    checks.require(len(values) in (1, rank), f"expected one integer or {rank}", **setting)
    checks.require(min(values) >= minimum, f"expected {minimum} or more", **setting)
    return values * (rank // len(values))


class Axis(NamedTuple):
    """The window along one spatial dimension. `before` and `after` are the padding."""

    kernel: int
    stride: int
    dilation: int
    before: int
    after: int

    @property
    def extent(self) -> int:
        """The extent of the dilated kernel."""
        return self.dilation * (self.kernel - 1) + 1

    def steps(self, size: int) -> int:
        """The number of window positions: the output size."""
        return (size + self.before + self.after - self.extent) // self.stride + 1

    def rounded_up(self, size: int) -> Axis:
        """With room for a last, partial window, unless that would start in the padding."""
        steps = self._replace(after=self.after + self.stride - 1).steps(size)
        steps -= (steps - 1) * self.stride >= size + self.before
        needed = (steps - 1) * self.stride + self.extent - size - self.before
        return self._replace(after=max(self.after, needed)) if steps > 0 else self


def window_axes(
    rank: int, kernel_size: Sizes, stride: Sizes, padding: Sizes, dilation: Sizes
) -> list[Axis]:
    pads = per_axis(rank, 0, padding=padding)
    settings = (
        per_axis(rank, 1, kernel_size=kernel_size),
        per_axis(rank, 1, stride=stride),
        per_axis(rank, 1, dilation=dilation),
    )
    return [Axis(*each) for each in zip(*settings, pads, pads, strict=True)]


def check_images(rank: int, input: Tensor) -> None:
    """Channels and spatial dimensions, with or without a batch. Only the batch may be empty."""
    checks.require_rank((rank + 1, rank + 2), input=input)
    checks.require_size(
        0 not in input.shape[-rank - 1 :], "only the batch may be empty", input=input
    )


def windows(input: Tensor, axes: list[Axis], fill: Scalar = 0) -> Tensor:
    """The padded input unfolded, as (..., *window positions, *kernel)."""
    dims = range(input.ndim - len(axes), input.ndim)
    for dim, axis in zip(dims, axes, strict=True):
        rule = "the window is larger than the padded input"
        checks.require_size(axis.steps(input.size(dim)) > 0, rule, input=input, window=axis.extent)
    if any(axis.before or axis.after for axis in axes):
        pads = {dim: (axis.before, axis.after) for dim, axis in zip(dims, axes, strict=True)}
        input = padded(input, pads, fill)
    for dim, axis in zip(dims, axes, strict=True):
        input = input.unfold(dim, axis.extent, axis.stride)
        if axis.dilation > 1:
            input = input[..., :: axis.dilation]
    return input
