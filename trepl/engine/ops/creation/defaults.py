"""`set_default_dtype`, `set_default_device` and `set_num_threads`, with their getters."""

from __future__ import annotations

from trepl.core.devices import device as Device
from trepl.core.devices import device_stack
from trepl.core.dtypes import dtype as DType
from trepl.cpu.threads import set_thread_count, thread_count
from trepl.engine.dispatch.registry import Replay, function
from trepl.engine.rules import checks
from trepl.engine.tensor.backends import DeviceLike
from trepl.engine.tensor.settings import Defaults, resolve_backend


@function(replay=Replay.NEVER)
def get_default_dtype() -> DType:
    """The floating-point dtype that is used when none is given."""
    return Defaults.float_type


@function(replay=Replay.NEVER)
def set_default_dtype(d: DType) -> None:
    """Set the floating-point dtype that is used when none is given."""
    if not isinstance(d, DType) or not d.is_floating_point:
        raise checks.wrong_kind(checks.FLOATS, d=d)
    checks.require(not d._is_shell, "float8 is only for storage and casts", d=d)
    Defaults.set_float_type(d)


@function(replay=Replay.NEVER)
def get_default_device() -> Device:
    """The device of this thread's new tensors when none is given."""
    return resolve_backend(None).device


@function(replay=Replay.NEVER)
def set_default_device(device: DeviceLike | None) -> None:
    """Set the device of this thread's new tensors when none is given; None is the CPU."""
    resolved = Device("cpu" if device is None else device)
    resolve_backend(resolved)
    device_stack.set([resolved, *device_stack.devices[1:]])


@function(replay=Replay.NEVER)
def get_num_threads() -> int:
    """How many threads a large CPU operation may use."""
    return thread_count()


@function(replay=Replay.NEVER)
def set_num_threads(num: int) -> None:
    """Choose how many threads a large CPU operation may use."""
    count = checks.integer(num, "num")
    checks.require(0 < count <= 4096, "expected from 1 to 4096 threads", num=num)
    set_thread_count(count)
