"""Small training steps in Lua, against the same steps in Python on trepl."""

from collections.abc import Callable, Iterator
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import numpy as np

import trepl as torch
from benchmarks.timing import Timing, check_agreement, time_in_process
from trepl import nn
from trepl.lua.runtime import Runtime

_BATCH, _RATE, _CHECKED_STEPS = 16, 0.001, 5
_OPTIMISERS = {"sgd": torch.optim.SGD, "adam": torch.optim.Adam}

Train = Callable[[int], float]  # Takes so many steps, and gives the last loss.


def _deep() -> nn.Module:
    blocks = [(nn.BatchNorm1d(64), nn.Tanh(), nn.Linear(64, 64)) for _ in range(3)]
    layers = [layer for block in blocks for layer in block]
    return nn.Sequential(nn.Linear(16, 64), *layers, nn.Tanh(), nn.Linear(64, 10))


_MODELS: dict[str, Callable[[], nn.Module]] = {
    "MLP": lambda: nn.Sequential(nn.Linear(16, 32), nn.ReLU(), nn.Linear(32, 10)),
    "deep": _deep,
    "convnet": lambda: nn.Sequential(
        nn.Conv2d(1, 4, 3), nn.ReLU(True), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(100, 10)
    ),
}


class Step(NamedTuple):
    name: str
    model: str
    optimiser: str
    sample_shape: tuple[int, ...]


STEPS = [
    Step("MLP, SGD", "MLP", "sgd", (16,)),
    Step("MLP, Adam", "MLP", "adam", (16,)),
    Step("five layers with batch norm, SGD", "deep", "sgd", (16,)),
    Step("convnet, SGD", "convnet", "sgd", (1, 12, 12)),
]


def _trainers(step: Step) -> tuple[Train, Train]:
    """In Lua and in Python, from the same weights."""
    input, classes = torch.randn(_BATCH, *step.sample_shape), torch.randint(10, (_BATCH,))
    runtime = Runtime()
    (build,) = runtime.run(Path(__file__).with_name("lua_steps.lua").read_text())
    arguments = map(runtime.bridge.to_lua, [step.model, step.optimiser, _RATE, input, classes + 1])
    weights, train = runtime.call(build, [*arguments])

    model, criterion = _MODELS[step.model](), nn.CrossEntropyLoss()
    for parameter, values in zip(model.parameters(), runtime.bridge.from_lua(weights), strict=True):
        parameter.detach().copy_(values)
    optimiser = _OPTIMISERS[step.optimiser](model.parameters(), _RATE)

    def train_in_python(steps: int) -> float:
        for _ in range(steps):
            optimiser.zero_grad()
            loss = criterion(model(input), classes)
            loss.backward()
            optimiser.step()
            value = loss.item()
        return value

    return lambda steps: runtime.call(train, [steps])[0], train_in_python


def _timed(train: Train) -> Callable[[int], float]:
    def seconds(steps: int) -> float:
        start = perf_counter()
        train(steps)
        return perf_counter() - start

    return seconds


def time_steps(words: list[str], rounds: int) -> Iterator[tuple[str, Timing]]:
    for step in STEPS:
        if any(word in step.name for word in words):
            lua, python = _trainers(step)
            check_agreement(
                step.name, *([np.array(each(_CHECKED_STEPS))] for each in (lua, python))
            )
            callers = {"Lua": _timed(lua), "Python": _timed(python), "control": _timed(python)}
            yield step.name, time_in_process(callers, rounds, calls=200)
