"""Scaling the loss, so that small gradients survive float16."""

from __future__ import annotations

import warnings
from typing import Any, SupportsFloat

from trepl import gpu
from trepl.core import dtypes
from trepl.core.errors import TensorError, TensorTypeError, errors_from
from trepl.engine.functions import stack
from trepl.engine.rules import checks
from trepl.engine.rules.precision import widened
from trepl.engine.rules.type_info import finfo
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text

# The attribute behind each key of PyTorch's checkpoint.
_STATE_KEYS = {
    "scale": "_scale",
    "growth_factor": "_growth_factor",
    "backoff_factor": "_backoff_factor",
    "growth_interval": "_growth_interval",
    "_growth_tracker": "_growth_tracker",
}


class GradScaler:
    """Call `scale(loss).backward()`, `step(optimizer)` and `update()` in each iteration.

    A step whose gradients overflow is skipped, and the scale shrinks; it grows again after
    `growth_interval` good steps.
    """

    def __init__(
        self,
        device: str = "cuda",
        init_scale: float = 2.0**16,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        enabled: bool = True,
    ) -> None:
        with errors_from("GradScaler"):
            checks.require(growth_factor > 1, "expected more than 1", growth_factor=growth_factor)
            checks.require(
                backoff_factor < 1, "expected less than 1", backoff_factor=backoff_factor
            )
        self._enabled = enabled
        if enabled and device == "cuda" and not gpu.is_available():
            warnings.warn("GradScaler is off: there is no GPU", stacklevel=2)
            self._enabled = False
        self._scale, self._growth_tracker = float(init_scale), 0
        self._growth_factor, self._backoff_factor = growth_factor, backoff_factor
        self._growth_interval = growth_interval
        self._has_scaled = False
        # Since the last update, by the optimiser's id.
        self._overflowed: dict[int, bool] = {}
        self._stepped: set[int] = set()

    def scale(self, outputs: Any) -> Any:
        """A tensor, or each of a list, times the scale."""
        if not self._enabled:
            return outputs
        if isinstance(outputs, list | tuple):
            return type(outputs)(map(self.scale, outputs))
        if not isinstance(outputs, Tensor):
            rule = "expected a tensor or a list of them"
            raise TensorTypeError(f"{rule}: {arg_text(outputs=outputs)}", "GradScaler.scale")
        self._has_scaled = True
        return (outputs if outputs.ndim else widened(outputs)) * self._scale

    def unscale_(self, optimizer: Any) -> None:
        """Divide the optimiser's gradients by the scale now, so that they can be clipped."""
        if not self._enabled:
            return
        params = [param for group in optimizer.param_groups for param in group["params"]]
        grads = [param.grad.detach() for param in params if param.grad is not None]
        with errors_from("GradScaler"):
            if not self._has_scaled or not grads:
                raise TensorError("there is nothing to unscale: call scale(loss).backward() first")
            if id(optimizer) in self._overflowed:
                raise TensorError(
                    "the gradients have been unscaled already since the last update()"
                )
            for grad in grads:
                rule = "unscaled float16 gradients would vanish; keep the parameters in float32"
                checks.require(grad.dtype is not dtypes.float16, rule, grad=grad)
        # One flag for each device, since reading one waits for a GPU.
        finite: dict[object, list[Tensor]] = {}
        for grad in grads:
            finite.setdefault(grad.device, []).append(grad.div_(self._scale).isfinite().all())
        self._overflowed[id(optimizer)] = not all(stack(each).all() for each in finite.values())

    def step(self, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        """Unscale if need be, then `optimizer.step(...)` unless a gradient is infinite or NaN."""
        if not self._enabled:
            return optimizer.step(*args, **kwargs)
        if "closure" in kwargs or any(map(callable, args)):
            raise TensorError("a closure would make gradients that stay scaled", "GradScaler.step")
        if id(optimizer) in self._stepped:
            raise TensorError(
                "it has been called already since the last update()", "GradScaler.step"
            )
        if id(optimizer) not in self._overflowed:
            self.unscale_(optimizer)
        self._stepped.add(id(optimizer))
        return None if self._overflowed[id(optimizer)] else optimizer.step(*args, **kwargs)

    def update(self, new_scale: SupportsFloat | None = None) -> None:
        """Adjust the scale, once all optimisers have stepped."""
        if not self._enabled:
            return
        if new_scale is not None:
            self._scale = float(new_scale)
        elif not self._overflowed:
            raise TensorError("call step(optimizer) first", "GradScaler.update")
        elif any(self._overflowed.values()):
            self._scale, self._growth_tracker = self._scale * self._backoff_factor, 0
        else:
            self._growth_tracker += 1
            if self._growth_tracker >= self._growth_interval:
                self._growth_tracker = 0
                if self._scale * self._growth_factor <= finfo(dtypes.float32).max:
                    self._scale *= self._growth_factor
        self._overflowed, self._stepped = {}, set()

    def is_enabled(self) -> bool:
        return self._enabled

    def get_scale(self) -> float:
        return self._scale if self._enabled else 1.0

    def get_growth_factor(self) -> float:
        return self._growth_factor

    def set_growth_factor(self, new_factor: float) -> None:
        self._growth_factor = new_factor

    def get_backoff_factor(self) -> float:
        return self._backoff_factor

    def set_backoff_factor(self, new_factor: float) -> None:
        self._backoff_factor = new_factor

    def get_growth_interval(self) -> int:
        return self._growth_interval

    def set_growth_interval(self, new_interval: int) -> None:
        self._growth_interval = new_interval

    def state_dict(self) -> dict[str, Any]:
        """The scale and its settings; nothing if the scaler is off."""
        return {key: getattr(self, name) for key, name in _STATE_KEYS.items() if self._enabled}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Go back to what `state_dict` gave, here or in PyTorch."""
        if not self._enabled:
            return
        with errors_from("GradScaler.load_state_dict"):
            rule = "expected the state of a GradScaler that was on"
            checks.require(state_dict.keys() >= _STATE_KEYS.keys(), rule, keys=list(state_dict))
        vars(self).update({name: state_dict[key] for key, name in _STATE_KEYS.items()})
