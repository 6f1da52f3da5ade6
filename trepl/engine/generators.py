"""Random number generators, and the default one of each device."""

from __future__ import annotations

import os
import threading
from typing import SupportsInt
from weakref import WeakSet

import numpy as np

from trepl.core import dtypes, replay
from trepl.core.backend import Backend, Distribution, RandomStream, Scalar
from trepl.core.devices import device as Device
from trepl.core.errors import TensorTypeError, TensorValueError, errors_from
from trepl.core.process import forks
from trepl.core.view import View
from trepl.cpu.random import Stream
from trepl.engine.autograd import undo_log
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.engine.tensor.backends import CPU, META, DeviceLike, backend_for
from trepl.engine.tensor.describe import arg_text

_PYTORCH_DEFAULT_SEED = 67280421310721


def _fresh_seed() -> int:
    return int.from_bytes(os.urandom(8))


def _checked_seed(seed: int) -> int:
    if not isinstance(seed, SupportsInt) or not -(2**63) <= int(seed) < 2**64:
        rule = "expected an integer of 64 bits"
        raise TensorValueError(f"{rule}: {arg_text(seed=seed)}", "manual_seed")
    return int(seed) % 2**64


_generators: WeakSet[Generator] = WeakSet()


def _unlock_generators() -> None:
    for generator in _generators:
        generator._lock = threading.RLock()


forks.after_fork_in_child(_unlock_generators)


class Generator:
    """A source of random numbers for one device. On the CPU it gives PyTorch's own numbers."""

    __slots__ = ("__dict__", "__weakref__", "_backend")

    def __init__(self, device: DeviceLike = "cpu") -> None:
        self._backend = backend_for(device)
        self._seed = _PYTORCH_DEFAULT_SEED
        self._lazy_stream: RandomStream | None = None
        self._lock = threading.RLock()  # Held for each use of the stream, so a draw is atomic.
        _generators.add(self)

    def _new_stream(self) -> RandomStream:
        return self._backend.random_stream(self._seed)

    @property
    def _stream(self) -> RandomStream:
        if self._lazy_stream is None:
            self._lazy_stream = self._new_stream()
        return self._lazy_stream

    @replay.host_call(has_effects=True)
    def _fill(self, out: View, distribution: Distribution, a: Scalar, b: Scalar) -> None:
        undo_log.save_rng_state(self)
        with self._lock:
            primitives.backend_of(out).random(distribution, out, a, b, self._stream)

    @property
    def device(self) -> Device:
        return self._backend.device

    def manual_seed(self, seed: int) -> Generator:
        """Start again from `seed`."""
        undo_log.save_rng_state(self)
        with self._lock:
            self._seed, self._lazy_stream = _checked_seed(seed), None
        return self

    def seed(self) -> int:
        """Start again from an unpredictable seed, which is returned."""
        return self.manual_seed(_fresh_seed())._seed

    def initial_seed(self) -> int:
        """The last seed."""
        return self._seed

    def get_state(self) -> Tensor:
        """The seed and the position, as bytes on the CPU."""
        with self._lock:
            state = self._seed.to_bytes(8, "little") + self._stream.save()
        return wrap(primitives.from_host(np.frombuffer(state, np.uint8), dtypes.uint8, CPU))

    def set_state(self, new_state: Tensor) -> Generator:
        """Go back to what `get_state` gave."""
        if not isinstance(new_state, Tensor) or new_state.dtype is not dtypes.uint8:
            rule = "expected a torch.ByteTensor"
            raise TensorTypeError(f"{rule}: {arg_text(new_state=new_state)}", "set_state")
        state = primitives.to_host(new_state._view).tobytes()
        undo_log.save_rng_state(self)
        with errors_from("set_state"), self._lock:
            self._stream.restore(state[8:])
            self._seed = int.from_bytes(state[:8], "little")
        return self

    def __getstate__(self) -> tuple[Device, Tensor]:
        return self.device, self.get_state()

    def __setstate__(self, state: tuple[Device, Tensor]) -> None:
        Generator.__init__(self, state[0])
        self.set_state(state[1])

    def __repr__(self) -> str:
        return f"<torch.Generator on {self.device}, seed {self._seed}>"


class Torch7Generator(Generator):
    """A CPU generator that gives Torch7's numbers. Its seeds have 32 bits."""

    def __init__(self) -> None:
        super().__init__()
        self.seed()

    def _new_stream(self) -> RandomStream:
        stream = super()._new_stream()
        assert isinstance(stream, Stream)
        stream.is_torch7 = True
        return stream

    def seed(self) -> int:
        return self.manual_seed(_fresh_seed() % 2**32)._seed

    def uniform(self, low: float, high: float) -> float:
        """One number, without the cost of a tensor."""
        with self._lock:
            stream = self._stream
            assert isinstance(stream, Stream)
            return stream.one_unit() * (high - low) + low


for _kind in (Generator, Torch7Generator):
    replay.describe(_kind, {"_backend": replay.Field.KEYED}, is_built=False)

default_generator = Generator().manual_seed(_fresh_seed())


class _MetaGenerator(Generator):
    """It stands in for any generator, which is therefore not advanced."""

    def _fill(self, out: View, distribution: Distribution, a: Scalar, b: Scalar) -> None:
        pass


_meta_generator = _MetaGenerator("meta")


class _GpuDefaults:
    """Generators are made when a GPU first draws, so that seeding never opens a device."""

    def __init__(self) -> None:
        self._lock = forks.lock()
        self._generators: dict[int | None, Generator] = {}
        self._common_seed = _fresh_seed()
        self._device_seeds: dict[int | None, int] = {}

    def of(self, device: Device) -> Generator:
        with self._lock:
            if device.index not in self._generators:
                seed = self._device_seeds.get(device.index, self._common_seed)
                self._generators[device.index] = Generator(device).manual_seed(seed)
            return self._generators[device.index]

    def seed(self, index: int, seed: int) -> None:
        with self._lock:
            self._device_seeds[index] = seed
            if index in self._generators:
                self._generators[index].manual_seed(seed)

    def seed_all(self, seed: int) -> None:
        with self._lock:
            self._common_seed, self._device_seeds = seed, {}
            for generator in self._generators.values():
                generator.manual_seed(seed)


_gpu_defaults = _GpuDefaults()


def default_for(backend: Backend) -> Generator:
    return default_generator if backend is CPU else _gpu_defaults.of(backend.device)


def seed_gpu(index: int, seed: int) -> None:
    _gpu_defaults.seed(index, _checked_seed(seed))


def generator_for(backend: Backend, generator: Generator | None) -> Generator:
    """What a `generator=` argument means for a tensor of that back end."""
    if backend is META and isinstance(generator, Generator | None):
        return _meta_generator
    if generator is None:
        return default_for(backend)
    if not isinstance(generator, Generator) or generator._backend is not backend:
        rule = f"expected a Generator on {backend.device}"
        raise TensorTypeError(f"{rule}: generator is {generator!r}")
    return generator


def manual_seed_all(seed: int) -> None:
    """Seed the default generator of every GPU."""
    _gpu_defaults.seed_all(_checked_seed(seed))


def manual_seed(seed: int) -> Generator:
    """Seed the default generator of every device, and return the CPU's."""
    manual_seed_all(seed)
    return default_generator.manual_seed(seed)


def seed() -> int:
    """Seed every device unpredictably, and return the seed."""
    return manual_seed(_fresh_seed()).initial_seed()


def initial_seed() -> int:
    """The last seed of the CPU's default generator."""
    return default_generator.initial_seed()


def get_rng_state() -> Tensor:
    """The state of the CPU's default generator."""
    return default_generator.get_state()


def set_rng_state(new_state: Tensor) -> None:
    """Put the CPU's default generator back to what `get_rng_state` gave."""
    default_generator.set_state(new_state)
