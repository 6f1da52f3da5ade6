"""Processor seconds from launch to the first printed tensor: trepl's kernel against ipykernel's
with PyTorch."""

import argparse
import json
import os
import statistics
import sys
import tempfile
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import psutil
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

TARGET = 0.4
MODULES = {"trepl": "trepl.jupyter", "ipykernel with PyTorch": "ipykernel_launcher"}


class Cost(NamedTuple):
    processor: float
    wall: float


def cost_of_first_tensor(module: str, scratch: Path) -> Cost:
    argv = [sys.executable, "-Xfrozen_modules=off", "-m", module, "-f", "{connection_file}"]
    (scratch / "timed").mkdir(exist_ok=True)
    (scratch / "timed/kernel.json").write_text(json.dumps({"argv": argv, "display_name": module}))
    specs = KernelSpecManager(kernel_dirs=[str(scratch)])
    manager = KernelManager(kernel_name="timed", kernel_spec_manager=specs)
    settings = {"IPYTHONDIR": str(scratch), "PYTHONDONTWRITEBYTECODE": ""}
    start = perf_counter()
    manager.start_kernel(cwd=scratch, env=os.environ | settings)
    client = manager.client()
    try:
        client.start_channels()
        reply = client.execute("import torch\ntorch.ones(2, 3)", reply=True, timeout=120)
        wall = perf_counter() - start
        assert reply["content"]["status"] == "ok", reply["content"]
        return Cost(sum(psutil.Process(manager.provisioner.pid).cpu_times()[:4]), wall)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="launches of each (default: 5)")
    rounds = parser.parse_args().rounds
    if rounds < 1:
        parser.error("--rounds must be at least 1")

    with tempfile.TemporaryDirectory() as scratch:
        # Alternating spreads the machine's other load over both. The first round warms the caches.
        _, *results = (
            [cost_of_first_tensor(module, Path(scratch)) for module in MODULES.values()]
            for _ in range(rounds + 1)
        )
    for name, costs in zip(MODULES, zip(*results, strict=True), strict=True):
        processor, wall = map(statistics.median, zip(*costs, strict=True))
        print(f"{name:<24}{processor:.2f} s of processor, {wall:.2f} s on the clock")
    ratio = statistics.median(ours.processor / peer.processor for ours, peer in results)
    print(f"trepl takes {ratio:.2f} of the processor time (the target is {TARGET})")
    return int(ratio > TARGET)


if __name__ == "__main__":
    sys.exit(main())
