"""trepl against its peers. Every figure that matters is a ratio, trepl's over the peer's."""

import argparse
import os
import statistics
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from importlib.util import find_spec
from pathlib import Path

from benchmarks.first_step import seconds_to_first_step
from benchmarks.timing import Timing, round_robin, time_workload
from benchmarks.worker import Worker
from benchmarks.workloads import COLUMNS, COPY, ROWS, WORKLOADS, Workload

Row = tuple[str, ...]
_GPU_SCALE = 16  # A card finishes 4M elements before the next launch arrives.
_TIME_ONLY = ("tiny", "loading")  # These take no memory and compile nothing to speak of.
_FIRST_STEPS = ("tiny MLP, Adam", "tiny GRU, Adam", "MLP step", "transformer step", "convnet step")
_WORST_SHOWN = 10
_SUMMARIES = {"geometric mean": statistics.geometric_mean, "the worst": max}


def _duration(seconds: float) -> str:
    unit, name = next((u, n) for u, n in ((1, "s"), (1e-3, "ms"), (0, "µs")) if seconds >= u)
    return f"{seconds / (unit or 1e-6):.3g} {name}"


def _timing_cells(timing: Timing) -> Row:
    times = (_duration(timing.seconds(worker)) for worker in ("trepl", "PyTorch"))
    return *times, *(f"{timing.ratio(worker, 'PyTorch'):.2f}" for worker in ("trepl", "control"))


def _bandwidth(workload: Workload, seconds: float, scale: float) -> float:
    return workload.passes * 4 * ROWS * scale * COLUMNS / seconds


def _scale(workload: Workload, options: argparse.Namespace) -> float:
    on_card = options.device == "cuda" and not options.emulated
    widened = on_card and workload.group in ("large", "fused")
    return float(options.scale * (_GPU_SCALE if widened else 1))


def _baseline_device(options: argparse.Namespace) -> str:
    return "cpu" if options.emulated else str(options.device)


def speed(workloads: list[Workload], options: argparse.Namespace) -> Iterator[Row]:
    on_gpu = options.device == "cuda"
    with ExitStack() as stack:
        workers = {"trepl": Worker("trepl", options.device)}
        workers |= {
            name: Worker("torch", _baseline_device(options)) for name in ("PyTorch", "control")
        }
        if on_gpu and not options.emulated and find_spec("cupy"):
            workers["CuPy"] = Worker("cupy", "cuda")
        for worker in workers.values():
            stack.enter_context(worker)
        versions = dict.fromkeys(worker.call("describe") for worker in workers.values())
        print(", ".join([*versions, f"{options.threads} threads"]))
        if on_gpu:
            copy_scale = _scale(COPY, options)
            copy = time_workload(COPY, workers, copy_scale, options.rounds)
            best = _bandwidth(COPY, min(map(copy.seconds, copy.rounds)), copy_scale)
            print(f"{workers['trepl'].call('card')}, copying at {best / 1e9:.0f} GB/s")
        extra = ("over CuPy", "of copy bandwidth") if on_gpu else ()
        yield "work", "trepl", "PyTorch", "ratio", "PyTorch over itself", *extra
        ratios: dict[str, list[float]] = {}
        for workload in workloads:
            scale = _scale(workload, options)
            timing = time_workload(workload, workers, scale, options.rounds)
            ratios.setdefault(workload.group, []).append(timing.ratio("trepl", "PyTorch"))
            if on_gpu:
                reached = _bandwidth(workload, timing.seconds("trepl"), scale)
                extra = (
                    f"{timing.ratio('trepl', 'CuPy'):.2f}" if "CuPy" in timing.rounds else "",
                    f"{reached / best:.0%}" if workload.passes else "",
                )
            yield workload.name, *_timing_cells(timing), *extra
            if on_gpu and workload.bounds_check:
                waiting = workers["trepl"].call("bounds_check_seconds", workload.name, scale)
                yield "of which the bounds check", _duration(waiting)
        for group in ("tiny", "large"):
            if group in ratios:
                mean = statistics.geometric_mean(ratios[group])
                yield (
                    f"**these {len(ratios[group])} {group}, geometric mean**",
                    "",
                    "",
                    f"**{mean:.2f}**",
                )


def _summarised(
    title: str, timings: Iterable[tuple[str, Timing]], shown: int | None = None
) -> Iterator[Row]:
    """The worst come first, and then the mean and the worst of all."""
    ranked = sorted(timings, key=lambda each: -each[1].ratio("trepl", "PyTorch"))
    yield title, "trepl", "PyTorch", "ratio", "PyTorch over itself"
    for name, timing in ranked[:shown]:
        yield name, *_timing_cells(timing)
    for label, summary in _SUMMARIES.items() if ranked else ():
        figures = (
            summary([timing.ratio(worker, "PyTorch") for _, timing in ranked])
            for worker in ("trepl", "control")
        )
        yield f"**all {len(ranked)}, {label}**", "", "", *(f"**{x:.2f}**" for x in figures)


# These three import both libraries, which must wait until the threads are set.


def operations(workloads: list[Workload], options: argparse.Namespace) -> Iterator[Row]:
    from benchmarks.operations import time_operations

    timings = time_operations(options.only, options.rounds)
    return _summarised("operation on a small sample", timings, options.worst or _WORST_SHOWN)


def everyday(workloads: list[Workload], options: argparse.Namespace) -> Iterator[Row]:
    from benchmarks.everyday import time_calls

    return _summarised("everyday call", time_calls(options.only, options.rounds), options.worst)


def shapes(workloads: list[Workload], options: argparse.Namespace) -> Iterator[Row]:
    from benchmarks.shapes import time_new_shapes

    timings = time_new_shapes(options.only, options.rounds)
    return _summarised("call on a new shape", timings, options.worst)


def memory(workloads: list[Workload], options: argparse.Namespace) -> Iterator[Row]:
    yield "peak memory", "trepl", "PyTorch", "ratio"
    for workload in (each for each in workloads if each.group not in _TIME_ONLY):
        peaks = []
        for library, device in (("trepl", options.device), ("torch", _baseline_device(options))):
            with Worker(library, device) as worker:
                peaks.append(worker.call("peak_bytes", workload.name, _scale(workload, options)))
        sizes = (f"{peak / 2**20:.0f} MiB" for peak in peaks)
        yield workload.name, *sizes, f"{peaks[0] / peaks[1]:.2f}"


def cold(workloads: list[Workload], options: argparse.Namespace) -> Iterator[Row]:
    yield "first call", "with an empty kernel cache", "with a full one"
    for workload in (each for each in workloads if each.group not in _TIME_ONLY):
        seconds = []
        with tempfile.TemporaryDirectory() as cache:
            for _ in range(2):
                with Worker("trepl", options.device, TREPL_CACHE=cache) as worker:
                    worker.call("prepare", workload.name, _scale(workload, options))
                    seconds.append(worker.call("seconds", 1))
        yield workload.name, *map(_duration, seconds)


def launch(workloads: list[Workload], options: argparse.Namespace) -> Iterator[Row]:
    from benchmarks.startup import FRONTS  # A machine with a card may have no Jupyter.

    yield "launch to first tensor", "trepl", "IPython with PyTorch", "ratio", "peer over itself"
    for front, (seconds, own, peer) in FRONTS.items():
        modules = {"trepl": own, "PyTorch": peer, "control": peer}
        timing = Timing({worker: [] for worker in modules})
        with tempfile.TemporaryDirectory() as scratch:
            seconds(own, scratch), seconds(peer, scratch)  # These warm the caches.
            for worker in round_robin(list(modules), options.rounds):
                timing.rounds[worker].append(seconds(modules[worker], scratch))
        yield front, *_timing_cells(timing)


def first_step(workloads: list[Workload], options: argparse.Namespace) -> Iterator[Row]:
    yield "import and first step, empty cache", "trepl", "PyTorch", "ratio", "PyTorch over itself"
    libraries = {"trepl": "trepl", "PyTorch": "torch", "control": "torch"}
    for workload in (each for each in workloads if each.name in _FIRST_STEPS):
        timing = Timing({worker: [] for worker in libraries})
        for library in ("trepl", "torch"):  # These write the bytecode and read the files.
            seconds_to_first_step(library, workload.name, options.scale)
        for worker in round_robin(list(libraries), options.rounds):
            seconds = seconds_to_first_step(libraries[worker], workload.name, options.scale)
            timing.rounds[worker].append(seconds)
        yield workload.name, *_timing_cells(timing)


def imports(workloads: list[Workload], options: argparse.Namespace) -> Iterator[Row]:
    from benchmarks.imports import LAUNCHERS, STATEMENTS, seconds_to_import

    def timed(statement: str) -> Timing:
        timing = Timing({worker: [] for worker in LAUNCHERS})
        for worker in ("trepl", "PyTorch"):  # These write the bytecode and read the files.
            seconds_to_import(LAUNCHERS[worker], statement)
        for worker in round_robin(list(LAUNCHERS), options.rounds):
            timing.rounds[worker].append(seconds_to_import(LAUNCHERS[worker], statement))
        return timing

    chosen = (name for name in STATEMENTS if any(word in name for word in options.only))
    return _summarised("launch and import", ((name, timed(STATEMENTS[name])) for name in chosen))


def lua(workloads: list[Workload], options: argparse.Namespace) -> Iterator[Row]:
    from benchmarks.lua import time_steps

    yield "small training step", "Lua", "Python", "ratio", "Python over itself"
    for name, timing in time_steps(options.only, options.rounds):
        times = (_duration(timing.seconds(each)) for each in ("Lua", "Python"))
        yield name, *times, *(f"{timing.ratio(each, 'Python'):.2f}" for each in ("Lua", "control"))


def nan(workloads: list[Workload], options: argparse.Namespace) -> Iterator[Row]:
    from benchmarks.nan_check import time_steps

    yield "training step on PyTorch", "under `%nan`", "without", "ratio"
    for name, plain, checked in time_steps(options.only, options.rounds):
        yield name, _duration(checked), _duration(plain), f"{checked / plain:.2f}"


_TABLES = speed, operations, everyday, shapes, memory, cold, first_step, launch, imports, lua, nan
TABLES = {each.__name__: each for each in _TABLES}
_ON_A_GPU = ("speed", "memory", "cold")


@contextmanager
def _trepl_of(checkout: Path) -> Iterator[None]:
    """Here and in child processes. Only the package is linked, as it has benchmarks of its own."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "trepl").symlink_to(checkout.resolve() / "trepl")
        sys.path.insert(0, folder)
        os.environ["PYTHONPATH"] = os.pathsep.join([folder, str(Path(__file__).parents[1])])
        yield


def _print(table: Iterator[Row]) -> None:
    for number, row in enumerate(table):
        print(f"{'' if number else chr(10)}| {' | '.join(row)} |", flush=True)
        if not number:
            print("| ---" * len(row), "|")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("tables", nargs="*", metavar="TABLE", help=f"of {', '.join(TABLES)} (default: all)")
    add("--device", choices=("cpu", "cuda"), default="cpu")
    add("--only", nargs="+", default=[""], metavar="WORD", help="of a workload's name or group")
    add("--scale", type=float, default=1, help="multiplies the rows and the batches")
    add("--rounds", type=int, default=7)
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    add("--worst", type=int, metavar="COUNT", help="how many of the small calls to list")
    add("--checkout", type=Path, help="times the trepl of another checkout")
    options = parser.parse_args()
    if options.checkout and not (options.checkout / "trepl").is_dir():
        parser.error(f"{options.checkout} is not a checkout of trepl")
    if unknown := set(options.tables) - set(TABLES):
        parser.error(f"no such table: {', '.join(unknown)}")
    on_cpu = options.device == "cpu"
    options.emulated = not on_cpu and os.environ.get("TREPL_GPU") == "emulator"
    if options.emulated:
        print("EMULATED, against PyTorch's CPU: this checks the benchmark, and measures no GPU.")
    else:
        os.environ["TREPL_GPU"] = "cuda"  # Never the emulator in a card's place.
    for pool in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{pool}_NUM_THREADS"] = str(options.threads)
    workloads = [
        each
        for each in WORKLOADS
        if any(word in f"{each.group} {each.name}" for word in options.only)
        and (on_cpu or each.group != "loading")
    ]
    with _trepl_of(options.checkout) if options.checkout else nullcontext():
        for table in options.tables or (TABLES if on_cpu else _ON_A_GPU):
            _print(TABLES[table](workloads, options))


if __name__ == "__main__":
    main()
