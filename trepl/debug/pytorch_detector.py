"""Telling the user when a mode that is on cannot see the work, since real PyTorch does it."""

import os
import sys
import threading
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from traceback import walk_stack
from types import FrameType
from typing import Any

from trepl.core.process.real_pytorch import AfterImport, loaded_pytorch

Notify = Callable[[str], object]

_HINT_IN_A_PROGRAM = "run the program with the `trepl` command, where `torch` is trepl"
_HINT_IN_A_SESSION = "`%engine on` makes `torch` trepl"
_SKIPPED_MODULES = ("torch.", "trepl.debug.", "contextlib.")

_warned: defaultdict[str, dict[Any, Any]] = defaultdict(dict)


class BlindModeWarning(UserWarning):
    """A debug mode was on while real PyTorch, which it cannot see, did the work."""


class PytorchDetector:
    """Warns at most once each time that a mode is switched on.

    PyTorch being loaded proves nothing, since libraries import it for many reasons. So it waits
    for PyTorch to run an operation. The text goes to `notify`, or else becomes a warning.
    """

    def __init__(self, name: str, notify: Notify | None = None) -> None:
        self.name, self._notify = name, notify
        self.paused = False
        self.has_warned = False
        self._closed = False
        self._function_mode: object = None
        self._owner = os.getpid(), threading.get_ident()  # PyTorch's modes belong to a thread.
        self._finder = AfterImport(self.refresh)
        sys.meta_path = [self._finder, *sys.meta_path]  # Another thread may be reading the old one.
        self.refresh()

    @property
    def is_listening(self) -> bool:
        return not (self.has_warned or self.paused or self._closed) and self._in_own_thread

    @property
    def _in_own_thread(self) -> bool:
        return self._owner == (os.getpid(), threading.get_ident())

    def refresh(self) -> None:
        """Install the TorchFunctionMode, or remove it when done: it cannot remove itself."""
        if self.is_listening and self._function_mode is None and (torch := loaded_pytorch()):
            self._function_mode = _function_mode_type()(self)
            default_device = getattr(torch._GLOBAL_DEVICE_CONTEXT, "device_context", None)
            with _function_modes() as modes:
                # Beneath the user's blocks, which pop the top one. The default device stays first.
                modes.insert(int(default_device in modes), self._function_mode)
        elif self._function_mode and (self.has_warned or self._closed) and self._in_own_thread:
            with _function_modes() as modes:
                modes[:] = [mode for mode in modes if mode is not self._function_mode]
            self._function_mode = None

    def close(self) -> None:
        self._closed = True
        sys.meta_path = [finder for finder in sys.meta_path if finder is not self._finder]
        self.refresh()

    def warn(self, evidence: str) -> None:
        if self.has_warned:
            return
        self.has_warned = True
        hint = _HINT_IN_A_SESSION if self._notify else _HINT_IN_A_PROGRAM
        text = f"{self.name} sees only trepl's engine, and {evidence}: {hint}"
        if self._notify:
            self._notify(text)
        else:
            # By file, or Python would take every statement of a session for the same line 1.
            caller = _caller()
            file, line = caller.f_code.co_filename, caller.f_lineno
            warnings.warn_explicit(text, BlindModeWarning, file, line, registry=_warned[file])


@cache
def _function_mode_type() -> type:
    torch = loaded_pytorch()

    class DetectingMode(torch.overrides.TorchFunctionMode):  # type: ignore[name-defined,misc]
        def __init__(self, detector: PytorchDetector) -> None:
            self.detector = detector

        def __torch_function__(
            self, function: Any, _types: object, args: Any = (), kwargs: Any = None
        ) -> Any:
            result = function(*args, **kwargs or {})
            if torch.compiler.is_compiling() or not self.detector.is_listening:
                return result
            first = result[0] if isinstance(result, tuple | list) and result else result
            computed = issubclass(type(first), torch.Tensor) or function is torch.Tensor.backward
            if computed and not _is_internal(_caller()):
                self.detector.warn("PyTorch has run an operation")
            return result

    return DetectingMode


@contextmanager
def _function_modes() -> Iterator[list[object]]:
    """This thread's stack of PyTorch's function modes, bottom first, as a list to edit."""
    overrides = loaded_pytorch().overrides
    modes = overrides._get_current_function_mode_stack()
    for _ in modes:
        overrides._pop_mode()
    yield modes
    for mode in modes:
        overrides._push_mode(mode)


def _caller() -> FrameType:
    """The innermost frame that is neither PyTorch's nor a debug mode's."""
    frame = sys._getframe(1)
    while frame.f_back and _module_of(frame).startswith(_SKIPPED_MODULES):
        frame = frame.f_back
    return frame


def _is_internal(caller: FrameType) -> bool:
    """trepl reads PyTorch's tensors to show or convert them. A library makes some as it loads."""
    if _module_of(caller).startswith(("trepl.", "importlib.")):
        return True
    importing = any(_module_of(frame).startswith("importlib.") for frame, _ in walk_stack(caller))
    return importing and "-packages" in caller.f_code.co_filename


def _module_of(frame: FrameType) -> str:
    return f"{frame.f_globals.get('__name__')}."
