"""Python's cost for each launch on a GPU, under real PyCUDA on the double of libcuda. No card runs.

The launch call itself is left out, since the double would emulate the kernel in it.
"""

import os
import statistics
import timeit

from tests.gpu import doubles

os.environ["TREPL_GPU"] = "cuda"
_CALLS = 2000


def main() -> None:
    doubles.install()
    import pycuda.driver as cuda
    import torch

    import trepl

    cuda.Function._launch_kernel = lambda *arguments: None
    x, peer = trepl.ones(4, 4, device="cuda"), torch.ones(4, 4)
    steps = {"trepl": lambda: x + x, "PyTorch": lambda: peer + peer}
    rounds = [[timeit.timeit(step, number=_CALLS) for step in steps.values()] for _ in range(25)]
    for name, seconds in zip(steps, zip(*rounds, strict=True), strict=True):
        print(f"{name}: {min(seconds) / _CALLS * 1e6:.1f} µs")
    ratio = statistics.median(own / other for own, other in rounds)
    print(f"x + x up to cuLaunchKernel, over PyTorch's x + x on the CPU: {ratio:.1f}")


if __name__ == "__main__":
    main()
