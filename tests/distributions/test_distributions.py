import math

import pytest
import torch

import trepl
from tests.oracle import agree, assert_same
from trepl.distributions import Categorical, Normal, kl_divergence

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.slow)]


def gradients(lib, results, parameters):
    return results, lib.autograd.grad(sum(each.sum() for each in results), parameters)


@pytest.mark.parametrize("device", DEVICES)
def test_normal(device):
    def program(lib, device):
        lib.manual_seed(0)
        loc, scale = (each.to(device).requires_grad_() for each in (lib.randn(3), lib.rand(2, 1)))
        p, q = lib.distributions.Normal(loc, scale + 0.5), lib.distributions.Normal(loc[0], 2)
        value = lib.randn(4, 1, 1).to(device)
        results = [p.log_prob(value), p.cdf(value), p.entropy(), p.perplexity(), p.variance]
        results += [
            p.mean,
            p.stddev,
            p.expand([2, 2, 3]).mode,
            lib.distributions.kl_divergence(p, q),
        ]
        return gradients(lib, results, [loc, scale]), tuple(p.batch_shape), tuple(p.event_shape)

    agree(program, device)


def test_quantiles_far_into_the_tails():
    values = [0, 1e-300, 1e-20, 1e-3, 0.3, 0.5, 0.8, 1 - 1e-12, 1, 2]
    ours = trepl.tensor(values, dtype=trepl.float64, requires_grad=True)
    theirs = torch.tensor(values, dtype=torch.float64, requires_grad=True)
    quantiles, expected = Normal(0, 1).icdf(ours), torch.special.ndtri(theirs)
    assert_same(quantiles, expected)
    quantiles.sum().backward()
    expected.sum().backward()
    assert_same(ours.grad[1:-2], theirs.grad[1:-2])


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("given", ["probs", "logits"])
def test_categorical(device, given):
    def program(lib, device):
        lib.manual_seed(0)
        weights = lib.rand(2, 4).to(device).requires_grad_()
        p = lib.distributions.Categorical(**{given: weights})
        q = lib.distributions.Categorical(logits=weights[0] * 3)
        with lib.no_grad():
            p.log_prob(p.mode)
        results = [p.probs, p.logits, p.entropy(), p.log_prob(p.enumerate_support())]
        results += [p.expand([3, 2]).log_prob(lib.tensor(2.0, device=device))]
        results += [lib.distributions.kl_divergence(p, q)]
        return gradients(lib, results, weights), p.mode, p.mean, p.enumerate_support(False)

    agree(program, device)


def test_an_impossible_class():
    def program(lib, device):
        logits = lib.tensor([[0, -math.inf, 1], [0.0, 1, 2]])
        p, q = (lib.distributions.Categorical(logits=each) for each in (logits, logits.flip(0)))
        return p.entropy(), p.log_prob(lib.tensor(1)), lib.distributions.kl_divergence(p, q)

    agree(program, "cpu")
    logits = trepl.tensor([0, -math.inf, 1], requires_grad=True)
    kl_divergence(Categorical(logits=logits), Categorical(trepl.ones(3))).backward()
    assert logits.grad.isfinite().all()


@pytest.mark.parametrize("shape", [(), (5,), (7, 3)])
def test_a_seed_gives_pytorchs_samples(shape):
    def program(lib, device):
        lib.manual_seed(1)
        loc = lib.randn(2, requires_grad=True)
        normal = lib.distributions.Normal(loc, 3)
        others = [lib.distributions.Categorical(lib.rand(size)) for size in ([4], [2, 3, 4])]
        samples = [each.sample(shape) for each in (normal, lib.distributions.Normal(0, 1), *others)]
        samples.append(normal.rsample(shape))
        return samples, [each.requires_grad for each in samples]

    agree(program, "cpu")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("Normal(0, 0)", "Normal: scale must be positive"),
        ("Normal(ones(2) * nan, 1)", "loc has a NaN"),
        ("Normal(ones(2), ones(3))", "inconsistent tensor size"),
        ("Normal(0, 1).log_prob(0.5)", "expected a tensor: value is 0.5"),
        ("Normal(ones(2), 1).log_prob(ones(3))", "inconsistent tensor size"),
        ("Categorical()", "just one"),
        ("Categorical(ones(2), ones(2))", "just one"),
        ("Categorical(-ones(2))", "a weight is negative"),
        ("Categorical(0 * ones(2))", "a row is all 0"),
        ("Categorical(logits=ones(2) * nan)", "a row has a NaN"),
        ("Categorical(ones(2)).log_prob(ones(1) * 2)", "whole numbers from 0 to 1"),
        ("Categorical(ones(2)).log_prob(ones(1) / 2)", "whole numbers from 0 to 1"),
        ("Categorical(ones(2)).rsample()", "Categorical has no rsample"),
        ("kl_divergence(Normal(0, 1), Categorical(ones(2)))", "no rule is registered"),
    ],
)
def test_bad_arguments(source, message):
    with pytest.raises(RuntimeError, match=message):
        eval(source, globals() | {"ones": trepl.ones, "nan": math.nan})


def test_checks_can_be_skipped():
    assert Normal(1, 0, validate_args=False).sample() == 1
