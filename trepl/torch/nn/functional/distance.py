"""Distance and similarity between vectors."""

from __future__ import annotations

from trepl.engine.dispatch.registry import unlisted
from trepl.engine.functions import result_type
from trepl.engine.rules import checks
from trepl.engine.rules.precision import in_float32
from trepl.engine.tensor import Tensor


@unlisted()
@in_float32
def pairwise_distance(
    x1: Tensor, x2: Tensor, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False
) -> Tensor:
    """The p-norm of x1 - x2 + eps along the last dimension."""
    checks.common_shape(x1=x1, x2=x2)
    checks.refuse_wide_unsigned(x1=x1, x2=x2)
    return (x1 - x2 + eps).norm(p, -1, keepdim=keepdim)


@unlisted()
@in_float32
def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    """The cosine of the angle between the vectors along `dim`."""
    shape = checks.common_shape(x1=x1, x2=x2)
    common = result_type(x1, x2)

    def unit(vectors: Tensor) -> Tensor:
        vectors = vectors.to(common).expand(shape)
        norms = vectors.norm(2, dim, keepdim=True)
        # As in PyTorch, the gradient passes through the clamp at `eps`.
        return vectors / (norms + (norms.clamp_min(eps) - norms).detach())

    return (unit(x1) * unit(x2)).sum(dim)
