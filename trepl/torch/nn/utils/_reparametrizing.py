"""Weights that are worked out from other parameters before each call."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, TypeVar

from trepl.core.errors import TensorValueError
from trepl.engine.dispatch.registry import unlisted
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text
from trepl.torch.nn.modules.module import Module
from trepl.torch.nn.parameter import Buffer, Parameter
from trepl.torch.nn.utils._weight_norms import (
    as_matrix,
    improve,
    norms,
    output_dim,
    random_vectors,
    spectrally_scaled,
    with_lengths,
)

M = TypeVar("M", bound=Module)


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
            f"the weight is not reparametrised in this way: {arg_text(name=name)}"
        )


@dataclass
class _WeightNorm(_Rule):
    suffixes = ("_g", "_v")
    dim: int | None

    def weight(self, sources: list[Tensor], training: bool) -> Tensor:
        lengths, direction = sources
        return with_lengths(direction, lengths, self.dim)


@dataclass
class _SpectralNorm(_Rule):
    suffixes = ("_orig", "_u", "_v")
    dim: int
    iterations: int
    eps: float

    def weight(self, sources: list[Tensor], training: bool) -> Tensor:
        original, left, right = sources
        if training:
            improve(as_matrix(original, self.dim).t(), right, left, self.iterations, self.eps)
        return spectrally_scaled(original, self.dim, left, right)


@unlisted()
def weight_norm(module: M, name: str = "weight", dim: int | None = 0) -> M:
    """Learn a weight's length and direction apart, as `weight_g` and `weight_v`."""
    weight = module.get_parameter(name)
    sources = Parameter(norms(weight, dim)), Parameter(weight)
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
    dim = output_dim(module, dim)
    weight, rule = module.get_parameter(name), _SpectralNorm(name, dim, n_power_iterations, eps)
    vectors = map(Buffer, random_vectors(as_matrix(weight, dim), eps))
    return rule.install(module, weight, weight, *vectors)


@unlisted()
def remove_spectral_norm(module: M, name: str = "weight") -> M:
    """Make the weight a plain parameter again."""
    return _SpectralNorm.remove(module, name)
