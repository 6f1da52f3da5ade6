"""Probability distributions over tensors."""

from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.distributions.bernoulli import Bernoulli
from trepl.torch.distributions.categorical import Categorical
from trepl.torch.distributions.distribution import Distribution
from trepl.torch.distributions.independent import Independent
from trepl.torch.distributions.kl import kl_divergence, register_kl
from trepl.torch.distributions.multivariate_normal import MultivariateNormal
from trepl.torch.distributions.normal import Normal
from trepl.torch.distributions.uniform import Uniform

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
