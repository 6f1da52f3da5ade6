"""Where PyTorch is silently wrong, and trepl is right or refuses: docs/differences.md."""

import math

import pytest
from trepl.nn import functional as F

import trepl


@pytest.fixture
def make(device):
    return lambda data, dtype=None: trepl.tensor(data, dtype=dtype, device=device)


@pytest.mark.parametrize("dtype", [trepl.uint8, trepl.int8, trepl.int32, trepl.int64])
@pytest.mark.parametrize("number", [256, -1, -129, 2**32 + 5, 2**63, -(2**70), 10**400])
def test_a_comparison_gives_the_true_answer(make, dtype, number):
    values = [trepl.iinfo(dtype).min, 0, 5, trepl.iinfo(dtype).max]
    x = make(values, dtype)
    assert (x < number).tolist() == [value < number for value in values]
    assert (x == number).tolist() == [value == number for value in values]
    assert (number <= x).tolist() == [number <= value for value in values]
    if abs(number) < 2**63:
        assert (x < make(number)).tolist() == [value < number for value in values]


def test_an_operand_that_does_not_fit_is_refused(make):
    ints, small = make([1], trepl.int32), make([7], trepl.uint8)
    for wrong in (2**32, make(2**32), trepl.tensor(2**32)):
        with pytest.raises(RuntimeError, match=r"add: value does not fit torch\.int32"):
            ints + wrong
    for operation in (
        lambda: small * 256,
        lambda: small - 300,
        lambda: small & -129,
        lambda: trepl.where(small > 0, small, 300),
    ):
        with pytest.raises(RuntimeError, match="does not fit"):
            operation()
    assert (small & ~1).tolist() == (small & make(~1)).tolist() == [6]
    assert small.clamp(min=-1).tolist() == small.maximum(make(-1)).tolist() == [7]


def test_a_negative_integer_power_is_refused(make):
    for operation in (
        lambda: make([2]) ** -1,
        lambda: make([2]) ** make([1, -1]),
        lambda: 2 ** make([-1]),
        lambda: make([2], trepl.uint8) ** make(-1),
        lambda: make([2], trepl.uint8) ** -1,
    ):
        with pytest.raises(RuntimeError, match="negative integer powers"):
            operation()
    assert (make([2]) ** -1.0).tolist() == [0.5]


def test_an_overlapping_input_is_read_first(make):
    x = make([[1, 2, 3], [4, 6, 8]])
    assert x.sub_(x[:, :1]).tolist() == [[0, 1, 2], [0, 2, 4]]
    y = make([1, 2, 3, 4, 5, 6])
    y[::2] = y[:3]
    assert y.tolist() == [1, 2, 2, 4, 3, 6]
    z = make([2, 0, 1])
    z[z] = make([10, 20, 30])
    assert z.tolist() == [20, 30, 10]


def test_int64_never_passes_through_a_float(make, device):
    big = 2**53 + 1
    x = make([big, 1])
    results = [
        F.pad(x, (1, 0), value=big)[0],
        x.new_full((1,), big)[0],
        x.masked_fill(x == 1, big)[1],
        x.clamp(min=big)[1],
        x.index_fill(0, make([1]), big)[1],
        x.scatter(0, make([1]), big)[1],
        x.new_zeros(1).add(1, alpha=big)[0],
        x @ make([1, 0]),
        F.threshold(x, 1, big)[1],
        trepl.linspace(1, big, 3, dtype=trepl.int64, device=device)[2],
        trepl.randint(big, big + 1, (), device=device),
    ]
    assert [each.item() for each in results] == [big] * len(results)


def test_targets_of_logits_must_be_probabilities(make):
    with pytest.raises(ValueError, match="between 0 and 1: target"):
        F.binary_cross_entropy_with_logits(make([0.0, 1.0]), make([-1.0, 1.0]))


@pytest.mark.parametrize("loss", [F.mse_loss, F.l1_loss, F.smooth_l1_loss, F.huber_loss])
def test_a_regression_loss_refuses_to_broadcast(make, loss):
    with pytest.raises(trepl.SizeError, match=r"view_as\(input\).*size 3x1.*size 3$"):
        loss(make([[1.0], [2.0], [3.0]]), make([1.0, 2.0, 3.0]))


def test_the_last_of_repeated_indices_wins(make, device):
    index, values = trepl.arange(5000, device=device) % 2, trepl.arange(5000, device=device)
    assert make([0, 0]).index_copy_(0, index, values).tolist() == [4998, 4999]


def test_16_bit_sums_by_index_keep_growing(make):
    total = make([0], trepl.float16).index_add_(
        0, make([0]).expand(3000), make([1], trepl.float16).expand(3000)
    )
    assert total.item() == 3000


def test_a_change_through_data_is_noticed(make):
    x = make([1.0, 2.0]).requires_grad_()
    loss = (x * x).sum()
    x.data.mul_(2)
    with pytest.raises(RuntimeError, match="mul saved"):
        loss.backward()


def test_floats_that_no_integer_holds_cast_alike_everywhere(make, compiled):
    wild = make([float("nan"), float("inf"), -1e30, 3.7])
    assert wild.long().tolist() == [-(2**63)] * 3 + [3]
    assert wild.int().tolist() == [-(2**31)] * 3 + [3]


def test_the_exponential_of_a_float16_matrix_is_right(make):
    turn = make([[0, 1], [-1, 0]], trepl.float16).matrix_exp()
    cos, sin = math.cos(1), math.sin(1)
    assert turn.tolist() == make([[cos, sin], [-sin, cos]], trepl.float16).tolist()


def test_ctc_loss_has_its_true_gradient(make):
    logs = make([[[-1.0, -2.0, -0.5]]] * 3, trepl.float64).requires_grad_()
    assert trepl.autograd.gradcheck(lambda x: F.ctc_loss(x, make([[1, 2]]), [3], [2]), logs)


def test_an_integral_does_not_overflow_on_the_way(make):
    pixels = make([200, 100, 200], trepl.uint8)
    assert trepl.trapezoid(pixels).item() == 300
    assert trepl.cumulative_trapezoid(pixels, make([3, 2, 0], trepl.uint8)).tolist() == [-150, -450]
    assert trepl.trapezoid(make([40000, 40000], trepl.float16), dx=0.5).item() == 20000


def test_a_bags_gradient_is_divided_by_each_indexs_own_count(make):
    weight = make([[1.0], [1.0], [1.0]]).requires_grad_()
    bags = make([[0, 0, 0], [1, 2, 2]])
    F.embedding_bag(bags, weight, mode="sum", scale_grad_by_freq=True).sum().backward()
    assert weight.grad.flatten().tolist() == pytest.approx([1, 1, 1])


def test_adagrad_starts_from_its_groups_accumulator(make):
    weight = make([0.0]).requires_grad_()
    weight.grad = make([4.0])
    trepl.optim.Adagrad([{"params": [weight], "initial_accumulator_value": 9}], lr=1).step()
    assert weight.item() == pytest.approx(-4 / 5)
