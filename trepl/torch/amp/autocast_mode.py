"""`torch.autocast`. Which operations it casts is in engine/dispatch/autocast.py."""

from __future__ import annotations

import functools
import threading
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, ContextDecorator
from typing import Any

from trepl.core import dtypes
from trepl.core.dtypes import dtype as DType
from trepl.core.errors import errors_from
from trepl.engine.dispatch.autocast import RULES, cast, region, state
from trepl.engine.rules import checks

_DEFAULT_DTYPES = {"cpu": dtypes.bfloat16, "cuda": dtypes.float16}


class _RegionStack(threading.local):
    """Kept apart from `autocast`, since one decorator serves every thread."""

    def __init__(self) -> None:
        self.regions: list[AbstractContextManager[None]] = []
        self.dtypes = [_DEFAULT_DTYPES]


_stack = _RegionStack()


class autocast(ContextDecorator):
    """In this block or function, products on that kind of device run in `dtype`.

    Losses, and on a GPU other operations that need the range, run in float32. It holds for this
    thread alone. Nothing is cached, so `cache_enabled` changes nothing.
    """

    def __init__(
        self,
        device_type: str,
        dtype: DType | None = None,
        enabled: bool = True,
        cache_enabled: bool | None = None,
    ) -> None:
        with errors_from("autocast"):
            rule = "expected a device's type, such as device.type"
            checks.require(isinstance(device_type, str), rule, device_type=device_type)
            self.device = device_type.partition(":")[0]
            checks.one_of(RULES, device_type=self.device)
            checks.require(isinstance(dtype, DType | None), "expected a dtype", dtype=dtype)
        self.fast_dtype = dtype or get_autocast_dtype(self.device)
        self._enabled = enabled
        # As in PyTorch, a GPU takes any dtype, and the CPU only the 16-bit ones.
        if enabled and self.device == "cpu" and self.fast_dtype not in dtypes.HALF_TYPES:
            warnings.warn(f"autocast is off: the CPU's cannot cast to {dtype}", stacklevel=2)
            self._enabled = False

    def __enter__(self) -> autocast:
        own = {self.device: self.fast_dtype}
        others = {name: dtype for name, dtype in state.choices.items() if name != self.device}
        _stack.dtypes.append(_stack.dtypes[-1] | own)
        _stack.regions.append(region(others | own if self._enabled else others))
        _stack.regions[-1].__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        _stack.dtypes.pop()
        _stack.regions.pop().__exit__(None, None, None)


def is_autocast_available(device_type: str) -> bool:
    """Whether `autocast` knows this kind of device."""
    return device_type in RULES


def is_autocast_enabled(device_type: str = "cuda") -> bool:
    """Whether this thread is casting on that kind of device."""
    return device_type in state.choices


def get_autocast_dtype(device_type: str) -> DType:
    """The dtype of products under `autocast` on that kind of device."""
    with errors_from("get_autocast_dtype"):
        checks.one_of(RULES, device_type=device_type)
    return state.choices.get(device_type, _stack.dtypes[-1][device_type])


get_autocast_cpu_dtype = functools.partial(get_autocast_dtype, "cpu")
get_autocast_gpu_dtype = functools.partial(get_autocast_dtype, "cuda")


def custom_fwd(
    fwd: Callable[..., Any] | None = None, *, device_type: str, cast_inputs: DType | None = None
) -> Callable[..., Any]:
    """For a Function's `forward`. With `cast_inputs`, it gets that dtype and runs uncast."""
    if fwd is None:
        return functools.partial(custom_fwd, device_type=device_type, cast_inputs=cast_inputs)

    @functools.wraps(fwd)
    def forward(ctx: Any, *args: Any, **kwargs: Any) -> Any:
        casts = is_autocast_enabled(device_type)
        if casts and cast_inputs is not None:
            casts, (args, kwargs) = False, cast((args, kwargs), device_type, cast_inputs)
        ctx._autocast = autocast(device_type, enabled=casts)
        with ctx._autocast:
            return fwd(ctx, *args, **kwargs)

    return forward


def custom_bwd(bwd: Callable[..., Any] | None = None, *, device_type: str) -> Callable[..., Any]:
    """For a Function's `backward`, which then casts as its `custom_fwd` did."""
    if bwd is None:
        return functools.partial(custom_bwd, device_type=device_type)

    @functools.wraps(bwd)
    def backward(ctx: Any, *grads: Any) -> Any:
        with ctx._autocast:
            return bwd(ctx, *grads)

    return backward
