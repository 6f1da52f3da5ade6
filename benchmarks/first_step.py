"""Seconds from Python's launch to the end of a model's first training step, with an empty cache."""

import os
import subprocess
import sys
import tempfile
from time import perf_counter

_PROGRAM = """
import {library} as torch
from benchmarks.workloads import BY_NAME, Config
print(BY_NAME[{name!r}].prepare(Config(torch, "cpu", {scale}))().item(), flush=True)
"""


def seconds_to_first_step(library: str, name: str, scale: float) -> float:
    program = _PROGRAM.format(library=library, name=name, scale=scale)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        settings = {
            "TREPL_CACHE": cache,
            "PYTHONPATH": os.pathsep.join(sys.path),
            "PYTHONDONTWRITEBYTECODE": "",  # A checkout should have bytecode, as an install does.
        }
        start = perf_counter()
        with subprocess.Popen(
            [sys.executable, "-P", "-c", program], env=os.environ | settings, stdout=subprocess.PIPE
        ) as child:
            assert child.stdout
            loss = child.stdout.readline()
            seconds = perf_counter() - start
    assert loss, f"{name} failed on {library}"
    return seconds
