import math

import pytest

import trepl
from tests.oracle import agree
from trepl import nn


def with_gradients(library, device="cpu"):
    library.manual_seed(0)
    layer = library.nn.Linear(3, 2).to(device)
    layer.unused = library.nn.Parameter(library.ones(1))
    layer(library.randn(4, 3).to(device)).square().sum().backward()
    return layer


@pytest.mark.parametrize(("limit", "order"), [(0.5, 2), (1e3, 2), (0.5, "inf"), (0.5, 1)])
def test_clipping_the_norm(limit, order, device):
    def program(library, place):
        layer = with_gradients(library, place)
        total = library.nn.utils.clip_grad_norm_(layer.parameters(), limit, order)
        return total, [each.grad for each in layer.parameters()]

    agree(program, device)


def test_clipping_values():
    def program(library, place):
        layer = with_gradients(library)
        library.nn.utils.clip_grad_value_(layer.weight, 0.3)
        return layer.weight.grad, layer.bias.grad

    agree(program, "cpu")


def test_a_non_finite_norm_can_be_refused_before_any_change():
    layer = with_gradients(trepl)
    layer.bias.grad[0], before = math.nan, layer.weight.grad.clone()
    with pytest.raises(RuntimeError, match="clip_grad_norm_: the total norm is non-finite"):
        nn.utils.clip_grad_norm_(layer.parameters(), 1, error_if_nonfinite=True)
    assert layer.weight.grad.equal(before)


def test_a_used_up_generator_is_pointed_out():
    with pytest.warns(UserWarning, match="nothing is clipped") as caught:
        assert nn.utils.clip_grad_norm_(iter([]), 1) == 0
    assert caught[0].filename == __file__


def test_a_vector_becomes_the_parameters():
    layer = nn.Linear(2, 2)
    nn.utils.vector_to_parameters(trepl.arange(6.0), layer.parameters())
    with pytest.raises(trepl.SizeError, match="the parameters have 6 elements"):
        nn.utils.vector_to_parameters(trepl.zeros(5), layer.parameters())
    assert [each.tolist() for each in layer.parameters()] == [[[0, 1], [2, 3]], [4, 5]]


def test_a_sparse_initialisation_draws_only_from_its_generator():
    def weights():
        generator = trepl.Generator().manual_seed(1)
        return trepl.nn.init.sparse_(trepl.empty(20, 5), 0.5, generator=generator)

    before = trepl.get_rng_state()
    assert weights().equal(weights())
    assert trepl.get_rng_state().equal(before)
