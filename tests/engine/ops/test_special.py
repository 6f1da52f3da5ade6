"""Functions of floats over their whole range, where op_db has only a few tame samples."""

import math
import pickle

import numpy as np
import pytest
import torch

import trepl
import trepl.debug
from tests.oracle import agree

TINY = 10.0 ** -np.linspace(0.1, 307, 200)
EDGES = [0.0, -0.0, 1, -1, 0.5, 2, -2, math.inf, -math.inf, math.nan, 5e-324, 1e-40, 6e-8, 1.7e308]
PROBABILITIES = np.concatenate([TINY, 1 - TINY, np.linspace(0, 1, 101), EDGES[:-4]])
REALS = np.concatenate([np.linspace(-40, 40, 641) + 0.01, TINY, -TINY, 1 / TINY[:90], EDGES[:-4]])


@pytest.mark.parametrize(
    ("name", "points"),
    [
        ("erfinv", np.concatenate([PROBABILITIES, -PROBABILITIES])),
        ("ndtri", PROBABILITIES),
        ("log_ndtr", np.concatenate([REALS, -REALS])),
        ("digamma", REALS),
    ],
)
def test_special_functions_keep_their_digits(name, points, device):
    ours = getattr(trepl.special, name)(trepl.tensor(points, device=device)).cpu().numpy()
    theirs = getattr(torch.special, name)(torch.tensor(points)).numpy()
    np.testing.assert_allclose(ours, theirs, rtol=1e-11, atol=1e-305)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_the_bits_of_floats(dtype, device):
    def program(module, place):
        x = module.tensor(EDGES, dtype=module.float64, device=place).to(getattr(module, dtype))
        return x.nextafter(x[:, None]), x.frexp().mantissa, x[~x.isnan()].signbit()

    agree(program, device, exact=True)


def test_ldexp_undoes_frexp_even_where_the_power_overflows(device):
    x = trepl.tensor([*EDGES, *TINY], dtype=trepl.float64, device=device)
    mantissa, exponent = x.frexp()
    assert exponent.tolist() == [math.frexp(each)[1] for each in x.tolist()]
    np.testing.assert_array_equal(mantissa.ldexp(exponent).cpu().numpy(), x.cpu().numpy())


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int64"])
def test_divisors_at_the_ends_of_the_range(dtype, device):
    limits = np.iinfo(dtype)
    values = [0, 1, 12, 18, limits.max, limits.min + 1, *([-1, -12] if limits.min else [])]
    x = trepl.tensor(values, dtype=getattr(trepl, dtype), device=device)
    assert x.gcd(x[:, None]).tolist() == [[math.gcd(a, b) for a in values] for b in values]
    assert x.lcm(x[:, None]).tolist() == x.cpu().lcm(x.cpu()[:, None]).tolist()


def test_logcumsumexp_takes_masked_terms(device):
    def program(module, place):
        terms = [-math.inf, -math.inf, 1000, -math.inf, -1000, 1001, math.inf, 0]
        return module.tensor(terms, device=place).logcumsumexp(0)

    agree(program, device)


@pytest.mark.parametrize("call", ["log_normal_(0, 1)", "cauchy_(1, 2)", "geometric_(0.2)"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_samplers_follow_pytorchs_stream(call, dtype):
    def program(module, place):
        module.manual_seed(3)
        x = module.empty(5, 7, dtype=getattr(module, dtype))
        return eval(f"x.{call}"), module.rand(3), x

    agree(program, "cpu")


def test_a_storage_pickles(device):
    storage = trepl.arange(3, dtype=trepl.int16, device=device).untyped_storage()
    twin = pickle.loads(pickle.dumps(storage))
    assert (twin.tolist(), twin.device) == ([0, 0, 1, 0, 2, 0], storage.device)


def derivatives(function, x):
    """The first and the second, of each element."""
    x.requires_grad_()
    (first,) = trepl.autograd.grad(function(x).sum(), x, create_graph=True)
    return first.tolist(), trepl.autograd.grad(first.sum(), x)[0].tolist()


def test_digammas_derivatives_at_the_halves():
    points = [-2.5, -0.5, 0.25, 0.5, 1e200, math.inf]
    found = derivatives(trepl.digamma, trepl.tensor(points, dtype=trepl.float64))
    exact = [torch.tensor(points, dtype=torch.float64).polygamma(order) for order in (1, 2)]
    np.testing.assert_allclose(found, np.nan_to_num(exact), rtol=1e-7, atol=1e-300)


def test_sincs_derivatives_near_zero():
    first, second = derivatives(trepl.sinc, trepl.tensor([0, 1e-6, -1e-4]))
    bend = -(math.pi**2) / 3
    assert first == pytest.approx([0, 1e-6 * bend, -1e-4 * bend], rel=1e-5)
    assert second == pytest.approx([bend] * 3, rel=1e-5)
    points = trepl.tensor([0.02, 0.0318, 0.0319, 2.5], dtype=trepl.float64, requires_grad=True)
    assert trepl.autograd.gradcheck(trepl.sinc, points, atol=1e-8, rtol=1e-7)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.logcumsumexp(0),
        lambda x: x.logaddexp(-x),
        lambda x: x.logaddexp2(-x),
        lambda x: x[None].renorm(2, 1, math.inf) ** 2,
    ],
)
def test_terms_far_apart_make_no_nan(function):
    with trepl.debug.nan():
        assert np.isfinite(derivatives(function, trepl.tensor([0.0, -200, 200]))).all()


def test_the_exponential_of_an_infinite_matrix():
    assert trepl.tensor([[-math.inf]]).matrix_exp().item() == 0
    assert trepl.full((2, 2), -math.inf).matrix_exp().isnan().all()


@pytest.mark.parametrize(
    "values", [[1, math.inf, 9, 100], [1, 2, math.nan, 4, 8], [1, 1e10, 2], [2**40, 2**40 + 1]]
)
def test_a_central_difference_rests_on_the_neighbours_alone(values):
    agree(lambda module, place: module.gradient(module.tensor(values)), "cpu")


@pytest.mark.parametrize(
    "call", ["x.logcumsumexp(1)", "torch.gradient(x)[1]", "torch.linalg.lu(x).P"]
)
def test_a_fresh_result_can_be_viewed(call):
    assert eval(call, {"torch": trepl, "x": trepl.ones(3, 3)}).view(-1).shape == (9,)


def test_an_unaligned_buffer_is_not_copied_quietly():
    with pytest.warns(UserWarning, match="frombuffer: the offset is unaligned"):
        assert trepl.frombuffer(bytearray([9, 1, 0]), dtype=trepl.int16, offset=1).item() == 1


def test_an_empty_array_needs_no_copy():
    assert trepl.asarray(np.ones(0), copy=False).shape == (0,)


@pytest.mark.parametrize("call", ["add(2, x, x)", "addcmul(x, x, 2, x)", "addmm(x, x, 2, x)"])
def test_a_factor_out_of_torch7s_place_is_refused(call):
    with pytest.raises(TypeError, match="wrong arguments"):
        eval(f"trepl.{call}", {"trepl": trepl, "x": trepl.ones(2, 2)})


@pytest.mark.parametrize("name", ["erfinv", "ndtri"])
def test_an_inverse_in_float32_is_the_rounded_double(name, device):
    points = np.concatenate([PROBABILITIES, np.linspace(-1, 1, 4001)]).astype(np.float32)
    ours = getattr(trepl.special, name)(trepl.tensor(points, device=device)).cpu().numpy()
    exact = getattr(torch.special, name)(torch.tensor(points).double()).numpy()
    np.testing.assert_allclose(ours, exact, rtol=6.1e-8, atol=1e-45)
