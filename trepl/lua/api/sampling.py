"""Random numbers. On the CPU they are Torch7's own: drawn as doubles, row by row, then cast."""

import math
from typing import Any

import trepl as torch
from trepl.core import dtypes
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.lua.api import memory
from trepl.lua.api.parameters import require_exact_indices
from trepl.lua.api.signatures import CONSTRUCTORS, Function, define
from trepl.lua.api.types import DOUBLE, Generator, Type, defaults

# Each distribution fills or replaces a contiguous tensor of floats, given a generator or None.


def _uniform(out: Tensor, generator: Any, a: float = 0, b: float = 1) -> Tensor:
    uniforms = out.uniform_(generator=generator)
    return uniforms if (a, b) == (0, 1) else uniforms.mul_(b - a).add_(a)


def _normal(out: Tensor, generator: Any, mean: float = 0, std: float = 1) -> Tensor:
    checks.require(std > 0, "the standard deviation must be positive", std=std)
    return out.normal_(mean, std, generator=generator)


def _exponential(out: Tensor, generator: Any, rate: float) -> Tensor:
    checks.require(rate > 0, "the rate must be positive", rate=rate)
    return (1 - _uniform(out, generator)).log_().mul_(-1 / rate)


def _cauchy(out: Tensor, generator: Any, median: float, sigma: float) -> Tensor:
    return _uniform(out, generator).sub_(0.5).mul_(math.pi).tan_().mul_(sigma).add_(median)


def _geometric(out: Tensor, generator: Any, p: float) -> Tensor:
    checks.require(0 < p < 1, "expected a probability above 0 and below 1", p=p)
    failure = 1 - p if out.is_cuda else p  # To torch, p is a failure's. To cutorch, a success's.
    return (1 - _uniform(out, generator)).log_().div_(math.log(failure)).trunc_().add_(1)


def _bernoulli(out: Tensor, generator: Any, p: Any) -> Tensor:
    if isinstance(p, Tensor):
        p = memory.reshape_like(out, p).to(out.device)
    valid = ((p >= 0) & (p <= 1)).all() if isinstance(p, Tensor) else 0 <= p <= 1
    checks.require(valid, "a probability must lie in [0, 1]", p=p)
    return _uniform(out, generator).le_(p)


def _integers(out: Tensor, generator: Any, low: int = 0, high: int = 2**32 - 1) -> Tensor:
    checks.require(low <= high, "the range is empty", low=low, high=high)
    return torch.randint(low, high + 1, out.shape, generator=generator, device=out.device)


def _sample_buffer(like: Tensor) -> Tensor:
    is_cuda_float = like.is_cuda and like.dtype is dtypes.float32
    return like.new_empty(like.shape, dtype=like.dtype if is_cuda_float else dtypes.float64)


def _in_place_sampler(draw: Function, rounds: bool) -> Function:
    def fill(tensor: Tensor, generator: Any, *parameters: Any) -> Tensor:
        if rounds and tensor.dtype is dtypes.float32:  # Torch7 takes them in the tensor's type.
            parameters = tuple(torch.tensor(parameters, dtype=dtypes.float32).tolist())
        return tensor.copy_(draw(_sample_buffer(tensor), generator, *parameters))

    return fill


def _with_default_generator(run: Function) -> Function:
    return lambda generator, *given: run(generator or defaults.generator, *given)


def _scalar_sampler(draw: Function) -> Function:
    if draw is _uniform:
        return _with_default_generator(Generator.uniform)
    return _with_default_generator(lambda *given: draw(DOUBLE.empty(()), *given))


_DISTRIBUTIONS: dict[str, dict[str, Function]] = {
    "uniform": {"[a=0] [b=1]": _uniform},
    "normal": {"[mean=0] [std=1]": _normal},
    "logNormal": {"[mean=1] [std=2]": lambda *given: _normal(*given).exp_()},
    "cauchy": {"[a=0] [b=1]": _cauchy},
    "exponential": {"[lambda=1]": _exponential},
    "geometric": {"p": _geometric},
    "bernoulli": {"[p=0.5]": _bernoulli, "other": _bernoulli},
    "random": {
        "low high": _integers,
        "high": lambda out, generator, high: _integers(out, generator, 1, high),
        "": _integers,
    },
}
for _name, _signatures in _DISTRIBUTIONS.items():
    _rounds = _name not in ("geometric", "bernoulli", "random")
    _methods, _scalars = {}, {}
    for _text, _draw in _signatures.items():
        _methods[f"self [gen] {_text}"] = _in_place_sampler(_draw, _rounds)
        if _text != "other":
            _scalars[f"[gen] {_text}"] = _scalar_sampler(_draw)
    define(_name, _methods | _scalars)


def _factory(draw: Function) -> Function:
    return lambda kind, gen, shape: draw(_sample_buffer(kind.empty(shape)), gen).to(kind.dtype)


def _permutation(kind: Type, generator: Any, count: int) -> Tensor:
    checks.require(count > 0, "expected a positive count", n=count)
    require_exact_indices(kind.empty(), count)
    return (torch.randperm(count, generator=generator, device=kind.device) + 1).to(kind.dtype)


def _multinomial(generator: Any, weights: Tensor, count: int, replacement: bool) -> Tensor:
    """Each draw finds a uniform number among the running sums of the weights."""
    checks.require_rank((1, 2), tensor=weights)
    checks.require(count > 0, "expected a positive count", n=count)
    rows = weights.reshape(-1, weights.size(-1)).to(dtypes.float64, copy=True)
    enough = (rows > 0).sum(1) >= (1 if replacement else count)
    valid = enough.all() & ((rows >= 0) & rows.isfinite()).all()
    rule = "expected finite weights, none negative, and enough of them positive"
    checks.require(valid, rule, tensor=weights, n=count)
    uniforms = _uniform(rows.new_empty(len(rows), count), generator)
    drawn = []
    for column in [uniforms] if replacement else uniforms.split(1, 1):
        sums = rows.cumsum(1)
        drawn.append(torch.searchsorted(sums / sums[:, -1:], column.clamp_min(1e-300)))
        if not replacement:
            rows.scatter_(1, drawn[-1], 0)
    return torch.cat(drawn, 1).reshape(*weights.shape[:-1], count)


define("rand", {"[res] type [gen] sizes": _factory(_uniform)}, updates=True, floats=True)
define("randn", {"[res] type [gen] sizes": _factory(_normal)}, updates=True, floats=True)
define("randperm", {"[res] type [gen] n": _permutation}, updates=True)
define("multinomial", {"[indices] [gen] tensor n [replacement=False]": _multinomial}, floats=True)


def _seed(generator: Generator, seed: int) -> tuple[()]:
    generator.manual_seed(seed)
    return ()


def _set_state(generator: Generator, state: Tensor) -> Tensor:
    generator.set_state(state)
    return state


def _get_state(generator: Generator, result: Tensor | None) -> Tensor:
    return generator.get_state() if result is None else memory.store(result, generator.get_state())


_GENERATOR_FUNCTIONS: dict[str, tuple[str, Function]] = {
    "manualSeed": ("[gen] seed", _seed),
    "seed": ("[gen]", Generator.seed),
    "initialSeed": ("[gen]", Generator.initial_seed),
    "getRNGState": ("[gen] [state]", _get_state),
    "setRNGState": ("[gen] state", _set_state),
}
for _name, (_text, _run) in _GENERATOR_FUNCTIONS.items():
    define(_name, {_text: _with_default_generator(_run)}, method=False)
CONSTRUCTORS["Generator"] = lambda *_: Generator()
