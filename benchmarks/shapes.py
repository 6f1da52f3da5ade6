"""Calls whose shapes never repeat, so that nothing remembered from an earlier call can help."""

import random
from collections.abc import Iterator
from itertools import count, islice
from time import perf_counter
from typing import Any

import torch

import trepl
from benchmarks.statements import as_arrays, loop_over, names_in
from benchmarks.timing import Timing, check_agreement, time_in_process
from benchmarks.workloads import Config

STATEMENTS = (
    "x + y",
    "x * row",
    "x * 0.5",
    "x.add_(y)",
    "x.exp()",
    "torch.where(x > 0, x, y)",
    "x.sum()",
    "x.mean(1)",
    "x.argmax(-1)",
    "x.cumsum(1)",
    "x @ weight",
    "x[1:, 0]",
    "x.view(-1)",
    "x.transpose(0, 1).contiguous()",
    "x[labels]",
    "torch.cat([x, y], dim=1)",
    "torch.zeros(x.shape)",
    "torch.randn(x.shape)",
    "F.softmax(x, dim=-1)",
    "F.layer_norm(x, row.shape, row, row)",
    "torch.autograd.grad((leaf * y).tanh().sum(), leaf)",
)
_OPERANDS = {
    "x": lambda config, shape: config.floats(*shape),
    "y": lambda config, shape: config.floats(*shape),
    "leaf": lambda config, shape: config.floats(*shape).requires_grad_(),
    "row": lambda config, shape: config.floats(shape[-1]),
    "weight": lambda config, shape: config.floats(shape[-1], 4),
    "labels": lambda config, shape: config.indices(shape[0], shape[0]),
}
_BAND = 1024  # Elements. There are some 10,000 shapes in the first band.
_CALLS_IN_A_ROUND = 40

Shape = tuple[int, int, int]


def distinct_shapes() -> Iterator[Shape]:
    """Every shape of three dimensions, shuffled within bands of size, the smallest band first."""
    for most in count(_BAND, _BAND):
        band = [
            (a, b, c)
            for a in range(2, most // 4 + 1)
            for b in range(2, most // (2 * a) + 1)
            for c in range(max(2, (most - _BAND) // (a * b) + 1), most // (a * b) + 1)
        ]
        random.Random(most).shuffle(band)
        yield from band


class _Caller:
    """Makes one call on one library, with new operands each time. Making them is not timed."""

    def __init__(self, statement: str, library: Any, shapes: Iterator[Shape]) -> None:
        self._config, self._shapes = Config(library, "cpu", 1), shapes
        self._names = [name for name in _OPERANDS if name in names_in(statement)]
        modules = {"torch": library, "F": library.nn.functional}
        self._loop = loop_over(f"[{', '.join(self._names)}]", f"result = {statement}", modules)

    def _operands(self, calls: int) -> list[list[Any]]:
        shapes = islice(self._shapes, calls)
        return [[_OPERANDS[name](self._config, shape) for name in self._names] for shape in shapes]

    def results(self) -> list[Any]:
        self._config.torch.manual_seed(0)
        return as_arrays(self._loop(self._operands(1)))

    def __call__(self, calls: int) -> float:
        operands = self._operands(calls)
        start = perf_counter()
        self._loop(operands)
        return perf_counter() - start


def time_new_shapes(words: list[str], rounds: int) -> Iterator[tuple[str, Timing]]:
    """The statements with one of the words in them."""
    shapes = distinct_shapes()
    for statement in STATEMENTS:
        if any(word in statement for word in words):
            # The same for all three. One round checks the results, and one warms up.
            share = list(islice(shapes, (rounds + 2) * _CALLS_IN_A_ROUND))
            callers = {
                name: _Caller(statement, library, iter(share))
                for name, library in (("trepl", trepl), ("PyTorch", torch), ("control", torch))
            }
            own, peer, _ = (caller.results() for caller in callers.values())
            check_agreement(statement, own, peer)
            yield f"`{statement}`", time_in_process(callers, rounds, _CALLS_IN_A_ROUND)
