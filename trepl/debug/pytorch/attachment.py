"""Putting the source's two modes on PyTorch's stacks, and taking them off without a trace.

Each thread has its own stacks, which no other can change.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from trepl.core.process.real_pytorch import after_import
from trepl.debug.pytorch import source
from trepl.debug.pytorch.source import DispatchMode, FunctionMode
from trepl.debug.pytorch.tensors import torch
from trepl.engine.observers import active_observers

_local = threading.local()


@contextmanager
def attached() -> Iterator[None]:
    """Watch this thread, and those that start meanwhile. Compiled functions run eagerly."""
    profiler = threading.getprofile()

    def at_thread_start(*_: object) -> None:
        sys.setprofile(profiler)
        if active_observers:
            attach_thread()

    with ExitStack() as undo:

        def stop_compiling() -> None:
            # Dynamo would never again compile a function that it first met under a dispatch mode.
            stance = torch.compiler.set_stance("force_eager")
            undo.callback(stance.__exit__, None, None, None)

        attach_thread()
        undo.callback(_detach_thread)
        threading.setprofile(at_thread_start)
        undo.callback(threading.setprofile, profiler)
        if "_dynamo" in vars(torch):
            if sys.modules.get("torch") is torch:
                stop_compiling()
        else:
            undo.enter_context(after_import("torch._dynamo", stop_compiling))
        yield


def attach_thread() -> None:
    if not _is_attached():
        default_device = getattr(torch._GLOBAL_DEVICE_CONTEXT, "device_context", None)
        with _function_modes() as modes:
            # Beneath the user's blocks, which pop the top one. The default device stays first.
            modes.insert(int(default_device in modes), FunctionMode())
        if not any(isinstance(mode, DispatchMode) for mode in _dispatch_modes()):
            torch._C._push_on_torch_dispatch_stack(DispatchMode())
        if not hasattr(_local, "guard"):
            _local.guard = _DetachAtThreadEnd()


def _detach_thread() -> None:
    with _function_modes() as modes:
        modes[:] = [mode for mode in modes if not isinstance(mode, FunctionMode)]
    above = []
    while any(isinstance(mode, DispatchMode) for mode in _dispatch_modes()):
        above.append(torch._C._pop_torch_dispatch_stack(None))
    for mode in reversed(above[:-1]):
        torch._C._push_on_torch_dispatch_stack(mode)


def _detach_soon() -> None:
    """A mode cannot remove itself while it handles a call, so a profile function waits for that."""

    def detach(*_: object) -> None:
        if active_observers or _is_attached():
            sys.setprofile(None)
            if not active_observers:
                _detach_thread()

    if sys.getprofile() is None:
        sys.setprofile(detach)


source.idle_hooks.append(_detach_soon)


class _DetachAtThreadEnd:
    """PyTorch would release the modes after Python has let go of the thread, which can abort."""

    def __init__(self) -> None:
        self._owner = os.getpid(), threading.get_ident()

    def __del__(self, is_finalizing: Any = sys.is_finalizing) -> None:
        if not is_finalizing() and self._owner == (os.getpid(), threading.get_ident()):
            _detach_thread()


def _is_attached() -> bool:
    modes = torch.overrides._get_current_function_mode_stack()
    return any(isinstance(mode, FunctionMode) for mode in modes)


def _dispatch_modes() -> Any:
    return torch.utils._python_dispatch._get_current_dispatch_mode_stack()


@contextmanager
def _function_modes() -> Iterator[list[object]]:
    """This thread's stack of PyTorch's function modes, bottom first, as a list to edit."""
    modes = torch.overrides._get_current_function_mode_stack()
    for _ in modes:
        torch.overrides._pop_mode()
    yield modes
    for mode in modes:
        torch.overrides._push_mode(mode)
