"""The functions of `cutorch`. Devices count from 1."""

from typing import Any

from trepl import gpu
from trepl.engine import generators
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.backends import backend_for, synchronize_all
from trepl.lua.api.parameters import integer
from trepl.lua.errors import ArgError
from trepl.torch import cuda


def _count() -> int:
    """Without a card there is still the emulator, unless the GPU is switched off."""
    return max(cuda.device_count(), int(gpu.mode() == "auto"))


def _index(device: Any = None) -> int:
    if device is None:
        return cuda.current_device()
    if not 1 <= integer(device) <= _count():
        raise ArgError(f"device {device} is out of range: there are {_count()}, counted from 1")
    return integer(device) - 1


def _properties(device: Any = None) -> dict[str, Any]:
    index = _index(device)
    major, minor = cuda.get_device_capability(index)
    free, total = cuda.mem_get_info(index)
    return {
        "name": cuda.get_device_name(index),
        "major": major,
        "minor": minor,
        "multiProcessorCount": cuda.get_device_properties(index).multi_processor_count,
        "freeGlobalMem": free,
        "totalGlobalMem": total,
    }


def _generator(device: Any = None) -> generators.Generator:
    return generators.default_for(backend_for(_index(device)))


def _set_state(state: Tensor, device: Any = None) -> None:
    _generator(device).set_state(state)


def _reseed() -> int:
    """Lua's numbers could not hold a seed of 64 bits."""
    return _generator().manual_seed(generators.Torch7Generator().initial_seed()).initial_seed()


FUNCTIONS = {
    "getDeviceCount": _count,
    "getDevice": lambda: _index() + 1,
    "setDevice": lambda device: cuda.set_device(_index(device)),
    "getDeviceProperties": _properties,
    "getMemoryUsage": lambda device=None: cuda.mem_get_info(_index(device)),
    "synchronize": lambda: cuda.synchronize(),
    "synchronizeAll": synchronize_all,
    "manualSeed": lambda seed, device=None: generators.seed_gpu(_index(device), integer(seed)),
    "manualSeedAll": lambda seed: generators.manual_seed_all(integer(seed)),
    "seed": _reseed,
    "seedAll": lambda: generators.manual_seed_all(_reseed()),
    "initialSeed": lambda device=None: _generator(device).initial_seed(),
    "getRNGState": lambda device=None: _generator(device).get_state(),
    "setRNGState": _set_state,
}


def unavailable_reason() -> str | None:
    """Why there is no GPU to use, if there is none."""
    if _count():
        return None
    return "TREPL_GPU is off" if gpu.mode() == "off" else "TREPL_GPU is cuda, and there is no card"
