"""Spectral normalisation as a forward pre-hook. parametrizations.py shares the arithmetic."""

from __future__ import annotations

from dataclasses import dataclass

from trepl.engine.autograd.grad_mode import no_grad
from trepl.engine.dispatch.registry import unlisted
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.torch.nn.functional import normalize
from trepl.torch.nn.modules.module import ModuleT
from trepl.torch.nn.parameter import Buffer
from trepl.torch.nn.utils._reparametrization import ReparametrizationHook


def output_dim(layer: object, dim: int | None) -> int:
    """`dim`, or else the dimension of the weight that counts the layer's outputs."""
    return int(getattr(layer, "transposed", False)) if dim is None else dim


def as_matrix(weight: Tensor, dim: int) -> Tensor:
    return weight.movedim(dim, 0).reshape(weight.size(dim), -1)


def random_vectors(matrix: Tensor, eps: float) -> list[Tensor]:
    """First guesses at the left and the right singular vector."""
    return [normalize(matrix.new_empty(size).normal_(), dim=0, eps=eps) for size in matrix.shape]


@no_grad()
def power_iteration(matrix: Tensor, u: Tensor, v: Tensor, iterations: int, eps: float) -> None:
    """Refine the estimates of the leading singular vectors, in place."""
    for _ in range(iterations):
        u.copy_(normalize(matrix.mv(v), dim=0, eps=eps))
        v.copy_(normalize(matrix.t().mv(u), dim=0, eps=eps))


def divide_by_sigma(weight: Tensor, dim: int, u: Tensor, v: Tensor) -> Tensor:
    """The weight over u @ W @ v, the estimate of its greatest singular value."""
    # Copies, since another call may update u and v before backward.
    return weight / u.clone().dot(as_matrix(weight, dim).mv(v.clone()))


@dataclass
class SpectralNorm(ReparametrizationHook):
    suffixes = ("_orig", "_u", "_v")
    dim: int
    iterations: int
    eps: float

    def compute_weight(self, sources: list[Tensor], training: bool) -> Tensor:
        original, u, v = sources
        if training:
            power_iteration(as_matrix(original, self.dim).t(), v, u, self.iterations, self.eps)
        return divide_by_sigma(original, self.dim, u, v)


@unlisted()
def spectral_norm(
    module: ModuleT,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> ModuleT:
    """Divide a weight by its greatest singular value, whose estimate improves in training."""
    checks.require(
        n_power_iterations > 0, "expected 1 or more", n_power_iterations=n_power_iterations
    )
    dim = output_dim(module, dim)
    weight, hook = module.get_parameter(name), SpectralNorm(name, dim, n_power_iterations, eps)
    vectors = map(Buffer, random_vectors(as_matrix(weight, dim), eps))
    return hook.apply(module, weight, weight, *vectors)


@unlisted()
def remove_spectral_norm(module: ModuleT, name: str = "weight") -> ModuleT:
    """Make the weight a plain parameter again."""
    return SpectralNorm.remove(module, name)
