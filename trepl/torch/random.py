"""Seeding, and the state of the CPU's default generator."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from trepl.engine.generators import (
    default_generator,
    get_rng_state,
    initial_seed,
    manual_seed,
    seed,
    set_rng_state,
)
from trepl.engine.tensor.backends import DeviceLike
from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch import cuda

__all__ = [
    "default_generator",
    "fork_rng",
    "get_rng_state",
    "initial_seed",
    "manual_seed",
    "seed",
    "set_rng_state",
]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)


@contextmanager
def fork_rng(
    devices: Iterable[DeviceLike] | None = None, enabled: bool = True, device_type: str = "cuda"
) -> Iterator[None]:
    """A block after which the CPU's generator and those of `devices`, or all GPUs, are put back."""
    gpus = range(cuda.device_count()) if devices is None else devices
    if not enabled or device_type == "meta":
        yield
        return
    state = get_rng_state()
    gpu_states = {each: cuda.get_rng_state(each) for each in gpus if device_type == "cuda"}
    try:
        yield
    finally:
        set_rng_state(state)
        for each, gpu_state in gpu_states.items():
            cuda.set_rng_state(gpu_state, each)
