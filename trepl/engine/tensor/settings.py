"""Global state: the default dtype and device, determinism, and whether gradients are recorded."""

import threading

from trepl.core import dtypes, replay
from trepl.core.backend import Backend
from trepl.core.devices import device_stack
from trepl.core.dtypes import dtype
from trepl.core.errors import TensorTypeError
from trepl.engine.tensor.backends import DeviceLike, backend_for
from trepl.engine.tensor.describe import arg_text


class Defaults:
    """What `set_default_dtype` sets."""

    float_type = dtypes.float32
    _mode = replay.Mode(float_type, per_thread=False)

    @classmethod
    def set_float_type(cls, element: dtype) -> None:
        cls.float_type = element
        cls._mode.set(element)


class Algorithms:
    """What `use_deterministic_algorithms` sets."""

    deterministic = False
    _mode = replay.Mode(deterministic, per_thread=False)

    @classmethod
    def set_deterministic(cls, deterministic: bool) -> None:
        cls.deterministic = deterministic
        cls._mode.set(deterministic)


class _GradState(threading.local):
    """What `no_grad` and its kin switch."""

    enabled = True
    inference = False
    _mode = replay.Mode((enabled, inference), per_thread=True)

    def set(self, state: tuple[bool, bool]) -> None:
        self.enabled, self.inference = state
        self._mode.set(state)


grad_state = _GradState()


def resolve_backend(device: DeviceLike | None) -> Backend:
    return backend_for(device_stack.devices[-1] if device is None else device)


def resolve_dtype(given: object, fallback: dtype | None = None) -> dtype:
    """A `dtype=` argument as a dtype. As in PyTorch, Python's number types stand for theirs."""
    if isinstance(given, dtype):
        return given
    if given is None:
        return fallback or Defaults.float_type
    for builtin, element in ((bool, dtypes.bool), (int, dtypes.int64), (float, dtypes.float64)):
        if given is builtin:
            return element
    if given is complex:
        raise TensorTypeError("complex tensors are not supported: dtype is complex")
    if reason := getattr(given, "_refused_because", None):  # A stand-in, such as `complex64`.
        raise TensorTypeError(f"{reason}: dtype is {given!r}")
    raise TensorTypeError(f"expected a dtype such as torch.float32: {arg_text(dtype=given)}")
