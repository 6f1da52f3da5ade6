import copy

import pytest
import torch

import trepl
from tests.oracle import DTYPES, assert_same

FLOATS = DTYPES[-4:]


def both(code, seed=101, **names):
    """What the code gives after seeding, and the next draw: the stream must have moved alike."""
    results = []
    for module in (trepl, torch):
        module.manual_seed(seed)
        dtypes = {key: getattr(module, name) for key, name in names.items()}
        results.append((eval(code, {"torch": module, **dtypes}), module.rand(2)))
    return results


@pytest.mark.parametrize(
    "code",
    [
        "torch.randint(257, (70000,))",
        "torch.randint(-2**40, 2**40, (9,))",
        "torch.randint(0, 2**28 - 1, (9,)), torch.randint(0, 2**28, (9,))",
        "torch.randperm(1), torch.randperm(50)",
        "torch.randperm(70000)",
        "torch.empty(9).long().random_(-2**63, None), torch.empty(9).int().random_(5, None)",
        "torch.empty(3, 4).t().uniform_()",
        "torch.empty(500).uniform_(-0.3, 0.7)",
        "torch.empty(4, 6)[:, ::2].random_(10)",
        "torch.empty(20).bernoulli_(0.3), torch.bernoulli(torch.rand(20))",
        "torch.multinomial(torch.rand(3, 9), 1), torch.multinomial(torch.rand(9), 4)",
        "torch.multinomial(torch.rand(3, 9), 20, replacement=True)",
        "torch.nn.functional.dropout(torch.ones(30), 0.25)",
        "list(torch.nn.Linear(7, 5).parameters())",
        "torch.rand(3, generator=torch.Generator()), torch.rand(3, generator=torch.Generator().manual_seed(-1))",
    ],
)
def test_streams_are_pytorchs_exactly(code):
    assert_same(*both(code), exact=True)


@pytest.mark.parametrize("dtype", DTYPES)
def test_whole_numbers_of_every_dtype(dtype):
    assert_same(
        *both("torch.empty(40, dtype=T).random_(), torch.randint(2, (9,), dtype=T)", T=dtype),
        exact=True,
    )


@pytest.mark.parametrize("dtype", FLOATS)
def test_uniforms_of_every_dtype(dtype):
    assert_same(*both("torch.rand(70000, dtype=T)", T=dtype), exact=True)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    "code",
    [
        "[torch.randn(n, dtype=T) for n in (1, 3, 15, 16, 17, 2, 70001, 5)]",
        "torch.empty(5, 8, dtype=T).t().normal_(2, 3)",
        "torch.normal(torch.zeros(20, dtype=T), torch.full((20,), 2, dtype=T))",
        "torch.empty(20, dtype=T).exponential_(2)",
    ],
)
def test_normals_follow_pytorchs(code, dtype):
    assert_same(*both(code, T=dtype))


def test_a_state_replays(device):
    generator = trepl.Generator(device).manual_seed(5)
    trepl.randn(3, generator=generator, device=device)
    state, twin = generator.get_state(), copy.deepcopy(generator)
    first = trepl.randn(5, generator=generator, device=device)
    assert not first.equal(trepl.randn(5, generator=generator, device=device))
    assert first.equal(trepl.randn(5, generator=generator.set_state(state), device=device))
    assert first.equal(trepl.randn(5, generator=twin, device=device))
    with pytest.raises(ValueError, match="set_state"):
        generator.set_state(state[:-1])


@pytest.mark.parametrize("drawn", [0, 3, 624])
@pytest.mark.parametrize(("source", "target"), [(torch, trepl), (trepl, torch)])
def test_a_state_resumes_in_the_other_library(source, target, drawn):
    source.manual_seed(5)
    source.randn(drawn)
    target.set_rng_state(target.tensor(source.get_rng_state().numpy()))
    assert target.initial_seed() == 5
    assert target.randn(3).tolist() == pytest.approx(source.randn(3).tolist())
    assert target.rand(700).tolist() == source.rand(700).tolist()


def test_one_seed_serves_every_device(device):
    trepl.manual_seed(1)
    first = trepl.rand(8, device=device)
    trepl.manual_seed(1)
    assert first.equal(trepl.rand(8, device=device))
    with pytest.raises(trepl.TensorTypeError, match="rand: expected a Generator on cuda"):
        trepl.rand(2, device="cuda", generator=trepl.Generator())


def test_distributions(device):
    trepl.manual_seed(0)
    normal = trepl.empty(2, 20000, device=device).t().normal_(2, 3)
    assert (normal.mean().item(), normal.std().item()) == pytest.approx((2, 3), abs=0.05)
    draws = trepl.multinomial(trepl.tensor([1.0, 0, 3], device=device), 20000, replacement=True)
    assert (draws.bincount() / 20000).tolist() == pytest.approx([0.25, 0, 0.75], abs=0.01)
    assert sorted(trepl.randperm(300, device=device).tolist()) == list(range(300))
