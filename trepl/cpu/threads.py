"""How many threads the compiled kernels use."""

import os


def _usable_cores() -> int:
    requested = os.environ.get("OMP_NUM_THREADS", "")
    if requested.isdecimal() and int(requested):
        return int(requested)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Threads:
    """How many threads a kernel may use."""

    wanted = _usable_cores()
    forked = False

    @classmethod
    def count(cls) -> int:
        return 1 if cls.forked else cls.wanted


if hasattr(os, "register_at_fork"):
    # OpenMP's workers do not survive a fork, and the child would wait for them for ever.
    os.register_at_fork(after_in_child=lambda: setattr(Threads, "forked", True))
