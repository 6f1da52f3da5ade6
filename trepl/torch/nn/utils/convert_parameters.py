"""Parameters as one vector."""

from __future__ import annotations

from collections.abc import Iterable

from trepl.engine.dispatch.registry import unlisted
from trepl.engine.functions import cat
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor


@unlisted()
def parameters_to_vector(parameters: Iterable[Tensor]) -> Tensor:
    """The parameters, flattened and concatenated."""
    named = checks.tensor_list(list(parameters), "parameters")
    checks.same_device(**named)
    return cat([each.flatten() for each in named.values()])


@unlisted()
def vector_to_parameters(vec: Tensor, parameters: Iterable[Tensor]) -> None:
    """Make each parameter a view of its part of `vec`."""
    tensors = list(parameters)
    counts = [each.numel() for each in tensors]
    if vec._view.shape != (sum(counts),):
        raise checks.size_mismatch(f"the parameters have {sum(counts)} elements", vec=vec)
    for parameter, part in zip(tensors, vec.detach().split(counts), strict=True):
        parameter.data = part.view_as(parameter)
