"""What the processor can do."""

from trepl.cpu.compiled.instruction_sets import BASELINE, runnable_here


def get_cpu_capability() -> str:
    """The best instruction set that has kernels: "AVX512", "AVX2" or "DEFAULT"."""
    best = runnable_here()[0]
    return "DEFAULT" if best in BASELINE else best.name.upper()
