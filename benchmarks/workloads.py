"""The work that is timed, written once for trepl and PyTorch, and where it can be, for CuPy."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from benchmarks import loading, models

Step = Callable[[], Any]


@dataclass
class Config:
    """Makes the same data for each library. `scale` multiplies the rows, or the batch."""

    torch: Any
    device: str
    scale: float

    @cached_property
    def random(self) -> np.random.Generator:
        return np.random.default_rng(0)

    def scaled(self, count: int) -> int:
        return max(2, round(count * self.scale))

    def tensor(self, array: np.ndarray) -> Any:
        if self.torch.__name__ == "cupy":
            return self.torch.asarray(array)
        return self.torch.from_numpy(array).to(self.device)

    def floats(self, *shape: int) -> Any:
        return self.tensor(self.random.standard_normal(shape, np.float32))

    def indices(self, bound: int, *shape: int) -> Any:
        return self.tensor(self.random.integers(bound, size=shape))


class Workload(NamedTuple):
    group: str
    name: str
    prepare: Callable[[Config], Step]
    for_cupy: Callable[[Config], Step] | None = None
    passes: int = 0  # Reads and writes of the matrix that it needs; 0 if it is not memory-bound.
    bounds_check: Callable[[Config], Step] | None = None  # The part that waits for a GPU.


COLUMNS = ROWS = 2048


def chain(x: Any, y: Any) -> Any:
    """Eight pointwise operations and a sum."""
    return ((((x * y + 1).tanh() * x - y).abs() + 0.5).sqrt()).sum()


def _expression(source: str, config: Config) -> Step:
    """Only the operands that the expression names are made, as they count towards memory."""
    rows, columns = config.scaled(ROWS), COLUMNS
    torch = config.torch
    operands = {
        "torch": lambda: torch,
        "cupy": lambda: torch,
        "chain": lambda: torch.fuse(chain) if torch.__name__ == "trepl" else chain,
        "checked": lambda: import_module("trepl.engine.ops.indexing.selection").checked_index,
        "x": lambda: config.floats(rows, columns),
        "y": lambda: config.floats(rows, columns),
        "square": lambda: config.floats(columns, columns),
        "row": lambda: config.floats(columns),
        "mask": lambda: config.tensor(config.random.random((rows, columns), np.float32) < 0.5),
        "indices": lambda: config.indices(columns, rows, columns),
        "row_indices": lambda: config.indices(rows, rows),
    }
    named = compile(source, source, "eval").co_names
    step: Step = eval(
        f"lambda: {source}", {key: operands[key]() for key in operands if key in named}
    )
    return step


def _large(name: str, source: str, cupy: str = "", passes: int = 0, check: str = "") -> Workload:
    for_cupy, bounds = (partial(_expression, each) if each else None for each in (cupy, check))
    return Workload("large", name, partial(_expression, source), for_cupy, passes, bounds)


def _adamw(optim: Any, parameters: Any) -> tuple[Any, Any]:
    return optim.AdamW(parameters, lr=1e-4), None


def _sgd(optim: Any, parameters: Any) -> tuple[Any, Any]:
    return optim.SGD(parameters, lr=1e-3, momentum=0.9), None


def _adam(optim: Any, parameters: Any) -> tuple[Any, Any]:
    return optim.Adam(parameters, lr=1e-4), None


def _scheduled(optim: Any, parameters: Any) -> tuple[Any, Any]:
    """The rate is new at every step."""
    optimiser, _ = _adamw(optim, parameters)
    return optimiser, optim.lr_scheduler.CosineAnnealingLR(optimiser, 1_000_000)


def _training(build: Callable[..., Any], optimise: Callable[..., Any], config: Config) -> Step:
    torch = config.torch
    torch.manual_seed(0)
    model, inputs, targets = build(config)
    model.to(config.device)
    optimiser, schedule = optimise(torch.optim, model.parameters())

    def step() -> Any:
        optimiser.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(inputs), targets)
        loss.backward()
        optimiser.step()
        if schedule:
            schedule.step()
        return loss.detach()

    return step


_TINY_MODELS = {
    "MLP": models.tiny_mlp,
    "GRU": models.tiny_gru,
    "transformer": models.tiny_transformer,
}
_OPTIMISERS = {"SGD": _sgd, "Adam": _adam, "AdamW on a schedule": _scheduled}

COPY = _large("copy", "x.clone()", "x.copy()", 2)
WORKLOADS = (
    *(
        Workload("tiny", f"tiny {model}, {optimiser}", partial(_training, build, optimise))
        for model, build in _TINY_MODELS.items()
        for optimiser, optimise in _OPTIMISERS.items()
    ),
    _large("add", "x + y", "x + y", 3),
    _large("exp", "x.exp()", "cupy.exp(x)", 2),
    _large("sigmoid", "x.sigmoid()", passes=2),
    _large("broadcast", "x * row", "x * row", 2),
    _large("transposed copy", "x.t().contiguous()", "cupy.ascontiguousarray(x.T)", 2),
    _large("sum", "x.sum()", "x.sum()", 1),
    _large("sum along 0", "x.sum(0)", "x.sum(0)", 1),
    _large("sum along 1", "x.sum(1)", "x.sum(1)", 1),
    _large("max with indices along 0", "x.max(0)", passes=1),
    _large("max with indices along 1", "x.max(1)", passes=1),
    _large("softmax", "x.softmax(1)"),
    _large("layer norm", "torch.nn.functional.layer_norm(x, row.shape, row, row)"),
    _large("cumsum along 0", "x.cumsum(0)", "x.cumsum(0)"),
    _large("cumsum along 1", "x.cumsum(1)", "x.cumsum(1)"),
    _large(
        "gather",
        "x.gather(1, indices)",
        "cupy.take_along_axis(x, indices, 1)",
        check="checked(indices, x, 1)",
    ),
    _large(
        "index_select",
        "x.index_select(0, row_indices)",
        "x[row_indices]",
        check="checked(row_indices, x, 0)",
    ),
    _large("index_add", "x.index_add(0, row_indices, y)", check="checked(row_indices, x, 0)"),
    _large("mask selection", "x[mask]", "x[mask]"),
    _large("sort", "x.sort(dim=1, stable=True)"),
    _large("topk", "x.topk(10, 1).values"),
    _large("matmul", "x @ square", "x @ square"),
    Workload("fused", "fused chain", partial(_expression, "chain(x, y)")),
    Workload("training", "MLP step", partial(_training, models.mlp, _adamw)),
    Workload("training", "transformer step", partial(_training, models.transformer, _adamw)),
    Workload("training", "convnet step", partial(_training, models.convnet, _adamw)),
    Workload("generation", "distilgpt2 token", models.distilgpt2_token),
    Workload("loading", "loader, Python transform", loading.python_transform),
    Workload("loading", "loader, images", loading.images),
)
BY_NAME = {workload.name: workload for workload in (COPY, *WORKLOADS)}
