"""Switching a mode on and off. While one is on, every back end's primitives are wrapped."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from trepl.core.backend import Backend
from trepl.core.process import forks
from trepl.core.process.interrupts import uninterrupted
from trepl.core.shell_backend import shell_backend
from trepl.debug.primitive_calls import PARAMETERS, Call, leaves
from trepl.debug.pytorch_detector import Notify, PytorchDetector
from trepl.engine.observers import Observer, Operation, active_observers, running, unobserved
from trepl.engine.tensor import backends

_switching = forks.lock()
_wrapped: list[Backend] = []


class Mode(Observer):
    """Hooks around each operation, and each primitive within it. A mode is on for all threads."""

    label: str  # For its magic, and the status bar.
    name: str  # As a program switches it on.
    pytorch_detector: PytorchDetector | None = None

    def before(self, operation: Operation, call: Call) -> None:
        pass

    def after(self, operation: Operation, call: Call) -> None:
        pass

    @property
    def is_on(self) -> bool:
        return self in active_observers

    def check_coverage(self, last: bool) -> None:
        """Warn if the mode has seen no work. Runs after each statement; `last` as it goes off."""
        if self.pytorch_detector:
            self.pytorch_detector.refresh()

    @uninterrupted
    def switch(self, on: bool, notify: Notify | None = None) -> None:
        """A magic passes `notify`, which shows the mode's notices in its front end."""
        with _switching:
            was_on = self.is_on
            self._switch(on)
            if self.pytorch_detector and (notify or not on):
                if was_on and not on:
                    self.check_coverage(last=True)
                self.pytorch_detector.close()
                self.pytorch_detector = None
            if on and not self.pytorch_detector:
                name = f"%{self.label}" if notify else self.name
                self.pytorch_detector = PytorchDetector(name, notify)

    @uninterrupted
    def _switch(self, on: bool) -> None:
        with _switching:
            if self.pytorch_detector:
                self.pytorch_detector.paused = not on
            if on and not self.is_on:
                active_observers.append(self)
            elif not on and self.is_on:
                active_observers.remove(self)
            if not active_observers:
                _unwrap_all()
            elif not _wrapped:
                backends.gpu_open_hooks.append(_wrap)
                for backend in (backends.CPU, *backends.opened_gpus.values()):
                    _wrap(backend)

    @contextmanager
    def switched(self, on: bool, notify: Notify | None = None) -> Iterator[None]:
        was_on = self.is_on
        # Nested in a mode that is already on, a block keeps its detector and only pauses it.
        switch = self._switch if self.pytorch_detector else partial(self.switch, notify=notify)
        switch(on)
        try:
            yield
        finally:
            switch(was_on)


def modes_on() -> list[Mode]:
    return [observer for observer in active_observers if isinstance(observer, Mode)]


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
        call, operation = Call(backend, name, args, kwargs), running.operation
        if operation is None:
            with _operation_of(call):
                return primitive(*args, **kwargs)
        modes = [mode for mode in operation.notes if isinstance(mode, Mode)]
        with unobserved():  # A primitive may be made of others.
            for mode in modes:
                mode.before(operation, call)
            call.result = run(*args, **kwargs)
            for mode in reversed(modes):
                mode.after(operation, call)
        return call.result

    return primitive


def _operation_of(call: Call) -> Operation:
    """A primitive that no public operation called, as in an optimiser, counts as an operation."""
    new = [view for view in call.outputs if not view.storage.version]  # They hold nothing yet.
    given = [leaf for leaf in leaves(call.arguments) if not any(leaf is view for view in new)]
    operation = Operation(call.formula.name if call.formula else call.name, given, {})
    operation.result = call.outputs
    return operation
