"""Weights that are worked out from other parameters before each call."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, TypeVar

from trepl.core.errors import TensorValueError
from trepl.engine import checks
from trepl.engine.describe import culprits
from trepl.engine.grad_mode import no_grad
from trepl.engine.registry import unlisted
from trepl.engine.tensor import Tensor
from trepl.nn.functional import normalize
from trepl.nn.modules.module import Module
from trepl.nn.parameter import Buffer, Parameter

M = TypeVar("M", bound=Module)


def _norms(weight: Tensor, dim: int | None) -> Tensor:
    """The norm of each slice along `dim`. As in PyTorch, -1 means the whole, as None does."""
    if dim is None or dim == -1:
        return weight.norm()
    others = [each for each in range(weight.ndim) if each != checks.wrap_dim(dim, weight)]
    return weight.norm(2, others, keepdim=True) if others else weight.abs()


@dataclass
class _Rule:
    """A forward pre-hook that sets the attribute `name` from those with `suffixes` after it."""

    suffixes: ClassVar[tuple[str, ...]]
    name: str

    def weight(self, sources: list[Tensor], training: bool) -> Tensor:
        raise NotImplementedError

    def sources(self, module: Module) -> list[Tensor]:
        return [getattr(module, self.name + suffix) for suffix in self.suffixes]

    def __call__(self, module: Module, args: object) -> None:
        setattr(module, self.name, self.weight(self.sources(module), module.training))

    def install(self, module: M, start: Tensor, *sources: Tensor) -> M:
        delattr(module, self.name)
        setattr(module, self.name, start.detach())
        for suffix, source in zip(self.suffixes, sources, strict=True):
            setattr(module, self.name + suffix, source)
        module.register_forward_pre_hook(self)
        return module

    @classmethod
    def remove(cls, module: M, name: str) -> M:
        for key, entry in module._forward_pre_hooks.items():
            if isinstance(rule := entry.hook, cls) and rule.name == name:
                weight = rule.weight(rule.sources(module), training=False)
                for suffix in ("", *cls.suffixes):
                    delattr(module, name + suffix)
                module.register_parameter(name, Parameter(weight))
                del module._forward_pre_hooks[key]
                return module
        raise TensorValueError(
            f"the weight is not reparametrised in this way: {culprits(name=name)}"
        )


@dataclass
class _WeightNorm(_Rule):
    suffixes = ("_g", "_v")
    dim: int | None

    def weight(self, sources: list[Tensor], training: bool) -> Tensor:
        length, direction = sources
        return direction * (length / _norms(direction, self.dim))


@dataclass
class _SpectralNorm(_Rule):
    suffixes = ("_orig", "_u", "_v")
    dim: int
    iterations: int
    eps: float

    def matrix(self, weight: Tensor) -> Tensor:
        return weight.movedim(self.dim, 0).reshape(weight.size(self.dim), -1)

    def weight(self, sources: list[Tensor], training: bool) -> Tensor:
        original, left, right = sources
        matrix = self.matrix(original)
        with no_grad():
            for _ in range(self.iterations if training else 0):
                right.copy_(normalize(matrix.t() @ left, dim=0, eps=self.eps))
                left.copy_(normalize(matrix @ right, dim=0, eps=self.eps))
        # Copies, since another call may come before backward.
        return original / (left.clone() @ (matrix @ right.clone()))


@unlisted()
def weight_norm(module: M, name: str = "weight", dim: int | None = 0) -> M:
    """Learn a weight's length and direction apart, as `weight_g` and `weight_v`."""
    weight = module.get_parameter(name)
    sources = Parameter(_norms(weight, dim)), Parameter(weight)
    return _WeightNorm(name, dim).install(module, weight, *sources)


@unlisted()
def remove_weight_norm(module: M, name: str = "weight") -> M:
    """Make the weight a plain parameter again."""
    return _WeightNorm.remove(module, name)


@unlisted()
def spectral_norm(
    module: M,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> M:
    """Divide a weight by its greatest singular value, whose estimate improves in training."""
    checks.require(
        n_power_iterations > 0, "expected 1 or more", n_power_iterations=n_power_iterations
    )
    dim = int(getattr(module, "transposed", False)) if dim is None else dim
    weight, rule = module.get_parameter(name), _SpectralNorm(name, dim, n_power_iterations, eps)
    vectors = [
        Buffer(normalize(weight.new_empty(size).normal_(), dim=0, eps=eps))
        for size in rule.matrix(weight).shape
    ]
    return rule.install(module, weight, weight, *vectors)


@unlisted()
def remove_spectral_norm(module: M, name: str = "weight") -> M:
    """Make the weight a plain parameter again."""
    return _SpectralNorm.remove(module, name)
