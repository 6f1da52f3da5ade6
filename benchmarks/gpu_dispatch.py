"""The host's time for an operation on a GPU, under real PyCUDA on the double of libcuda.

No card runs. PyCUDA's launch call is left out, since the double would emulate the kernel in it.
"""

import os
import statistics
import time
import timeit

from tests.gpu import doubles

os.environ["TREPL_GPU"] = "cuda"
_CALLS = 1000
_ROUNDS = 100


def main() -> None:
    doubles.install()
    import pycuda.driver as cuda
    import torch

    import trepl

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


if __name__ == "__main__":
    main()
