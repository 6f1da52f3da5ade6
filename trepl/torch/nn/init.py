"""Initialising parameters, outside autograd. A seed gives PyTorch's values on the CPU."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from trepl.core.errors import errors_from
from trepl.engine.dispatch.registry import Replay, unlisted
from trepl.engine.functions import empty_like, eye, randperm
from trepl.engine.generators import Generator
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.linalg import qr

__getattr__ = module_getattr(__name__)

_CONVOLUTIONS = [f"conv{kind}{rank}d" for kind in ("", "_transpose") for rank in (1, 2, 3)]
_GAINS = dict.fromkeys(["linear", *_CONVOLUTIONS, "sigmoid"], 1.0) | {
    "tanh": 5 / 3,
    "relu": math.sqrt(2),
    "selu": 3 / 4,
}


@unlisted()
def uniform_(
    tensor: Tensor, a: float = 0.0, b: float = 1.0, generator: Generator | None = None
) -> Tensor:
    """Fill with values drawn uniformly from [a, b)."""
    tensor.detach().uniform_(a, b, generator=generator)
    return tensor


@unlisted()
def normal_(
    tensor: Tensor, mean: float = 0.0, std: float = 1.0, generator: Generator | None = None
) -> Tensor:
    """Fill with normally distributed values."""
    tensor.detach().normal_(mean, std, generator=generator)
    return tensor


@unlisted(replay=Replay.NEVER)
def trunc_normal_(
    tensor: Tensor,
    mean: float = 0.0,
    std: float = 1.0,
    a: float = -2.0,
    b: float = 2.0,
    generator: Generator | None = None,
) -> Tensor:
    """Fill with normally distributed values, drawing again those outside [a, b]."""
    checks.require(std > 0 and a <= b, "expected a positive std, and a <= b", std=std, a=a, b=b)
    low, high = ((each - mean) / std for each in (a, b))
    from_normal = (math.erf(high / math.sqrt(2)) - math.erf(low / math.sqrt(2))) / 2 > 0.3
    peak = min(max(low, 0), high)
    checks.require(from_normal or math.isfinite(b - a), "a tail must have finite bounds", a=a, b=b)

    def draw() -> tuple[Tensor, Tensor]:
        """Rejection sampling: from the normal, or from a uniform if the range has little mass."""
        values = empty_like(tensor)
        if from_normal:
            values.normal_(mean, std, generator=generator)
            return values, (values < a) | (values > b)
        values.uniform_(a, b, generator=generator)
        log_density = (peak**2 - ((values - mean) / std).square()) / 2
        return values, empty_like(values).uniform_(generator=generator).log() > log_density

    values, pending = draw()
    while checks.any_true(pending):
        candidates, rejected = draw()
        values, pending = candidates.where(pending, values), pending & rejected
    tensor.detach().copy_(values)
    return tensor


@unlisted()
def constant_(tensor: Tensor, val: float) -> Tensor:
    """Fill with one value."""
    tensor.detach().fill_(val)
    return tensor


@unlisted()
def zeros_(tensor: Tensor) -> Tensor:
    """Fill with zeros."""
    return constant_(tensor, 0)


@unlisted()
def ones_(tensor: Tensor) -> Tensor:
    """Fill with ones."""
    return constant_(tensor, 1)


@unlisted()
def eye_(tensor: Tensor) -> Tensor:
    """Make a matrix the identity."""
    checks.require_rank(2, tensor=tensor)
    tensor.detach().copy_(eye(*tensor.shape, device=tensor.device))
    return tensor


@unlisted()
def dirac_(tensor: Tensor, groups: int = 1) -> Tensor:
    """Make filters that pass each group's channels through unchanged."""
    checks.require_rank((3, 4, 5), tensor=tensor)
    divides = groups > 0 and len(tensor) % groups == 0
    checks.require_size(divides, "the groups must divide the filters", tensor=tensor, groups=groups)
    centre_taps = tensor.detach().zero_()[(..., *[size // 2 for size in tensor.shape[2:]])]
    centre_taps.unflatten(0, (groups, len(tensor) // groups)).diagonal(0, 1, 2).fill_(1)
    return tensor


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The scale of weights that suits an activation. `param` is the slope of "leaky_relu"."""
    with errors_from("calculate_gain"):
        checks.one_of([*_GAINS, "leaky_relu"], nonlinearity=nonlinearity)
        if nonlinearity in _GAINS:
            return _GAINS[nonlinearity]
        slope = 0.01 if param is None else param
        number = isinstance(slope, int | float) and not isinstance(slope, bool)
        checks.require(number, "the slope must be a number", param=param)
    return math.sqrt(2 / (1 + slope**2))


# Programs call these two by their private names in PyTorch.
def _calculate_fan_in_and_fan_out(tensor: Tensor) -> tuple[int, int]:
    checks.require_min_rank(2, tensor=tensor.detach())  # detach() raises for a lazy parameter.
    receptive_field = math.prod(tensor.shape[2:])
    return tensor.size(1) * receptive_field, tensor.size(0) * receptive_field


def _calculate_correct_fan(tensor: Tensor, mode: str) -> int:
    checks.one_of(("fan_in", "fan_out"), mode=mode.lower())
    return _calculate_fan_in_and_fan_out(tensor)[mode.lower() == "fan_out"]


def _xavier_std(tensor: Tensor, gain: float) -> float:
    return gain * math.sqrt(2 / max(sum(_calculate_fan_in_and_fan_out(tensor)), 1))


@unlisted()
def xavier_uniform_(
    tensor: Tensor, gain: float = 1.0, generator: Generator | None = None
) -> Tensor:
    """Fill uniformly, with variance 2 gain^2 / (fan_in + fan_out)."""
    bound = math.sqrt(3) * _xavier_std(tensor, gain)
    return uniform_(tensor, -bound, bound, generator)


@unlisted()
def xavier_normal_(tensor: Tensor, gain: float = 1.0, generator: Generator | None = None) -> Tensor:
    """Fill normally, with variance 2 gain^2 / (fan_in + fan_out)."""
    return normal_(tensor, 0.0, _xavier_std(tensor, gain), generator)


def _kaiming_std(tensor: Tensor, a: float, mode: str, nonlinearity: str) -> float:
    return calculate_gain(nonlinearity, a) / math.sqrt(max(_calculate_correct_fan(tensor, mode), 1))


@unlisted()
def kaiming_uniform_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Generator | None = None,
) -> Tensor:
    """Fill uniformly, with variance gain^2 / fan. `a` is the slope of "leaky_relu"."""
    bound = math.sqrt(3) * _kaiming_std(tensor, a, mode, nonlinearity)
    return uniform_(tensor, -bound, bound, generator)


@unlisted()
def kaiming_normal_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Generator | None = None,
) -> Tensor:
    """Fill normally, with variance gain^2 / fan. `a` is the slope of "leaky_relu"."""
    return normal_(tensor, 0, _kaiming_std(tensor, a, mode, nonlinearity), generator)


@unlisted()
def orthogonal_(tensor: Tensor, gain: float = 1, generator: Generator | None = None) -> Tensor:
    """Fill with a random matrix whose rows or columns, whichever are fewer, are orthonormal."""
    checks.require_min_rank(2, tensor=tensor)
    if tensor.numel():
        noise = tensor.new_empty(tensor.flatten(1).shape).normal_(0, 1, generator=generator)
        wide = noise.size(0) < noise.size(1)
        q, r = qr(noise.t() if wide else noise)
        q = q * r.diagonal().sign() * gain
        tensor.detach().copy_((q.t() if wide else q).reshape(tensor.shape))
    return tensor


@unlisted()
def sparse_(
    tensor: Tensor, sparsity: float, std: float = 0.01, generator: Generator | None = None
) -> Tensor:
    """Fill a matrix normally, then zero a random fraction `sparsity` of each column."""
    checks.require_rank(2, tensor=tensor)
    device = generator.device if generator else None
    for column in normal_(tensor, 0, std, generator).detach().t():
        order = randperm(len(column), generator=generator, device=device)
        column[order[: math.ceil(sparsity * len(column))]] = 0
    return tensor


# The names of early PyTorch, which tutorials still use.
uniform, normal, constant, orthogonal = uniform_, normal_, constant_, orthogonal_
xavier_uniform, xavier_normal = xavier_uniform_, xavier_normal_
kaiming_uniform, kaiming_normal = kaiming_uniform_, kaiming_normal_

if not TYPE_CHECKING:  # Type checkers cannot read a computed list.
    __all__ = ["calculate_gain", *sorted(n for n in vars() if n.endswith("_") and n[0] != "_")]
    __dir__ = __all__.copy
