"""The %%cuda cell."""

from trepl.session.magics import Frontend, UsageError
from trepl.torch.cuda.kernels import compile


def cuda(frontend: Frontend, line: str, cell: str) -> None:
    """Compile CUDA C, and define each kernel and each __constant__ or __device__ as a variable.

    Launch a kernel as `kernel[grid, block](tensor, 100)`, or with bytes of `extern __shared__`
    memory as `kernel[grid, block, bytes](...)`. Fill a variable with `name.set(values)`.
    """
    if line:
        raise UsageError(f"%%cuda: the source starts on the next line: {line!r}")
    frontend.namespace.update(vars(compile(cell)))
