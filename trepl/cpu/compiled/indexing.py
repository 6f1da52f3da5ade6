"""Reading and writing indexed elements: gather.c and scatter.c."""

from math import gcd, prod
from struct import pack

from trepl.core.backend import Backend
from trepl.core.codegen.formula import Formula
from trepl.core.strides import ceil_div, replaced
from trepl.core.view import View
from trepl.cpu.compiled.library import TASK_SIZE, prebuilt
from trepl.native import extension

_MAX_PARTS = 16
_SHORTEST_PIECE = 1024  # Of a row that threads share.


def gather(cpu: Backend, out: View, source: View, dim: int, index: View) -> None:
    steps = source.strides
    loop = extension.pack_loop(out.shape, out.strides, index.strides, replaced(steps, dim, 0))
    kernel, plan = prebuilt(f"gather_{out.dtype.itemsize}"), pack("2q", TASK_SIZE, steps[dim])
    tasks = ceil_div(prod(out.shape), TASK_SIZE)
    extension.HostLaunch(kernel, plan + loop, tasks, "q", tasks > 1)(out, index, source)


def scatter(
    cpu: Backend, combine: Formula | None, out: View, dim: int, index: View, source: View
) -> None:
    shape, operands = index.shape, (source.strides, index.strides, replaced(out.strides, dim, 0))
    is_large = prod(shape) > TASK_SIZE
    parts, shifts = 1, [0, 0, 0]
    if is_large:
        split, parts = _split(index, dim, out)
        shape = replaced(shape, split, shape[split] // parts)
        shifts = [shape[split] * strides[split] for strides in operands]
    variant = f"{combine.name}_{out.dtype._name}" if combine else out.dtype.itemsize
    plan = pack("4q", out.strides[dim], *shifts) + extension.pack_loop(shape, *operands)
    launch = extension.HostLaunch(prebuilt(f"scatter_{variant}"), plan, parts, "q", is_large)
    launch(source, index, out)


def _split(index: View, dim: int, out: View) -> tuple[int, int]:
    """A dimension that is not indexed, and into how many equal parts threads can split it."""
    others = [axis for axis, size in enumerate(index.shape) if axis != dim and size > 1]
    if not others:
        return dim, 1
    split = max(others, key=out.strides.__getitem__)
    size, parts = index.shape[split], _MAX_PARTS
    while parts > 1 and size * out.strides[split] < parts * _SHORTEST_PIECE:
        parts //= 2
    return split, gcd(size, parts)
