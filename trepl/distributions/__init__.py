"""Probability distributions over tensors."""

from trepl.distributions.categorical import Categorical
from trepl.distributions.distribution import Distribution
from trepl.distributions.kl import kl_divergence, register_kl
from trepl.distributions.normal import Normal
from trepl.engine.unsupported import module_getattr

__all__ = ["Categorical", "Distribution", "Normal", "kl_divergence", "register_kl"]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)
