"""Settings by which PyTorch trades exactness for speed. trepl only remembers most."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace

from trepl.core.errors import errors_from
from trepl.engine.rules import checks
from trepl.engine.tensor.settings import Algorithms

_settings = SimpleNamespace(precision="highest", warn_only=False, interop=1)


def absent() -> bool:
    """False: trepl does not use this library."""
    return False


@contextmanager
def overridden(settings: dict[str, object], changes: dict[str, object]) -> Iterator[None]:
    before = {name: settings[name] for name in changes}
    settings.update(changes)
    try:
        yield
    finally:
        settings.update(before)


def set_float32_matmul_precision(precision: str) -> None:
    """Allow faster, coarser products. trepl's stay at full precision."""
    with errors_from("set_float32_matmul_precision"):
        checks.one_of(("highest", "high", "medium"), precision=precision)
    _settings.precision = precision


def get_float32_matmul_precision() -> str:
    """What `set_float32_matmul_precision` was last given."""
    return str(_settings.precision)


def use_deterministic_algorithms(mode: bool, *, warn_only: bool = False) -> None:
    """Ask for results that repeat to the bit. A GPU's sums at indices then run on the host."""
    Algorithms.set_deterministic(bool(mode))
    _settings.warn_only = warn_only


def are_deterministic_algorithms_enabled() -> bool:
    """What `use_deterministic_algorithms` was last given."""
    return Algorithms.deterministic


def is_deterministic_algorithms_warn_only_enabled() -> bool:
    """The `warn_only` that `use_deterministic_algorithms` was last given."""
    return bool(_settings.warn_only)


def set_num_interop_threads(count: int) -> None:
    """Allow operations to run side by side. trepl runs each in the thread that calls it."""
    _settings.interop = count


def get_num_interop_threads() -> int:
    """What `set_num_interop_threads` was last given."""
    return int(_settings.interop)
