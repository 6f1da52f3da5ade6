"""Random sampling: `rand`, `randn`, `randint`, `randperm`, `multinomial`, `uniform_`..."""

from __future__ import annotations

import math
from collections.abc import Callable
from types import EllipsisType
from typing import Any

from trepl.core import dtypes, replay
from trepl.core.backend import Distribution, Scalar
from trepl.core.dtypes import dtype as DType
from trepl.core.strides import memory_order
from trepl.engine.autograd.recording import record_write
from trepl.engine.dispatch import writes
from trepl.engine.dispatch.arguments import requires_upper_bound
from trepl.engine.dispatch.registry import Replay, function, method, op
from trepl.engine.generators import Generator, generator_for
from trepl.engine.ops.creation.factories import make_empty, make_empty_like
from trepl.engine.ops.pointwise.arithmetic import zero_gradient
from trepl.engine.ops.reductions.unique_search import searchsorted
from trepl.engine.rules import checks, promotion
from trepl.engine.rules.checks import FLOATS, Sizes, integer
from trepl.engine.rules.promotion import Operand
from trepl.engine.tensor import Tensor, primitives
from trepl.engine.tensor.backends import DeviceLike
from trepl.engine.tensor.memory_format import MemoryFormat
from trepl.engine.tensor.settings import resolve_dtype


def _sample_into(
    target: Tensor, distribution: Distribution, a: Scalar, b: Scalar, generator: Generator | None
) -> Tensor:
    """Samples fill the tensor in memory order, as in PyTorch."""
    writes.check_target(target)
    backend = target._view.storage.backend
    generator = generator_for(backend, generator)
    out = writes.begin_write(target)
    out = out.permute(memory_order(out.strides))
    if out.numel:
        samples = out if out.is_contiguous else primitives.allocate(out.shape, out.dtype, backend)
        generator._fill(samples, distribution, a, b)
        if samples is not out:
            primitives.copy(out, samples)
    return record_write(distribution, target, (target,), (zero_gradient,))


@method(replay=Replay.FLOATS_VARY)
def uniform_(
    input: Tensor, from_: float = 0, to: float = 1, *, generator: Generator | None = None
) -> Tensor:
    """Fill with samples from the uniform distribution on [from_, to)."""
    checks.require_kind(FLOATS, input=input)
    low = promotion.as_element(from_, input.dtype, "from_")
    high = promotion.as_element(to, input.dtype, "to")
    widest = promotion.LARGEST_FLOAT[input.dtype]
    checks.require(0 <= high - low <= widest, "expected a finite range", from_=low, to=high)
    return _sample_into(input, "uniform", low, high, generator)


@method(replay=Replay.FLOATS_VARY)
def normal_(
    input: Tensor, mean: float = 0, std: float = 1, *, generator: Generator | None = None
) -> Tensor:
    """Fill with normally distributed values."""
    checks.require_kind(FLOATS, input=input)
    loc = replay.apply(float, promotion.number(mean, "mean"))
    scale = replay.apply(float, promotion.number(std, "std"))
    checks.require(scale >= 0, "std cannot be negative", std=std)
    distribution: Distribution = "normal" if input.is_contiguous() else "strided normal"
    return _sample_into(input, distribution, loc, scale, generator)


@method()
@requires_upper_bound("from_", "to")
def random_(
    input: Tensor,
    from_: int | None = None,
    to: int | EllipsisType | None = ...,
    *,
    generator: Generator | None = None,
) -> Tensor:
    """Fill with integers in [from_, to). A single bound is `to`; None is the greatest that fits."""
    dtype = input.dtype
    if dtype.is_floating_point:
        highest = 2 ** promotion.SIGNIFICANT_BITS[dtype]
        lowest = -highest
    else:
        lowest, highest = dtypes.integer_range(dtype)
    if from_ is None and to in (None, ...):
        return _sample_into(input, "natural", 0, highest + 1, generator)
    if to is ...:
        from_, to = 0, from_
    low, high = integer(from_ or 0, "from_"), highest + 1 if to is None else integer(to, "to")
    checks.require(low < high, "the range is empty", from_=low, to=high)
    rule = f"{dtype} does not hold every whole number of the range"
    checks.require(lowest <= low and high - 1 <= highest, rule, from_=low, to=high)
    if high - low == 2**64:  # For the full range, PyTorch uses the raw bits.
        low, high = 0, 2**64
    return _sample_into(input, "integer", low, high, generator)


def _uniform_for(
    target: Tensor, generator: Generator | None, dtype: DType = dtypes.float64
) -> Tensor:
    """Uniform samples for `target`, which is checked first so that a refusal draws none."""
    writes.check_target(target)
    return make_empty_like(target, dtype, None, None).uniform_(generator=generator)


@method(replay=Replay.FLOATS_VARY)
def exponential_(input: Tensor, lambd: float = 1, *, generator: Generator | None = None) -> Tensor:
    """Fill with exponentially distributed values, of rate `lambd`."""
    checks.require_kind(FLOATS, input=input)
    checks.require(lambd > 0, "the rate must be positive", lambd=lambd)
    return input.copy_(_uniform_for(input, generator).neg_().log1p_().div_(-lambd))


@method()
def log_normal_(
    input: Tensor, mean: float = 1, std: float = 2, *, generator: Generator | None = None
) -> Tensor:
    """Fill with values whose logarithms are normally distributed."""
    checks.require_kind(FLOATS, input=input)
    checks.require(std > 0, "std must be positive", std=std)
    writes.check_target(input)
    logarithms = make_empty_like(input, dtypes.float64, None, None)
    _sample_into(logarithms, "strided normal", float(mean), float(std), generator)
    return input.copy_(logarithms.exp_())


@method()
def cauchy_(
    input: Tensor, median: float = 0, sigma: float = 1, *, generator: Generator | None = None
) -> Tensor:
    """Fill with values from the Cauchy distribution."""
    checks.require_kind(FLOATS, input=input)
    checks.require(sigma > 0, "sigma must be positive", sigma=sigma)
    angles = (_uniform_for(input, generator) - 0.5) * math.pi
    return input.copy_(median + sigma * angles.tan())


@method()
def geometric_(input: Tensor, p: float, *, generator: Generator | None = None) -> Tensor:
    """Fill with the numbers of trials, each of probability `p`, up to the first success."""
    checks.require_kind(checks.NUMBERS, input=input)
    checks.require(0 < p < 1, "p must lie between 0 and 1", p=p)
    return input.copy_((_uniform_for(input, generator).log() / math.log1p(-p)).ceil())


@method(replay=Replay.FLOATS_VARY)
def bernoulli_(input: Tensor, p: Operand = 0.5, *, generator: Generator | None = None) -> Tensor:
    """Fill with ones, each with probability `p`, and zeros."""
    precision = dtypes.float64
    if not isinstance(p, Tensor):
        p = promotion.number(p, "p")
    else:
        checks.require_kind(FLOATS, p=p)
        if not checks.broadcasts_to(p._view.shape, input._view.shape):
            raise checks.size_mismatch(input=input, p=p)
        p, precision = p.detach().to(input.device), dtypes.arithmetic_type(p.dtype)
    valid = checks.all_true((p >= 0) & (p <= 1)) if isinstance(p, Tensor) else 0 <= p <= 1
    checks.require(valid, "a probability must lie in [0, 1]", p=p)
    return input.copy_(_uniform_for(input, generator, precision) < p)


@op(out="casting", replay=Replay.FLOATS_VARY)
def bernoulli(
    input: Tensor, p: float | None = None, *, generator: Generator | None = None
) -> Tensor:
    """Ones and zeros, with the probabilities in input, or with `p` in input's shape."""
    return input.new_empty(input.shape).bernoulli_(input if p is None else p, generator=generator)


def _define_random_factories(name: str, content: str, fill: Callable[..., Tensor]) -> None:
    def from_sizes(
        *sizes: Sizes,
        size: Sizes | None = None,
        generator: Generator | None = None,
        dtype: DType | None = None,
        device: DeviceLike | None = None,
    ) -> Tensor:
        checks.require(sizes or size is not None, "expected a size; () makes a scalar", size=size)
        return fill(make_empty(checks.int_varargs(sizes, size), dtype, device), generator=generator)

    def like(
        input: Tensor,
        *,
        generator: Generator | None = None,
        dtype: DType | None = None,
        device: DeviceLike | None = None,
        memory_format: MemoryFormat | None = None,
    ) -> Tensor:
        return fill(make_empty_like(input, dtype, device, memory_format), generator=generator)

    from_sizes.__name__, from_sizes.__doc__ = name, f"A tensor of {content}."
    like.__name__, like.__doc__ = f"{name}_like", f"A tensor of {content}, otherwise like input."
    function(factory=True)(from_sizes)
    function(factory=True)(like)


_define_random_factories("rand", "values from the uniform distribution on [0, 1)", uniform_)
_define_random_factories("randn", "values from the standard normal distribution", normal_)


@function(factory=True)
@requires_upper_bound("low", "high")
def randint(
    low: int = 0,
    high: Any = None,
    size: Sizes | None = None,
    *,
    generator: Generator | None = None,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
) -> Tensor:
    """Uniform integers in [low, high). `randint(high, size)` starts from 0."""
    if size is None:
        checks.require(isinstance(high, tuple | list), "expected a size, as a tuple", size=high)
        low, high, size = 0, low, high
    elif high is None:
        low, high = 0, low
    return make_empty(size, dtype or dtypes.int64, device).random_(low, high, generator=generator)


@function(factory=True)
@requires_upper_bound("low", "high")
def randint_like(
    input: Tensor,
    low: int = 0,
    high: int | None = None,
    *,
    generator: Generator | None = None,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    memory_format: MemoryFormat | None = None,
) -> Tensor:
    """Uniform integers in [low, high), otherwise like input. A single bound is `high`."""
    low, high = (0, low) if high is None else (low, high)
    result = make_empty_like(input, dtype, device, memory_format)
    return result.random_(low, high, generator=generator)


@function(factory=True)
def randperm(
    n: int,
    *,
    generator: Generator | None = None,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
) -> Tensor:
    """The numbers from 0 to n - 1, shuffled."""
    out_dtype = resolve_dtype(dtype, dtypes.int64)
    bits = promotion.SIGNIFICANT_BITS.get(out_dtype)
    highest = dtypes.integer_range(out_dtype)[1] if bits is None else 2**bits
    checks.require(integer(n, "n") - 1 <= highest, f"the numbers do not fit {out_dtype}", n=n)
    result = make_empty(n, dtypes.int64, device)
    return _sample_into(result, "permutation", 0, 0, generator).to(out_dtype)


@function(factory=True, replay=Replay.FLOATS_VARY)
def normal(
    mean: Operand = 0.0,
    std: Operand = 1.0,
    size: Sizes | None = None,
    *,
    generator: Generator | None = None,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
) -> Tensor:
    """Normally distributed values: of the given size, or one for each mean or deviation."""
    given = {"mean": mean, "std": std}
    tensors = {name: each for name, each in given.items() if isinstance(each, Tensor)}
    rule = "expected tensors or a size"
    checks.require(bool(tensors) == (size is None), rule, size=size, **tensors)
    if not isinstance(mean, Tensor) and not isinstance(std, Tensor):
        return make_empty(size, dtype, device).normal_(mean, std, generator=generator)
    first = next(iter(tensors.values()))
    result = first.new_empty(checks.common_shape(**tensors), dtype=dtype, device=device)
    if isinstance(std, Tensor):
        checks.require(checks.all_true(std >= 0), "std cannot be negative", std=std)
        result.normal_(generator=generator).mul_(std.detach())
    else:
        result.normal_(0, std, generator=generator)
    return result.add_(mean.detach() if isinstance(mean, Tensor) else mean)


@op(out=True)
def multinomial(
    input: Tensor,
    num_samples: int,
    replacement: bool = False,
    *,
    generator: Generator | None = None,
) -> Tensor:
    """Indices sampled from each row, with probabilities in proportion to its weights."""
    checks.require_kind(FLOATS, input=input)
    checks.require_rank((1, 2), input=input)
    count, weights = integer(num_samples, "num_samples"), input.detach()
    checks.require(count > 0, "num_samples must be positive", num_samples=count)
    valid = checks.all_true(weights.isfinite() & (weights >= 0))
    checks.require(valid, "a weight is negative, infinite or NaN", input=input)
    needed = 1 if replacement else count
    enough = checks.all_true((weights > 0).sum(-1) >= needed)
    checks.require(enough, f"each row needs {needed} or more positive weights", input=input)
    if count == 1 or not replacement:
        noise = weights.new_empty(weights.shape, dtype=dtypes.arithmetic_type(input.dtype))
        scores = (weights / noise.exponential_(generator=generator)).where(weights > 0, -1)
        return scores.topk(count).indices  # type: ignore[no-any-return]
    cdf = weights.double().cumsum(-1)
    draws = cdf.new_empty((*weights.shape[:-1], count)).uniform_(generator=generator)
    return searchsorted(cdf / cdf[..., -1:], draws, right=True)
