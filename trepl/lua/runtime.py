"""A Lua state with Torch7 loaded, and running programs in it."""

import atexit
import codecs
import ctypes
import importlib
import os
import sys
import threading
import warnings
import weakref
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from trepl.lua.api import memory, types
from trepl.lua.bridge import NEGATIVE_ZERO, Bridge, to_string, to_text
from trepl.lua.errors import LuaError, LuaInterrupt, message_for_lua, to_one_based
from trepl.lua.libraries import missing
from trepl.session.streams import InputError, read_bytes

PACKAGES = Path(__file__).parent / "packages"


def _lua_module() -> ModuleType:
    """LuaJIT, which Torch7 ran on. Where lupa is built without it, plain Lua 5.1."""
    for name in ("lupa.luajit21", "lupa.lua51"):
        with suppress(ImportError):
            return importlib.import_module(name)
    raise InputError("Lua needs the package lupa: pip install 'trepl-torch[lua]'")


def _package(name: bytes) -> tuple[bytes, bytes] | None:
    """The source and the file name of one of our Lua packages."""
    stem = to_text(name).replace(".", "/")
    for relative in (f"{stem}.lua", f"{stem}/init.lua"):
        if not stem.startswith("/") and (PACKAGES / relative).is_file():
            return (PACKAGES / relative).read_bytes(), to_string(relative)
    return None


def _advice(name: bytes) -> bytes:
    own = sorted({path.stem for path in PACKAGES.iterdir()} - {"trepl"})
    return to_string(missing.advice(to_text(name), own))


def _installed_path() -> bytes:
    """More for `package.path`."""
    folders = map(os.path.expanduser, missing.FOLDERS)
    return to_string("".join(f";{each}/?.lua;{each}/?/init.lua" for each in folders))


_open_states: weakref.WeakSet["Runtime"] = weakref.WeakSet()


@atexit.register
def _leave_states_open() -> None:
    """Closing a state would run its finalisers, and those may call a Python that is torn down."""
    for runtime in list(_open_states):
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(runtime))


class Runtime:
    def __init__(self, module: ModuleType | None = None) -> None:
        module = module or _lua_module()
        self._lua = module.LuaRuntime(
            encoding=None, unpack_returned_tuples=True, register_eval=False, register_builtins=False
        )
        self.bridge = Bridge(self._lua, module.lua_type)
        self.globals = self._lua.globals()
        self._exit_reason: BaseException | None = None  # Ctrl-C or os.exit, while Lua unwinds.
        types.defaults.reset()
        host = {
            b"package": _package,
            b"advice": _advice,
            b"installedPath": _installed_path(),
            b"functions": self._functions,
            b"describe": self._describe,
            b"negativeZero": NEGATIVE_ZERO,
            b"poll": lambda: None,  # Python handles signals only while it runs.
        }
        start = (PACKAGES / "trepl/start.lua").read_bytes()
        self._runner = self._lua.execute(start, self._lua.table_from(host), name="@trepl/start.lua")
        bridge = self.require("trepl.bridge")
        self.bridge.connect(bridge)
        memory.pressure.collect = bridge[b"collect"]
        self.require("trepl.globals")
        _open_states.add(self)

    def require(self, name: str) -> Any:
        return self.globals[b"require"](to_string(name))

    def _functions(
        self, module_name: bytes, table_name: bytes | None, argument: bytes | None
    ) -> Any:
        """A module's public functions, or those in one of its dicts, ready for Lua to call."""
        module = importlib.import_module(to_text(module_name))
        if table_name:
            functions = getattr(module, to_text(table_name))
            functions = functions(to_text(argument)) if argument else functions
        else:
            functions = {
                name: value
                for name, value in vars(module).items()
                if callable(value) and not name.startswith("_")
            }
        exported = {to_string(name): self.bridge.export(each) for name, each in functions.items()}
        return self._lua.table_from(exported)

    def _describe(self, error: Any, function: bytes) -> tuple[bytes, bool]:
        """The message for a failed call, and whether Lua must stop whatever `pcall` says."""
        if not isinstance(error, BaseException):
            return error, False
        if not isinstance(error, Exception):
            self._exit_reason = error
        return to_string(message_for_lua(error, to_text(function))), self._exit_reason is error

    def _warn(self, thread: int, message: Warning | str, *_: Any, **__: Any) -> None:
        """Show a warning with the Lua line that caused it, if that is in this Lua state."""
        text = to_string(f"warning: {to_one_based(str(message))}")
        if thread == threading.get_ident():
            text = self.require("trepl.traceback")[b"located"](text)
        print(to_text(text), file=sys.stderr)

    def load(self, source: bytes, name: str) -> Any:
        """Compile a chunk. `name` is as Lua takes it: `@file` or `=label`."""
        chunk, message = self._runner[b"load"](source, to_string(name))
        if chunk is None:
            raise LuaError(to_text(message))
        return chunk

    def call(self, function: Any, arguments: Sequence[Any] = ()) -> list[Any]:
        """Call a Lua function with Lua values. An error raises LuaError."""
        self._exit_reason = None
        # Lua may write to the same file. A notebook's `sys.stdout` is no file, and slow to flush.
        if sys.__stdout__:
            sys.__stdout__.flush()
        outer, warnings.showwarning = (
            warnings.showwarning,
            partial(self._warn, threading.get_ident()),
        )
        try:
            report, results = self._runner[b"run"](function, *arguments)
        finally:
            warnings.showwarning = outer
        if isinstance(self._exit_reason, SystemExit):
            raise self._exit_reason
        if report is None:
            return [self.bridge.item(results, position + 1) for position in range(results[b"n"])]
        kind = LuaInterrupt if self._exit_reason else LuaError
        raise kind(report.decode(errors="backslashreplace"))

    def run(self, source: str, name: str = "=lua") -> list[Any]:
        """Run a chunk, and return its results as Python values."""
        return list(map(self.bridge.from_lua, self.call(self.load(to_string(source), name))))

    def finish(self) -> None:
        """The program has reached its end. Run what its packages have left for then."""
        self.call(self._runner[b"finish"])

    def close(self) -> None:
        """Free the Lua state. It holds this object, so it would wait for Python's collector."""
        vars(self.bridge).clear()
        vars(self).clear()

    def allow_interrupts(self) -> None:
        """Let Ctrl-C stop any loop. It turns the JIT off, since compiled code skips hooks."""
        self.require("trepl.bridge")[b"allowInterrupts"]()


def _program_source(file: str | None, code: str | None) -> tuple[bytes, str]:
    if file is None:
        return to_string(code or ""), "=(command line)"
    source = sys.stdin.buffer.read() if file == "-" else read_bytes(file)
    if source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError(f"cannot read {file}: it is UTF-16; save it as UTF-8")
    source = source.removeprefix(codecs.BOM_UTF8)
    return b"--" * source.startswith(b"#") + source, "=stdin" if file == "-" else f"@{file}"


def run_program(runtime: Runtime, file: str | None, code: str | None, arguments: list[str]) -> None:
    """The file, or without one the code. It gets the arguments as `arg` and as `...`."""
    chunk = runtime.load(*_program_source(file, code))
    words = dict(enumerate(["trepl", file or "-e", *arguments], start=-1))
    runtime.globals[b"arg"] = runtime.bridge.to_lua(words)
    runtime.call(chunk, [to_string(each) for each in arguments])
