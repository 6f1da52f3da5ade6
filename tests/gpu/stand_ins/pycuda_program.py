"""A plain PyCUDA program, which knows nothing of trepl. It runs on a card too."""

import numpy as np
import pycuda.autoinit  # noqa: F401
import pycuda.driver as cuda
from pycuda import curandom, gpuarray
from pycuda.compiler import SourceModule
from pycuda.elementwise import ElementwiseKernel
from pycuda.scan import InclusiveScanKernel

module = SourceModule(
    """
    #include <stdio.h>
    __constant__ float offset;
    __global__ void shift(float* out, const float* x) {
      out[threadIdx.x] = x[threadIdx.x] * SCALE + offset;
    }
    __global__ void hello() { printf("hello from %d\\n", threadIdx.x); }
    """,
    options=["-O3", "-D", "SCALE=2", "-Xcompiler", "-Wall"],
)
shift, x = module.get_function("shift"), np.arange(4, dtype=np.float32)
cuda.memcpy_htod(module.get_global("offset")[0], np.float32(10))
out = np.zeros_like(x)
shift(cuda.Out(out), cuda.In(x), block=(4, 1, 1))
print(out.tolist())

stream, start, end = cuda.Stream(), cuda.Event(), cuda.Event()
pinned, managed = (
    cuda.pagelocked_zeros(4, np.float32),
    cuda.managed_zeros(4, np.float32, mem_flags=1),
)
on_device = cuda.to_device(x)
start.record(stream)
shift.prepare("PP").prepared_async_call((1, 1), (4, 1, 1), stream, on_device, on_device)
cuda.memcpy_dtoh_async(pinned, on_device, stream)
shift(managed, on_device, block=(4, 1, 1), stream=stream)
end.record(stream).synchronize()
print(pinned.tolist(), managed.tolist(), start.time_till(end) > 0)

numbers = gpuarray.to_gpu(np.arange(1000, dtype=np.int32))
ElementwiseKernel("int* x", "x[i] %= 3")(numbers)
print(gpuarray.sum(numbers).get(), InclusiveScanKernel(np.int32, "a + b")(numbers).get()[-3:])
print(
    gpuarray.to_gpu(np.arange(24.0).reshape(2, 3, 4))[:, 1:, ::2].get().ravel().tolist(), flush=True
)
print(0.4 < curandom.rand(1000).get().mean() < 0.6, flush=True)
mixed = gpuarray.to_gpu(x) ** gpuarray.to_gpu(np.full(4, 2.0))
print(mixed.get().round().tolist(), flush=True)

module.get_function("hello")(block=(1, 1, 1))
cuda.Context.synchronize()
