"""Launching the interpreter."""

from collections.abc import Sequence

from trepl.core.dtypes import dtype
from trepl.cpu.compiled.assembler import Expression, Layout, Stage, assemble
from trepl.cpu.compiled.library import SCALAR_CODES, prebuilt
from trepl.native import extension

_SHORT_WORK = 1 << 12  # Elements.


class Kernel:
    """A task of prebuilt/interpreter.c with its code: all of a launch but the tiling."""

    def __init__(self, task: str, compute: dtype, code: bytes) -> None:
        self.task, self.scalars, self.code = prebuilt(task), SCALAR_CODES[compute], code

    def launch(self, tiling: bytes, tasks: int, count: int) -> extension.HostLaunch:
        plan = self.code + tiling
        return extension.HostLaunch(self.task, plan, tasks, self.scalars, count > _SHORT_WORK)


def interpreted(
    task: str, compute: dtype, layout: Layout, stages: Sequence[Stage], result: Expression | None
) -> Kernel:
    return Kernel(task, compute, assemble(compute, layout, stages, result).packed)
