"""The operating system, for `paths`, `path`, `lfs`, `sys` and Timer."""

import ctypes
import os
import stat
import sys
import time
from collections.abc import Callable
from typing import Any

import trepl as torch
from trepl.lua.api.parameters import integer, number
from trepl.lua.api.types import described
from trepl.lua.errors import ArgError

_MODES = {stat.S_IFDIR: "directory", stat.S_IFREG: "file"}


def _on_paths(action: Callable[..., Any]) -> Callable[..., Any]:
    """As everywhere in Lua, a number will do for a string."""

    def run(*paths: Any) -> Any:
        if not paths or any(type(each) not in (str, int, float) for each in paths):
            raise ArgError(f"expected a path: got ({', '.join(map(described, paths))})")
        return action(*(each if isinstance(each, str) else described(each) for each in paths))

    return run


def _nil_on_error(action: Callable[..., Any]) -> Callable[..., Any]:
    """Lua's way with a failure: nil, then the reason."""

    def run(path: str, *_: str) -> Any:
        try:
            result = action(path)
        except OSError as error:
            return None, f"{path}: {error.strerror}"
        return True if result is None else result

    return _on_paths(run)


def _attributes(path: str) -> dict[str, Any]:
    status = os.stat(path)
    return {
        "mode": _MODES.get(stat.S_IFMT(status.st_mode), "other"),
        "permissions": stat.filemode(status.st_mode)[1:],
        "size": status.st_size,
        "access": int(status.st_atime),
        "modification": int(status.st_mtime),
        "change": int(status.st_ctime),
    }


attributes = _nil_on_error(_attributes)
listdir = _nil_on_error(lambda path: [".", "..", *sorted(os.listdir(path))])
mkdir, rmdir, chdir = _nil_on_error(os.mkdir), _nil_on_error(os.rmdir), _nil_on_error(os.chdir)
makedirs = _nil_on_error(lambda path: os.makedirs(path, exist_ok=True))
absolute, expanduser = _on_paths(os.path.abspath), _on_paths(os.path.expanduser)
join = _on_paths(os.path.join)
split, splitext = _on_paths(os.path.split), _on_paths(os.path.splitext)
cwd, now, exit = os.getcwd, time.time, sys.exit
getnumthreads, getnumcores = torch.get_num_threads, os.cpu_count


def command_outcome(status: int) -> tuple[bool | None, str, int]:
    """What Lua 5.2 makes of a wait status."""
    if status == -1:
        raise ArgError("the command could not be started, or waited for")
    code = status if sys.platform == "win32" else os.waitstatus_to_exitcode(status)
    return code == 0 or None, "signal" if code < 0 else "exit", abs(code)


def close_pipe(handle: int) -> tuple[bool | None, str, int]:
    """Lua's own `close` drops the status. Its handle is a `FILE *`, which is NULL once closed."""
    slot = ctypes.c_void_p.from_address(handle)
    stream, slot.value = ctypes.c_void_p(slot.value), None
    pclose = ctypes.cdll.ucrtbase._pclose if sys.platform == "win32" else ctypes.CDLL(None).pclose
    return command_outcome(pclose(stream))


def setnumthreads(count: Any = None) -> None:
    torch.set_num_threads(integer(count))


def sleep(seconds: Any = None) -> None:
    time.sleep(max(number(seconds), 0))


def clocks() -> dict[str, float]:
    spent = os.times()
    return {"real": time.perf_counter(), "user": spent.user, "sys": spent.system}
