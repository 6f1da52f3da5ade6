"""Compiled C for any formula at once, where trepl would wait until it pays."""

from trepl.cpu.compiled import compiler
from trepl.cpu.compiled.interpreter import Kernel


def launch_compiled(kernel, tiling, tasks, count):
    """Stands in for `Interpreted.launch`."""
    if kernel.upgrade:
        compiler.finish(kernel.upgrade)
        kernel.adopt_upgrade()
    return Kernel.launch(kernel, tiling, tasks, count)
