"""The Driver protocol on PyCUDA. All work goes to one stream."""

from __future__ import annotations

import ctypes
import sys
import weakref
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pycuda.driver as cuda
from numpy.typing import NDArray

from trepl.core.errors import DeviceError, OutOfMemoryError
from trepl.gpu.card import libcuda
from trepl.gpu.card.compilers import CudaCompiler, cached_cubin, choose_compiler, suitable_compilers
from trepl.gpu.card.context import Context, keep_forever, start_driver, translate, wait_until
from trepl.gpu.cublas import Cublas, find_library
from trepl.gpu.driver import Launcher

if TYPE_CHECKING:
    from trepl.gpu.programs.probes import Unit
    from trepl.gpu.programs.program import Program

_DEVICE_ORDINAL = 9  # CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL


def count_usable_cards() -> int:
    """At least 1. Otherwise a DeviceError says what is missing."""
    try:
        start_driver()
        count: int = cuda.Device.count()
        if not count:
            raise DeviceError("the CUDA driver finds no GPU")
        _compiler_for(cuda.Device(0).compute_capability())
    except cuda.Error as error:
        raise DeviceError(f"the CUDA driver does not start ({error})") from None
    return count


def ordinal_of(address: int) -> int:
    ordinal = ctypes.c_int()
    ask = ctypes.CDLL("libcuda.so.1").cuPointerGetAttribute  # PyCUDA does not offer it.
    if ask(ctypes.byref(ordinal), _DEVICE_ORDINAL, ctypes.c_ulonglong(address)):
        raise DeviceError(f"the address is in no GPU's memory: it is {address:#x}")
    return ordinal.value


def _driver_major() -> int:
    version: int = cuda.get_driver_version()
    return version // 1000


def _architecture(capability: tuple[int, int]) -> int:
    return 10 * capability[0] + capability[1]


def _compiler_for(capability: tuple[int, int]) -> CudaCompiler:
    return choose_compiler(_driver_major(), _architecture(capability))


class Card:
    emulated = False
    set_in_use = None

    def __init__(self, index: int) -> None:
        keep_forever(self)
        try:
            start_driver()
            card = cuda.Device(index)
            self.name: str = card.name()
            self.capability: tuple[int, int] = card.compute_capability()
            self.processors: int = card.get_attribute(cuda.device_attribute.MULTIPROCESSOR_COUNT)
            self._capacity: int = card.total_memory()
            self._compiler = _compiler_for(self.capability)
            self._context = Context(card)
        except cuda.Error as error:
            raise translate(error) from None
        self._call = self._context.call
        # A blocking stream, so it keeps order with the default one, which other libraries use.
        self._stream = self._call(cuda.Stream)
        self._is_done = self._context.bind(self._stream.is_done)
        self._copy_to_host = self._context.bind(cuda.memcpy_dtoh)
        self._copy_to_device = self._context.bind(cuda.memcpy_htod_async, self._stream)
        self._set_bytes = self._context.bind(cuda.memset_d8_async, self._stream)
        self._allocations: dict[int, Any] = {}
        self._modules: list[Any] = []
        self._events: list[Any] = []
        self._idle_events: list[Any] = []
        self._gave_up_waiting = False

    @property
    def is_out_of_service(self) -> bool:
        if self._context.fatal_error:
            return True
        self._gave_up_waiting = self._gave_up_waiting and not self._is_done()
        return self._gave_up_waiting

    def memory_info(self) -> tuple[int, int]:
        free, total = self._call(cuda.mem_get_info)
        return free, total

    def allocate(self, nbytes: int) -> int | None:
        if nbytes > self._capacity:
            return None
        try:
            return self._call(self._allocate, nbytes)
        except OutOfMemoryError:
            return None

    def _allocate(self, nbytes: int) -> int:
        allocation = cuda.mem_alloc(nbytes)
        self._allocations[int(allocation)] = allocation
        return int(allocation)

    def free(self, address: int) -> None:
        self._call(self._allocations.pop(address).free)

    def write(self, address: int, data: NDArray[Any]) -> None:
        self.synchronize()  # The copy would wait too, but would ignore Ctrl-C.
        # In our stream: the plain copy may return before the data has arrived.
        self._copy_to_device(address, data)
        self.synchronize()

    def read(self, data: NDArray[Any], address: int) -> None:
        self.synchronize()
        self._copy_to_host(data, address)

    def clear(self, address: int, nbytes: int) -> None:
        self._set_bytes(address, 0, nbytes)

    def load(self, source: str, name: str) -> Launcher:
        cubin = cached_cubin(self._compiler, source, _architecture(self.capability))
        module = self._context.load_module(cubin)
        self._modules.append(module)
        # Private, which is why PyCUDA is pinned: the public ways pack the arguments again.
        launch_kernel = self._call(module.get_function, name)._launch_kernel
        return self._context.bind(launch_kernel, 0, self._stream)

    def load_program(self, unit: Unit) -> Program:
        from trepl.gpu.card.program import CardProgram, compile_program

        architecture = _architecture(self.capability)
        compilers = suitable_compilers(_driver_major(), architecture)
        compilation = compile_program(compilers, unit, architecture)
        program = CardProgram(self, self._context, self._stream, unit, compilation)
        self._modules.append(program)
        return program

    def synchronize(self) -> None:
        try:
            wait_until(self._is_done)
        except KeyboardInterrupt as interrupt:
            if kernel := self._context.last_kernel:
                self._gave_up_waiting = True
                interrupt.add_note(
                    f"A card cannot stop a kernel. If {kernel} never ends, save your CPU variables"
                    " and restart."
                )
            raise
        self._context.last_kernel = ""

    def wait_for_all_streams(self) -> None:
        self.synchronize()
        self._call(cuda.Context.synchronize)

    def record_event(self) -> _Event:
        try:
            handle = self._idle_events.pop()
        except IndexError:
            handle = self._call(cuda.Event)
            self._events.append(handle)
        self._call(handle.record, self._stream)
        event = _Event(self._context, handle)
        weakref.finalize(event, self._idle_events.append, handle)
        return event

    def cublas(self) -> Cublas | None:
        return self._cublas

    @cached_property
    def _cublas(self) -> Cublas | None:
        major = libcuda.release_for(libcuda.Release(_driver_major(), 0), self.capability).major
        library = find_library(major)
        if library is None:
            print(
                "trepl: cuBLAS was not found, so matrix products use a slower kernel"
                " (trepl install-gpu)",
                file=sys.stderr,
            )
            return None
        return Cublas(library, self._context.bind, self._stream.handle, self.capability)


class _Event:
    def __init__(self, context: Context, handle: Any) -> None:
        self._context = context
        self._handle = handle

    def is_done(self) -> bool:
        return bool(self._context.call(self._handle.query))

    def wait(self) -> None:
        wait_until(self.is_done)

    def milliseconds_until(self, other: _Event) -> float:
        self.wait()
        other.wait()
        return float(self._context.call(self._handle.time_till, other._handle))
