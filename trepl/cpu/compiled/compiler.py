"""Compiling, in the background, the formulas that have cost the interpreter most.

There is no thread: the launches that would gain look for the compiler's result as they run.
"""

from __future__ import annotations

import atexit
import ctypes
import os
import time
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING

from trepl.core.process import forks
from trepl.core.process.interrupts import uninterrupted
from trepl.cpu.compiled.instruction_sets import FLAGS

if TYPE_CHECKING:
    from trepl.core.codegen.background import Build

# Passes over an element that compiled C would have spared: some milliseconds.
_WORTHWHILE = 1 << 26
_LEAST_USES = 3
_POLL_SECONDS = 0.02
_KERNELS = os.path.join(os.path.dirname(__file__), "kernels")


class Upgrade:
    """A library that may come to be built. Once it `is_settled`, it is loaded or never will be."""

    def __init__(self, source: Callable[[], str]) -> None:
        self.source = source
        self.uses = self.waste = 0
        self.is_settled = False
        self.library: ctypes.CDLL | None = None

    def address(self, function: str) -> int:
        assert self.library
        return ctypes.addressof(ctypes.c_char.in_dll(self.library, function))


_lock = forks.lock()
_used: weakref.WeakSet[Upgrade] = weakref.WeakSet()
_running: tuple[Upgrade, Build] | None = None
_failure: Exception | None = None
_next_poll = 0.0
_is_forked = False


def count_use(upgrade: Upgrade, waste: int) -> None:
    """Notes a run of the interpreter on a large tensor. It never waits."""
    global _next_poll
    upgrade.uses += 1
    upgrade.waste += waste
    if upgrade.uses == 1:
        _used.add(upgrade)
    is_due = upgrade.waste >= _WORTHWHILE and upgrade.uses >= _LEAST_USES
    if not (is_due or _running) or time.monotonic() < _next_poll or not _lock.acquire(False):
        return
    try:
        _collect(wait=False)
        if is_due and not (_running or upgrade.is_settled):
            _start(upgrade)
        _next_poll = time.monotonic() + _POLL_SECONDS if _running else 0
    finally:
        _lock.release()


def finish(*upgrades: Upgrade) -> None:
    """Waits until these are settled. Raises the error of any that failed since the last call."""
    global _failure
    with _lock:
        for upgrade in upgrades:
            _collect(wait=True)
            if not upgrade.is_settled:
                _start(upgrade)
        _collect(wait=True)
        failure, _failure = _failure, None
    if failure:
        raise failure


def finish_upgrades() -> None:
    """For tests and benchmarks: compiles every formula that has run on a large tensor.

    A launch that exists already changes over at the end of its next run.
    """
    finish(*_used)


@uninterrupted
def _start(upgrade: Upgrade) -> None:
    global _running
    # They are slow to import, and most sessions never come here.
    from trepl.core.codegen import background, cache, toolchain
    from trepl.cpu.compiled.library import INSTRUCTION_SET
    from trepl.native import sources

    compiler = toolchain.find_compiler("c")
    if compiler is None:
        return _settle(upgrade)
    source, flags = upgrade.source(), (*FLAGS, *INSTRUCTION_SET.flags, "-iquote", _KERNELS, "-lm")
    name = cache.name_for((*compiler.cache_key(source, flags), str(sources.checksum())), ".so")
    try:
        # A loader's workers would each start a compiler, so they take only what is cached.
        if (path := cache.find(name)) or _is_forked:
            _settle(upgrade, path)
        else:
            _running = upgrade, background.Build(compiler, source, flags, name)
    except OSError as error:
        _fail(upgrade, error)


def _collect(wait: bool) -> None:
    global _running
    if _running is None:
        return
    from trepl.core.codegen.toolchain import CompileError

    upgrade, build = _running
    try:
        if (path := build.library(wait)) is None:
            return
        _settle(upgrade, path)
    except (CompileError, OSError) as error:
        _fail(upgrade, error)
    except KeyboardInterrupt:
        _abandon()  # Its status may have been read. It starts again when it is next used.
        raise
    _abandon()


def _settle(upgrade: Upgrade, path: os.PathLike[str] | None = None) -> None:
    upgrade.library = ctypes.CDLL(os.fspath(path), os.RTLD_NOW) if path else None
    upgrade.is_settled = True


def _fail(upgrade: Upgrade, error: Exception) -> None:
    """The interpreter gives the same answers, so only `finish` tells of it."""
    global _failure
    _failure = error.with_traceback(None)
    _settle(upgrade)


@uninterrupted
def _abandon() -> None:
    global _running
    if _running:
        _running[1].close()
    _running = None


def working_flags() -> tuple[str, ...] | None:
    """None unless the host's compiler builds a library that loads. This waits for it."""
    from trepl.core.codegen.toolchain import CompileError, find_compiler

    if (compiler := find_compiler("c")) is None:
        return None
    try:
        ctypes.CDLL(str(compiler.shared_library("int probe;", FLAGS)))
    except (CompileError, OSError):
        return None
    return FLAGS


def _after_fork() -> None:
    global _is_forked
    _is_forked = True
    _abandon()


@atexit.register
def _keep_finished_library() -> None:
    if _running and _lock.acquire(False):
        _collect(wait=False)
        _abandon()


forks.after_fork_in_child(_after_fork)
