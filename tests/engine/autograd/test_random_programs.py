"""Random chains of views, indexing, in-place writes and backward, on the CPU and the GPU.

Plain chains agree with PyTorch. With Functions, hooks, `.data` and checkpoints among them PyTorch
may be wrong itself, so finite differences judge those. Both kinds do the same when replayed.
"""

import contextlib
import re
from functools import partial

import pytest
import torch
import trepl.utils.checkpoint
from hypothesis import HealthCheck, assume, given, note, settings
from hypothesis import strategies as st

import trepl
from tests import replays
from tests.oracle import assert_same
from trepl.core import replay


def _some_index(draw, size):
    return draw(st.lists(st.integers(-size, size - 1), max_size=3))


def _view(draw, shape):
    """The text that takes a view of a tensor of this shape."""
    choices = ["[None]", ".unsqueeze(-1)"]
    if shape:
        dim, other = (draw(st.integers(0, len(shape) - 1)) for _ in range(2))
        size, lead = shape[dim], ":, " * dim
        start, step = draw(st.integers(0, max(size - 1, 0))), draw(st.integers(1, 2))
        choices += [f".transpose({dim}, {other})", f"[{lead}{start}::{step}]", ".squeeze()"]
        choices += [f"[{lead}{start}]", f".unfold({dim}, 1, {step})"] if size else []
        choices += [f".diagonal({step - 1}, {dim}, {other})"] if dim != other else []
    return draw(st.sampled_from(choices))


def _statement(draw, tensors):
    """One more line, given PyTorch's tensors so far."""
    name = draw(st.sampled_from(sorted(tensors)))
    shape, new = tuple(tensors[name].shape), f"t{len(tensors)}"
    weights = f"pattern({shape}, {draw(st.integers(0, 4))})"
    scale = f"w[{draw(st.integers(0, 2))}]"
    choices = [
        f"{new} = {name}{_view(draw, shape)}",
        f"{new} = {name}{_view(draw, shape)}",
        f"{new} = {name}.reshape(-1)",
        f"{new} = {name} + {weights} * {scale}",
        f"{new} = {name}[{weights} > 0]",
        f"{name}.mul_({weights})",
        f"{name}.add_({scale} * {weights})",
        f"{name}.copy_({scale})",
        f"{name}.neg_()",
        f"{name}{_view(draw, shape)}.zero_()",
        f"{name}[{weights} > 0] = {scale}",
    ]
    if shape and shape[-1]:
        index = _some_index(draw, shape[-1])
        distinct, positive = (
            sorted({each % shape[-1] for each in index}),
            [each % shape[-1] for each in index],
        )
        slices = (*shape[:-1], len(index))
        choices += [
            f"{new} = {name}[..., {index}]",
            f"{name}[..., {distinct}] *= 2",
            f"{name}.index_add_(-1, longs({positive}), {scale} * pattern({slices}, 1))",
        ]
    return draw(st.sampled_from(choices))


def _start(module, device, dtype):
    def pattern(shape, shift):
        count = module.Size(shape).numel()
        return ((module.arange(count, device=device) * 3 + shift) % 5 - 2).view(shape).to(dtype)

    x, w = pattern((2, 3, 4), 0).requires_grad_(), pattern((3,), 1).requires_grad_()
    names = {"pattern": pattern, "x": x, "w": w, "t0": x * 2, "t1": pattern((3, 3), 2)}
    return names | {
        "longs": lambda values: module.tensor(values, dtype=module.int64, device=device)
    }


def _made(names):
    return {name: value for name, value in names.items() if re.fullmatch(r"t\d+", name)}


def _finish(names):
    tensors = list(_made(names).values())
    losses = [(each * names["pattern"](tuple(each.shape), 3)).sum() for each in tensors]
    sum(losses, 0 * names["w"].sum()).backward()
    return tensors, [each.requires_grad for each in tensors], names["x"].grad, names["w"].grad


def _seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


@pytest.mark.parametrize(
    ("device", "examples"), [("cpu", 300), pytest.param("cuda", 100, marks=pytest.mark.slow)]
)
def test_chains(device, examples):
    @_seeded(examples)
    @given(st.data())
    def run(data):
        ours, theirs = _start(trepl, device, trepl.float32), _start(torch, "cpu", torch.float32)
        for _ in range(data.draw(st.integers(2, 10))):
            line = _statement(data.draw, _made(theirs))
            note(line)
            try:
                exec(line, theirs)
            except RuntimeError as error:
                # PyTorch takes a view for a leaf if only its base's history was rewritten.
                assume("a leaf Variable" not in str(error))
                raise
            exec(line, ours)
        assert_same(_finish(ours), _finish(theirs), exact=True)

    run()


def _tools(module, names):
    """What the statements of `_unusual_statement` call. Each has the gradient of its values."""

    class Run(module.autograd.Function):
        @staticmethod
        def forward(ctx, forward, backward, *tensors):
            ctx.gradients = backward
            return forward(ctx, *tensors)

        @staticmethod
        def backward(ctx, *grads):
            return None, None, *ctx.gradients(ctx, *grads)

    def through(a):
        return Run.apply(lambda ctx, a: a, lambda ctx, g: [g], a)

    def widened(a):
        return Run.apply(lambda ctx, a: a[None], lambda ctx, g: [g[0]], a)

    def carried(a, hard):
        return Run.apply(lambda ctx, a, hard: hard, lambda ctx, g: [g, None], a, hard)

    def twins(a, make):
        return Run.apply(lambda ctx, a: make(a), lambda ctx, g, h: [g + h], a)

    def doubled_in_place(a):
        def forward(ctx, a):
            ctx.mark_dirty(a)
            return a.mul_(2)

        return Run.apply(forward, lambda ctx, g: [g * 2], a)

    def hooked(a):
        """Right only if the gradient passes both the Function's backward and the hook."""
        copy = a.clone()
        if copy.requires_grad:
            copy.register_hook(lambda g: g * 2)
        return Run.apply(lambda ctx, a: a, lambda ctx, g: [g / 2], copy)

    def solved(a):
        """Stages that are stored beside those saved, as an ODE solver's are."""
        stages = a.new_zeros(*a.shape, 3)
        for stage in range(3):

            def store(ctx, stages, value, stage=stage):
                stages.data[..., stage] = value
                return stages

            value = a + stages[..., :stage].sin().sum(-1)
            stages = Run.apply(store, lambda ctx, g, at=stage: [g, g[..., at]], stages, value)
        return stages.sum(-1)

    def counted(a):
        return (a + names["count"].add_(1)).sin()

    def drifting(a):
        names["calls"] += 1
        return (a + names["calls"]).sin()

    layer = module.nn.Identity()
    layer.register_full_backward_hook(lambda layer, grad_input, grad_output: grad_input)
    tools = through, widened, carried, twins, doubled_in_place, hooked, solved, counted, drifting
    return {tool.__name__: tool for tool in tools} | {"layer": layer}


def _unusual_statement(draw, names):
    tensors = _made(names)
    # The latest tensors most often, so that one statement builds on another.
    name, other = (draw(st.sampled_from([*tensors, *list(tensors)[-2:] * 3])) for _ in range(2))
    new, second = f"t{len(tensors)}", f"t{len(tensors) + 1}"
    view = _view(draw, tuple(tensors[name].shape))
    start, step = draw(st.integers(0, 5)), draw(st.integers(2, 4))
    write = f"writing(scratch.data[{draw(st.integers(0, 5))}::3]).add_(1)"
    inner = draw(st.sampled_from(["through(a)", "hooked(a)", "solved(a)", f"a{view}", "a * a"]))
    twins = draw(
        st.sampled_from(
            ["(a, a)", "(b := a.clone(), b)", "(b := a.clone(), b[...])", "(a[...], a.clone())"]
        )
    )
    choices = [
        f"{new} = {name}{view}",
        f"{name}.mul_(3)",
        f"{new} = {name}.sin()",
        f"{new} = through({name})",
        f"{new} = through({name}); {name}{view}.mul_(3)",
        f"{new} = widened({name})",
        f"hard = {name}.detach().clone(); {new} = carried({name}, hard); {second} = {new}{view}",
        "hard.mul_(2)",
        f"{new}, {second} = twins({name}, lambda a: {twins})",
        f"doubled_in_place({name})",
        f"{new} = hooked({name})",
        f"{new} = layer({name}) + 0",
        f"{new} = solved({name})",
        f"{new} = {name} * (reading(scratch[{start}::{step}]) * w[0]).sum(); {write}",
        write,
        f"{new} = checkpoint(lambda a: {inner}, {name})",
        f"{new} = checkpoint(lambda a: ({inner} + 1).sin() * {other}.sum().cos(), {name})",
        f"{new} = checkpoint(lambda a: checkpoint(lambda a: (a + 1).cos(), {inner}), {name})",
        f"{new} = checkpoint(counted, {name})",
        f"{new} = checkpoint(drifting, {name})",
    ]
    return draw(st.sampled_from(choices))


class _Program:
    """Statements on one library, with `x` and `w` moved by `shift` along a fixed direction."""

    def __init__(self, module, device="cpu", shift=None):
        self.module, self.names = module, _start(module, device, module.float64)
        names = self.names
        self.leaves = names["x"], names["w"]
        self.direction = [self._waves(each, 1) for each in self.leaves]
        for leaf, step in zip(self.leaves, self.direction, strict=True):
            leaf.data = leaf.detach() / 4 + (shift or 0) * step
            leaf.requires_grad_(shift is None)
        ones = names["t1"].new_ones
        names.update(t0=names["x"] * 2, scratch=ones(8), hard=ones(1), count=ones(()), calls=0)
        names.update(_tools(module, names), checkpoint=trepl.utils.checkpoint.checkpoint)
        names.update(reading=self._reading, writing=self._writing)
        if module is torch:
            names["checkpoint"] = self._checkpoint
        self._read, self._versions, self._overwrote = set(), [], False

    def _waves(self, like, phase):
        places = self.module.arange(like.numel(), dtype=like.dtype, device=like.device)
        return (places + phase).sin().view(like.shape)

    def _reading(self, part):
        self._read |= set(range(part.storage_offset(), 8, part.stride(0)))
        return part

    def _writing(self, part):
        places = range(part.storage_offset(), 8, part.stride(0))
        self._overwrote |= any(place in self._read for place in places)
        return part

    def _checkpoint(self, function, argument):
        self._versions += [(each, each._version) for each in _made(self.names).values()]
        return function(argument)

    def lost_values(self):
        """Whether backward needs values that are gone, though PyTorch would not say so."""
        changed = any(each._version != version for each, version in self._versions)
        return self._overwrote or changed or self.names["calls"]

    def loss(self, lines, used):
        for line in lines:
            exec(line, self.names)
        terms = [(self.names[name] * self._waves(self.names[name], 2)).sum() for name in used]
        return sum(terms, sum((leaf**3).sum() for leaf in self.leaves))

    def derivatives(self, lines, used):
        """The loss, and its first two derivatives along the direction."""
        values = [self.loss(lines, used)]
        for first in (True, False):
            grads = self.module.autograd.grad(values[-1], self.leaves, create_graph=first)
            values.append(sum((g * v).sum() for g, v in zip(grads, self.direction, strict=True)))
        return [each.item() for each in values]


def _by_differences(lines, used, step):
    below, at, above = (
        _Program(torch, shift=shift).loss(lines, used).item() for shift in (-step, 0.0, step)
    )
    return [at, (above - below) / (2 * step), (above - 2 * at + below) / step**2]


def _drawn_program(draw, most_lines, plain_quarters):
    """Its lines, and PyTorch's run of them."""
    drawn, lines = _Program(torch, shift=0.0), []
    for _ in range(draw(st.integers(1, most_lines))):
        plain = draw(st.integers(0, 3)) >= 4 - plain_quarters
        names = drawn.names
        lines.append(_statement(draw, _made(names)) if plain else _unusual_statement(draw, names))
        note(lines[-1])
        exec(lines[-1], names)
    return drawn, lines


def _close(actual, expected):
    return actual == pytest.approx(expected, rel=1e-3, abs=1e-3)


@pytest.mark.filterwarnings("ignore:Full backward hook is firing")
@pytest.mark.parametrize(
    ("device", "examples"), [("cpu", 300), pytest.param("cuda", 40, marks=pytest.mark.slow)]
)
def test_chains_give_the_true_gradient_or_raise(device, examples):
    outcomes = []

    @_seeded(examples)
    @given(st.data())
    def run(data):
        drawn, lines = _drawn_program(data.draw, 6, plain_quarters=1)
        made = list(_made(drawn.names))
        used = [made[-1], *data.draw(st.lists(st.sampled_from(made), max_size=2))]
        true = _by_differences(lines, used, 1e-4)
        assume(_close(_by_differences(lines, used, 2e-4), true))  # It may be too steep to judge.
        ours, theirs = _Program(trepl, device), _Program(torch)
        try:
            found = ours.derivatives(lines, used)
        except RuntimeError as error:
            outcomes.append(False)
            assert re.search("inplace operation|in place|something else", str(error))
            with contextlib.suppress(RuntimeError):
                assert not _close(theirs.derivatives(lines, used), true) or theirs.lost_values()
        else:
            outcomes.append(True)
            assert _close(found, true)
            assert ours.names["count"].item() == drawn.names["count"].item()

    run()
    assert sum(outcomes) > len(outcomes) / 2


@pytest.mark.native
@pytest.mark.filterwarnings("ignore:Full backward hook is firing")
@pytest.mark.parametrize("plain_quarters", [4, 2])
@pytest.mark.parametrize(
    ("device", "examples"),
    [
        ("cpu", 15),
        pytest.param("cpu", 400, marks=pytest.mark.exhaustive),
        pytest.param("cuda", 40, marks=pytest.mark.exhaustive),
    ],
)
def test_replayed_chains(device, examples, plain_quarters):
    """The examples share the cache, so one replays another's records at other positions."""

    def outcomes(lines, seed):
        with replay.suspended():
            program = _Program(trepl, device)
            names, _ = program.names, trepl.manual_seed(seed)
            for each in (*program.leaves, names["t0"], names["t1"]):
                each.data.normal_()

        def execute(line):
            exec(line, names)
            return _made(names)

        def differentiate():
            loss = program.loss([], _made(names))
            if seed % 2:
                grads = trepl.autograd.grad(loss, program.leaves, create_graph=True)
                loss = sum(each.square().sum() for each in grads)
            loss.backward()
            return _made(names), program.leaves

        found = []
        for action in (*(partial(execute, line) for line in lines), differentiate):
            found += replays.outcome(action)
            if replays.has_raised(found):
                break
        return found

    @_seeded(examples)
    @given(st.data())
    def run(data):
        _, lines = _drawn_program(data.draw, 7, plain_quarters)
        for seed in range(4):
            with replay.suspended():
                wanted = outcomes(lines, seed)
            replays.assert_identical(outcomes(lines, seed), wanted)

    with replays.recording_at_once():
        run()
        assert trepl.native.extension.cache_size()[0] > examples
