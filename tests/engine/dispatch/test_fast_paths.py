"""What the engine remembers or skips for speed never changes an answer or hides an error."""

import numpy as np
import pytest

import trepl
from trepl.engine.ops.pointwise.arithmetic import ADD


@pytest.mark.parametrize("dtype", [trepl.float32, trepl.float64])
@pytest.mark.parametrize(
    "call",
    [
        lambda x: x + x,
        lambda x: x / 0,
        lambda x: x * 1e300,
        lambda x: x - 3,
        lambda x: x.exp(),
        lambda x: trepl.log(x),
        lambda x: x.sum(),
        lambda x: x.sum() * 2.0,
        lambda x: x[1:],
        lambda x: x[-9:2],
        lambda x: x[2:1],
        lambda x: x[1],
    ],
)
def test_a_short_cut_gives_the_general_result(call, dtype):
    trepl.manual_seed(0)
    x = trepl.randn(3, 5, dtype=dtype)
    quick, general = call(x), call(x.clone().requires_grad_())
    assert (quick.dtype, quick.stride()) == (general.dtype, general.stride())
    assert quick.storage_offset() == general.storage_offset()
    np.testing.assert_array_equal(quick.numpy(), general.detach().numpy(), strict=True)


def test_a_resize_through_another_tensor_is_seen():
    x = trepl.ones(3)
    twin = x.detach()[:]
    assert (x + x).tolist() == [2, 2, 2]
    twin.resize_(1000).fill_(5)
    assert (x + x).tolist() == [10, 10, 10]


def test_a_view_whose_base_joins_the_graph_is_recorded():
    base, weight = trepl.zeros(2, 3), trepl.ones(2, 3, requires_grad=True)
    row = base[0]
    assert not (row + row).requires_grad
    base += weight
    (row + row).sum().backward()
    assert weight.grad.tolist() == [[2, 2, 2], [0, 0, 0]]


def test_a_remembered_plan_does_not_skip_checks_of_values():
    small, halves = trepl.ones(3, dtype=trepl.int8), trepl.full((3,), 0.1).half()
    assert (small + 1).tolist() == [2] * 3 and (small // small).tolist() == [1] * 3
    with pytest.raises(ValueError, match="does not fit"):
        small + 1000
    with pytest.raises(ValueError, match="division by zero"):
        small // (small - 1)
    assert not (halves == 0.5).any() and (halves == 0.1).all()


def test_a_remembered_plan_follows_the_default_dtype():
    whole = trepl.arange(3)
    assert (whole * 0.5).dtype is trepl.float32
    trepl.set_default_dtype(trepl.float64)
    try:
        assert (whole * 0.5).dtype is (whole / whole).dtype is trepl.float64
    finally:
        trepl.set_default_dtype(trepl.float32)


def test_a_remembered_write_still_looks_for_overlap_and_leaves():
    x = trepl.arange(4.0)
    x[:3].add_(trepl.ones(3))
    with pytest.raises(RuntimeError, match="single memory location"):
        x[:3].add_(x[1:])
    with pytest.raises(RuntimeError, match="leaf"):
        trepl.ones(3, requires_grad=True).add_(trepl.ones(3))


def test_remembered_plans_are_bounded():
    for size in range(1, 1500):
        trepl.ones(size).add(1)
    assert len(ADD._cache) <= 1024


@pytest.mark.parametrize("keep", [lambda grad: grad, lambda grad: grad[0], trepl.Tensor.numpy])
def test_a_gradient_that_is_held_elsewhere_is_copied(keep):
    x, kept = trepl.ones(2, 3, requires_grad=True), []
    x.register_hook(lambda grad: kept.append(keep(grad)))
    (x * 3).sum().backward()
    x.grad.zero_()
    assert kept[0].min() == 3


def test_a_gradient_that_nothing_holds_is_not_copied():
    x, y = trepl.ones(3, requires_grad=True), trepl.ones(3, requires_grad=True)
    addresses = []
    x.register_hook(lambda grad: addresses.append(grad.data_ptr()))
    ((x + y) * 3).sum().backward()
    assert x.grad.data_ptr() != y.grad.data_ptr()
    assert addresses[0] in (x.grad.data_ptr(), y.grad.data_ptr())


@pytest.mark.parametrize("make", [lambda: trepl.ones(3), lambda: trepl.zeros(3) + 1])
def test_a_tensor_that_took_a_short_cut_can_still_change(make):
    leaf, written, moved, grown = tensors = [make() for _ in range(4)]
    assert all((x * x).sum() == 3 for x in tensors)
    leaf.requires_grad_()
    written.mul_(leaf)
    moved.data = trepl.full((2,), 4.0)
    grown.detach().resize_(99).fill_(5)
    assert (leaf * 2).requires_grad and written.exp().requires_grad
    assert (moved + 1).tolist() == [5, 5] and (grown + 1).tolist() == [6, 6, 6]
