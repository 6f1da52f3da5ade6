"""Runs PTX on NumPy arrays, with nothing but the interpreter."""

from functools import cache
from pathlib import Path

import numpy as np

from trepl.gpu import nvrtc
from trepl.gpu.emulator import ptx
from trepl.gpu.emulator.engine_kernels import ARCHITECTURE
from trepl.gpu.emulator.library import UNSET_WORD, Options, Region, Space
from trepl.gpu.emulator.module import Module, region_table


@cache
def compiled(file_name, *options):
    source = Path(__file__).with_name(file_name).read_text()
    return ptx.parse(nvrtc.require().compile(source, ARCHITECTURE, ("-std=c++17", *options)).ptx)


def launch(kernel, *arguments, grid=1, block=32, shared=0, **options):
    """An argument is an array, an int or a NumPy scalar. Returns what was printed."""
    packed, regions, printed = bytearray(kernel.parameter_bytes), [], []
    for (offset, size), each in zip(kernel.parameters, arguments, strict=True):
        if isinstance(each, np.ndarray):
            start = len(regions) + 1 << 40
            regions.append(
                Region(
                    start,
                    each.nbytes,
                    each.ctypes.data,
                    None,
                    0,
                    Space.GLOBAL,
                    each.flags.writeable,
                )
            )
            each = start
        is_int = isinstance(each, int)
        content = each.to_bytes(size, "little", signed=True) if is_int else each.tobytes()
        packed[offset : offset + size] = content
    grid, block = ((*np.ravel(each).tolist(), 1, 1)[:3] for each in (grid, block))
    settings = Options(memory=region_table(regions), fill=UNSET_WORD, **options)
    kernel.launch(grid, block, bytes(packed), settings, shared, printed.append)
    return b"".join(printed).decode()


def kernel_of(body, parameters="", before="", **settings):
    text = f".version 8.0\n.target sm_80\n{before}\n.entry k({parameters})\n{{\n{body}\n}}"
    return Module(ptx.parse(text), **settings).kernel("k")


def evaluate(statements, result, *sources, **settings):
    """`d` after the statements, for each element of the sources `a`, `b`, `c` and `e`.

    The result is a dtype. A bool is a predicate, and a byte is in a 16-bit register.
    """
    out = np.zeros(len(sources[0]), result)
    arrays = dict(zip("dabce", (out, *map(np.ascontiguousarray, sources)), strict=False))
    lines = [
        ".reg .b32 i; .reg .b64 at, base; .reg .pred p, q; .reg .b16 byte;",
        f"mad.lo.u32 i, %ctaid.x, 32, %tid.x; setp.ge.u32 p, i, {len(out)}; @p ret;",
    ]
    for name, array in reversed(arrays.items()):
        bits, is_predicate = 8 * array.itemsize, array.dtype == bool
        lines += [
            f".reg .{'pred' if is_predicate else f'b{max(bits, 16)}'} {name};",
            f"ld.param.u64 base, [{name}_]; mad.wide.u32 at, i, {array.itemsize}, base;",
        ]
        moved = "byte" if is_predicate else name
        if name == "d":
            lines += [f"{statements};", "selp.b16 byte, 1, 0, d;" * is_predicate]
            lines += [f"st.global.b{bits} [at], {moved};"]
        else:
            lines += [f"ld.global.b{bits} {moved}, [at];"]
            lines += [f"setp.ne.b16 {name}, byte, 0;" * is_predicate]
    parameters = ", ".join(f".param .u64 {name}_" for name in arrays)
    kernel = kernel_of("\n".join(lines), parameters, **settings)
    launch(kernel, *arrays.values(), grid=-(-len(out) // 32))
    return out
