"""The emulator's speed, in processor time on one core, against PyTorch on the CPU.

With --checkout the peer is the emulator of another checkout of trepl.
"""

import argparse
import importlib
import multiprocessing
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import Timing, check_agreement, round_robin

_TILED = Path(__file__).with_name("tiled_matmul.cu")


def _tiled_product(torch: Any, a: Any, b: Any) -> Any:
    if not a.is_cuda:
        return a @ b
    out, blocks = torch.empty_like(a), len(a) // 16
    _compiled(torch).product[(blocks, blocks), (16, 16)](out, a, b, len(a))
    return out


@cache
def _compiled(torch: Any) -> Any:
    return torch.cuda.compile(_TILED.read_text())


# The shapes of the operands, and the work.
WORK: dict[str, tuple[list[tuple[int, ...]], Callable[..., Any]]] = {
    "cast of 19M": ([(19_000_000,)], lambda _, x: x.half()),
    "sum of 4M": ([(4_000_000,)], lambda _, x: x.sum()),
    "add of 4M": ([(4_000_000,)] * 2, lambda _, x, y: x + y),
    "exp of 4M": ([(4_000_000,)], lambda _, x: x.exp()),
    "matmul, 512": ([(512, 512)] * 2, lambda _, a, b: a @ b),
    "sort of 500K": ([(500_000,)], lambda _, x: x.sort().values),
    "cumsum of 4M": ([(4_000_000,)], lambda _, x: x.cumsum(0)),
    "softmax, 1024 rows of 1024": ([(1024, 1024)], lambda _, x: x.softmax(1)),
    "gather of 1M": ([(1_000_000,)], lambda _, x: x[(x * 999_000).long()]),
    "100 adds of 8": ([(8,)], lambda _, x: [x + x for _ in range(100)][-1]),
    "a user's tiled matmul, 256, checked": ([(256, 256)] * 2, _tiled_product),
}


@cache
def _prepared(library: str, name: str) -> Callable[[], Any]:
    torch, (shapes, work) = importlib.import_module(library), WORK[name]
    generator, device = np.random.default_rng(0), "cuda" if library == "trepl" else "cpu"
    operands = [torch.from_numpy(generator.random(each, np.float32)).to(device) for each in shapes]
    return lambda: work(torch, *operands)


def _result(library: str, name: str) -> list[np.ndarray]:
    return [_prepared(library, name)().cpu().numpy()]


def _seconds(library: str, name: str) -> float:
    step, start = _prepared(library, name), time.process_time()
    step()
    return time.process_time() - start


def _use(checkout: Path | None) -> None:
    if checkout:
        sys.path.insert(0, str(checkout))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.emulator", description=__doc__)
    parser.add_argument("--only", nargs="+", default=[""], metavar="WORD")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--checkout", type=Path)
    options = parser.parse_args()
    if options.checkout and not (options.checkout / "trepl").is_dir():
        parser.error(f"{options.checkout} is not a checkout of trepl")
    os.environ |= {"TREPL_GPU": "emulator", "TREPL_EMULATOR_CHECKS": "0", "OMP_NUM_THREADS": "1"}
    libraries = {"own": "trepl", "peer": "trepl" if options.checkout else "torch"}
    context = multiprocessing.get_context("spawn")
    with (
        ProcessPoolExecutor(1, context) as own,
        ProcessPoolExecutor(1, context, _use, (options.checkout,)) as peer,
    ):
        workers = {"own": own, "peer": peer}

        def ask(worker: str, function: Callable[[str, str], Any], name: str) -> Any:
            return workers[worker].submit(function, libraries[worker], name).result()

        print(f"| work | emulator | {options.checkout or 'PyTorch on the CPU'} | ratio |")
        print("| --- | --- | --- | --- |")
        for name in (each for each in WORK if any(word in each for word in options.only)):
            check_agreement(name, ask("own", _result, name), ask("peer", _result, name))
            timing = Timing({worker: [] for worker in workers})
            for worker in round_robin(list(workers), options.rounds):
                timing.rounds[worker].append(ask(worker, _seconds, name))
            times = " | ".join(f"{1000 * timing.seconds(each):.3g} ms" for each in workers)
            print(f"| {name} | {times} | {timing.ratio('own', 'peer'):.2f} |", flush=True)


if __name__ == "__main__":
    main()
