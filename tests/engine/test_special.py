"""Functions of floats over their whole range, where op_db has only a few tame samples."""

import math
import pickle

import numpy as np
import pytest
import torch

import trepl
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
