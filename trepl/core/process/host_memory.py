"""The memory that is really available. Linux overcommits, and kills a process that uses more."""

import math
import re
from functools import cache
from pathlib import Path

_MEMINFO = Path("/proc/meminfo")
_OWN_GROUPS = Path("/proc/self/cgroup")
_CGROUP = Path("/sys/fs/cgroup")

_NO_LIMIT = 1 << 62  # Cgroups v1 reports no limit as a number above this.


def available_bytes() -> float:
    """Infinite where the system does not say."""
    machine = _read(_MEMINFO)
    room = [1024 * (_number(machine, "MemAvailable:", math.inf) + _number(machine, "SwapFree:", 0))]
    for group, limit in _limits().items():
        # The rest of a group's usage is page cache, which can be evicted.
        kept = re.findall(r"^(?:anon|shmem|total_rss|total_shmem) (\d+)", _stat(group), re.M)
        room.append(limit - sum(map(int, kept)))
    return min(room)


def total_bytes() -> float:
    machine = _read(_MEMINFO)
    whole = 1024 * (_number(machine, "MemTotal:", math.inf) + _number(machine, "SwapTotal:", 0))
    return min([whole, *_limits().values()])


@cache
def _limits() -> dict[Path, float]:
    """The limit of each control group that this process is in, such as a container's."""
    limits = {}
    for controller, path in re.findall(r"^\d+:(memory|):/(.*)", _read(_OWN_GROUPS), re.M):
        name = "memory.limit_in_bytes" if controller else "memory.max"
        for level in (Path(path), *Path(path).parents):
            group = _CGROUP / controller / level
            limits[group] = _number(_read(group / name), "", math.inf)
    return {group: limit for group, limit in limits.items() if limit < _NO_LIMIT}


def _stat(group: Path) -> str:
    """memory.stat. Of cgroups v1's two sets of figures, the one that includes child groups."""
    text = _read(group / "memory.stat")
    return text[max(text.find("total_"), 0) :]


def _read(file: Path) -> str:
    try:
        return file.read_text()
    except OSError:
        return ""


def _number(text: str, label: str, default: float) -> float:
    found = re.search(rf"^{label} *(\d+)", text, re.M)
    return int(found[1]) if found else default
