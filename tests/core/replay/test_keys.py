"""Calls that differ in anything a definition can see do not share a record."""

import collections
import enum
import itertools
import math

import numpy as np
import pytest
from trepl.nn import functional as F

import trepl
from tests import replays
from trepl import nn
from trepl.core import replay
from trepl.core.replay import doors
from trepl.engine.tensor import make_tensor

pytestmark = pytest.mark.native

Pair = collections.namedtuple("Pair", "first second")
Level = enum.IntEnum("Level", "ONE")


class Ratio(float):
    pass


class Doubling(trepl.Tensor):
    def t(self):
        return super().t() * 2


ALIKE = [
    *(0, 0.0, -0.0, False, None, "", (), [], {}, ..., b""),
    *(1, 1.0, True, Level.ONE, Ratio(1), np.float64(1), np.int64(1), 1 + 0j, "1"),
    *(math.nan, -math.nan, math.inf, 5e-324, -1, -2, 8, 9, 2**30, 2**60, 2**61, 2**61 + 1),
    *(2**63 - 1, -(2**63), 2**63, 2**64, 2**64 + 1, -(2**61)),
    *((1, 2), [1, 2], Pair(1, 2), trepl.Size([1, 2]), ((1,), 2), (1, (2,)), ((1, 2),), {1: 2}),
    *(range(1, 2), range(1, 2, 2), slice(1, 2), slice(1, 2, 1), slice(None, 1, 2), (1, 2, None)),
    *("abcdefgh", "abcdefgh\0", "abcdefghi", "abcdefg", "é", "è", int, float, bool),
    *(trepl.float32, trepl.int32, trepl.device("cuda"), trepl.device("cuda:0"), "cuda"),
]


@pytest.mark.parametrize("varying", [(), (float,), (int, float)])
def test_values_that_are_equal_or_alike_are_told_apart(varying):
    def text(value):
        return f"{value.__class__.__name__} {value!r}"

    door = replay.door(text, varying=varying, is_query=True)
    for values in (ALIKE, ALIKE[::-1], ALIKE):
        assert [*map(door, values)] == [*map(text, values)]


def test_keywords_count_by_name_and_order():
    def text(*args, **kwargs):
        return repr((args, kwargs))

    door = replay.door(text, is_query=True)
    calls = [((1, 2), {}), ((1,), {"a": 2}), ((1,), {"b": 2}), ((("a",), 2), {}), ((), {})]
    calls += [((), {"a": 1, "b": 2}), ((), {"b": 1, "a": 2}), ((), {"b": 2, "a": 1})]
    for args, kwargs in calls * 2:
        assert door(*args, **kwargs) == text(*args, **kwargs)


def test_varying_numbers_keep_their_places():
    def digits(a, rest, *, last):
        return a + 10 * rest[0].start + 100 * rest[1][0] + 1000 * rest[2]["n"] + 10_000 * last

    door = replay.door(digits, varying=(int,), is_query=True)
    for a, b, c, d in itertools.permutations(range(4)):
        arguments = a, [slice(b, None), (c, Pair(5, 6)), {"n": 7}]
        assert door(*arguments, last=d) == digits(*arguments, last=d)


def _pairs():
    """Each is two tensors of 4 elements."""
    x, other = trepl.arange(12.0), trepl.arange(12.0) * 2
    head, array = x[:4], np.arange(12, dtype=np.float32)
    borrowed = [trepl.from_numpy(array[start : start + 4]) for start in (0, 0, 1, 4)]
    yield from ((head, each) for each in (head, x[:4], x[1:5], x[4:8], x[:8:2], other[:4]))
    yield from ((x[1:9:2], x[start : start + 8 : 2]) for start in range(4))
    yield from ((head, head.detach()), (x[3:7], head), (head, x[0].expand(4)))
    yield from ((borrowed[0], each) for each in borrowed)


@pytest.mark.parametrize(
    "call",
    [
        lambda a, b: a.add_(b),
        lambda a, b: a.copy_(b),
        lambda a, b: a.addcmul_(b, b),
        lambda a, b: trepl.neg(b, out=a),
        lambda a, b: trepl.cumsum(b, 0, out=a),
        lambda a, b: trepl.cat([b[2:], b[:2]], out=a),
        lambda a, b: a.index_add_(0, trepl.tensor([3, 2, 1, 0]), b),
        lambda a, b: a.__setitem__([3, 2, 1, 0], b),
        lambda a, b: (a.is_set_to(b), a.type_as(b), a.set_(b)),
        lambda a, b: trepl.broadcast_tensors(a, b),
    ],
)
def test_aliasing_counts(call):
    places = range(len(list(_pairs())))
    for order in (places, places[::-1]):
        doors.reset_cache(sightings=1)
        for place in [*order, *order]:
            replays.assert_as_defined(call, lambda place=place: list(_pairs())[place])


def _kinds_of_tensor():
    """Each is 2 by 2, and comes with what keeps its state alive."""

    def fresh(**options):
        return trepl.tensor([[1.0, 2.0], [3.0, 4.0]], **options)

    def leaf():
        return fresh(requires_grad=True)

    def outside_the_graph():
        with trepl.no_grad():
            return (leaf() * 1)[:]

    def stale_view():
        view = (base := fresh())[:]
        base += leaf()
        return view

    def saved(x):
        x.user = (leaf() * x).sum()
        return x

    def retaining():
        (x := leaf() * 1).retain_grad()
        return x

    def hooked(x):
        x.register_hook(lambda grad: grad * 2)
        return x

    def moved_view():
        view = (base := leaf() * 1)[:]
        base.data = fresh()
        return view

    class Same(trepl.autograd.Function):
        forward = staticmethod(lambda ctx, x: x)
        backward = staticmethod(lambda ctx, grad: grad * 3)

    return [
        *(fresh, leaf, outside_the_graph, stale_view, retaining, moved_view),
        *(lambda: leaf() * 1, lambda: leaf()[:], lambda: (leaf() * 1)[:], lambda: fresh()[:]),
        *(lambda: saved(fresh()), lambda: saved(leaf()), lambda: saved(leaf() * 1)),
        *(lambda: hooked(leaf()), lambda: hooked(leaf() * 1), lambda: fresh().t()),
        *(lambda: leaf().requires_grad_(False), lambda: hooked(leaf()).requires_grad_(False)),
        *(lambda: nn.Parameter(fresh()), lambda: nn.Buffer(fresh()), lambda: fresh().double()),
        *(lambda: make_tensor(Doubling, fresh()._view, False), lambda: fresh().share_memory_()),
        *(
            lambda: Same.apply(leaf()),
            lambda: Same.apply(leaf() * 1),
            lambda: fresh()[0].expand(2, 2),
        ),
        *(lambda: trepl.stack([leaf(), leaf() * 2]).unbind()[1], lambda: leaf().sort()[0]),
    ]


def _set(name, value):
    return lambda x: setattr(x, name, value(x))


@pytest.mark.parametrize("grad_mode", [trepl.enable_grad, trepl.no_grad, trepl.inference_mode])
@pytest.mark.parametrize(
    "call",
    [
        lambda x: x * x,
        lambda x: x[0],
        lambda x: x.mul_(2),
        lambda x: x[1].exp_(),
        lambda x: x.t_(),
        lambda x: x.squeeze_(),
        lambda x: x.resize_(2),
        lambda x: F.linear(x, x),
        lambda x: (x.contiguous(), x.float(), x.data, x.detach()),
        lambda x: (x.requires_grad, x.is_leaf, x.grad_fn, x.retains_grad, x._version, x.grad),
        lambda x: x.requires_grad_(),
        lambda x: x.requires_grad_(False),
        lambda x: x.detach_(),
        lambda x: x.data.add_(1),
        lambda x: x.copy_(trepl.ones(2, requires_grad=True)),
        lambda x: x.__setitem__(x > 2, 0),
        _set("data", lambda x: trepl.ones(2, 2)),
        _set("data", lambda x: trepl.ones(3).double()),
    ],
)
def test_a_tensors_place_in_autograd_counts(call, grad_mode):
    def run(x):
        with grad_mode():
            result = call(x)
        for root in (result, x, getattr(x, "user", None)):
            if getattr(root, "requires_grad", False):
                root.sum().backward(retain_graph=True)
        return result

    kinds = _kinds_of_tensor()
    for make in kinds + kinds[::-1]:
        replays.assert_as_defined(run, lambda make=make: [make()])


def test_a_resize_through_another_tensor_is_seen():
    x = trepl.ones(3)
    twin = x.detach()[:]
    assert [(x + x).tolist() for _ in range(2)] == [[2, 2, 2]] * 2
    twin.resize_(1000).fill_(5)
    assert [(x + x).tolist() for _ in range(2)] == [[10, 10, 10]] * 2


def test_a_list_is_read_at_every_call():
    parts, sizes = [trepl.zeros(1), trepl.ones(1)], [1, 2]
    for _ in range(4):
        assert trepl.cat(parts).tolist() == [each.item() for each in parts]
        assert trepl.tensor(sizes).tolist() == list(trepl.zeros(sizes).shape) == sizes
        parts.reverse(), sizes.reverse()


def test_a_list_that_changes_after_the_call_reaches_no_other_calls_gradient():
    def run(first):
        x, dims, index = trepl.arange(4.0).view(2, 2).requires_grad_(), [0], [1, 0]
        results = [x.flip(dims), x.sum(dims), x.roll([1], dims), x.permute(index), x[index]]
        if first:
            dims[0], index[:] = 1, (0, 1)
        return first or [trepl.autograd.grad(each, x, each.detach()) for each in results]

    run(True)
    replays.assert_as_defined(run, lambda: [False])


@pytest.mark.parametrize(
    "count", [23, 24, 25, 129, pytest.param(5000, marks=pytest.mark.exhaustive)]
)
def test_many_arguments_are_told_apart(count):
    tensors = [trepl.tensor(float(each)) for each in range(count)]
    for repeated in (0, count // 2, count - 1, 0):
        assert trepl.stack([*tensors, tensors[repeated]]).tolist() == [*range(count), repeated]


def test_an_argument_that_holds_itself_is_left_to_the_definition():
    loop = []
    loop.append(loop)
    assert replay.door(len, is_query=True)(loop) == 1
