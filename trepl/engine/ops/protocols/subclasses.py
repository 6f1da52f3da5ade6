"""Viewing a tensor as another class: `as_subclass`."""

from __future__ import annotations

from typing import Any

from trepl.engine.autograd.recording import derive_view
from trepl.engine.dispatch.registry import Replay, method
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.tensor import recast


@method(replay=Replay.NEVER)
def as_subclass(input: Tensor, cls: type[Any]) -> Any:
    """A view of class `cls`, in the same graph. No constructor runs."""
    return recast(derive_view("alias", input, input._view, lambda grad: grad), cls)
