"""A user's program, for mypy. With `--strict`, an `ignore` that hides no error is an error too."""

from typing import assert_type

import trepl.nn as nn
import trepl.nn.functional as F
from trepl.optim import SGD
from trepl.optim.lr_scheduler import StepLR
from trepl.utils.data import TensorDataset

import trepl

x = assert_type(trepl.ones(2), trepl.Tensor)
layer = assert_type(trepl.nn.Linear(2, 3), nn.Linear)
assert_type(F.relu(x).sum(), trepl.Tensor)
assert_type(nn.init.zeros_(x), trepl.Tensor)
assert_type(trepl.conv1d(x, x), trepl.Tensor)
assert_type(StepLR(SGD(layer.parameters(), lr=0.1), 1), trepl.optim.lr_scheduler.StepLR)
assert_type(TensorDataset(x), trepl.utils.data.TensorDataset)

nn.Linear("2", 3)  # type: ignore[arg-type]
F.relu(x, nothing=1)  # type: ignore[call-arg]
SGD(layer.parameters(), lr="fast")  # type: ignore[arg-type]
x.sum(nothing=1)  # type: ignore[call-arg]
trepl.debug.profile(nothing=1)  # type: ignore[call-arg]
trepl.nothing()  # type: ignore[attr-defined]
