"""How much more memory Linux can really give. It promises more, and kills whoever takes it."""

import math
import re
from pathlib import Path

_MEMINFO = Path("/proc/meminfo")
_CGROUP = Path("/sys/fs/cgroup")  # Inside a container, its own.


def available_bytes() -> float:
    """Infinite where the system does not say."""
    on_machine = 1024 * _number(_MEMINFO, "MemAvailable:", math.inf)
    limit = _number(_CGROUP / "memory.max", "", math.inf)
    used = _number(_CGROUP / "memory.stat", "anon", 0) + _number(
        _CGROUP / "memory.stat", "shmem", 0
    )
    return min(on_machine, limit - used)


def _number(file: Path, label: str, default: float) -> float:
    text = file.read_text() if file.exists() else ""
    found = re.search(rf"^{label} *(\d+)", text, re.MULTILINE)
    return int(found[1]) if found else default
