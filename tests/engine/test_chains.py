"""Random chains of views, indexing, in-place writes and backward: CPU, GPU and PyTorch agree."""

import pytest
import torch
from hypothesis import HealthCheck, assume, given, note, settings
from hypothesis import strategies as st

import trepl
from tests.oracle import assert_same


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
    return {name: value for name, value in names.items() if name.startswith("t")}


def _finish(names):
    tensors = list(_made(names).values())
    losses = [(each * names["pattern"](tuple(each.shape), 3)).sum() for each in tensors]
    sum(losses, 0 * names["w"].sum()).backward()
    return tensors, [each.requires_grad for each in tensors], names["x"].grad, names["w"].grad


@pytest.mark.parametrize(
    ("device", "examples"), [("cpu", 300), pytest.param("cuda", 100, marks=pytest.mark.slow)]
)
def test_chains(device, examples):
    @settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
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
