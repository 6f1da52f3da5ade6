"""One library in a process of its own, which runs what the benchmark asks of it."""

from __future__ import annotations

import importlib
import multiprocessing
import os
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from time import perf_counter
from timeit import Timer
from typing import Any

import numpy as np

from benchmarks.workloads import BY_NAME, Config, Step


class Runner:
    """The part that lives in the library's process."""

    def __init__(self, library: str, device: str) -> None:
        self._library, self._device = library, device
        self._module = importlib.import_module(library)
        self._step: Step = tuple
        if library == "torch":
            self._module.backends.cudnn.allow_tf32 = False  # trepl never rounds to TF32.

    def describe(self) -> str:
        return f"{self._library} {self._module.__version__}"

    def card(self) -> str:
        return str(self._module.cuda.get_device_name())

    def prepare(self, name: str, scale: float) -> None:
        self._step = tuple  # The last workload's data goes first.
        workload = BY_NAME[name]
        prepare = workload.for_cupy if self._library == "cupy" else workload.prepare
        assert prepare
        self._step = prepare(Config(self._module, self._device, scale))

    def results(self) -> list[np.ndarray]:
        """Those of the second step, so that a training step's update is in them."""
        self._step()
        result = self._step()
        parts = result if isinstance(result, tuple) else (result,)
        return [part.get() if self._library == "cupy" else part.cpu().numpy() for part in parts]

    def settle(self) -> None:
        """Reach the steady state, in which trepl runs what it compiled in the background."""
        if self._library == "trepl":
            compiler = importlib.import_module("trepl.cpu.compiled.compiler")
            self._step()
            getattr(compiler, "finish_upgrades", tuple)()  # An older checkout has none.
            self._step()

    def seconds(self, calls: int) -> float:
        """For one call. The clock stops when the device has finished."""
        self._wait()
        timer = Timer(self._step, "import gc; gc.enable()")
        start = perf_counter()
        timer.timeit(calls)
        self._wait()
        return (perf_counter() - start) / calls

    def bounds_check_seconds(self, name: str, scale: float) -> float:
        check = BY_NAME[name].bounds_check
        assert check
        self._step = check(Config(self._module, self._device, scale))
        return min(self.seconds(3) for _ in range(3))

    def peak_bytes(self, name: str, scale: float) -> int:
        """The most memory that a workload takes, data included, above that of the imports."""
        weight = self._module.nn.Parameter(self._module.ones(1))
        if BY_NAME[name].group == "training":  # PyTorch imports much more at its first step.
            self._module.optim.AdamW([weight]).step()
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
        before = _resident("VmRSS")
        self.prepare(name, scale)
        self.seconds(3)
        if self._device == "cpu":
            return _resident("VmHWM") - before
        return int(self._module.cuda.max_memory_allocated())

    def _wait(self) -> None:
        if self._library == "cupy":
            self._module.cuda.Device().synchronize()
        elif self._device != "cpu":
            self._module.cuda.synchronize()


def _resident(field: str) -> int:
    found = re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    assert found
    return int(found[1]) * 1024


_runners: list[Runner] = []


def _call(method: str, *arguments: Any) -> Any:
    return getattr(_runners[0], method)(*arguments)


def _start(library: str, device: str, environment: dict[str, str]) -> None:
    os.environ.update(environment)
    _runners.append(Runner(library, device))


class Worker:
    """Calls the methods of a `Runner` in its process."""

    def __init__(self, library: str, device: str, **environment: str) -> None:
        context = multiprocessing.get_context("spawn")
        self._process = ProcessPoolExecutor(1, context, _start, (library, device, environment))

    def call(self, method: str, *arguments: Any) -> Any:
        return self._process.submit(_call, method, *arguments).result()

    def __enter__(self) -> Worker:
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.shutdown()
