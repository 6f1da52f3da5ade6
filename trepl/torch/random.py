"""Seeding, and the state of the CPU's default generator."""

from trepl.engine.generators import (
    default_generator,
    get_rng_state,
    initial_seed,
    manual_seed,
    seed,
    set_rng_state,
)
from trepl.engine.tensor.unsupported import module_getattr

__all__ = [
    "default_generator",
    "get_rng_state",
    "initial_seed",
    "manual_seed",
    "seed",
    "set_rng_state",
]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)
