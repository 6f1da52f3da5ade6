"""Functions with Torch7's choice of subgradient, where it differs from PyTorch's."""

from collections.abc import Callable

import trepl as torch
from trepl.engine.autograd.recording import tracked
from trepl.engine.tensor import Tensor
from trepl.lua.api.types import defaults


def with_slope(values: Tensor, input: Tensor, slope: Callable[[Tensor], Tensor]) -> Tensor:
    """`values`, each with the slope that `slope(input)` gives it at its element of `input`."""
    if not tracked(input):
        return values
    return values.detach() + (input - input.detach()) * slope(input.detach())


def abs_unit_slope(values: Tensor) -> Tensor:
    """`abs` with a slope of 1 at zero."""
    return values.where(values >= 0, -values)


def abs_random_slope(values: Tensor) -> Tensor:
    """`abs` with a slope of 1 or -1 at zero, which backward draws from the CPU's generator."""
    return with_slope(values.abs(), values, _random_signs)


def _random_signs(values: Tensor) -> Tensor:
    zeros = values == 0
    tosses = torch.randint(2, (int(zeros.sum()),), generator=defaults.generator) * 2 - 1
    return values.sign().masked_scatter_(zeros, tosses.to(values))


def hinge(values: Tensor) -> Tensor:
    """`relu` with a slope of 1 at zero."""
    return values.masked_fill(values < 0, 0)


def flat_at_zero(values: Tensor) -> Tensor:
    """The same values, whose zeros pass no gradient: a root of them has a slope of 0 there."""
    return values.masked_fill(values == 0, 0)
