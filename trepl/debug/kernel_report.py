"""The part of a profile that explains the user's own CUDA kernels."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat

from trepl.core.columns import wrap_text
from trepl.core.units import counted
from trepl.debug.tables import table_text
from trepl.gpu.profiling.counts import (
    SECTOR_BYTES,
    Configuration,
    Counts,
    KernelProfile,
    Line,
    Traffic,
)

_COUNTED = "The kernels' figures are counts from PTX, not times, and leave out caches."
_ON_CARD = "To count a kernel's sectors and bank conflicts too, run it under TREPL_GPU=emulator."
_USES_HEAP = "A kernel that calls malloc or free runs only under the checks, so it is not counted."
_MOST_LINES = 5
_LEAST = 0.05  # Of the first line's cost, for another to be shown.
_NARROWEST_CODE = 16
_LABEL_WIDTH = 17

_Fact = tuple[str, str]


def kernel_report(kernels: Sequence[KernelProfile], width: int) -> str:
    """A table that compares the kernels, if there are several, and then a section for each."""
    parts = [_comparison(kernels, width)] if len(kernels) > 1 else []
    for kernel in kernels:
        parts.append(_summary(kernel, width))
        if lines := _costliest_lines(kernel):
            parts.append(textwrap.indent(_lines_table(lines, width - 2), "  "))
    notes = dict.fromkeys(textwrap.fill(_note(kernel), width) for kernel in kernels)
    return "\n\n".join([*parts, "\n".join(notes)])


def _note(kernel: KernelProfile) -> str:
    if kernel.lines:
        return _COUNTED
    return _USES_HEAP if kernel.emulated else _ON_CARD


def _comparison(kernels: Sequence[KernelProfile], width: int) -> str:
    def cells(kernel: KernelProfile) -> list[str]:
        counts, occupancy = kernel.counts, kernel.configuration.occupancy
        totals = counts and (counts.traffic.requests, counts.traffic.sectors, counts.bank_conflicts)
        return [
            kernel.title,
            *([f"{total:,}" for total in totals] if totals else [""] * 3),
            str(kernel.configuration.resources.registers),
            f"{occupancy.fraction:.0%}" if occupancy else "",
        ]

    header = ["kernel", "requests", "sectors", "bank conflicts", "registers", "occupancy"]
    return table_text(header, list(map(cells, kernels)), left=(0,), width=width, spare=(4, 5, 1))


def _summary(kernel: KernelProfile, width: int) -> str:
    configuration, counts = kernel.configuration, kernel.counts
    threads = counted(configuration.threads, "thread")
    title = f"{kernel.title}: {counted(kernel.blocks, 'block')} of {threads}"
    if kernel.launches > 1:
        title += f", in {kernel.launches:,} launches"
    facts = [
        *(_global_memory(counts) if counts else ()),
        *_other_memory(configuration, counts),
        *(_execution(counts) if counts else ()),
        *_residency(configuration),
    ]
    indent = " " * _LABEL_WIDTH
    lines = [
        textwrap.fill(
            text, width, initial_indent=f"  {label}".ljust(_LABEL_WIDTH), subsequent_indent=indent
        )
        for label, text in facts
    ]
    return "\n".join([textwrap.fill(title, width), *lines])


def _global_memory(counts: Counts) -> Iterator[_Fact]:
    kinds = {"loads": counts.loads, "stores": counts.stores, "atomics": counts.atomics}
    for kind, traffic in kinds.items():
        if traffic.requests:
            yield f"global {kind}", _traffic(traffic)


def _traffic(traffic: Traffic) -> str:
    each = traffic.sectors / traffic.requests
    used = traffic.distinct_bytes / (traffic.sectors * SECTOR_BYTES)
    sectors = f"{counted(traffic.sectors, 'sector')} ({each:.1f} each)"
    return f"{counted(traffic.requests, 'request')}, {sectors}, {used:.0%} used"


def _other_memory(configuration: Configuration, counts: Counts | None) -> Iterator[_Fact]:
    if configuration.shared_bytes:
        text = f"{counted(configuration.shared_bytes, 'byte')} a block"
        if counts:
            conflicts = counted(counts.bank_conflicts, "bank conflict")
            text = f"{counted(counts.shared_requests, 'request')}, {conflicts}; {text}"
        yield "shared memory", text
    if configuration.resources.local_bytes:
        text = f"{counted(configuration.resources.local_bytes, 'byte')} a thread"
        if counts and counts.local_requests:
            text = f"{counted(counts.local_requests, 'request')} for arrays; {text}"
        yield "local memory", text


def _execution(counts: Counts) -> Iterator[_Fact]:
    branches = "no branches"
    if counts.branches:
        plural = "es" * (counts.branches != 1)
        branches = f"{counts.divergent_branches:,} of {counts.branches:,} branch{plural}"
    active = counts.active_threads / counts.instructions
    yield "divergence", f"{branches}; {active:.1f} of 32 threads active"
    text, traffic = counted(counts.flops, "FLOP"), counts.traffic
    if traffic.requests and counts.flops:
        accessed, moved = traffic.bytes, traffic.sectors * SECTOR_BYTES
        text += f", {counts.flops / accessed:.2f} per byte accessed"
        text += f", {counts.flops / moved:.2f} per byte moved"
    yield "arithmetic", text


def _residency(configuration: Configuration) -> Iterator[_Fact]:
    resources, occupancy = configuration.resources, configuration.occupancy
    text = f"{resources.registers} a thread"
    if (spills := resources.spill_bytes) is not None:
        text += f", {spills:,} bytes of spills" if spills else ", no spills"
    yield "registers", text
    if occupancy:
        target = "sm_{}{}".format(*configuration.capability)
        text = f"{occupancy.fraction:.0%} on {target}, {counted(occupancy.blocks, 'block')} at once"
        if occupancy.fraction < 1:
            text += f", limited by {' and '.join(occupancy.limits)}"
        yield "occupancy", text


def _costliest_lines(kernel: KernelProfile) -> list[tuple[Line, Counts]]:
    lines = [(line, counts) for line, counts in kernel.lines.items() if line]
    lines.sort(key=lambda each: -_cost(each[1]))
    return [each for each in lines[:_MOST_LINES] if _cost(each[1]) >= _LEAST * _cost(lines[0][1])]


def _lines_table(lines: list[tuple[Line, Counts]], width: int) -> str:
    header = ["line", "costliest code", "sectors", "conflicts", "divergent", "instructions"]

    def table(texts: Iterable[str], width: int) -> str:
        rows = []
        for (line, counts), text in zip(lines, texts, strict=False):
            figures = counts.traffic.sectors, counts.bank_conflicts, counts.divergent_branches
            cells = [f"{figure:,}" if figure else "" for figure in (*figures, counts.instructions)]
            rows.append([line.place, text, *cells])
        return table_text(header, rows, left=(1,), width=width, spare=(5, 4, 3))

    # Code may have no space to wrap at, and had better be broken than push a column out.
    taken = len(table(repeat(""), width).partition("\n")[0]) + 2
    room = max(width - taken, _NARROWEST_CODE)
    return table(("\n".join(wrap_text(line.text, room)) for line, _ in lines), width)


def _cost(counts: Counts) -> float:
    """Roughly in cycles: each serves a sector, a pass over the banks or four instructions."""
    passes = counts.shared_requests + counts.bank_conflicts + counts.local_requests
    return counts.traffic.sectors + passes + counts.instructions / 4
