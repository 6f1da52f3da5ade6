"""The Kullback-Leibler divergence between two distributions."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

from trepl.distributions.categorical import Categorical
from trepl.distributions.distribution import Distribution
from trepl.distributions.normal import Normal
from trepl.engine.tensor import Tensor

Rule = TypeVar("Rule", bound=Callable[[Any, Any], Tensor])

_rules: dict[tuple[type, type], Callable[[Any, Any], Tensor]] = {}


def register_kl(type_p: type, type_q: type) -> Callable[[Rule], Rule]:
    """Decorate the function that `kl_divergence` should use for these classes and their heirs."""

    def register(rule: Rule) -> Rule:
        _rules[type_p, type_q] = rule
        return rule

    return register


def kl_divergence(p: Distribution, q: Distribution) -> Tensor:
    """KL(p || q), for each distribution of the batch."""
    for type_p in type(p).__mro__:
        for type_q in type(q).__mro__:
            if rule := _rules.get((type_p, type_q)):
                return rule(p, q)
    pair = f"p is {type(p).__name__}, q is {type(q).__name__}"
    raise NotImplementedError(f"kl_divergence: no rule is registered for the pair: {pair}")


@register_kl(Normal, Normal)
def _between_normals(p: Normal, q: Normal) -> Tensor:
    ratio, distance = p.scale / q.scale, (p.loc - q.loc) / q.scale
    return 0.5 * (ratio.square() + distance.square() - 1) - ratio.log()


@register_kl(Categorical, Categorical)
def _between_categoricals(p: Categorical, q: Categorical) -> Tensor:
    # Masked before the product, so that an impossible class sends no NaN into the gradient.
    gaps = (p.logits - q.logits).where((p.probs > 0) & (q.probs > 0), 0)
    return (p.probs * gaps).masked_fill((p.probs > 0) & (q.probs == 0), math.inf).sum(-1)
