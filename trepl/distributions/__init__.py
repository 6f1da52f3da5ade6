"""Probability distributions over tensors."""

from trepl.distributions.bernoulli import Bernoulli
from trepl.distributions.categorical import Categorical
from trepl.distributions.distribution import Distribution
from trepl.distributions.independent import Independent
from trepl.distributions.kl import kl_divergence, register_kl
from trepl.distributions.multivariate_normal import MultivariateNormal
from trepl.distributions.normal import Normal
from trepl.distributions.uniform import Uniform
from trepl.engine.unsupported import module_getattr

__all__ = [
    "Bernoulli",
    "Categorical",
    "Distribution",
    "Independent",
    "MultivariateNormal",
    "Normal",
    "Uniform",
    "kl_divergence",
    "register_kl",
]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)
