"""The host's time for an operation on a GPU, under real PyCUDA on a fake card.

No card runs. PyCUDA's launch call is left out, since it would emulate the kernel.
"""

import ctypes
import os
import statistics
import time
import timeit

from tests.gpu import fake_card

os.environ["TREPL_GPU"] = "cuda"
_CALLS = 1000
_ROUNDS = 100


def main() -> None:
    fake_card.install()
    import pycuda.driver as cuda
    import torch

    import trepl
    from trepl.gpu.card import context

    # The fake driver is Python. So its context stays current, and C that returns 0 switches it.
    cuda.init()
    primary = cuda.Device(0).retain_primary_context()
    primary.push()
    nothing = ctypes.cast(ctypes.CDLL(None).pthread_getconcurrency, ctypes.c_void_p).value
    context._context_functions = lambda: [nothing] * 3
    cuda.Function._launch_kernel = lambda *arguments: None
    x, peer = trepl.ones(4, 4, device="cuda"), torch.ones(4, 4)
    timers = {
        "trepl": timeit.Timer("x + x", timer=time.thread_time, globals={"x": x}),
        "PyTorch": timeit.Timer("x + x", timer=time.thread_time, globals={"x": peer}),
    }
    rounds = [[timer.timeit(_CALLS) for timer in timers.values()] for _ in range(_ROUNDS)]
    for name, seconds in zip(timers, zip(*rounds, strict=True), strict=True):
        print(f"{name}: {min(seconds) / _CALLS * 1e6:.2f} µs")
    ratio = statistics.median(own / other for own, other in rounds)
    print(f"x + x up to PyCUDA's launch call, over PyTorch's x + x on the CPU: {ratio:.2f}")
    primary.pop()


if __name__ == "__main__":
    main()
