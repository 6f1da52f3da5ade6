import io
import math

import pytest
import torch

import trepl
from tests.oracle import to_torch

LOSSES = {
    "valley": lambda x, y: 100 * (y - x.sum() ** 2) ** 2 + (1 - x).square().sum(),
    "waves": lambda x, y: (3 * x).sin().sum() + (x * y).square().sum() / 10 + y.cos(),
    "far": lambda x, y: ((x - 300).square().sum() + y.square() + 1).sqrt(),
    "kinked": lambda x, y: (x - y).abs().sum() + (y - 2) ** 4,
}


class Run:
    def __init__(self, library, loss, device="cpu", **options):
        start = library.tensor([[-1.2, 0.3], [0.5, -0.4]], dtype=library.float64, device=device)
        self.params = [start.clone().requires_grad_(), start.new_ones((), requires_grad=True)]
        unused = start.new_ones(2, requires_grad=True)
        self.optimizer = library.optim.LBFGS([*self.params, unused], **options)
        self.loss, self.losses = loss, []

    def closure(self):
        self.optimizer.zero_grad()
        loss = self.loss(*self.params)
        loss.backward()
        self.losses.append(loss.item())
        return loss

    def steps(self, count):
        return [self.optimizer.step(self.closure).item() for _ in range(count)], self.losses


def assert_follows(loss, device, **options):
    ours, theirs = Run(trepl, loss, device, **options), Run(torch, loss, **options)
    torch.testing.assert_close(ours.steps(3), theirs.steps(3), rtol=1e-6, atol=1e-8)
    torch.testing.assert_close(to_torch(ours.params), theirs.params, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize(
    "options",
    [
        {"lr": 0.1, "max_iter": 4, "history_size": 3},
        {"max_iter": 4, "max_eval": 20, "line_search_fn": "strong_wolfe"},
        {"lr": 50, "max_iter": 3, "max_eval": 4, "line_search_fn": "strong_wolfe"},
        {"max_iter": 1, "line_search_fn": "strong_wolfe"},
    ],
)
def test_every_evaluation_is_pytorchs(name, options):
    assert_follows(LOSSES[name], "cpu", **options)


@pytest.mark.slow
def test_on_the_gpu():
    assert_follows(LOSSES["valley"], "cuda", max_iter=3, line_search_fn="strong_wolfe")


@pytest.mark.parametrize(("first", "second"), [(trepl, torch), (torch, trepl)])
def test_a_run_goes_on_in_the_other_library(first, second):
    run, heir = Run(first, LOSSES["valley"], max_iter=3), Run(second, LOSSES["valley"])
    run.steps(1)
    file = io.BytesIO()
    first.save([[each.detach() for each in run.params], run.optimizer.state_dict()], file)
    file.seek(0)
    weights, state = second.load(file)
    for param, weight in zip(heir.params, weights, strict=True):
        param.data.copy_(weight)
    heir.optimizer.load_state_dict(state)
    assert heir.steps(2)[0] == pytest.approx(run.steps(2)[0])


def test_the_search_backs_away_from_nan():
    run = Run(trepl, lambda x, y: y * 4 - y.log(), lr=9, line_search_fn="strong_wolfe")
    _, losses = run.steps(2)
    assert any(map(math.isnan, losses)) and run.params[1].item() == pytest.approx(0.25, abs=1e-4)


def test_mistakes_are_named():
    x, y = (trepl.ones(1, requires_grad=True) for _ in range(2))
    with pytest.raises(ValueError, match="LBFGS: expected one group"):
        trepl.optim.LBFGS([{"params": x}, {"params": y}])
    with pytest.raises(ValueError, match="line_search_fn is str 'wolfe'"):
        trepl.optim.LBFGS([x], line_search_fn="wolfe")
    with pytest.raises(ValueError, match="the closure must return the loss"):
        trepl.optim.LBFGS([x]).step(x.backward)
