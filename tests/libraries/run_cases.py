"""`run_cases.py RESULTS PROGRAM CASE...` pickles what the cases return, whichever `torch` runs.

A case that raises gives its traceback, and the others still run.
"""

import contextlib
import importlib
import pickle
import random
import sys
import tempfile
import traceback
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch


def plain(value):
    """The value in types that need no `torch` to load."""
    if isinstance(value, torch.Tensor):
        values = value.detach().cpu()
        return {
            "class": type(value).__name__,
            "dtype": str(value.dtype),
            "values": (values.double() if value.is_floating_point() else values).numpy().copy(),
        }
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, torch.dtype | torch.device):
        return str(value)
    if value is None or isinstance(value, int | float | str | bytes | np.ndarray | np.generic):
        return value
    raise TypeError(f"a case cannot return a {type(value).__name__}")


def run(case):
    random.seed(0)
    np.random.seed(0)
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        try:
            return {"value": plain(case())}
        except Exception:
            return {"error": traceback.format_exc()}


if __name__ == "__main__":
    results, program, *cases = sys.argv[1:]
    sys.path.insert(0, str(Path(__file__).with_name("programs")))
    module = importlib.import_module(program)
    outcomes = {name: run(getattr(module, name)) for name in cases}
    Path(results).write_bytes(pickle.dumps((torch.__version__.partition("+")[2], outcomes)))
