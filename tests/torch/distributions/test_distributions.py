import math

import pytest
import torch
from trepl.distributions import Categorical, Normal, kl_divergence

import trepl
from tests.oracle import agree, assert_same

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


FAMILIES = [
    "Bernoulli(shares)",
    "Bernoulli(logits=4 * shares - 2)",
    "Uniform(shares[0] - 1, 1 + shares * spread)",
    "Independent(Normal(shares, spread), 1)",
    "Independent(Bernoulli(shares), 2)",
    "MultivariateNormal(shares, shares.T @ shares + spread * eye)",
    "MultivariateNormal(shares[0], precision_matrix=(shares + spread).diag_embed())",
    "MultivariateNormal(shares, scale_tril=(shares.T @ shares + spread).tril())",
]


def family(lib, source, shares, spread=1):
    names = {"shares": shares, "spread": spread, "eye": lib.eye(3).to(shares)}
    return eval(source, vars(lib.distributions) | names)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("source", FAMILIES)
def test_other_families(source, device):
    def program(lib, device):
        lib.manual_seed(0)
        start = lib.rand(2, 3)
        on_cpu = family(lib, source, start)
        samples, shares = on_cpu.sample([4]), start.to(device).requires_grad_()
        p, q = family(lib, source, shares), family(lib, source, shares.square(), 2)
        value, wider = samples.to(device), p.expand([4, *p.batch_shape])
        results = [p.log_prob(value), wider.log_prob(value), p.entropy(), p.mean, wider.stddev]
        results.append(lib.distributions.kl_divergence(p, q))
        shapes = tuple(p.batch_shape), tuple(p.event_shape), p.has_rsample
        return samples, gradients(lib, results, shares), p.mode, shapes

    agree(program, device)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "source", ["Dirichlet(spread * 2 * shares)", "Beta(3 * shares, spread / 2)"]
)
def test_shares_of_a_whole(source, device):
    def program(lib, device):
        lib.manual_seed(0)
        start = lib.rand(4, 3)
        samples, shares = family(lib, source, start).sample([20]), start.to(device).requires_grad_()
        p, q = family(lib, source, shares), family(lib, source, shares.square(), 2)
        results = [p.expand([20, *p.batch_shape]).log_prob(samples.to(device)), p.entropy()]
        results += [p.mean, p.variance, lib.distributions.kl_divergence(p, q)]
        return samples, lib.rand(2), gradients(lib, results, shares), p.mode

    agree(program, device)


@pytest.mark.slow
def test_shares_drawn_on_the_gpu_follow_its_seed_and_the_distribution():
    p = trepl.distributions.Beta(trepl.tensor(0.5, device="cuda"), 2)
    trepl.manual_seed(0)
    first, second = p.sample([2000]), p.sample([2000])
    trepl.cuda.manual_seed(0)
    assert first.is_cuda and p.sample([2000]).equal(first) and not second.equal(first)
    assert (first.mean().item(), first.var().item()) == pytest.approx((0.2, 0.0457), rel=0.1)


def test_certain_coins():
    def program(lib, device):
        p = lib.distributions.Bernoulli(lib.tensor([0, 0, 1, 1, 0.5]))
        q = lib.distributions.Bernoulli(lib.tensor([0, 1, 0, 1, 1.0]))
        return p.log_prob(p.enumerate_support()), p.mode, lib.distributions.kl_divergence(p, q)

    agree(program, "cpu")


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
        ("Bernoulli(1.5)", r"Bernoulli: expected shares in .*: probs is 1.5"),
        ("Bernoulli(0.5).log_prob(ones(1) / 2)", "expected 0 or 1"),
        ("Uniform(1, 1)", "low must be below high"),
        ("Uniform(0, 1).log_prob(2 * ones(1))", "expected values from low to high"),
        ("Independent(Normal(0, 1), 1)", "Independent: expected 0 to 0"),
        ("MultivariateNormal(ones(2), ones(2))", "inconsistent tensor size"),
        ("MultivariateNormal(ones(2), ones(2, 2))", "positive.definite"),
        ("MultivariateNormal(ones(2), ones(2, 2).tril())", "expected a symmetric"),
        ("MultivariateNormal(ones(2), scale_tril=ones(2, 2))", "expected a lower triangle"),
        ("MultivariateNormal(ones(2), ones(2).diag()).log_prob(ones(1))", "inconsistent"),
        ("kl_divergence(Normal(0, 1), Categorical(ones(2)))", "no rule is registered"),
    ],
)
def test_bad_arguments(source, message):
    with pytest.raises(RuntimeError, match=message):
        eval(source, vars(trepl.distributions) | {"ones": trepl.ones, "nan": math.nan})


def test_checks_can_be_skipped():
    assert Normal(1, 0, validate_args=False).sample() == 1


def test_a_learnt_factor_stays_lower_triangular():
    def program(lib, device):
        factor = lib.tensor([[2.0, 0], [0.3, 1.1]], requires_grad=True)
        normal = lib.distributions.MultivariateNormal(lib.zeros(2), scale_tril=factor)
        with lib.autocast("cpu"):
            log_density = normal.log_prob(lib.tensor([10, 3.3]))
        return gradients(lib, [log_density], factor)

    agree(program, "cpu")


def test_bernoullis_log_prob_has_the_dtype_of_a_float_value():
    def program(lib, device):
        return lib.distributions.Bernoulli(logits=lib.zeros(2).half()).log_prob(lib.ones(2)).dtype

    assert str(program(trepl, "cpu")) == str(program(torch, "cpu"))
