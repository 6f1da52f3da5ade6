"""Switching a mode on and off.

While one is on, every back end's primitives are wrapped, and real PyTorch is watched too.
"""

import atexit
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from trepl.core.backend import Backend
from trepl.core.process import forks
from trepl.core.process.interrupts import uninterrupted
from trepl.core.process.real_pytorch import after_import, loaded_pytorch
from trepl.core.shell_backend import shell_backend
from trepl.debug.calls import Call
from trepl.debug.primitive_calls import PARAMETERS, PrimitiveCall, leaves
from trepl.engine.observers import Observer, Operation, active_observers, running, unobserved
from trepl.engine.tensor import backends

_switching = forks.lock()
_wrapped: list[Backend] = []
_watching_pytorch = ExitStack()
atexit.register(_watching_pytorch.close)


class Mode(Observer):
    """Hooks around each operation, and each primitive within it. A mode is on for all threads."""

    label: str  # For its magic, and the status bar.
    name: str  # As a program switches it on.
    switched_by = ""  # While it is on: its magic, or its name.

    def before(self, operation: Operation, call: Call) -> None:
        pass

    def after(self, operation: Operation, call: Call) -> None:
        pass

    @property
    def is_on(self) -> bool:
        return self in active_observers

    def check_coverage(self, last: bool) -> None:
        """Warn if the mode has seen no work. Runs after each statement; `last` as it goes off."""

    @uninterrupted
    def switch(self, on: bool, by_magic: bool = False) -> None:
        with _switching:
            was_on = self.is_on
            self._switch(on)
            if was_on and not on:
                self.check_coverage(last=True)
            if not on:
                self.switched_by = ""
            elif by_magic or not self.switched_by:
                self.switched_by = f"%{self.label}" if by_magic else self.name

    @uninterrupted
    def _switch(self, on: bool) -> None:
        with _switching:
            if on and not self.is_on:
                active_observers.append(self)
            elif not on and self.is_on:
                active_observers.remove(self)
            if not modes_on():
                _unwrap_all()
                _watching_pytorch.close()
            elif not _wrapped:
                backends.gpu_open_hooks.append(_wrap)
                for backend in (backends.CPU, *backends.opened_gpus.values()):
                    _wrap(backend)
                _watch_pytorch()
            elif on and loaded_pytorch():  # Another thread may have switched the first mode on.
                from trepl.debug.pytorch.attachment import attach_thread

                attach_thread()

    @contextmanager
    def switched(self, on: bool) -> Iterator[None]:
        was_on = self.is_on
        # Nested in a mode that is already on, a block only pauses it.
        switch = self._switch if self.switched_by else self.switch
        switch(on)
        try:
            yield
        finally:
            switch(was_on)


def modes_on() -> list[Mode]:
    return [observer for observer in active_observers if isinstance(observer, Mode)]


def modes_of(operation: Operation) -> list[Mode]:
    """Those that saw it start."""
    return [observer for observer in operation.notes if isinstance(observer, Mode)]


def _watch_pytorch() -> None:
    if loaded_pytorch():
        from trepl.debug.pytorch.attachment import attached

        _watching_pytorch.enter_context(attached())
    else:
        _watching_pytorch.enter_context(after_import("torch", _watch_pytorch))


def _wrap(backend: Backend) -> None:
    """Patch the instance: a proxy would not do, since back ends are compared by identity."""
    with _switching:
        if active_observers and backend not in _wrapped:
            for each in (backend, shell_backend(backend)):  # So the modes see values, not bits.
                _wrapped.append(each)
                for name in PARAMETERS:
                    setattr(each, name, _wrapper(each, name))


def _unwrap_all() -> None:
    if _wrapped:
        backends.gpu_open_hooks.remove(_wrap)
    while _wrapped:
        backend = _wrapped.pop()
        for name in PARAMETERS:
            delattr(backend, name)


def _wrapper(backend: Backend, name: str) -> Callable[..., Any]:
    run = getattr(backend, name)

    def primitive(*args: Any, **kwargs: Any) -> Any:
        if running.unobserved:
            return run(*args, **kwargs)
        call, operation = PrimitiveCall(backend, name, args, kwargs), running.operation
        if operation is None:
            with _operation_of(call):
                return primitive(*args, **kwargs)
        modes = modes_of(operation)
        with unobserved():  # A primitive may be made of others.
            for mode in modes:
                mode.before(operation, call)
            call.result = run(*args, **kwargs)
            for mode in reversed(modes):
                mode.after(operation, call)
        return call.result

    return primitive


def _operation_of(call: PrimitiveCall) -> Operation:
    """A primitive that no public operation called, as in an optimiser, counts as an operation."""
    new = [view for view in call.outputs if not view.storage.version]  # They hold nothing yet.
    given = [leaf for leaf in leaves(call.arguments) if not any(leaf is view for view in new)]
    operation = Operation(call.formula.name if call.formula else call.name, given, {})
    operation.result = call.outputs
    return operation
