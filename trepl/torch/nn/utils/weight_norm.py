"""Weight normalisation as a forward pre-hook. parametrizations.py shares the arithmetic."""

from __future__ import annotations

from dataclasses import dataclass

from trepl.engine.dispatch.registry import unlisted
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.torch.nn.modules.module import ModuleT
from trepl.torch.nn.parameter import Parameter
from trepl.torch.nn.utils._reparametrization import ReparametrizationHook


def norm_except_dim(weight: Tensor, dim: int | None) -> Tensor:
    """The norm of each slice along `dim`. As in PyTorch, -1 means the whole, as None does."""
    if dim is None or dim == -1:
        return weight.norm()
    others = [each for each in range(weight.ndim) if each != checks.wrap_dim(dim, weight)]
    return weight.norm(2, others, keepdim=True) if others else weight.abs()


def scale_to_norm(direction: Tensor, magnitude: Tensor, dim: int | None) -> Tensor:
    return direction * (magnitude / norm_except_dim(direction, dim))


@dataclass
class WeightNorm(ReparametrizationHook):
    suffixes = ("_g", "_v")
    dim: int | None

    def compute_weight(self, sources: list[Tensor], training: bool) -> Tensor:
        magnitude, direction = sources
        return scale_to_norm(direction, magnitude, self.dim)


@unlisted()
def weight_norm(module: ModuleT, name: str = "weight", dim: int | None = 0) -> ModuleT:
    """Learn a weight's magnitude and direction separately, as `weight_g` and `weight_v`."""
    weight = module.get_parameter(name)
    sources = Parameter(norm_except_dim(weight, dim)), Parameter(weight)
    return WeightNorm(name, dim).apply(module, weight, *sources)


@unlisted()
def remove_weight_norm(module: ModuleT, name: str = "weight") -> ModuleT:
    """Make the weight a plain parameter again."""
    return WeightNorm.remove(module, name)
