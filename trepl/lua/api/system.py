"""The operating system, for `paths`, `path`, `lfs`, `sys` and Timer."""

import os
import stat
import sys
import time
from collections.abc import Callable
from typing import Any

import trepl as torch

_MODES = {stat.S_IFDIR: "directory", stat.S_IFREG: "file"}


def _reporting(action: Callable[..., Any]) -> Callable[..., Any]:
    """Lua's way with a failure: nil, then the reason."""

    def run(*arguments: Any) -> Any:
        try:
            result = action(*arguments)
        except OSError as error:
            return None, f"{arguments[0]}: {error.strerror}"
        return True if result is None else result

    return run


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


attributes = _reporting(_attributes)
listdir = _reporting(lambda path: [".", "..", *sorted(os.listdir(path))])
mkdir, rmdir, chdir = _reporting(os.mkdir), _reporting(os.rmdir), _reporting(os.chdir)
makedirs = _reporting(lambda path: os.makedirs(path, exist_ok=True))
cwd, absolute, expanduser = os.getcwd, os.path.abspath, os.path.expanduser
join, split, splitext = os.path.join, os.path.split, os.path.splitext
now, sleep, exit = time.time, time.sleep, sys.exit
getnumthreads, setnumthreads, getnumcores = (
    torch.get_num_threads,
    torch.set_num_threads,
    os.cpu_count,
)


def clocks() -> dict[str, float]:
    spent = os.times()
    return {"real": time.perf_counter(), "user": spent.user, "sys": spent.system}
