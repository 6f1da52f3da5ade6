"""A write is an error in backward just where it has reached an element that backward needs."""

import random
import tracemalloc

import pytest

import trepl
from tests.oracle import agree

OVERWRITTEN = "modified by an inplace operation"


def some_part(choose):
    def some_slice(size):
        start = choose.randrange(size)
        return slice(start, choose.randint(start, size), choose.randint(1, 3))

    key, order = tuple(map(some_slice, (4, 5, 6))), choose.sample(range(3), 3)
    flat = some_slice(120)
    return choose.choice([lambda it: it[key].permute(order), lambda it: it.view(-1)[flat]])


@pytest.mark.parametrize("earlier_writes", [0, 62, 70])
def test_strided_parts(earlier_writes, device):
    choose, outcomes = random.Random(earlier_writes), set()
    for _ in range(60 if device == "cpu" else 8):
        whole, reached = trepl.ones(4, 5, 6, device=device), trepl.zeros(4, 5, 6)
        weight, read = trepl.ones((), device=device, requires_grad=True), some_part(choose)
        _keeps_the_log = whole * weight
        for _ in range(earlier_writes):
            whole.data[choose.randrange(4)] = 1
        loss = (read(whole) * weight).sum()
        for write in [some_part(choose) for _ in range(4)]:
            write(choose.choice([whole, whole.data, whole.detach()])).add_(1)
            write(reached).add_(1)
        outcomes.add(overwritten := bool(read(reached).any()))
        if overwritten:
            with pytest.raises(RuntimeError, match=OVERWRITTEN):
                loss.backward()
        else:
            loss.backward()
            assert weight.grad.item() == read(whole).numel()
    assert outcomes == {False, True}


@pytest.mark.parametrize("earlier_writes", [0, 70])
@pytest.mark.parametrize(
    "write",
    [
        "whole.data.mul_(2)",
        "whole.data[1:3].zero_(); whole.data[3] = 0",
        "whole.data.view(torch.uint8)[7] = 1",
        "whole.data.view(torch.float64)[0] = 1",
        "whole.data[[1, 3]] = 0",
        "whole.data[whole > 0] = 0",
        "whole.data.resize_(100)[1:].zero_()",
        "whole.grad = whole.clone(); torch.optim.SGD([whole]).step(); whole.data[3] = 0",
    ],
)
def test_no_write_hides_another(write, earlier_writes, device):
    whole, weight = trepl.ones(4, device=device), trepl.ones(1, device=device, requires_grad=True)
    loss = whole[1:2] * weight
    for _ in range(earlier_writes):
        whole.data[2] = 1
    exec(write, {"whole": whole, "torch": trepl})
    with pytest.raises(RuntimeError, match=OVERWRITTEN):
        loss.backward()


@pytest.mark.parametrize(
    "write",
    [
        "whole.data[[0, 3]] = 5",
        "whole.data[whole != 2] = 5",
        "whole.data[whole > 9] = 5",
        "whole.data.index_add_(0, whole[2:3].long(), whole[:1].clone())",
        "whole.data[1:].scatter_(0, whole[:1].long(), 5)",
    ],
)
def test_indices_and_masks(write, device):
    whole = trepl.arange(1.0, 5, device=device)
    weight = trepl.ones(1, device=device, requires_grad=True)
    loss = whole[1:2] * weight
    exec(write, {"whole": whole})
    loss.backward()
    assert weight.grad.item() == 2


def test_a_long_loop_costs_no_memory():
    whole, weight = trepl.ones(100), trepl.ones(1, requires_grad=True)
    loss = whole[:1] * weight
    tracemalloc.start()
    try:
        for step in range(3000):
            whole.data[1 + step % 99] = step
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    loss.backward()
    assert weight.grad.item() == 1 and held < 50_000


def test_a_solver_that_stores_its_stages_through_data(device):
    def program(module, place):
        class Store(module.autograd.Function):
            @staticmethod
            def forward(ctx, stages, slope, column):
                ctx.column = column
                stages.data[:, column] = slope
                return stages

            @staticmethod
            def backward(ctx, grad):
                return grad, grad[:, ctx.column], None

        def given(values):
            return module.tensor(values, dtype=module.float64, device=place, requires_grad=True)

        start, matrix, step = given([1.0, 0.5]), given([[-0.1, 2], [-2, -0.1]]), given(0.1)
        # The classical Runge-Kutta method. Its last row makes the step.
        tableau = [[1 / 2], [0, 1 / 2], [0, 0, 1], [1 / 6, 1 / 3, 1 / 3, 1 / 6]]
        state = start
        for _ in range(3):
            stages, trial = state.new_empty(2, 4), state
            for column, row in enumerate(tableau):
                stages = Store.apply(stages, matrix @ trial**3, column)
                trial = state + (stages[:, : column + 1] * (step * state.new_tensor(row))).sum(1)
            state = trial
        return state, module.autograd.grad(state.square().sum(), [start, matrix, step])

    agree(program, device)


@pytest.mark.parametrize("write", ["weight.data *= mask", "weight.data.clamp_(-2, 2)"])
def test_a_layer_may_constrain_its_weight_at_every_call(write, device):
    weight = trepl.tensor([3.0, -1, 2], device=device, requires_grad=True)
    mask, x = trepl.tensor([1.0, 1, 0], device=device), trepl.ones(3, device=device)
    for _ in range(4):
        exec(write, {"weight": weight, "mask": mask})
        x = x * weight
    x.sum().backward()
    assert weight.grad.tolist() == [4 * each**3 for each in weight.tolist()]


@pytest.mark.parametrize("size", [3, 4096, 4101])
@pytest.mark.parametrize("place", [0, -1])
def test_a_write_that_changes_nothing_hides_no_other(size, place, device):
    weight = trepl.ones(size, device=device, requires_grad=True)
    losses = []
    for value in (1, 2, 2, 1, 1):
        weight.data[place] = value
        losses.append((weight * weight).sum())
    weight.data.clamp_(0, 5)
    for stale in losses[1:3]:
        with pytest.raises(RuntimeError, match=OVERWRITTEN):
            stale.backward()
    losses[3].backward()
    assert weight.grad.tolist() == [2] * size
