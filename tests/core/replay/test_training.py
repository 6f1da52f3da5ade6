"""Whole training loops give the same bits with replay and without."""

import contextlib
import copy
from functools import partial

import pytest
from trepl.nn import functional as F
from trepl.optim import lr_scheduler
from trepl.utils.checkpoint import checkpoint

import trepl
from tests import replays
from trepl import nn, optim
from trepl.core import replay
from trepl.core.replay import doors

pytestmark = pytest.mark.native

STEPS = 16  # The events below begin once a pass has settled.


class Loop:
    """A model in training. A test's `event` changes it before each step."""

    def __init__(self, model, make_optimizer, device):
        trepl.manual_seed(0)
        self.model = model().to(device)
        self.optimizer = make_optimizer(self.model.parameters())
        self.data, self.labels = (
            trepl.randn(64, 3, 4).to(device),
            trepl.randint(4, (64,)).to(device),
        )
        self.forward, self.region = self.model, contextlib.nullcontext
        self.batch, self.scale, self.seen = 4, 1.0, []
        self.before_backward = self.after_backward = lambda: None
        self.zero_grad, self.update = self.optimizer.zero_grad, self.optimizer.step
        self.backward = trepl.Tensor.backward

    def step(self, number):
        rows = slice(3 * number, 3 * number + self.batch)
        self.zero_grad()
        with self.region():
            self.output = self.forward(self.data[rows])
            loss = F.cross_entropy(self.output, self.labels[rows]) * self.scale
        self.before_backward()
        self.backward(loss)
        self.after_backward()
        self.update()
        return loss.item()

    def state(self):
        tensors = [*self.model.parameters(), *self.model.buffers(), self.output.detach()]
        return tensors, self.optimizer.state_dict(), self.seen, trepl.get_rng_state()


def _assert_same_training(model, make_optimizer, event=None, device="cpu", sightings=2):
    def train():
        loop, history = Loop(model, make_optimizer, device), []
        for number in range(STEPS):
            if event:
                event(loop, number)
            loss = loop.step(number)
            with replay.suspended():
                history.append(replays.snapshot((loss, loop.state())))
        return loop, history

    with replay.suspended():
        _, wanted = train()
    doors.reset_cache(sightings)
    loop, found = train()
    for ours, theirs in zip(found, wanted, strict=True):
        replays.assert_identical(ours, theirs)
    return loop


def mlp():
    return nn.Sequential(nn.Flatten(), nn.Linear(12, 4), nn.Tanh(), nn.Linear(4, 4))


def regularised():
    layers = nn.Conv1d(3, 4, 2), nn.BatchNorm1d(4), nn.ReLU(inplace=True), nn.Dropout(0.3)
    return nn.Sequential(*layers, nn.MaxPool1d(2), nn.Flatten(), nn.Linear(4, 4))


def averaging():
    return nn.Sequential(nn.BatchNorm1d(3, momentum=None), nn.PReLU(), nn.LayerNorm(4), mlp())


def normalised():
    parametrizations = nn.utils.parametrizations
    first, second = nn.Linear(12, 4), nn.Linear(4, 4)
    layers = parametrizations.spectral_norm(first), parametrizations.weight_norm(second)
    return nn.Sequential(nn.Flatten(), *layers)


def transformer():
    return nn.Sequential(nn.TransformerEncoderLayer(4, 2, 8, 0.2, batch_first=True), mlp())


class Recurrent(nn.Module):
    def __init__(self, kind):
        super().__init__()
        self.layers = kind(4, 2, 2, batch_first=True, dropout=0.2, bidirectional=True)

    def forward(self, x):
        return self.layers(x)[0][:, -1]


class Unrolled(nn.Module):
    """It fills a buffer step by step, and carries its state from batch to batch."""

    def __init__(self):
        super().__init__()
        self.cell, self.hidden = nn.GRUCell(4, 4), None

    def forward(self, x):
        states, hidden = x.new_zeros(x.shape), self.hidden
        for time in range(3):
            states[:, time] = hidden = self.cell(x[:, time], hidden)
        self.hidden = hidden.detach()
        return states.mean(1)


class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding, self.head = nn.Embedding(4, 5, padding_idx=0, max_norm=2), nn.Linear(5, 4)
        self.head.weight = self.embedding.weight

    def forward(self, x):
        return self.head(self.embedding(x.argmax(-1)).sum(1))


class Routed(nn.Module):
    """Its sizes and its graph depend on the data."""

    def __init__(self):
        super().__init__()
        self.experts = nn.ModuleList([mlp(), mlp()])

    def forward(self, x):
        result, choice = x.new_zeros(len(x), 4), (x[:, 0, 0] > 0).long()
        for number, expert in enumerate(self.experts):
            if (chosen := choice == number).any():
                result[chosen] = expert(x[chosen])
        return result


MODELS = [mlp, regularised, averaging, normalised, transformer, Unrolled, Tied, Routed]
MODELS += [partial(Recurrent, kind) for kind in (nn.RNN, nn.LSTM, nn.GRU)]
MOMENTUM = partial(optim.SGD, lr=0.1, momentum=0.9)
OPTIMIZERS = [
    partial(optim.SGD, lr=0.1),
    partial(optim.SGD, lr=0.1, momentum=0.9, nesterov=True, weight_decay=0.1),
    partial(optim.SGD, lr=0.1, momentum=0.9, dampening=0.5, maximize=True),
    partial(optim.Adam, amsgrad=True, weight_decay=0.1),
    lambda parameters: optim.Adam(parameters, trepl.tensor(0.01)),
    optim.AdamW,
    optim.NAdam,
    optim.RAdam,
    partial(optim.RMSprop, centered=True, momentum=0.5),
    partial(optim.Adagrad, lr_decay=0.1),
    optim.Adadelta,
]
EXHAUSTIVE = pytest.mark.exhaustive
SETTINGS = [
    ("cpu", 2),
    pytest.param("cpu", 1, marks=EXHAUSTIVE),
    pytest.param("cuda", 2, marks=EXHAUSTIVE),
]
in_each_setting = pytest.mark.parametrize(("device", "sightings"), SETTINGS)


@in_each_setting
@pytest.mark.parametrize("model", MODELS)
def test_models(model, device, sightings):
    _assert_same_training(model, optim.Adam, None, device, sightings)


@pytest.mark.slow
def test_a_settled_step_runs_neither_the_pass_nor_the_update_in_python(device):
    loop = _assert_same_training(mlp, optim.Adam, device=device)
    with replays.definitions_entered() as names:
        loop.step(STEPS)
    assert set(names) <= {"backward", "grad"}


def _scheduled(make_schedule):
    def event(loop, number):
        if number:
            loop.schedule.step()
        else:
            loop.schedule = make_schedule(loop.optimizer)

    return event


def changing_options(loop, number):
    """They pass through the values at which an update takes another branch."""
    group = loop.optimizer.param_groups[0]
    group["lr"] = [0.1, 0.05, 0.02, 0.0, 1, 0.01][number % 6]
    group["weight_decay"] = [0.1, 0.2, 0.3, 0.0, 0][number % 5]
    group["maximize"] = number % 7 == 6
    if "betas" in group:
        group["betas"] = ([0.9, 0.8, 0.7, 0.0][number % 4], 0.99 - number / 100)
    if group.get("momentum") is not None and not group.get("nesterov"):
        group["momentum"] = [0.9, 0.8, 0.7, 0.0][number % 4]


@in_each_setting
@pytest.mark.parametrize("event", [None, changing_options])
@pytest.mark.parametrize("make_optimizer", OPTIMIZERS)
def test_optimizers(make_optimizer, event, device, sightings):
    _assert_same_training(mlp, make_optimizer, event, device, sightings)


@pytest.mark.parametrize(
    "make_schedule",
    [
        partial(lr_scheduler.StepLR, step_size=7),
        partial(lr_scheduler.CosineAnnealingLR, T_max=12),
        partial(lr_scheduler.OneCycleLR, max_lr=0.1, total_steps=STEPS),
        partial(lr_scheduler.LambdaLR, lr_lambda=lambda step: min(step / 9, 1)),
    ],
)
@pytest.mark.parametrize("make_optimizer", [MOMENTUM, OPTIMIZERS[4]])
def test_schedules(make_optimizer, make_schedule):
    _assert_same_training(mlp, make_optimizer, _scheduled(make_schedule))


def _nothing(*_):
    pass


def _is_midway(number):
    return 8 <= number < 13


def accumulation(loop, number):
    loop.zero_grad = _nothing if number % 3 else partial(loop.optimizer.zero_grad, number % 2 == 0)
    loop.update = loop.optimizer.step if number % 3 == 2 else _nothing


def clipping(loop, number):
    def clip():
        loop.seen.append(nn.utils.clip_grad_norm_(loop.model.parameters(), 0.2 + number % 3))
        nn.utils.clip_grad_value_(loop.model.parameters(), 1 / (number + 1))

    loop.after_backward = clip


def annealing(loop, number):
    loop.scale = [1 / (number + 1), 1.0, 0.0, -0.0, 2][max(number - 11, 0)]


def other_batches(loop, number):
    loop.batch = 3 if number % 5 == 4 else 4
    loop.model.train(not _is_midway(number))


def mixed_precision(loop, number):
    device = loop.data.device.type
    loop.region = partial(trepl.autocast, device, enabled=not _is_midway(number))


def loss_scaling(loop, number):
    if not number:
        scaler = trepl.amp.GradScaler(loop.data.device.type, growth_interval=3)
        loop.backward = lambda loss: scaler.scale(loss).backward()
        loop.update = lambda: (scaler.step(loop.optimizer), scaler.update())
    loop.scale = 1e38 if number == 11 else 1.0


def checkpointing(loop, number):
    loop.forward = partial(checkpoint, loop.model) if _is_midway(number) else loop.model


def _hooking(register):
    def event(loop, number):
        if number == 8:
            loop.handle = register(loop)
        elif number == 12:
            loop.handle.remove()

    return event


def _weight(loop):
    return next(loop.model.parameters())


def hooking_the_output(loop, number):
    def hook():
        loop.output.register_hook(lambda grad: grad * number)

    loop.before_backward = hook if _is_midway(number) else _nothing


def retaining(loop, number):
    loop.before_backward = (lambda: loop.output.retain_grad()) if _is_midway(number) else _nothing
    loop.after_backward = lambda: loop.seen.append(loop.output.grad)


def straight_through(loop, number):
    class Rounded(trepl.autograd.Function):
        forward = staticmethod(lambda ctx, x: x.round())
        backward = staticmethod(lambda ctx, grad: grad * number)

    loop.forward = (lambda x: Rounded.apply(loop.model(x))) if number % 4 == 3 else loop.model


def freezing(loop, number):
    _weight(loop).requires_grad_(not _is_midway(number))


def writing_data(loop, number):
    weight = _weight(loop)
    loop.before_backward = lambda: weight.data.mul_(1)
    weight.data.clamp_(-0.2, 0.2)
    if number % 5 == 4:
        weight.data = weight.data * 0.9


def penalising_gradients(loop, number):
    def backward(loss):
        (grad,) = trepl.autograd.grad(loss, _weight(loop), create_graph=True)
        (loss + grad.norm() * number).backward()

    loop.backward = backward


def going_back_twice(loop, number):
    inputs = [_weight(loop)] if _is_midway(number) else None
    loop.backward = lambda loss: (loss.backward(retain_graph=True), loss.backward(inputs=inputs))


def restoring(loop, number):
    if number == 6:
        loop.saved = copy.deepcopy((loop.model.state_dict(), loop.optimizer.state_dict()))
    elif number == 11:
        loop.model.load_state_dict(loop.saved[0]), loop.optimizer.load_state_dict(loop.saved[1])
    elif number == 14:
        loop.optimizer.state.clear()


EVENTS = [
    *(accumulation, clipping, annealing, other_batches, mixed_precision, loss_scaling, restoring),
    *(checkpointing, hooking_the_output, retaining, straight_through, freezing, writing_data),
    *(penalising_gradients, going_back_twice),
    _hooking(lambda loop: _weight(loop).register_hook(lambda grad: grad * 2)),
    _hooking(
        lambda loop: _weight(loop).register_post_accumulate_grad_hook(lambda p: p.grad.neg_())
    ),
    _hooking(lambda loop: loop.model[-1].register_forward_hook(lambda *call: call[2] + 1)),
    _hooking(lambda loop: loop.model[-1].register_full_backward_hook(lambda _, g, h: (g[0] * 2,))),
]


@in_each_setting
@pytest.mark.parametrize("model", [mlp, pytest.param(regularised, marks=EXHAUSTIVE)])
@pytest.mark.parametrize("event", EVENTS)
def test_changes_midway(event, model, device, sightings):
    _assert_same_training(model, MOMENTUM, event, device, sightings)


def test_lbfgs():
    def with_a_closure(loop, number):
        def closure():
            loop.optimizer.zero_grad()
            (loss := F.cross_entropy(loop.model(loop.data), loop.labels)).backward()
            return loss

        loop.update = partial(loop.optimizer.step, closure) if number % 4 == 0 else _nothing

    make_optimizer = partial(optim.LBFGS, max_iter=3, line_search_fn="strong_wolfe")
    _assert_same_training(mlp, make_optimizer, with_a_closure)
