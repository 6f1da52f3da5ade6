"""The calls that model code is made of, on small tensors, with and without gradients.

In a statement, `rate` is a number that never repeats, and `i` and `j` are positions that change.
"""

import ast
import random
from collections.abc import Iterator
from time import perf_counter
from typing import Any, NamedTuple

import torch

import trepl
from benchmarks.statements import Loop, as_arrays, loop_over, names_in
from benchmarks.timing import Timing, check_agreement, time_in_process
from benchmarks.workloads import Config

_BATCH, _WIDTH, _LENGTH = 8, 16, 256

# Each is timed with `requires_grad` too.
_DIFFERENTIABLE = {
    "operators": ["x + y", "x * row", "x / y", "-x", "x**2", "1 - x", "x @ weight"],
    "methods": ["x.tanh()", "x.sum()", "x.mean(dim=1, keepdim=True)", "x.max(1)", "x.clone()"],
    "functions": [
        "torch.sigmoid(x)",
        "torch.where(mask, x, y)",
        "torch.bmm(heads, heads.transpose(1, 2))",
        "F.relu(x)",
        "F.gelu(x)",
        "F.softmax(x, dim=-1)",
        "F.linear(x, weight, row)",
        "F.dropout(x, 0.1)",
        "F.mse_loss(x, y)",
        "F.cross_entropy(x, labels)",
        "F.scaled_dot_product_attention(heads, heads, heads, is_causal=True)",
    ],
    "modules": ["linear(x)", "layer_norm(x)", "embedding(labels)", "conv(heads)"],
    "views": [
        "x.view(-1, 4)",
        "x.reshape(2, 4, -1)",
        "x.unsqueeze(0)",
        "x.T",
        "heads.transpose(0, 1).contiguous()",
        "x.chunk(2, dim=1)",
        "x.detach()",
    ],
    "indexing": ["x[:, -1]", "x[..., None]", "weight[labels]", "x.gather(1, labels[:, None])"],
    "joining": ["torch.cat([x, y], dim=1)", "torch.stack([x, y, x])"],
    "numbers": ["x * rate", "x.clamp(max=rate)", "x.masked_fill(mask, rate)"],
    "positions": ["rows[i]", "steps[:, i]", "rows[i : i + 4]", "rows[i] + rows[j]"],
}
_WITHOUT_GRAD = {
    "operators": ["x > 0"],
    "methods": ["x.argmax(dim=-1)", "labels.float()", "(labels == labels).all()"],
    "indexing": ["x[mask]", "x[:, 0] = 0"],
    "in-place": ["x += y", "x.mul_(0.9).add_(y)", "x.zero_()", "x.copy_(y)"],
    "factories": [
        "torch.zeros(8, 16)",
        "torch.ones_like(x)",
        "torch.arange(16)",
        "torch.tensor([1.0, 2.0, 3.0])",
    ],
    "random": ["torch.randn(8, 16)", "torch.randint(0, 10, (8,))", "torch.rand_like(x)"],
    "queries": ["loss.item()", "x.size(0)", "x.shape", "x.dim()", "len(x)"],
    "numbers": ["x.add_(y, alpha=-rate)", "torch.full((8, 16), rate)"],
    "positions": ["rows[i] = row", "rows[i] = rate", "rows[i, 3].item()"],
}
_OPERANDS = {
    "torch": lambda config: config.torch,
    "F": lambda config: config.torch.nn.functional,
    "x": lambda config: config.floats(_BATCH, _WIDTH),
    "y": lambda config: config.floats(_BATCH, _WIDTH),
    "row": lambda config: config.floats(_WIDTH),
    "weight": lambda config: config.floats(_WIDTH, _WIDTH),
    "heads": lambda config: config.floats(2, _BATCH, _WIDTH),
    "rows": lambda config: config.floats(_LENGTH + 4, _WIDTH),
    "steps": lambda config: config.floats(_BATCH, _LENGTH, _WIDTH),
    "loss": lambda config: config.floats(1).sum(),
    "mask": lambda config: config.floats(_BATCH, _WIDTH) > 0,
    "labels": lambda config: config.indices(_WIDTH, _BATCH),
    "linear": lambda config: config.torch.nn.Linear(_WIDTH, _WIDTH),
    "layer_norm": lambda config: config.torch.nn.LayerNorm(_WIDTH),
    "embedding": lambda config: config.torch.nn.Embedding(_WIDTH, _WIDTH),
    "conv": lambda config: config.torch.nn.Conv1d(_BATCH, _BATCH, 3),
}
_CHECKED_CALLS = 16  # Enough that the last is replayed.


class Call(NamedTuple):
    group: str
    statement: str
    with_grad: bool

    @property
    def name(self) -> str:
        return f"`{self.statement}`{' with grad' * self.with_grad}"


CALLS = [
    Call(group, statement, with_grad)
    for table, modes in ((_DIFFERENTIABLE, (False, True)), (_WITHOUT_GRAD, (False,)))
    for group, statements in table.items()
    for statement in statements
    for with_grad in modes
]


class _Caller:
    """Makes one call again and again, on one library."""

    def __init__(self, call: Call, library: Any) -> None:
        self._library, self._statement, self._random = library, call.statement, random.Random(0)
        library.manual_seed(0)
        config, named = Config(library, "cpu", 1), names_in(call.statement)
        self._operands = {name: make(config) for name, make in _OPERANDS.items() if name in named}
        for operand in self._operands.values():
            is_float = isinstance(operand, library.Tensor) and operand.is_floating_point()
            if is_float or isinstance(operand, library.nn.Module):
                operand.requires_grad_(call.with_grad)
        self._loop = self._loop_of(call.statement)

    def _loop_of(self, statement: str) -> Loop:
        return loop_over("rate, i, j", statement, self._operands)

    def _changing(self, calls: int) -> list[tuple[float, int, int]]:
        draw = self._random.random
        return [(draw(), int(draw() * _LENGTH), int(draw() * _LENGTH)) for _ in range(calls)]

    def results(self) -> list[Any]:
        """The value of the last of a few calls, and the operands as those left them."""
        self._library.manual_seed(0)
        is_expression = isinstance(ast.parse(self._statement).body[0], ast.Expr)
        loop = self._loop_of(f"result = {self._statement}") if is_expression else self._loop
        result = loop(self._changing(_CHECKED_CALLS))
        tensors = [x for x in self._operands.values() if isinstance(x, self._library.Tensor)]
        return as_arrays((result, *tensors))

    def __call__(self, calls: int) -> float:
        changing = self._changing(calls)
        start = perf_counter()
        self._loop(changing)
        return perf_counter() - start


def time_calls(words: list[str], rounds: int) -> Iterator[tuple[str, Timing]]:
    """Those with one of the words in their group or their name."""
    for call in CALLS:
        if any(word in f"{call.group} {call.name}" for word in words):
            own, peer = _Caller(call, trepl), _Caller(call, torch)
            check_agreement(call.name, own.results(), peer.results())
            callers = {"trepl": own, "PyTorch": peer, "control": peer}
            yield call.name, time_in_process(callers, rounds)
