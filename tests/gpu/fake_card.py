"""Makes the stand-ins for libcuda and cuBLAS pass for real cards, and fail on demand.

As on a card, work is queued and runs later, and a kernel's fault shows in a later call and spoils
the context. They cannot be unloaded, so they need a process of their own. As a pytest plugin
(`-p tests.gpu.fake_card`, with TREPL_GPU=cuda) this module puts any tests on them.
"""

import ctypes
import os
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from traceback import walk_stack

import pytest

from trepl.core.errors import DeviceError
from trepl.gpu import cublas, nvrtc
from trepl.gpu.card import compilers
from trepl.gpu.stand_ins import attributes, choice
from trepl.gpu.stand_ins.forwarding import Handle, Pointer, export, store_int, store_text
from trepl.gpu.stand_ins.images import Image
from trepl.gpu.stand_ins.libcublas import Libcublas, Session
from trepl.gpu.stand_ins.libcuda import Libcuda
from trepl.gpu.stand_ins.machine import Event, Machine
from trepl.gpu.stand_ins.pycuda import functions_named_in
from trepl.gpu.stand_ins.status import Refusal, Status, require
from trepl.gpu.toolkit import find_nvcc

_ELF_HEADER = 64
_SURVIVING = ("cuCtxPushCurrent", "cuCtxPopCurrent", "cuGetErrorString")


def require_toolkit():
    if not (nvrtc.find() and find_nvcc() and find_spec("pycuda")):
        pytest.skip("this test needs `trepl install-gpu pycuda nvrtc nvcc`")


def install(devices=2, version=13000, architecture=90):
    """Load the two libraries under NVIDIA's names, and give them."""
    driver = Driver(devices, version, architecture)
    blas = Blas(driver)
    (extension,) = Path(find_spec("pycuda").origin).parent.glob("_driver.*.so")
    names = [*functions_named_in(extension), "cuPointerGetAttribute"]
    export([driver], names, "libcuda.so.1", to_all=False)
    export([blas], [*cublas.SIGNATURES, "cublasGetStatusName"], "libcublas.so.13", to_all=False)
    _keep_the_ptx_of_each_cubin(driver.ptx)
    choice._DEVICE_FILES = (os.devnull,)
    return driver, blas


def pytest_configure():
    install()


def interrupt(_, frame):
    """A signal's handler. As in NVIDIA's C, Ctrl-C within a call takes effect on its return."""

    def stop(*_):
        raise KeyboardInterrupt

    calls = [each for each, _ in walk_stack(frame) if each.f_code.co_name == "forward"]
    if not calls:
        stop()
    caller = calls[-1].f_back
    caller.f_trace, caller.f_trace_opcodes = stop, True
    sys.settrace(lambda *_: None)


@dataclass
class Queue:
    work: list = field(default_factory=list)
    finished: int = 0  # The count of work is the device's clock.
    is_spoilt: bool = False

    @property
    def queued(self):
        return self.finished + len(self.work)


class Driver(Libcuda):
    def __init__(self, devices, version, architecture):
        self._printed = []
        machine = Machine(self._printed.append, is_checked=False, devices=devices, capacity=2**30)
        machine.milliseconds = lambda: self._queue.queued
        super().__init__(machine)
        self._version, self._architecture = version, architecture
        self._queues = defaultdict(Queue)
        self._failures = {}
        self.ptx = {}
        self.calls = Counter()
        self.is_stalled = False

    @property
    def context_depth(self):
        return len(self.thread.contexts)

    def fail_next(self, name, status):
        self._failures[name] = Status(status)

    def call(self, name, method, *arguments):
        self.calls[name] += 1
        if name in self._failures:
            raise Refusal(self._failures.pop(name))
        if self.context_depth and name not in _SURVIVING:
            require(not self._queue.is_spoilt, "", Status.IllegalAddress)
        return super().call(name, method, *arguments)

    def status_of(self, name, error):
        """A card gives no reasons."""
        if isinstance(error, Refusal):
            is_shape = error.status is Status.InvalidConfiguration
            error = Refusal(Status.InvalidValue if is_shape else error.status)
        return super().status_of(name, error)

    @property
    def _queue(self):
        return self._queues[self.context.device]

    def submit(self, stream, work):
        super().submit(stream, lambda: self._queue.work.append(work))

    def wait(self):
        queue = self._queue
        while queue.work and not queue.is_spoilt:
            queue.finished += 1
            try:
                queue.work.pop(0)()
            except (DeviceError, Refusal):
                queue.is_spoilt = True
        require(not queue.is_spoilt, "", Status.IllegalAddress)

    def _poll(self, time):
        """The first time of asking, the answer is "not yet"."""
        if self._queue.finished < time:
            if not self.is_stalled:
                self.wait()
            raise Refusal(Status.NotReady)

    def cuStreamQuery(self, stream: Handle) -> None:
        self._check_stream(stream)
        self._poll(self._queue.queued)

    def cuEventQuery(self, event: Handle) -> None:
        self._poll(self.handles.get(event, Event).time or 0)

    def cuEventElapsedTime(self, out: Pointer, start: Handle, end: Handle) -> None:
        latest = max(self.handles.get(each, Event).time for each in (start, end))
        require(latest <= self._queue.finished, "", Status.NotReady)
        super().cuEventElapsedTime(out, start, end)

    def cuCtxSynchronize(self) -> None:
        """What kernels have printed comes out here, through C's stdout."""
        self.wait()
        ctypes.CDLL(None).printf(b"%s", b"".join(self._printed))
        self._printed.clear()

    def cuStreamCreate(self, out: Pointer, flags: int) -> None:
        require(not flags, "", Status.NotSupported)  # Any other would not wait for copies.
        super().cuStreamCreate(out, flags)

    def cuDriverGetVersion(self, out: Pointer) -> None:
        store_int(out, self._version)

    def cuDeviceGetName(self, out: Pointer, room: int, device: int) -> None:
        store_text(out, room, f"Fake {device}")

    def cuDeviceGetAttribute(self, out: Pointer, attribute: int, device: int) -> None:
        super().cuDeviceGetAttribute(out, attribute, device)
        major, minor = divmod(self._architecture, 10)
        own = {attributes.MAJOR: major, attributes.MINOR: minor, attributes.PROCESSORS: 132}
        if attribute in own:
            store_int(out, own[attribute])

    def image_at(self, address):
        """It must be a cubin for this device. What runs is the PTX that it was made from."""
        header = ctypes.string_at(address, _ELF_HEADER)
        require(header.startswith(b"\x7fELF"), "", Status.InvalidKernelImage)
        architecture = header[49 if header[8] >= 8 else 48]  # In the flags, by the ABI's version.
        require(architecture == self._architecture, "", Status.NoKernelImageForDevice)
        for cubin, ptx in self.ptx.items():
            if cubin.startswith(header) and cubin == ctypes.string_at(address, len(cubin)):
                return Image(ptx)
        raise Refusal(Status.InvalidKernelImage)


class Blas(Libcublas):
    """It refuses whatever could lose precision."""

    def __init__(self, driver):
        super().__init__(driver.machine, driver.submit, lambda *_: None)
        self._driver = driver
        self.products = 0

    def call(self, name, method, *arguments):
        if name != "cublasGetStatusName":
            require(self._driver.context_depth, "", Status.InvalidResourceHandle)
        if name == "cublasGemmStridedBatchedEx":
            handle, *_, compute = arguments
            (kind,) = {arguments[place] for place in (8, 12, 17)}
            mode = self.handles.get(handle, Session).math_mode
            assert mode == cublas.CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION
            is_wide = kind == cublas.CUDA_R_64F
            assert compute == (cublas.CUBLAS_COMPUTE_64F if is_wide else cublas.CUBLAS_COMPUTE_32F)
            self.products += 1
        return super().call(name, method, *arguments)


def _keep_the_ptx_of_each_cubin(kept):
    with_nvrtc, with_nvcc = nvrtc.Nvrtc.compile, compilers.cached_output

    def compile_with_nvrtc(*arguments, **options):
        compilation = with_nvrtc(*arguments, **options)
        if compilation.cubin:
            kept[compilation.cubin] = compilation.ptx
        return compilation

    def compile_with_nvcc(*arguments):
        output = with_nvcc(*arguments)
        if arguments[-1] == "cubin":
            kept[output] = with_nvcc(*arguments[:-1], "ptx").decode()
        return output

    nvrtc.Nvrtc.compile, compilers.cached_output = compile_with_nvrtc, compile_with_nvcc
