"""Launching the interpreter, and changing to compiled C for a formula that is used heavily."""

from collections.abc import Sequence
from functools import partial

from trepl.core.dtypes import dtype
from trepl.cpu.compiled import compiler
from trepl.cpu.compiled.assembler import Expression, Layout, Stage, assemble, main_expressions
from trepl.cpu.compiled.formula_source import c_source, function_name
from trepl.cpu.compiled.library import TASK_SIZE, prebuilt
from trepl.native import extension

LEAST_PASSES = 2  # A single one is what the compiler would make of it too.


class Kernel:
    """A task of prebuilt/interpreter.c with its code: all of a launch but the tiling."""

    def __init__(self, task: str, compute: dtype, code: bytes) -> None:
        self.task, self.scalars, self.code = prebuilt(task), compute._struct_code, code

    def launch(self, tiling: bytes, tasks: int, count: int) -> extension.HostLaunch:
        is_large = count >= TASK_SIZE
        return extension.HostLaunch(self.task, self.code + tiling, tasks, self.scalars, is_large)


class Interpreted(Kernel):
    """Compiled C replaces only its instructions, so terms are still combined in the same order."""

    def __init__(
        self,
        task: str,
        compute: dtype,
        layout: Layout,
        stages: Sequence[Stage],
        result: Expression | None,
    ) -> None:
        self._assemble = partial(assemble, compute, layout, stages, result)
        code, usages = self._assemble()
        super().__init__(task, compute, code)
        self._gains = [usage.passes >= LEAST_PASSES for usage in usages]
        self._spared_passes = sum(usage.passes - 1 for usage in usages if usage.passes)
        pairs = enumerate(zip(main_expressions(stages, result), usages, strict=True))
        chosen = {place: pair for place, pair in pairs if self._gains[place]}
        source = partial(c_source, compute, layout, chosen)
        self.upgrade = compiler.Upgrade(source) if chosen else None

    def launch(self, tiling: bytes, tasks: int, count: int) -> extension.HostLaunch:
        launch = Kernel.launch(self, tiling, tasks, count)
        if self.upgrade and count >= TASK_SIZE:
            launch.call_after(1, partial(self._count_run, tiling, count))
        return launch

    def _count_run(self, tiling: bytes, count: int, launch: extension.HostLaunch) -> None:
        if (upgrade := self.upgrade) and not upgrade.is_settled:
            compiler.count_use(upgrade, count * self._spared_passes)
            launch.call_after(1, partial(self._count_run, tiling, count))
        if upgrade is None or upgrade.is_settled:
            self.adopt_upgrade()
            launch.plan = self.code + tiling

    def adopt_upgrade(self) -> None:
        if (upgrade := self.upgrade) and upgrade.library:
            addresses = [
                upgrade.address(function_name(place)) if gains else 0
                for place, gains in enumerate(self._gains)
            ]
            self.code = self._assemble(addresses).packed
        self.upgrade = None
