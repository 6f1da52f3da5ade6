"""`torch.fuse`: a function of pointwise operations as one kernel."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from trepl.core.activity import watchers
from trepl.core.errors import blaming
from trepl.engine import checks
from trepl.engine.aliasing import tracked
from trepl.engine.backends import CPU, is_real
from trepl.engine.tensor import Tensor, wrap
from trepl.engine.tracing import Tracer, tracer_for
from trepl.engine.watching import watched

P = ParamSpec("P")
R = TypeVar("R")

_PAYS_FROM = 1 << 16  # Elements, for the passes that are saved to outweigh the tracing.


def fuse(function: Callable[P, R]) -> Callable[P, R]:
    """Run a function of pointwise operations, with an optional last reduction, as one kernel.

    The function is traced at every call, so it sees its globals as they are; the kernel is
    compiled once. If an input requires grad it runs unfused. What cannot be fused is an error.
    """
    checks.require(callable(function), "expected a function", function=function)
    name = getattr(function, "__name__", "fuse")

    def run(*args: Any, **kwargs: Any) -> Any:
        lent: dict[int, Tensor] = {}
        call: Callable[..., Any] = function
        result = call(*_each_tensor(args, _lend, lent), **_each_tensor(kwargs, _lend, lent))
        if tracked(*_tensors(result)):  # A parameter came in from outside the arguments.
            return call(*args, **kwargs)
        given = {id(lent[id(each)]): each for each in _tensors((args, kwargs))}
        with blaming(name):
            return _each_tensor(result, _settle, given)

    @functools.wraps(function)
    def fused(*args: P.args, **kwargs: P.kwargs) -> R:
        tensors = _tensors((args, kwargs))
        if tracked(*tensors) or not all(is_real(each._view.storage.backend) for each in tensors):
            return function(*args, **kwargs)
        result: R = watched(name, run, args, kwargs) if watchers else run(*args, **kwargs)
        return result

    return fused


def fuse_if_large(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """For the library's own compositions, whose first argument has the result's size."""
    fused = fuse(function)
    return lambda first, *rest: (fused if first._view.numel >= _PAYS_FROM else function)(
        first, *rest
    )


def _each_tensor(value: Any, change: Callable[[Tensor], Tensor], done: dict[int, Tensor]) -> Any:
    """`value` with each tensor in it changed once, in tuples, lists and dicts too."""
    if isinstance(value, Tensor):
        if id(value) not in done:
            done[id(value)] = change(value)
        return done[id(value)]
    if isinstance(value, tuple | list):
        items = [_each_tensor(each, change, done) for each in value]
        if all(new is old for new, old in zip(items, value, strict=True)):
            return value
        return getattr(value, "_make", type(value))(items)
    if type(value) is dict:
        return {key: _each_tensor(each, change, done) for key, each in value.items()}
    return value


def _tensors(value: Any) -> list[Tensor]:
    found: dict[int, Tensor] = {}
    _each_tensor(value, lambda tensor: tensor, found)
    return list(found.values())


def _lend(tensor: Tensor) -> Tensor:
    view = tensor._view
    if view.storage.backend is CPU and not view.shape:  # It must still go with any device.
        return tensor
    return wrap(tracer_for(view.storage.backend).lend(view))


def _settle(tensor: Tensor) -> Tensor:
    backend: object = tensor._view.storage.backend
    return wrap(backend.settle(tensor._view)) if isinstance(backend, Tracer) else tensor
