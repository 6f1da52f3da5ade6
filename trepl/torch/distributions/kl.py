"""The Kullback-Leibler divergence between two distributions."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

from trepl.core.errors import errors_from
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.torch.distributions.bernoulli import Bernoulli
from trepl.torch.distributions.categorical import Categorical
from trepl.torch.distributions.dirichlet import Beta, Dirichlet
from trepl.torch.distributions.distribution import Distribution
from trepl.torch.distributions.independent import Independent
from trepl.torch.distributions.multivariate_normal import MultivariateNormal
from trepl.torch.distributions.normal import Normal
from trepl.torch.distributions.uniform import Uniform

Rule = TypeVar("Rule", bound=Callable[[Any, Any], Tensor])

_registry: dict[tuple[type, type], Callable[[Any, Any], Tensor]] = {}


def register_kl(type_p: type, type_q: type) -> Callable[[Rule], Rule]:
    """Decorate the function that `kl_divergence` should use for these classes and subclasses."""

    def register(rule: Rule) -> Rule:
        _registry[type_p, type_q] = rule
        return rule

    return register


def kl_divergence(p: Distribution, q: Distribution) -> Tensor:
    """KL(p || q), for each distribution of the batch."""
    for type_p in type(p).__mro__:
        for type_q in type(q).__mro__:
            if rule := _registry.get((type_p, type_q)):
                return rule(p, q)
    pair = f"p is {type(p).__name__}, q is {type(q).__name__}"
    raise NotImplementedError(f"kl_divergence: no rule is registered for the pair: {pair}")


@register_kl(Normal, Normal)
def _kl_normal(p: Normal, q: Normal) -> Tensor:
    ratio, distance = p.scale / q.scale, (p.loc - q.loc) / q.scale
    return 0.5 * (ratio.square() + distance.square() - 1) - ratio.log()


@register_kl(Categorical, Categorical)
def _kl_categorical(p: Categorical, q: Categorical) -> Tensor:
    # Masked before the product, so that an impossible class sends no NaN into the gradient.
    gaps = (p.logits - q.logits).where((p.probs > 0) & (q.probs > 0), 0)
    return (p.probs * gaps).masked_fill((p.probs > 0) & (q.probs == 0), math.inf).sum(-1)


@register_kl(Bernoulli, Bernoulli)
def _kl_bernoulli(p: Bernoulli, q: Bernoulli) -> Tensor:
    divergence = -q._expected_log_prob(p.probs) - p.entropy()
    impossible = ((q.probs == 0) & (p.probs > 0)) | ((q.probs == 1) & (p.probs < 1))
    return divergence.masked_fill(impossible, math.inf)


@register_kl(Uniform, Uniform)
def _kl_uniform(p: Uniform, q: Uniform) -> Tensor:
    return (q.entropy() - p.entropy()).masked_fill((p.low < q.low) | (p.high > q.high), math.inf)


@register_kl(Dirichlet, Dirichlet)
def _kl_dirichlet(p: Dirichlet, q: Dirichlet) -> Tensor:
    gaps = ((p.concentration - q.concentration) * p._mean_logs()).sum(-1)
    return gaps + q._log_normalizer() - p._log_normalizer()


@register_kl(Beta, Beta)
def _kl_beta(p: Beta, q: Beta) -> Tensor:
    return _kl_dirichlet(p._dirichlet, q._dirichlet)


@register_kl(Independent, Independent)
def _kl_independent(p: Independent, q: Independent) -> Tensor:
    with errors_from("kl_divergence"):
        alike = p.reinterpreted_batch_ndims == q.reinterpreted_batch_ndims
        checks.require_size(alike, "the events' dimensions differ", p=p, q=q)
    return p._sum_event_dims(kl_divergence(p.base_dist, q.base_dist))


@register_kl(MultivariateNormal, MultivariateNormal)
def _kl_multivariate_normal(p: MultivariateNormal, q: MultivariateNormal) -> Tensor:
    with errors_from("kl_divergence"):
        checks.require_size(p.event_shape == q.event_shape, "the events' sizes differ", p=p, q=q)
    spread = q._squared_mahalanobis(p._factor.mT).sum(-1)
    return spread / 2 - q.log_prob(p.loc) - p.entropy()
