"""`torch.fuse`: a function of pointwise operations as one kernel."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from trepl.core.errors import errors_from
from trepl.core.pytree import tree_leaves, tree_map
from trepl.engine.autograd.recording import tracked
from trepl.engine.dispatch.tracing import Tracer, tracer_for, unfusable
from trepl.engine.observers import active_observers, observed
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor, wrap
from trepl.engine.tensor.backends import CPU, is_real
from trepl.engine.tensor.settings import grad_state
from trepl.engine.tensor.torch_function import has_torch_function

P = ParamSpec("P")
R = TypeVar("R")

_MIN_FUSED_SIZE = 1 << 16  # Elements. Below this, tracing costs more than fusion saves.


def fuse(function: Callable[P, R]) -> Callable[P, R]:
    """Run a function of pointwise operations, with an optional last reduction, as one kernel.

    The function is traced at every call, so it sees its globals as they are; the kernel is
    compiled once. What cannot be fused is an error. It runs unfused for a `__torch_function__`,
    and if an argument requires grad, or is a module that does. If only an outer variable does, it
    is traced and then run again, so it should have no side effects.
    """
    checks.require(callable(function), "expected a function", function=function)
    name = getattr(function, "__name__", "fuse")
    owner = getattr(function, "__self__", function)

    def run(*args: Any, **kwargs: Any) -> Any:
        proxies: dict[int, Tensor] = {}
        call: Callable[..., Any] = function
        traced = _map_tensors((args, kwargs), _to_traced, proxies)
        given = {id(proxies[id(each)]): each for each in _tensors((args, kwargs))}
        result = call(*traced[0], **traced[1])
        if tracked(*_tensors(result)):  # A parameter came in from outside the arguments.
            return call(*args, **kwargs)
        with errors_from(name):
            if list(map(id, _tensors(traced))) != list(given):
                raise unfusable("it changes the tensors in a list or dict; return them instead")
            return _map_tensors(result, _to_real, given)

    @functools.wraps(function)
    def fused(*args: P.args, **kwargs: P.kwargs) -> R:
        tensors = _tensors((args, kwargs))
        nested = not all(is_real(each._view.storage.backend) for each in tensors)
        trains = tracked(*tensors) or any(map(_is_trainable, (owner, *args, *kwargs.values())))
        if nested or trains or has_torch_function(tensors):
            return function(*args, **kwargs)
        result: R = observed(name, run, args, kwargs) if active_observers else run(*args, **kwargs)
        return result

    return fused


def fuse_if_large(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """`fuse` for trepl's own composites, whose first argument has the result's size."""
    fused = fuse(function)

    def run(first: Tensor, *rest: Any) -> Tensor:
        return (fused if first._view.numel >= _MIN_FUSED_SIZE else function)(first, *rest)

    return run


def _is_trainable(value: Any) -> bool:
    """Whether it is a module whose use must be recorded."""
    is_module = hasattr(type(value), "named_parameters")
    return is_module and grad_state.enabled and any(map(tracked, value.parameters()))


def _map_tensors(value: Any, change: Callable[[Tensor], Tensor], done: dict[int, Tensor]) -> Any:
    """`value` with each tensor in it changed once, in tuples, lists and dicts too."""

    def changed(leaf: object) -> object:
        if not isinstance(leaf, Tensor):
            return leaf
        if id(leaf) not in done:
            done[id(leaf)] = change(leaf)
        return done[id(leaf)]

    return tree_map(changed, value)


def _tensors(value: Any) -> list[Tensor]:
    """Each once, in order."""
    by_id = {id(leaf): leaf for leaf in tree_leaves(value) if isinstance(leaf, Tensor)}
    return list(by_id.values())


def _to_traced(tensor: Tensor) -> Tensor:
    view = tensor._view
    if view.storage.backend is CPU and not view.shape:  # It must still go with any device.
        return tensor
    return wrap(tracer_for(view.storage.backend).trace(view))


def _to_real(tensor: Tensor) -> Tensor:
    backend: object = tensor._view.storage.backend
    return wrap(backend.realize(tensor._view)) if isinstance(backend, Tracer) else tensor
