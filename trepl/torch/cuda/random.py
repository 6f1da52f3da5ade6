"""The GPUs' default generators."""

from __future__ import annotations

from collections.abc import Iterable

from trepl.engine import generators
from trepl.engine.generators import manual_seed_all
from trepl.engine.tensor import Tensor, backends
from trepl.engine.tensor.backends import DeviceLike
from trepl.gpu import device_count
from trepl.torch.cuda import gpus


def manual_seed(seed: int) -> None:
    """Seed the current GPU's default generator. Without a GPU, this starts nothing."""
    generators.seed_gpu(backends.current.gpu, seed)


def seed() -> None:
    """Seed the current GPU's default generator unpredictably."""
    manual_seed(generators.Generator().seed())


def seed_all() -> None:
    """Seed every GPU's default generator unpredictably."""
    manual_seed_all(generators.Generator().seed())


def initial_seed() -> int:
    """The last seed of the current GPU's default generator."""
    return generators.default_for(gpus.backend_of(None)).initial_seed()


def get_rng_state(device: DeviceLike | None = None) -> Tensor:
    """The state of a GPU's default generator."""
    return generators.default_for(gpus.backend_of(device)).get_state()


def set_rng_state(new_state: Tensor, device: DeviceLike | None = None) -> None:
    """Put a GPU's default generator back to what `get_rng_state` gave."""
    generators.default_for(gpus.backend_of(device)).set_state(new_state)


def get_rng_state_all() -> list[Tensor]:
    """The state of each GPU's default generator."""
    return [get_rng_state(index) for index in range(device_count())]


def set_rng_state_all(new_states: Iterable[Tensor]) -> None:
    """Put each GPU's default generator back to what `get_rng_state_all` gave."""
    for index, state in enumerate(new_states):
        set_rng_state(state, index)
