"""The driver's API, as far as PyCUDA uses it. The names are cuda.h's."""

import ctypes
import os
import re
import threading
from collections import defaultdict
from collections.abc import Callable
from ctypes import c_float, c_size_t, c_uint
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from trepl.core.errors import DeviceError
from trepl.gpu.emulator import Emulator
from trepl.gpu.stand_ins import attributes
from trepl.gpu.stand_ins.forwarding import (
    Api,
    Handle,
    Pointer,
    Size,
    Unsigned,
    Unsupported,
    store,
    store_int,
    store_text,
    words_at,
)
from trepl.gpu.stand_ins.images import Image, image_at
from trepl.gpu.stand_ins.machine import Event, Machine, Stream
from trepl.gpu.stand_ins.memory import Kind, Rows, Side
from trepl.gpu.stand_ins.modules import Kernel, Module
from trepl.gpu.stand_ins.status import Refusal, Status, require

_VERSION = 13000
_LOG_SIZES = (4, 6)  # CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, and that of errors.
_BUFFER_POINTER, _BUFFER_SIZE = 1, 2  # CU_LAUNCH_PARAM_...
_DEVICE_ORDINAL = 9  # CU_POINTER_ATTRIBUTE_...
_SIDES = {1: Side.HOST, 2: Side.DEVICE, 4: Side.EITHER}  # CUmemorytype


@dataclass(eq=False)
class Context:
    device: int
    users: int = 1
    allocations: set[int] = field(default_factory=set)


class _Thread:
    def __init__(self) -> None:
        self.contexts: list[int] = []
        self.failure = Status.Success, ""
        self.text = ctypes.create_string_buffer(0)


def _side_of_copy(in_3d: bool) -> type[ctypes.Structure]:
    """The fields for the source or the target in CUDA_MEMCPY2D or CUDA_MEMCPY3D."""
    names = ["x", "y", *["z", "level"] * in_3d, "memory", "host", "device", "array"]
    names += ["reserved", "pitch", "height"] if in_3d else ["pitch"]
    fields = [(name, c_uint if name == "memory" else c_size_t) for name in names]
    return type("Side", (ctypes.Structure,), {"_fields_": fields})


class _Copy2D(ctypes.Structure):
    _fields_ = (
        *((name, _side_of_copy(False)) for name in ("source", "target")),
        *((name, c_size_t) for name in ("width", "height")),
    )


class _Copy3D(ctypes.Structure):
    _fields_ = (
        *((name, _side_of_copy(True)) for name in ("source", "target")),
        *((name, c_size_t) for name in ("width", "height", "depth")),
    )


class Libcuda(Api):
    """Work runs within the call that asks for it, so that a fault shows at its own launch."""

    names = re.compile(r"cu[A-Z]")

    def __init__(self, machine: Machine) -> None:
        self.machine, self.memory, self.handles = machine, machine.memory, machine.handles
        self._threads: defaultdict[int, _Thread] = defaultdict(_Thread)
        self.interrupt: KeyboardInterrupt | None = None  # One that stopped the last launch.
        self._is_started = False
        self._primaries: dict[int, int] = {}

    @property
    def thread(self) -> _Thread:
        return self._threads[threading.get_native_id()]

    def status_of(self, name: str, error: BaseException) -> int:
        status, reason = Status.Unknown, f"{type(error).__name__}: {error}"
        if isinstance(error, Refusal):
            status = error.status
            reason = f"{status.text} ({error})" if str(error) else status.text
        elif isinstance(error, DeviceError):
            status = Status.NotSupported if isinstance(error, Unsupported) else Status.LaunchFailure
            reason = str(error)
        elif isinstance(error, KeyboardInterrupt):
            self.interrupt, reason = error, "interrupted"
        self.thread.failure = status, reason
        return status

    def cuGetErrorString(self, number: int, out: Pointer) -> None:
        """PyCUDA puts this in its exception, so it carries the emulator's whole report."""
        status, reason = self.thread.failure
        text = reason if number == status and reason else Status(number).text
        self.thread.text = ctypes.create_string_buffer(text.encode(errors="replace"))
        store(out, ctypes.addressof(self.thread.text))

    @property
    def context(self) -> Context:
        self._require_started()
        require(self.thread.contexts, "no context is current", Status.DeviceUninitialized)
        return self.handles.get(self.thread.contexts[-1], Context)

    def submit(self, stream: int, work: Callable[[], object]) -> None:
        self._check_stream(stream)
        work()

    def wait(self) -> None:
        self._check_stream(0)
        self.machine.synchronize()

    def _require_started(self) -> None:
        require(self._is_started, "cuInit was not called", Status.InitializationError)

    def _check_device(self, device: int) -> int:
        self._require_started()
        return self.machine.check_device(device)

    def _check_stream(self, stream: int) -> None:
        self._check_owner(self.machine.stream(stream).device)

    def _check_owner(self, device: int | None) -> None:
        is_ours = device in (self.context.device, None)
        require(is_ours, "it belongs to another device", Status.InvalidResourceHandle)

    # Devices

    def cuInit(self, flags: Unsigned) -> None:
        require(not flags, "the flags must be 0")
        require(self.machine.device_count, "", Status.NoDevice)
        self._is_started = True

    def cuDriverGetVersion(self, out: Pointer) -> None:
        store_int(out, _VERSION)

    def cuDeviceGetCount(self, out: Pointer) -> None:
        self._require_started()
        store_int(out, self.machine.device_count)

    def cuDeviceGet(self, out: Pointer, ordinal: int) -> None:
        store_int(out, self._check_device(ordinal))

    def cuDeviceGetName(self, out: Pointer, room: int, device: int) -> None:
        self._check_device(device)
        store_text(out, room, Emulator.name)

    def cuDeviceGetPCIBusId(self, out: Pointer, room: int, device: int) -> None:
        store_text(out, room, f"0000:00:{self._check_device(device):02x}.0")

    def cuDeviceComputeCapability(self, major: Pointer, minor: Pointer, device: int) -> None:
        self.cuDeviceGetAttribute(major, attributes.MAJOR, device)
        self.cuDeviceGetAttribute(minor, attributes.MINOR, device)

    def cuDeviceGetAttribute(self, out: Pointer, attribute: int, device: int) -> None:
        store_int(out, attributes.of_device(attribute, self._check_device(device)))

    def cuDeviceTotalMem(self, out: Pointer, device: int) -> None:
        store(out, self.memory.usage(self._check_device(device))[1])

    def cuDeviceCanAccessPeer(self, out: Pointer, device: int, peer: int) -> None:
        store_int(out, False)

    # Contexts

    def cuCtxCreate(self, out: Pointer, flags: Unsigned, device: int) -> None:
        handle = self.handles.add(Context(self._check_device(device)))
        self.thread.contexts.append(handle)
        store(out, handle)

    def cuCtxCreate_v4(self, out: Pointer, options: Pointer, flags: Unsigned, device: int) -> None:
        self.cuCtxCreate(out, flags, device)

    def cuDevicePrimaryCtxRetain(self, out: Pointer, device: int) -> None:
        if self._check_device(device) not in self._primaries:
            self._primaries[device] = self.handles.add(Context(device))
        store(out, self._primaries[device])

    def cuDevicePrimaryCtxRelease(self, device: int) -> None:
        self._check_device(device)

    def cuCtxAttach(self, out: Pointer, flags: Unsigned) -> None:
        self.context.users += 1
        store(out, self.thread.contexts[-1])

    def cuCtxDetach(self, handle: Handle) -> None:
        context = self.handles.get(handle, Context)
        context.users -= 1
        if not context.users:
            self.cuCtxDestroy(handle)

    def cuCtxDestroy(self, handle: Handle) -> None:
        for address in self.handles.remove(handle, Context).allocations:
            self.memory.free(address, *Kind)
        if self.thread.contexts[-1:] == [handle]:
            self.thread.contexts.pop()

    def cuCtxPushCurrent(self, handle: Handle) -> None:
        self.handles.get(handle, Context)
        self.thread.contexts.append(handle)

    def cuCtxPopCurrent(self, out: Pointer) -> None:
        require(self.thread.contexts, "no context is current", Status.DeviceUninitialized)
        handle = self.thread.contexts.pop()
        if out:
            store(out, handle)

    def cuCtxGetDevice(self, out: Pointer) -> None:
        store_int(out, self.context.device)

    def cuCtxGetApiVersion(self, handle: Handle, out: Pointer) -> None:
        store_int(out, 3020)  # As every driver since CUDA 3.2 says.

    def cuCtxSynchronize(self) -> None:
        self.wait()

    def cuCtxSetLimit(self, limit: int, value: Size) -> None:
        self.machine.limits[limit] = value

    def cuCtxGetLimit(self, out: Pointer, limit: int) -> None:
        store(out, self.machine.limits.get(limit, 0))

    def _no_preference(self, out: Pointer) -> None:
        store_int(out, 0)

    def _hint(self) -> None:
        """Only the speed of a card depends on it."""

    cuCtxGetCacheConfig = cuCtxGetSharedMemConfig = _no_preference
    cuCtxSetCacheConfig = cuCtxSetSharedMemConfig = cuFuncSetCacheConfig = _hint
    cuProfilerStart = cuProfilerStop = cuStreamAttachMemAsync = _hint
    cuFuncSetBlockShape = _hint  # PyCUDA gives the shape again at the launch.

    # Memory

    def _allocate(self, out: int, nbytes: int, kind: Kind, flags: int = 0) -> None:
        require(nbytes, "the size is 0")
        address = self.memory.allocate(self.context.device, nbytes, kind, flags)
        self.context.allocations.add(address)
        store(out, address)

    def _free(self, address: int, *kinds: Kind) -> None:
        self.context.allocations.discard(address)
        self.memory.free(address, *kinds)

    def cuMemGetInfo(self, free: Pointer, total: Pointer) -> None:
        for out, nbytes in zip((free, total), self.memory.usage(self.context.device), strict=True):
            store(out, nbytes)

    def cuMemAlloc(self, out: Pointer, nbytes: Size) -> None:
        self._allocate(out, nbytes, Kind.DEVICE)

    def cuMemAllocPitch(self, out: Pointer, pitch: Pointer, width: Size, height: Size) -> None:
        store(pitch, attributes.pitch_for(width))
        self._allocate(out, attributes.pitch_for(width) * height, Kind.DEVICE)

    def cuMemAllocManaged(self, out: Pointer, nbytes: Size) -> None:
        self._allocate(out, nbytes, Kind.MANAGED)

    def cuMemHostAlloc(self, out: Pointer, nbytes: Size, flags: Unsigned) -> None:
        self._allocate(out, max(nbytes, 1), Kind.PINNED, flags)

    def cuMemFree(self, address: Pointer) -> None:
        self._free(address, Kind.DEVICE, Kind.MANAGED)

    def cuMemFreeHost(self, address: Pointer) -> None:
        self._free(address, Kind.PINNED)

    def cuMemHostRegister(self, address: Pointer, nbytes: Size, flags: Unsigned) -> None:
        self.memory.register(self.context.device, address, nbytes, Kind.REGISTERED, flags)

    def cuMemHostUnregister(self, address: Pointer) -> None:
        self.memory.free(address, Kind.REGISTERED)

    def cuMemHostGetDevicePointer(self, out: Pointer, address: Pointer) -> None:
        self.memory.pinned_at(address)
        store(out, address)

    def cuMemHostGetFlags(self, out: Pointer, address: Pointer) -> None:
        store_int(out, self.memory.pinned_at(address).flags)

    def cuMemGetAddressRange(self, start: Pointer, size: Pointer, address: Pointer) -> None:
        allocation = self.memory.at(address)
        for out, value in ((start, allocation.start), (size, allocation.nbytes)):
            if out:
                store(out, value)

    def cuPointerGetAttribute(self, out: Pointer, attribute: int, address: Pointer) -> None:
        if attribute != _DEVICE_ORDINAL:
            raise Unsupported(f"the emulator does not have attribute {attribute} of a pointer")
        store_int(out, self.memory.at(address).device)

    def _copy(
        self, target: Rows, source: Rows, width: int, height: int, stream: int | None
    ) -> None:
        """Without a stream, it waits."""
        self.submit(stream or 0, self.memory.copying(target, source, width, height))
        if stream is None:
            self.wait()

    def cuMemcpyHtoDAsync(self, to: Pointer, source: Pointer, size: Size, stream: Handle) -> None:
        self._copy(Rows(to, Side.DEVICE), Rows(source, Side.HOST), size, 1, stream)

    def cuMemcpyDtoHAsync(self, to: Pointer, source: Pointer, size: Size, stream: Handle) -> None:
        self._copy(Rows(to, Side.HOST), Rows(source, Side.DEVICE), size, 1, stream)

    def cuMemcpyDtoDAsync(self, to: Pointer, source: Pointer, size: Size, stream: Handle) -> None:
        self._copy(Rows(to, Side.DEVICE), Rows(source, Side.DEVICE), size, 1, stream)

    def cuMemcpyHtoD(self, to: Pointer, source: Pointer, size: Size) -> None:
        self._copy(Rows(to, Side.DEVICE), Rows(source, Side.HOST), size, 1, None)

    def cuMemcpyDtoH(self, to: Pointer, source: Pointer, size: Size) -> None:
        self._copy(Rows(to, Side.HOST), Rows(source, Side.DEVICE), size, 1, None)

    def cuMemcpyDtoD(self, to: Pointer, source: Pointer, size: Size) -> None:
        self.cuMemcpyDtoDAsync(to, source, size, 0)

    def cuMemcpyPeer(self, to: Pointer, _: Handle, source: Pointer, __: Handle, size: Size) -> None:
        self.cuMemcpyDtoD(to, source, size)

    def cuMemcpy2D(self, description: Pointer) -> None:
        copy = _Copy2D.from_address(description)
        self._copy(_rows(copy.target), _rows(copy.source), copy.width, copy.height, None)

    def cuMemcpy3D(self, description: Pointer) -> None:
        copy = _Copy3D.from_address(description)
        for plane in range(copy.depth):
            sides = copy.target, copy.source
            target, source = (_rows(side, (side.z + plane) * side.height) for side in sides)
            self._copy(target, source, copy.width, copy.height, None)

    # To finish early is always allowed.
    cuMemcpyPeerAsync, cuMemcpy3DAsync = cuMemcpyPeer, cuMemcpy3D
    cuMemcpy2DUnaligned = cuMemcpy2DAsync = cuMemcpy2D

    def _set(self, size: int, to: Pointer, value: Unsigned, count: Size, stream: Handle) -> None:
        self.submit(stream, self.memory.filling(Rows(to, Side.DEVICE), value, size, count, 1))

    def _set_rows(
        self, size: int, to: Pointer, pitch: Size, value: Unsigned, width: Size, height: Size
    ) -> None:
        rows = Rows(to, Side.DEVICE, pitch)
        self.submit(0, self.memory.filling(rows, value, size, width, height))

    def __getattr__(self, name: str) -> Callable[..., None]:
        """The twelve forms of cuMemset."""
        if not (form := re.fullmatch(r"cuMemset(D2)?D(8|16|32)(Async)?", name)):
            raise AttributeError(name)
        size = int(form[2]) // 8
        if form[1]:
            return partial(self._set_rows, size)
        return partial(self._set, size) if form[3] else partial(self._set, size, stream=0)

    # Streams and events

    def cuStreamCreate(self, out: Pointer, flags: Unsigned) -> None:
        store(out, self.handles.add(Stream(self.context.device, flags)))

    def cuStreamDestroy(self, stream: Handle) -> None:
        self.handles.remove(stream, Stream)

    def cuStreamSynchronize(self, stream: Handle) -> None:
        self._check_stream(stream)
        self.wait()

    cuStreamQuery = cuStreamSynchronize

    def cuStreamWaitEvent(self, stream: Handle, event: Handle) -> None:
        self._check_stream(stream)
        self.handles.get(event, Event)

    def cuEventCreate(self, out: Pointer, flags: Unsigned) -> None:
        store(out, self.handles.add(Event(self.context.device, flags)))

    def cuEventDestroy(self, event: Handle) -> None:
        self.handles.remove(event, Event)

    def cuEventRecord(self, handle: Handle, stream: Handle) -> None:
        event = self.handles.get(handle, Event)
        self._check_owner(event.device)
        self._check_stream(stream)
        event.time = self.machine.milliseconds()

    def cuEventSynchronize(self, event: Handle) -> None:
        self.handles.get(event, Event)
        self.wait()

    cuEventQuery = cuEventSynchronize

    def cuEventElapsedTime(self, out: Pointer, start: Handle, end: Handle) -> None:
        store(out, self.handles.get(start, Event).until(self.handles.get(end, Event)), c_float)

    # Modules and kernels

    def image_at(self, address: int) -> Image:
        return image_at(address)

    def cuModuleLoadData(self, out: Pointer, image: Pointer) -> None:
        module = self.machine.load(self.context.device, self.image_at(image))
        store(out, self.handles.add(module))

    def cuModuleLoadDataEx(
        self, out: Pointer, image: Pointer, count: Unsigned, options: Pointer, values: Pointer
    ) -> None:
        _leave_logs_empty(count, options, values)
        self.cuModuleLoadData(out, image)

    def cuLinkCreate(self, count: Unsigned, options: Pointer, values: Pointer) -> None:
        _leave_logs_empty(count, options, values)
        raise Unsupported("the emulator does not link device code")

    def cuModuleLoad(self, out: Pointer, name: bytes) -> None:
        file = Path(os.fsdecode(name))
        require(file.is_file(), str(file), Status.FileNotFound)
        content = ctypes.create_string_buffer(file.read_bytes())
        self.cuModuleLoadData(out, ctypes.addressof(content))

    def cuModuleUnload(self, module: Handle) -> None:
        """Its kernels stay: PyCUDA's `Function` may outlive the module."""
        self.handles.remove(module, Module)

    def cuModuleGetFunction(self, out: Pointer, module: Handle, name: bytes) -> None:
        store(out, self.handles.add(self.handles.get(module, Module).kernel(name.decode())))

    def cuModuleGetGlobal(self, out: Pointer, size: Pointer, module: Handle, name: bytes) -> None:
        variable = self.handles.get(module, Module).variable(name.decode())
        for place, value in ((out, variable.start), (size, variable.nbytes)):
            if place:
                store(place, value)

    def cuFuncGetAttribute(self, out: Pointer, attribute: int, kernel: Handle) -> None:
        store_int(out, self.handles.get(kernel, Kernel).attribute(attribute))

    def cuFuncSetAttribute(self, kernel: Handle, attribute: int, value: int) -> None:
        self.handles.get(kernel, Kernel).set_attribute(attribute, value)

    def cuLaunchKernel(
        self,
        handle: Handle,
        grid_x: Unsigned,
        grid_y: Unsigned,
        grid_z: Unsigned,
        block_x: Unsigned,
        block_y: Unsigned,
        block_z: Unsigned,
        shared_bytes: Unsigned,
        stream: Handle,
        pointers: Pointer,
        extra: Pointer,
    ) -> None:
        kernel = self.handles.get(handle, Kernel)
        self._check_owner(kernel.device)
        arguments = _packed_arguments(extra) if extra else kernel.pack(pointers)
        shape = (grid_x, grid_y, grid_z), (block_x, block_y, block_z)
        self.submit(stream, kernel.launching(*shape, shared_bytes, arguments))


def _leave_logs_empty(count: int, options: int, values: int) -> None:
    """Or the caller would read its whole buffers, which nothing has written."""
    for place, option in enumerate((c_uint * count).from_address(options)):
        if option in _LOG_SIZES:
            store(values + 8 * place, 0)


def _rows(side: ctypes.Structure, skipped: int = 0) -> Rows:
    if side.memory not in _SIDES:
        raise Unsupported("the emulator does not have CUDA arrays")
    start = side.host if _SIDES[side.memory] is Side.HOST else side.device
    return Rows(start + (skipped + side.y) * side.pitch + side.x, _SIDES[side.memory], side.pitch)


def _packed_arguments(extra: int) -> bytes:
    keys_and_values = words_at(extra, 4)
    options = dict(zip(keys_and_values[::2], keys_and_values[1::2], strict=True))
    require(options.keys() == {_BUFFER_POINTER, _BUFFER_SIZE}, "`extra` needs a buffer and a size")
    return ctypes.string_at(options[_BUFFER_POINTER], *words_at(options[_BUFFER_SIZE], 1))
