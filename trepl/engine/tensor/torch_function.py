"""The `__torch_function__` protocol: which arguments and modes override a call, and in what order.

Note [overrides]. A class that overrides has no replay key, and nothing is replayed while a mode
waits for calls. So such calls always reach an operation's Python, which is where they are
diverted. A handler calls the operation again, with its mode popped or with subclasses disabled.
The definition runs only when no handler is left, so its inner steps are seen by none.
"""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from types import EllipsisType, NoneType
from typing import Any, NamedTuple, ParamSpec, TypeVar

from trepl.core import replay
from trepl.core.devices import device
from trepl.core.dtypes import dtype
from trepl.core.errors import TensorTypeError
from trepl.core.process.real_pytorch import loaded_pytorch
from trepl.engine.tensor.size import Size

Function = Callable[..., Any]
P = ParamSpec("P")
R = TypeVar("R")

_MAX_DEPTH = 2  # Of sequences in an argument, as in `x[0, [i, j]]`.

# The common classes that override nothing. `describe_tensor` adds trepl's own tensors.
inert_types: set[type] = {bool, int, float, str, slice, NoneType, EllipsisType, dtype, device, Size}
# An item for each mode that is on a stack, in any thread.
open_modes: list[None] = []
replay.suspend_while(open_modes)


class _State(threading.local):
    subclasses_enabled = modes_enabled = True
    modes: tuple[Any, ...] = ()  # The innermost is last.


state = _State()


class Snapshot(NamedTuple):
    """A thread's handlers, for code that runs again later. Backward runs without them."""

    subclasses_enabled: bool
    modes_enabled: bool
    modes: tuple[Any, ...]

    @staticmethod
    def take() -> Snapshot:
        return Snapshot(state.subclasses_enabled, state.modes_enabled, state.modes)

    @contextmanager
    def restored(self) -> Iterator[None]:
        outer = Snapshot.take()
        open_modes.append(None)
        try:
            state.subclasses_enabled, state.modes_enabled, state.modes = self
            yield
        finally:
            state.subclasses_enabled, state.modes_enabled, state.modes = outer
            open_modes.pop()


class DisableTorchFunctionSubclass:
    """Within it, no argument's `__torch_function__` is called. A mode's still is."""

    _keeps_modes = True

    def __enter__(self) -> None:
        self._outer = state.subclasses_enabled, state.modes_enabled
        state.subclasses_enabled = False
        state.modes_enabled &= self._keeps_modes

    def __exit__(self, *error: object) -> None:
        state.subclasses_enabled, state.modes_enabled = self._outer


class DisableTorchFunction(DisableTorchFunctionSubclass):
    """Within it, no `__torch_function__` is called."""

    _keeps_modes = False


def _is_torch_function_enabled() -> bool:
    return state.subclasses_enabled


def _is_torch_function_mode_enabled() -> bool:
    return state.modes_enabled and bool(state.modes)


def push_mode(mode: object) -> None:
    open_modes.append(None)
    state.modes += (mode,)


def pop_mode() -> Any:
    mode, state.modes = state.modes[-1], state.modes[:-1]
    open_modes.pop()
    return mode


@contextmanager
def _popped_mode() -> Iterator[Any]:
    """A context manager, since Ctrl-C waits for those, and must not lose the mode."""
    mode = pop_mode()
    try:
        yield mode
    finally:
        push_mode(mode)


class _Disabled:
    """As a class's `__torch_function__`, it has operations take the class for a plain tensor."""

    def __call__(
        self,
        func: Function,
        types: Sequence[type],
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        _refuse_pytorch_function(func)
        with DisableTorchFunctionSubclass():
            return func(*args, **kwargs or {})


_disabled_torch_function_impl = _Disabled()


def _refuse_pytorch_function(func: Function) -> None:
    """Real PyTorch follows the protocol too, and would hand such a call back to us for ever."""
    if loaded_pytorch():
        owner = getattr(func, "__objclass__", func)
        if str(getattr(owner, "__module__", "")).partition(".")[0] == "torch":
            raise TensorTypeError(
                "this function is real PyTorch's, and the tensor is trepl's; convert it with "
                "PyTorch's from_dlpack, or run the whole program with `trepl --pytorch`",
                func.__name__,
            )


def is_overriding(cls: type) -> bool:
    handler = None if cls in inert_types else getattr(cls, "__torch_function__", None)
    if handler is None or handler is _disabled_torch_function_impl:
        return False
    torch = loaded_pytorch()  # Operations refuse its tensors.
    return not (torch and issubclass(cls, torch.Tensor))


def _collect(values: Iterable[Any], depth: int, found: list[Any]) -> list[Any]:
    searched: set[int] = set()  # Repeated rows may stand for more items than memory holds.
    for value in values:
        cls = type(value)
        if cls in inert_types:
            continue
        if cls is not list and cls is not tuple and is_overriding(cls):
            types = [type(each) for each in found]
            if cls not in types:
                bases = (at for at, each in enumerate(types) if issubclass(cls, each))
                found.insert(next(bases, len(found)), value)
        elif depth and issubclass(cls, list | tuple) and not _holds_numbers(value):
            key = id(value)
            if key not in searched:
                searched.add(key)
                _collect(value, depth - 1, found)
    return found


def _holds_numbers(items: Sequence[Any]) -> bool:
    """A list that starts with a number is data, and may be long."""
    return type(items) is list and bool(items) and type(items[0]) in (bool, int, float)


def overloaded_arguments(values: Iterable[Any]) -> list[Any]:
    """The first value of each class that overrides: left to right, a subclass before its base."""
    return _collect(values, _MAX_DEPTH, []) if state.subclasses_enabled else []


def has_torch_function(relevant_args: Iterable[Any]) -> bool:
    """Whether a mode is open, or one of these has a `__torch_function__` to call."""
    return bool(overloaded_arguments(relevant_args)) or _is_torch_function_mode_enabled()


class NoImplementationError(TypeError):
    """Every handler has returned `NotImplemented`."""


def handle_torch_function(
    public_api: Function, relevant_args: Iterable[Any], /, *args: Any, **kwargs: Any
) -> Any:
    """Offer the call to the innermost mode, then to each of `relevant_args` that overrides."""
    replay.refuse("it calls a __torch_function__")
    overloaded = overloaded_arguments(relevant_args)
    types = tuple(map(type, overloaded))
    if _is_torch_function_mode_enabled():
        with _popped_mode() as mode:
            result = mode.__torch_function__(public_api, types, args, kwargs)
        if result is not NotImplemented:
            return result
    for each in overloaded:
        result = each.__torch_function__(public_api, types, args, kwargs)
        if result is not NotImplemented:
            return result
    name = getattr(public_api, "__qualname__", public_api)
    asked = [*map(type, state.modes[-1:]), *types]
    raise NoImplementationError(
        f"no implementation found for '{name}' on types that implement __torch_function__: {asked}"
    )


def overridable(function: Callable[P, R]) -> Callable[P, R]:
    """Offer a function that is no operation as one call, so that no handler sees its steps."""

    @functools.wraps(function)
    def offered(*args: P.args, **kwargs: P.kwargs) -> R:
        relevant = *args, *kwargs.values()
        if has_torch_function(relevant):
            return handle_torch_function(offered, relevant, *args, **kwargs)  # type: ignore[no-any-return]
        return function(*args, **kwargs)

    return offered
