"""From a template in kernels/ to a kernel's source.

A kernel's source is core's types, a short prologue of constants and declarations, and its
template.
"""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from trepl.core.codegen import csource
from trepl.core.codegen.formula import Formula
from trepl.core.dtypes import dtype
from trepl.gpu.sources import read_with_includes

BLOCK = 256  # Threads in every block.


@dataclass(frozen=True, eq=False)
class Kernel:
    name: str
    source: str


@cache
def kernel(name: str, *declarations: str, ITEMS: int, RANK: int = 0, **constants: int) -> Kernel:
    """The kernel of kernels/`name`.cu, in which each thread takes ITEMS items at a time."""
    constants = {"BLOCK": BLOCK, "ITEMS": ITEMS, "RANK": RANK, **constants}
    parts = (
        csource.types_header(),
        *(f"#define {constant} {value:d}" for constant, value in constants.items()),
        *declarations,
        read_with_includes("kernels/launch.cuh"),
        read_with_includes(f"kernels/{name}.cu"),
    )
    return Kernel(name, "\n".join(parts))


def next_power_of_two(count: int) -> int:
    return 1 << (count - 1).bit_length()


def declare_input(name: str, *stages: dtype) -> str:
    """The stored type `name`, and `from_<name>`, which converts through the stages to `T`."""
    converted = "x"
    for source, target in pairwise(stages):
        converted = csource.convert(converted, source, target)
    stored = csource.c_type(stages[0])
    return f"typedef {stored} {name};\nINLINE T from_{name}({name} x) {{ return {converted}; }}"


def declare_output(compute: dtype, stored: dtype) -> str:
    """The stored type `Out`, and `to_Out`."""
    converted = csource.convert("x", compute, stored)
    return (
        f"typedef {csource.c_type(stored)} Out;\n"
        f"INLINE Out to_Out({csource.c_type(compute)} x) {{ return {converted}; }}"
    )


def declare_combine(combine: Formula, compute: dtype) -> str:
    """`combine`, and its `IDENTITY`."""
    own = csource.c_type(compute)
    expression = csource.combined(combine, compute)
    return (
        f"INLINE {own} combine({own} a, {own} b) {{ return {expression}; }}\n"
        f"#define IDENTITY ({csource.identity(combine, compute)})"
    )


def declare_unsigned(name: str, itemsize: int) -> str:
    c_name = {1: "char", 2: "short", 4: "int", 8: "long long"}[itemsize]
    return f"typedef unsigned {c_name} {name};"
