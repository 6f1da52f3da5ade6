"""Weight and spectral normalisation, as parametrisations."""

from __future__ import annotations

import functools
from typing import Any

from trepl.core.errors import TensorValueError
from trepl.engine.dispatch.registry import unlisted
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.nn.functional import normalize
from trepl.torch.nn.modules.module import Module, ModuleT
from trepl.torch.nn.utils.parametrize import is_parametrized, register_parametrization
from trepl.torch.nn.utils.spectral_norm import (
    as_matrix,
    divide_by_sigma,
    output_dim,
    power_iteration,
    random_vectors,
)
from trepl.torch.nn.utils.weight_norm import norm_except_dim, scale_to_norm

__all__ = ["spectral_norm", "weight_norm"]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)

_INITIAL_POWER_ITERATIONS = 15


class _WeightNorm(Module):
    def __init__(self, dim: int | None) -> None:
        super().__init__()
        self.dim = dim

    def forward(self, magnitude: Tensor, direction: Tensor) -> Tensor:
        return scale_to_norm(direction, magnitude, self.dim)

    def right_inverse(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        return norm_except_dim(weight, self.dim), weight


def _rename_older_keys(
    name: str, module: Module, state: dict[str, Any], prefix: str, *_: Any
) -> None:
    for number, key in enumerate((f"{prefix}{name}_g", f"{prefix}{name}_v")):
        if key in state:
            state[f"{prefix}parametrizations.{name}.original{number}"] = state.pop(key)


@unlisted()
def weight_norm(module: ModuleT, name: str = "weight", dim: int | None = 0) -> ModuleT:
    """Learn a weight's magnitude and direction separately.

    A state dict saved with `nn.utils.weight_norm` loads too.
    """
    rule = "it must be the tensor's first parametrisation"
    checks.require(not is_parametrized(module, name), rule, name=name)
    register_parametrization(module, name, _WeightNorm(dim), unsafe=True)
    module.register_load_state_dict_pre_hook(functools.partial(_rename_older_keys, name))
    return module


class _SpectralNorm(Module):
    def __init__(self, weight: Tensor, n_power_iterations: int, dim: int, eps: float) -> None:
        super().__init__()
        self.n_power_iterations, self.dim, self.eps = n_power_iterations, dim, eps
        if weight.ndim > 1:
            u, v = random_vectors(as_matrix(weight, dim), eps)
            self.register_buffer("_u", u)
            self.register_buffer("_v", v)
            power_iteration(as_matrix(weight, dim), u, v, _INITIAL_POWER_ITERATIONS, eps)

    def forward(self, weight: Tensor) -> Tensor:
        if weight.ndim == 1:
            return normalize(weight, dim=0, eps=self.eps)
        if self.training:
            matrix = as_matrix(weight, self.dim)
            power_iteration(matrix, self._u, self._v, self.n_power_iterations, self.eps)
        return divide_by_sigma(weight, self.dim, self._u, self._v)

    def right_inverse(self, weight: Tensor) -> Tensor:
        return weight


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
    weight = getattr(module, name, None)
    if not isinstance(weight, Tensor):
        raise TensorValueError(f"the module has no such tensor: {arg_text(name=name)}")
    parametrization = _SpectralNorm(weight, n_power_iterations, output_dim(module, dim), eps)
    return register_parametrization(module, name, parametrization)
