"""The arithmetic of weight and spectral normalisation, which come as hooks and parametrisations."""

from __future__ import annotations

from trepl.engine.autograd.grad_mode import no_grad
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.torch.nn.functional import normalize


def norms(weight: Tensor, dim: int | None) -> Tensor:
    """The norm of each slice along `dim`. As in PyTorch, -1 means the whole, as None does."""
    if dim is None or dim == -1:
        return weight.norm()
    others = [each for each in range(weight.ndim) if each != checks.wrap_dim(dim, weight)]
    return weight.norm(2, others, keepdim=True) if others else weight.abs()


def with_lengths(direction: Tensor, lengths: Tensor, dim: int | None) -> Tensor:
    return direction * (lengths / norms(direction, dim))


def output_dim(layer: object, dim: int | None) -> int:
    return int(getattr(layer, "transposed", False)) if dim is None else dim


def as_matrix(weight: Tensor, dim: int) -> Tensor:
    return weight.movedim(dim, 0).reshape(weight.size(dim), -1)


def random_vectors(matrix: Tensor, eps: float) -> list[Tensor]:
    """First guesses at the left and the right singular vector."""
    return [normalize(matrix.new_empty(size).normal_(), dim=0, eps=eps) for size in matrix.shape]


@no_grad()
def improve(matrix: Tensor, left: Tensor, right: Tensor, iterations: int, eps: float) -> None:
    """The power method, in place."""
    for _ in range(iterations):
        left.copy_(normalize(matrix.mv(right), dim=0, eps=eps))
        right.copy_(normalize(matrix.t().mv(left), dim=0, eps=eps))


def spectrally_scaled(weight: Tensor, dim: int, left: Tensor, right: Tensor) -> Tensor:
    # Copies, since another call may come before backward.
    return weight / left.clone().dot(as_matrix(weight, dim).mv(right.clone()))
