"""The runtime's API, and what nvcc's own code calls. The names are cuda_runtime_api.h's."""

import ctypes
import re
import threading
from collections import defaultdict
from collections.abc import Callable
from ctypes import CFUNCTYPE, c_float, c_int, c_size_t, c_uint
from dataclasses import dataclass
from functools import cache, partial, partialmethod
from typing import Protocol

from trepl.gpu.stand_ins import attributes
from trepl.gpu.stand_ins.forwarding import (
    Api,
    Handle,
    Pointer,
    Size,
    Unsigned,
    Unsupported,
    c_string,
    store,
    store_int,
    words_at,
)
from trepl.gpu.stand_ins.images import image_at
from trepl.gpu.stand_ins.machine import Event, Machine, Stream
from trepl.gpu.stand_ins.memory import Allocation, Kind, Rows, Side
from trepl.gpu.stand_ins.modules import Kernel, Module
from trepl.gpu.stand_ins.status import Refusal, Status, require

# The target and the source, for each cudaMemcpyKind.
_DIRECTIONS = (
    (Side.HOST, Side.HOST),
    (Side.DEVICE, Side.HOST),
    (Side.HOST, Side.DEVICE),
    (Side.DEVICE, Side.DEVICE),
    (Side.EITHER, Side.EITHER),
)
# <<<>>> gives the program none of their statuses.
_LAUNCH_STEPS = ("__cudaPopCallConfiguration", "__cudaLaunchKernel", "cudaLaunchKernel")
_MEMORY_TYPES = {Kind.PINNED: 1, Kind.REGISTERED: 1, Kind.MANAGED: 3}  # Else 2, for a device's.


class Dim3(ctypes.Structure):
    _fields_ = tuple((name, c_uint) for name in "xyz")

    @property
    def sizes(self) -> tuple[int, int, int]:
        return self.x, self.y, self.z


class _LaunchConfig(ctypes.Structure):
    _fields_ = (
        *(("grid", Dim3), ("block", Dim3), ("shared_bytes", c_size_t), ("stream", c_size_t)),
        *(("attributes", c_size_t), ("attribute_count", c_uint)),
    )


class _FuncAttributes(ctypes.Structure):
    """The start of cudaFuncAttributes, with each field named by its number in the driver."""

    _fields_ = (
        *((str(number), c_size_t) for number in (1, 2, 3)),
        *((str(number), c_int) for number in (0, 4, 5, 6, 7, 8, 9)),
    )


class Host(Protocol):
    """The process that runs the program."""

    def warn(self, message: str) -> None: ...

    def failed(self, name: str, error: BaseException) -> Status:
        """Say why a call failed. If a card would not have noticed, end the program."""


@dataclass
class _Graph:
    work: list[Callable[[], object]]


class _Thread:
    def __init__(self) -> None:
        self.device = 0
        self.last_error = Status.Success
        self.configurations: list[tuple[bytes, bytes, int, int]] = []


class Libcudart(Api):
    """Work runs within the call that asks for it. What it prints waits for a synchronisation."""

    names = re.compile(r"(__)?cuda[A-Z]")

    def __init__(self, machine: Machine, host: Host) -> None:
        self.machine, self._memory, self._handles = machine, machine.memory, machine.handles
        self._host = host
        self._threads: defaultdict[int, _Thread] = defaultdict(_Thread)
        self._binaries: dict[int, Callable[[int], Module]] = {}
        self._symbols: dict[int, tuple[int, str]] = {}  # By the address of the host's namesake.
        self._managed: list[tuple[int, int]] = []  # The binary, and the host's pointer.
        self._captures: dict[int, _Graph] = {}  # By stream, and by event recorded in one.
        self._has_failed_assert = False
        self.has_unread_refusal = False

    @property
    def _thread(self) -> _Thread:
        """Python forgets a C thread's `threading.local` after each call."""
        return self._threads[threading.get_native_id()]

    def status_of(self, name: str, error: BaseException) -> int:
        status = self._thread.last_error = self._host.failed(name, error)
        self.has_unread_refusal |= name in _LAUNCH_STEPS
        return status

    def submit(self, stream: int, work: Callable[[], object]) -> None:
        self.machine.stream(stream)
        if stream in self._captures:
            self._captures[stream].work.append(work)
        elif not self._has_failed_assert:
            try:
                work()
            except Refusal as refusal:
                if refusal.status is not Status.Assert:
                    raise
                self._has_failed_assert = True  # A program may expect that, and handle it.
                self._host.warn(str(refusal))

    def _wait(self) -> None:
        self.machine.synchronize()
        require(not self._has_failed_assert, "", Status.Assert)

    def _hint(self) -> None:
        """Only the speed of a card depends on it."""

    cudaDeviceSetCacheConfig = cudaDeviceSetSharedMemConfig = cudaFuncSetCacheConfig = _hint
    cudaFuncSetSharedMemConfig = cudaCtxResetPersistingL2Cache = cudaSetDeviceFlags = _hint
    cudaMemAdvise = cudaMemPrefetchAsync = cudaMemPoolSetAttribute = cudaMemPoolTrimTo = _hint
    cudaProfilerStart = cudaProfilerStop = cudaStreamSetAttribute = cudaGraphUpload = _hint
    cudaStreamAttachMemAsync = cudaRegisterFatBinaryEnd = cudaUnregisterFatBinary = _hint

    # What nvcc writes. In C, each name starts with two underscores.

    def cudaRegisterFatBinary(self, wrapper: Pointer) -> Handle:
        _, image = words_at(wrapper, 2)
        self._binaries[wrapper] = cache(lambda device: self.machine.load(device, image_at(image)))
        return wrapper

    def cudaRegisterFunction(self, binary: Handle, symbol: Pointer, _: bytes, name: bytes) -> None:
        self._symbols[symbol] = binary, name.decode()

    def cudaRegisterVar(self, binary: Handle, symbol: Pointer, _: Pointer, name: bytes) -> None:
        self._symbols[symbol] = binary, name.decode()

    def cudaRegisterManagedVar(
        self, binary: Handle, pointer: Pointer, _: Pointer, name: bytes
    ) -> None:
        self._symbols[pointer] = binary, name.decode()
        self._managed.append((binary, pointer))

    def cudaInitModule(self, binary: Handle) -> int:
        for pointer in (pointer for owner, pointer in self._managed if owner == binary):
            variable = self._variable(pointer)
            self._symbols[variable.start] = self._symbols[pointer]
            store(pointer, variable.start)
        return True

    def cudaPushCallConfiguration(
        self, grid: Dim3, block: Dim3, shared_bytes: Size, stream: Handle
    ) -> None:
        self._thread.configurations.append((bytes(grid), bytes(block), shared_bytes, stream))

    def cudaPopCallConfiguration(
        self, grid: Pointer, block: Pointer, shared_bytes: Pointer, stream: Pointer
    ) -> None:
        reason = "a kernel is called without <<<grid, block>>>"
        require(self._thread.configurations, reason, Status.MissingConfiguration)
        configuration = self._thread.configurations.pop()
        ctypes.memmove(grid, configuration[0], ctypes.sizeof(Dim3))
        ctypes.memmove(block, configuration[1], ctypes.sizeof(Dim3))
        store(shared_bytes, configuration[2])
        store(stream, configuration[3])

    def cudaGetKernel(self, out: Pointer, symbol: Pointer) -> None:
        store(out, symbol)

    def _kernel(self, symbol: int) -> Kernel:
        require(symbol in self._symbols, "that is no kernel", Status.InvalidDeviceFunction)
        binary, name = self._symbols[symbol]
        return self._binaries[binary](self._thread.device).kernel(name)

    def _variable(self, symbol: int) -> Allocation:
        advice = "pass the __device__ or __constant__ variable itself, not its address or name"
        require(symbol in self._symbols, advice, Status.InvalidSymbol)
        binary, name = self._symbols[symbol]
        return self._binaries[binary](self._thread.device).variable(name)

    # Errors

    def cudaPeekAtLastError(self) -> int:
        self.has_unread_refusal = False
        return self._thread.last_error

    def cudaGetLastError(self) -> int:
        status, self._thread.last_error = self.cudaPeekAtLastError(), Status.Success
        return status

    def cudaGetErrorName(self, number: int) -> Pointer:
        name = _describe(number, lambda status: f"cudaError{status.name}")
        return c_string(name if number else "cudaSuccess")

    def cudaGetErrorString(self, number: int) -> Pointer:
        return c_string(_describe(number, lambda status: status.text))

    # Devices

    def cudaGetDeviceCount(self, out: Pointer) -> None:
        store_int(out, self.machine.device_count)

    def cudaGetDevice(self, out: Pointer) -> None:
        store_int(out, self._thread.device)

    def cudaSetDevice(self, device: int) -> None:
        self._thread.device = self.machine.check_device(device)

    def cudaDeviceGetAttribute(self, out: Pointer, attribute: int, device: int) -> None:
        store_int(out, attributes.of_device(attribute, self.machine.check_device(device)))

    def cudaDeviceCanAccessPeer(self, out: Pointer) -> None:
        store_int(out, False)

    def cudaDeviceSetLimit(self, limit: int, value: Size) -> None:
        self.machine.limits[limit] = value

    def cudaDeviceGetLimit(self, out: Pointer, limit: int) -> None:
        store(out, self.machine.limits.get(limit, 0))

    def cudaDeviceSynchronize(self) -> None:
        self._wait()

    def cudaDeviceReset(self) -> None:
        self.machine.synchronize()
        self._has_failed_assert = False
        for load in self._binaries.values():
            load.cache_clear()  # type: ignore[attr-defined]
        self._memory.free_all(self._thread.device)

    # Memory

    def _allocate(self, out: int, nbytes: int, kind: Kind) -> None:
        store(out, nbytes and self._memory.allocate(self._thread.device, nbytes, kind))

    def cudaMemGetInfo(self, free: Pointer, total: Pointer) -> None:
        for out, nbytes in zip((free, total), self._memory.usage(self._thread.device), strict=True):
            store(out, nbytes)

    def cudaMalloc(self, out: Pointer, nbytes: Size) -> None:
        self._allocate(out, nbytes, Kind.DEVICE)

    def cudaMallocPitch(self, out: Pointer, pitch: Pointer, width: Size, height: Size) -> None:
        store(pitch, attributes.pitch_for(width))
        self._allocate(out, attributes.pitch_for(width) * height, Kind.DEVICE)

    def cudaMallocManaged(self, out: Pointer, nbytes: Size) -> None:
        self._allocate(out, nbytes, Kind.MANAGED)

    def cudaMallocHost(self, out: Pointer, nbytes: Size) -> None:
        self._allocate(out, nbytes, Kind.PINNED)

    cudaHostAlloc, cudaMallocAsync = cudaMallocHost, cudaMalloc

    def cudaDeviceGetDefaultMemPool(self, out: Pointer, device: int) -> None:
        store(out, 1 + self.machine.check_device(device))

    def cudaFree(self, address: Pointer) -> None:
        self._wait()
        if address:
            self._memory.free(address, Kind.DEVICE, Kind.MANAGED)

    def cudaFreeAsync(self, address: Pointer, stream: Handle) -> None:
        if address:
            self.submit(stream, partial(self._memory.free, address, Kind.DEVICE))

    def cudaFreeHost(self, address: Pointer) -> None:
        self._wait()
        if address:
            self._memory.free(address, Kind.PINNED)

    def cudaHostRegister(self, address: Pointer, nbytes: Size) -> None:
        self._memory.register(self._thread.device, address, nbytes, Kind.REGISTERED)

    def cudaHostUnregister(self, address: Pointer) -> None:
        self._memory.free(address, Kind.REGISTERED)

    def cudaHostGetDevicePointer(self, out: Pointer, address: Pointer) -> None:
        self._memory.pinned_at(address)
        store(out, address)

    def cudaPointerGetAttributes(self, out: Pointer, address: Pointer) -> None:
        found = self._memory.find(address)
        store_int(out, _MEMORY_TYPES.get(found.kind, 2) if found else 0)
        store_int(out + 4, found.device if found else -2)
        store(out + 8, address if found else 0)
        store(out + 16, 0 if found and found.kind is Kind.DEVICE else address)

    def cudaMemcpy2DAsync(
        self,
        to: Pointer,
        to_pitch: Size,
        source: Pointer,
        source_pitch: Size,
        width: Size,
        height: Size,
        kind: int,
        stream: Handle,
    ) -> None:
        require(0 <= kind < len(_DIRECTIONS), f"{kind} is none", Status.InvalidMemcpyDirection)
        to_side, source_side = _DIRECTIONS[kind]
        rows = Rows(to, to_side, to_pitch), Rows(source, source_side, source_pitch)
        self.submit(stream, self._memory.copying(*rows, width, height))

    def cudaMemcpy2D(
        self,
        to: Pointer,
        to_pitch: Size,
        source: Pointer,
        source_pitch: Size,
        width: Size,
        height: Size,
        kind: int,
    ) -> None:
        self._wait()
        self.cudaMemcpy2DAsync(to, to_pitch, source, source_pitch, width, height, kind, 0)

    def cudaMemcpyAsync(
        self, to: Pointer, source: Pointer, size: Size, kind: int, stream: Handle
    ) -> None:
        if not self._memory.find(to):  # A copy to pageable memory waits.
            self.machine.synchronize()
        self.machine.unawaited.expect_writes([to], "cudaMemcpyAsync")
        self.cudaMemcpy2DAsync(to, size, source, size, size, 1, kind, stream)

    def cudaMemcpy(self, to: Pointer, source: Pointer, size: Size, kind: int) -> None:
        self.cudaMemcpy2D(to, size, source, size, size, 1, kind)

    def cudaMemcpyPeer(self, to: Pointer, _: int, source: Pointer, __: int, size: Size) -> None:
        self.cudaMemcpy(to, source, size, _DIRECTIONS.index((Side.DEVICE, Side.DEVICE)))

    cudaMemcpyPeerAsync = cudaMemcpyPeer

    def cudaMemcpyToSymbol(
        self, symbol: Pointer, source: Pointer, size: Size, offset: Size, kind: int
    ) -> None:
        self.cudaMemcpy(self._variable(symbol).start + offset, source, size, kind)

    def cudaMemcpyFromSymbol(
        self, to: Pointer, symbol: Pointer, size: Size, offset: Size, kind: int
    ) -> None:
        self.cudaMemcpy(to, self._variable(symbol).start + offset, size, kind)

    def cudaMemcpyToSymbolAsync(
        self, symbol: Pointer, source: Pointer, size: Size, offset: Size, kind: int, stream: Handle
    ) -> None:
        self.cudaMemcpyAsync(self._variable(symbol).start + offset, source, size, kind, stream)

    def cudaMemcpyFromSymbolAsync(
        self, to: Pointer, symbol: Pointer, size: Size, offset: Size, kind: int, stream: Handle
    ) -> None:
        self.cudaMemcpyAsync(to, self._variable(symbol).start + offset, size, kind, stream)

    def cudaGetSymbolAddress(self, out: Pointer, symbol: Pointer) -> None:
        store(out, self._variable(symbol).start)

    def cudaGetSymbolSize(self, out: Pointer, symbol: Pointer) -> None:
        store(out, self._variable(symbol).nbytes)

    def cudaMemset2DAsync(
        self, to: Pointer, pitch: Size, value: int, width: Size, height: Size, stream: Handle
    ) -> None:
        rows = Rows(to, Side.DEVICE, pitch)
        self.submit(stream, self._memory.filling(rows, value, 1, width, height))

    def cudaMemset2D(self, to: Pointer, pitch: Size, value: int, width: Size, height: Size) -> None:
        self.cudaMemset2DAsync(to, pitch, value, width, height, 0)

    def cudaMemsetAsync(self, to: Pointer, value: int, size: Size, stream: Handle) -> None:
        self.cudaMemset2DAsync(to, size, value, size, 1, stream)

    def cudaMemset(self, to: Pointer, value: int, size: Size) -> None:
        self.cudaMemsetAsync(to, value, size, 0)

    # Streams and events

    def cudaStreamCreateWithFlags(self, out: Pointer, flags: Unsigned) -> None:
        store(out, self._handles.add(Stream(self._thread.device, flags)))

    def cudaStreamCreate(self, out: Pointer) -> None:
        self.cudaStreamCreateWithFlags(out, 0)

    cudaStreamCreateWithPriority = cudaStreamCreateWithFlags

    def cudaDeviceGetStreamPriorityRange(self, least: Pointer, greatest: Pointer) -> None:
        for out in filter(None, (least, greatest)):
            store_int(out, 0)

    def cudaStreamGetFlags(self, stream: Handle, out: Pointer) -> None:
        store_int(out, self.machine.stream(stream).flags)

    def cudaStreamGetDevice(self, stream: Handle, out: Pointer) -> None:
        device = self.machine.stream(stream).device
        store_int(out, self._thread.device if device is None else device)

    def cudaStreamDestroy(self, stream: Handle) -> None:
        self._handles.remove(stream, Stream)

    def cudaStreamSynchronize(self, stream: Handle) -> None:
        self.machine.stream(stream)
        self._wait()

    cudaStreamQuery = cudaStreamSynchronize

    def cudaStreamWaitEvent(self, stream: Handle, event: Handle) -> None:
        self.machine.stream(stream)
        self._handles.get(event, Event)
        if event in self._captures:
            self._captures[stream] = self._captures[event]

    def cudaLaunchHostFunc(self, stream: Handle, function: Pointer, data: Pointer) -> None:
        self._call_back(stream, partial(CFUNCTYPE(None, c_size_t)(function), data))

    def cudaStreamAddCallback(self, stream: Handle, function: Pointer, data: Pointer) -> None:
        callback = CFUNCTYPE(None, c_size_t, c_int, c_size_t)(function)
        self._call_back(stream, partial(callback, stream, Status.Success, data))

    def _call_back(self, stream: int, callback: Callable[[], object]) -> None:
        self.submit(stream, self.machine.synchronize)
        self.submit(stream, callback)

    def cudaEventCreateWithFlags(self, out: Pointer, flags: Unsigned) -> None:
        store(out, self._handles.add(Event(self._thread.device, flags)))

    def cudaEventCreate(self, out: Pointer) -> None:
        self.cudaEventCreateWithFlags(out, 0)

    def cudaEventDestroy(self, event: Handle) -> None:
        self._handles.remove(event, Event)

    def cudaEventRecord(self, handle: Handle, stream: Handle) -> None:
        event = self._handles.get(handle, Event)
        self.submit(stream, lambda: setattr(event, "time", self.machine.milliseconds()))
        if stream in self._captures:
            self._captures[handle] = self._captures[stream]

    cudaEventRecordWithFlags = cudaEventRecord

    def cudaEventSynchronize(self, event: Handle) -> None:
        self._handles.get(event, Event)
        self._wait()

    cudaEventQuery = cudaEventSynchronize

    def cudaEventElapsedTime(self, out: Pointer, start: Handle, end: Handle) -> None:
        store(out, self._handles.get(start, Event).until(self._handles.get(end, Event)), c_float)

    # Graphs, as far as capturing a stream makes them

    def cudaStreamBeginCapture(self, stream: Handle) -> None:
        self._handles.get(stream, Stream)
        self._captures[stream] = _Graph([])

    def cudaStreamIsCapturing(self, stream: Handle, out: Pointer) -> None:
        store_int(out, stream in self._captures)

    def cudaStreamEndCapture(self, stream: Handle, out: Pointer) -> None:
        require(stream in self._captures, "the stream is not being captured")
        graph = self._captures[stream]
        self._captures = {key: each for key, each in self._captures.items() if each is not graph}
        store(out, self._handles.add(graph))

    def cudaGraphInstantiate(self, out: Pointer, graph: Handle) -> None:
        store(out, self._handles.add(self._handles.get(graph, _Graph)))

    def cudaGraphLaunch(self, graph: Handle, stream: Handle) -> None:
        for work in self._handles.get(graph, _Graph).work:
            self.submit(stream, work)

    def cudaGraphDestroy(self, graph: Handle) -> None:
        self._handles.remove(graph, _Graph)

    cudaGraphInstantiateWithFlags, cudaGraphExecDestroy = cudaGraphInstantiate, cudaGraphDestroy

    # Kernels

    def cudaFuncGetAttributes(self, out: Pointer, symbol: Pointer) -> None:
        result, kernel = _FuncAttributes.from_address(out), self._kernel(symbol)
        for number, *_ in result._fields_:
            setattr(result, number, kernel.attribute(int(number)))

    def cudaFuncSetAttribute(self, symbol: Pointer, attribute: int, value: int) -> None:
        self._kernel(symbol).set_attribute(attribute, value)

    def cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        self, out: Pointer, symbol: Pointer, threads: int, shared_bytes: Size
    ) -> None:
        require(threads > 0, "a block needs threads")
        store_int(out, self._kernel(symbol).resident_blocks(threads, shared_bytes))

    cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags = (
        cudaOccupancyMaxActiveBlocksPerMultiprocessor
    )

    def cudaLaunchKernel(
        self,
        symbol: Pointer,
        grid: Dim3,
        block: Dim3,
        pointers: Pointer,
        shared_bytes: Size,
        stream: Handle,
        is_cooperative: bool = False,
    ) -> None:
        kernel = self._kernel(symbol)
        arguments = kernel.pack(pointers)
        if not kernel.signals_the_host:
            words = memoryview(arguments[: len(arguments) // 8 * 8]).cast("Q")
            self.machine.unawaited.expect_writes(words, kernel.name)
        shape = grid.sizes, block.sizes, shared_bytes
        self.submit(stream, kernel.launching(*shape, arguments, is_cooperative))

    cudaLaunchCooperativeKernel = partialmethod(cudaLaunchKernel, is_cooperative=True)

    def cudaLaunchKernelExC(self, address: Pointer, symbol: Pointer, pointers: Pointer) -> None:
        launch = _LaunchConfig.from_address(address)
        if launch.attribute_count:
            raise Unsupported("the emulator does not have the attributes of a launch")
        shape = launch.grid, launch.block
        self.cudaLaunchKernel(symbol, *shape, pointers, launch.shared_bytes, launch.stream)


def _describe(number: int, describe: Callable[[Status], str]) -> str:
    return next((describe(each) for each in Status if each == number), "unrecognized error code")
