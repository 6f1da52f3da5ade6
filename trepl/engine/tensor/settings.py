"""The engine's switches, and what a tensor gets when its maker names no dtype or device."""

import threading

from trepl.core import dtypes
from trepl.core.backend import Backend
from trepl.core.devices import device_stack
from trepl.core.dtypes import dtype
from trepl.core.errors import TensorTypeError
from trepl.engine.tensor.backends import DeviceLike, backend_for
from trepl.engine.tensor.describe import arg_text


class Defaults:
    float_type = dtypes.float32


class Algorithms:
    deterministic = False


class _GradState(threading.local):
    """What `no_grad` and its kin switch."""

    enabled = True
    inference = False


grad_state = _GradState()


def resolve_backend(place: DeviceLike | None) -> Backend:
    return backend_for(device_stack.devices[-1] if place is None else place)


def resolve_dtype(chosen: object, fallback: dtype | None = None) -> dtype:
    """A `dtype=` argument as a dtype. As in PyTorch, Python's number types stand for theirs."""
    if isinstance(chosen, dtype):
        return chosen
    if chosen is None:
        return fallback or Defaults.float_type
    for builtin, meaning in ((bool, dtypes.bool), (int, dtypes.int64), (float, dtypes.float64)):
        if chosen is builtin:
            return meaning
    if chosen is complex:
        raise TensorTypeError("complex tensors are not supported: dtype is complex")
    raise TensorTypeError(f"expected a dtype such as torch.float32: {arg_text(dtype=chosen)}")
