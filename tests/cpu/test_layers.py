"""Products, `reduce_map` and windows against PyTorch, at sizes that cross tiles and lanes."""

import math
import threading

import numpy as np
import pytest
import torch

import trepl
from tests.oracle import to_torch


def normals(library, *shape):
    values = np.random.default_rng(math.prod(shape)).standard_normal(shape, np.float32)
    return library.tensor(values, dtype=library.float64 if library is torch else None)


def check(program, *shapes):
    """The result and each gradient, against PyTorch's in float64."""
    outcomes = []
    for library in (trepl, torch):
        inputs = [normals(library, *shape).requires_grad_() for shape in shapes]
        result = program(library.nn.functional, *inputs)
        result.backward(normals(library, 2, *result.shape)[1])
        outcomes.append([result, *(each.grad for each in inputs)])
    for own, expected in zip(*outcomes, strict=True):
        slack = 4e-6 * expected.abs().max().item()
        torch.testing.assert_close(to_torch(own).double(), expected.detach(), rtol=0, atol=slack)


@pytest.mark.parametrize(
    "shapes",
    [
        ((301, 517), (517, 531)),
        ((3, 1, 50, 70), (4, 70, 33)),
        ((1, 700), (700, 1100)),
        ((1100, 700), (700,)),
        ((2, 5000), (5000, 31)),
    ],
)
def test_products(shapes):
    check(lambda F, a, b: a @ b, *shapes)


def test_products_of_strided_and_narrow_factors():
    check(lambda F, a, b: a[::2, 1::3].t() @ b.expand(90, 77), (180, 400), (1, 77))
    a, b = (normals(trepl, 70, 90) * 4).round(), (normals(trepl, 90, 50) * 4).round()
    for dtype in (trepl.float16, trepl.float64):
        assert (a.to(dtype) @ b.to(dtype)).equal((a.long() @ b.long()).to(dtype))


@pytest.mark.parametrize(
    "settings",
    [
        {"padding": 1},
        {"stride": 2},
        {"padding": 4},
        {"dilation": 2, "groups": 2, "padding": (2, 0)},
    ],
)
def test_convolution(settings):
    shapes = (3, 8, 19, 24), (14, 8 // settings.get("groups", 1), 3, 2), (14,)
    check(lambda F, x, weight, bias: F.conv2d(x, weight, bias, **settings), *shapes)


@pytest.mark.parametrize("window", [(2,), (3, 2, 1)])
def test_max_pool(window):
    check(lambda F, x: F.max_pool2d(x.relu(), *window), (4, 5, 37, 40))


@pytest.mark.parametrize("dim", [0, 2])
def test_softmax(dim):
    check(lambda F, x: x.softmax(dim) + x.log_softmax(dim), (9, 7, 555))


def test_norms():
    shapes = (6, 10, 9, 41), (10,), (10,)
    check(lambda F, x, *affine: F.batch_norm(x, None, None, *affine, training=True), *shapes)
    check(lambda F, x, *affine: F.group_norm(x, 5, *affine), *shapes)
    check(
        lambda F, x, *affine: F.gelu(F.layer_norm(x, (555,), *affine)), (120, 555), (555,), (555,)
    )


def test_a_constant_row_normalises_to_zeros():
    assert not trepl.nn.functional.layer_norm(trepl.full((9, 777), 1000.1), (777,)).any()


def test_attention():
    check(
        lambda F, *parts: F.scaled_dot_product_attention(
            *(each.transpose(1, 2) for each in parts), is_causal=True
        ),
        *[(2, 70, 3, size) for size in (20, 20, 24)],
    )


@pytest.mark.parametrize("largest", [True, False])
@pytest.mark.parametrize("dim", [0, 1])
def test_topk_is_the_start_of_a_stable_sort(largest, dim):
    x = (normals(trepl, 130, 301) * 3).round()
    x[x == 7] = math.nan
    expected = to_torch(x).sort(dim=dim, descending=largest, stable=True).indices.narrow(dim, 0, 9)
    assert to_torch(x.topk(9, dim, largest).indices).equal(expected)


def test_a_transposed_copy():
    x = normals(trepl, 3, 131, 277)
    assert to_torch(x.permute(2, 0, 1).contiguous()).equal(to_torch(x).permute(2, 0, 1))


def test_exp_is_within_an_ulp_over_its_whole_range():
    x = trepl.cat([trepl.linspace(-110, 90, 2_000_001), trepl.tensor([-math.inf, math.inf])])
    np.testing.assert_array_max_ulp(x.exp().numpy(), x.double().exp().float().numpy(), 1)


def test_python_threads_share_the_pool_and_change_no_result():
    x, before = normals(trepl, 200, 300), trepl.get_num_threads()

    def work():
        return (x @ x.t()).softmax(1).sum(0).tolist()

    expected, results = work(), []
    threads = [
        threading.Thread(target=lambda: results.extend(work() for _ in range(20))) for _ in range(3)
    ]
    trepl.set_num_threads(3)
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        trepl.set_num_threads(before)
    assert results == [expected] * 60
