import copy
import inspect
import math

import pytest
import torch

import trepl

pytestmark = pytest.mark.filterwarnings("ignore:Detected call of")  # PyTorch's, in a nested chain.

SCHEDULES = [
    "LambdaLR(o, [lambda e: 0.9**e, lambda e: 1 / (e + 1)])",
    "MultiplicativeLR(o, lambda e: 0.95)",
    "StepLR(o, 3, 0.5)",
    "MultiStepLR(o, [0, 4, 4, 9], 0.5)",
    "ExponentialLR(o, 0.9)",
    "ConstantLR(o, 0.25, 9)",
    "LinearLR(o, 0.1, 0.8, 10)",
    "LinearLR(o, 1.0, 0.0, 10)",
    "PolynomialLR(o, 12, 2.0)",
    "CosineAnnealingLR(o, 6, 0.001)",
    "CosineAnnealingWarmRestarts(o, 3, 2, 0.001)",
    "CosineAnnealingWarmRestarts(o, 4)",
    "CyclicLR(o, 0.01, [0.1, 0.2], 2, 3, 'triangular2')",
    "CyclicLR(o, 0.01, 0.1, 3, mode='exp_range', gamma=0.9, cycle_momentum=False)",
    "CyclicLR(o, 0.01, 0.1, 3, scale_fn=lambda c: 1 / c)",
    "OneCycleLR(o, [0.5, 1.0], 20)",
    "OneCycleLR(o, 0.5, epochs=4, steps_per_epoch=5, three_phase=True, anneal_strategy='linear')",
    "ReduceLROnPlateau(o, patience=1, cooldown=1, min_lr=[0.002, 0])",
    "ReduceLROnPlateau(o, 'max', 0.5, 2, 0.3, 'abs')",
    "ChainedScheduler([ConstantLR(o, 0.1, 4), ExponentialLR(o, 0.9), CosineAnnealingLR(o, 30)])",
    "SequentialLR(o, [LinearLR(o, 0.1, 1, 4), CosineAnnealingLR(o, 8), StepLR(o, 2)], [4, 12])",
    "SequentialLR(o, [ConstantLR(o), CosineAnnealingWarmRestarts(o, 4)], [3])",
    "SequentialLR(o, [LinearLR(o, total_iters=0), CosineAnnealingLR(o, 20)], [0])",
    "SequentialLR(o, [ChainedScheduler([ConstantLR(o), StepLR(o, 2)]), StepLR(o, 3)], [5])",
]


def made(lib, source, kind="SGD", optimizer=None):
    groups = [{"params": [lib.zeros(1, requires_grad=True)], "lr": lr} for lr in (0.1, 0.02)]
    names = vars(lib.optim.lr_scheduler) | {"o": optimizer or getattr(lib.optim, kind)(groups)}
    return eval(source, names)


def followed(scheduler, epochs, *arguments):
    """Each group's rate and momentum after each step."""
    values = []
    for epoch in epochs:
        scheduler.optimizer.step()
        watches = "Plateau" in type(scheduler).__name__
        scheduler.step(*[math.sin(epoch)] * watches, *[each(epoch) for each in arguments])
        values += scheduler.get_last_lr()
        for group in scheduler.optimizer.param_groups:
            values += [group["lr"], group["betas"][0] if "betas" in group else group["momentum"]]
    return values


def close_to(values):
    return pytest.approx(values, rel=1e-9, abs=1e-15)


@pytest.mark.parametrize("source", SCHEDULES)
@pytest.mark.parametrize("kind", ["SGD", "Adam"])
def test_rates_and_momenta_are_pytorchs(source, kind):
    ours, theirs = made(trepl, source, kind), made(torch, source, kind)
    assert ours.get_last_lr() == close_to(theirs.get_last_lr())
    assert followed(ours, range(20)) == close_to(followed(theirs, range(20)))


@pytest.mark.parametrize("source", SCHEDULES)
@pytest.mark.parametrize(("first", "second"), [(trepl, torch), (torch, trepl)])
def test_a_schedule_goes_on_in_the_other_library(source, first, second):
    scheduler, heir = made(first, source), made(second, source)
    followed(scheduler, range(7))
    heir.optimizer.load_state_dict(scheduler.optimizer.state_dict())
    heir.load_state_dict(copy.deepcopy(scheduler.state_dict()))
    assert followed(heir, range(7, 20)) == close_to(followed(scheduler, range(7, 20)))


def test_pytorchs_cyclic_state_brings_its_momenta():
    saved = made(torch, "CyclicLR(o, 0.1, 1, 3, base_momentum=0.2, max_momentum=0.4)").state_dict()
    ours, theirs = (made(lib, "CyclicLR(o, 0.1, 1, 3)") for lib in (trepl, torch))
    ours.load_state_dict(saved)
    theirs.load_state_dict(saved)
    assert followed(ours, range(1, 8)) == close_to(followed(theirs, range(1, 8)))


@pytest.mark.parametrize("source", [*SCHEDULES[:10], *SCHEDULES[11:17]])
def test_resuming_by_last_epoch(source):
    def resumed(lib):
        scheduler = made(lib, source)
        followed(scheduler, range(5))
        heir = made(lib, f"{source[:-1]}, last_epoch=5)", optimizer=scheduler.optimizer)
        return followed(heir, range(8))

    assert resumed(trepl) == close_to(resumed(torch))


@pytest.mark.filterwarnings("ignore:The epoch parameter", "ignore:.*jumps to epoch")
@pytest.mark.parametrize("source", SCHEDULES[:12])
def test_stepping_to_a_given_epoch(source):
    def epoch(count):
        return count * (1.37 if "Restarts" in source else 2)

    ours, theirs = (followed(made(lib, source), range(12), epoch) for lib in (trepl, torch))
    assert ours == close_to(theirs)


@pytest.mark.parametrize("name", trepl.optim.lr_scheduler.__all__)
def test_signatures_are_pytorchs(name):
    def seen(lib):
        parameters = inspect.signature(getattr(lib.optim.lr_scheduler, name)).parameters
        return [(each.name, each.default) for each in parameters.values()]

    assert seen(trepl) == seen(torch)


def test_a_nested_sequence_starts_at_its_milestone():
    inner = "SequentialLR(o, [ConstantLR(o, 0.5, 9), ExponentialLR(o, 0.1)], [2])"
    scheduler = made(trepl, f"SequentialLR(o, [ConstantLR(o, 0.2, 9), {inner}], [2])")
    assert followed(scheduler, range(5))[::6] == close_to([0.02, 0.05, 0.05, 0.1, 0.01])


def test_a_subclass_and_a_tensor_as_rate():
    class Halving(trepl.optim.lr_scheduler._LRScheduler):
        def get_lr(self):
            assert self._get_lr_called_within_step
            return [rate / 2**self.last_epoch for rate in self.base_lrs]

    lr = trepl.tensor(1.0)
    scheduler = Halving(trepl.optim.SGD([trepl.zeros(1, requires_grad=True)], lr))
    with pytest.warns(UserWarning, match="skips the first rate"):
        scheduler.step()
    scheduler.step()
    assert lr.item() == 0.25


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("StepLR([], 1)", TypeError, "StepLR: expected an Optimizer"),
        ("StepLR(o, 0)", ValueError, "step_size is 0"),
        ("StepLR(o, 1, last_epoch=3)", KeyError, "load the optimiser's state first"),
        ("LambdaLR(o, [abs])", ValueError, "one for each of 2 groups"),
        ("OneCycleLR(o, 1, epochs=2)", ValueError, "steps_per_epoch is None"),
        ("[s.step() for s in [OneCycleLR(o, 1, 5)] * 6]", ValueError, "the cycle is over"),
        ("SequentialLR(o, [StepLR(o, 1)], [3])", ValueError, "expected 0 milestones"),
        ("ChainedScheduler([ReduceLROnPlateau(o)])", ValueError, "needs a metric"),
        ("StepLR(o, 1).load_state_dict(o.state_dict())", ValueError, "a scheduler's state_dict"),
    ],
)
@pytest.mark.filterwarnings("ignore:lr_scheduler.step")
def test_bad_arguments(source, error, message):
    with pytest.raises(error, match=message):
        made(trepl, source)


def test_a_metric_in_the_epochs_place_is_pointed_out():
    optimizer = trepl.optim.SGD([trepl.ones(1, requires_grad=True)])
    scheduler = trepl.optim.lr_scheduler.StepLR(optimizer, 2)
    optimizer.step()
    with pytest.warns(UserWarning, match="only ReduceLROnPlateau takes a metric"):
        scheduler.step(0.31)
