"""Switching the recording of gradients on and off, for this thread."""

import functools
import inspect
from collections.abc import Callable, Generator
from typing import Any, ParamSpec, TypeVar

from trepl.core.errors import errors_from
from trepl.core.process.interrupts import uninterrupted
from trepl.engine.rules.checks import require_flags
from trepl.engine.tensor.settings import grad_state

P = ParamSpec("P")
R = TypeVar("R")


class _GradMode:
    """A `with` block or a decorator under which gradients are, or are not, recorded."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        if len(args) == 1 and callable(args[0]):  # Used as `@no_grad`, without parentheses.
            return cls()(args[0])
        return super().__new__(cls)

    def __init__(self, enabled: bool = False, inference: bool | None = None) -> None:
        self._wanted = enabled, inference
        self._outer: list[tuple[bool, bool]] = []

    def __enter__(self) -> None:
        enabled, inference = self._wanted
        outer = grad_state.enabled, grad_state.inference
        self._outer.append(outer)
        inference = outer[1] if inference is None else inference
        grad_state.set((enabled and not inference, inference))

    def __exit__(self, *exception: object) -> None:
        grad_state.set(self._outer.pop())

    def __call__(self, function: Callable[P, R]) -> Callable[P, R]:
        def call(run: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
            with _GradMode(*self._wanted):
                return run(*args, **kwargs)

        @functools.wraps(function)
        def wrap_function(*args: Any, **kwargs: Any) -> Any:
            return call(function, *args, **kwargs)

        @functools.wraps(function)
        def wrap_generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            """The mode holds while the generator runs, not while it waits."""
            steps: Any = function(*args, **kwargs)
            resume, value = steps.send, None
            while True:
                try:
                    item = call(resume, value)
                except StopIteration as end:
                    return end.value
                try:
                    resume, value = steps.send, (yield item)
                except BaseException as error:
                    resume, value = steps.throw, error

        return wrap_generator if inspect.isgeneratorfunction(function) else wrap_function  # type: ignore[return-value]


class no_grad(_GradMode):
    """Record no gradients in this block or function."""

    def __init__(self) -> None:
        super().__init__(False)


class enable_grad(_GradMode):
    """Record gradients in this block or function, even inside `no_grad`."""

    def __init__(self) -> None:
        super().__init__(True)


class inference_mode(_GradMode):
    """Like `no_grad`, and `enable_grad` cannot undo it."""

    def __init__(self, mode: bool = True) -> None:
        super().__init__(not mode, mode)


class set_grad_enabled(_GradMode):
    """Record gradients or not: from now on, or, used so, in a block or function."""

    @uninterrupted
    def __init__(self, mode: bool) -> None:
        with errors_from("set_grad_enabled"):
            require_flags(mode=mode)
        super().__init__(bool(mode))
        super().__enter__()

    def __enter__(self) -> None:
        if not self._outer:
            super().__enter__()

    def __call__(self, function: Callable[P, R]) -> Callable[P, R]:
        self.__exit__()
        return super().__call__(function)


def is_grad_enabled() -> bool:
    """Whether this thread records gradients."""
    return grad_state.enabled


def is_inference_mode_enabled() -> bool:
    """Whether this thread is inside `inference_mode`."""
    return grad_state.inference
