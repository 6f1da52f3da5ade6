"""Probability distributions over tensors."""

from typing import TYPE_CHECKING

from trepl.engine.tensor.unsupported import module_getattr as _module_getattr
from trepl.torch.distributions.bernoulli import Bernoulli as Bernoulli
from trepl.torch.distributions.categorical import Categorical as Categorical
from trepl.torch.distributions.dirichlet import Beta as Beta, Dirichlet as Dirichlet
from trepl.torch.distributions.distribution import Distribution as Distribution
from trepl.torch.distributions.independent import Independent as Independent
from trepl.torch.distributions.kl import kl_divergence as kl_divergence, register_kl as register_kl
from trepl.torch.distributions.multivariate_normal import MultivariateNormal as MultivariateNormal
from trepl.torch.distributions.normal import Normal as Normal
from trepl.torch.distributions.uniform import Uniform as Uniform

if not TYPE_CHECKING:  # Type checkers read `x as x`, and cannot read a computed list.
    __all__ = [name for name, each in vars().items() if callable(each) and name[0] != "_"]
    __dir__ = __all__.copy
__getattr__ = _module_getattr(__name__)
