"""The engine's kernels in the emulator. Each may touch only what its arguments point into."""

from __future__ import annotations

import zlib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from trepl.core.activity import compiling
from trepl.core.codegen import cache as disk
from trepl.core.errors import DeviceError
from trepl.core.process.interrupts import uninterrupted
from trepl.gpu import nvrtc
from trepl.gpu.card.compilers import OPTIONS
from trepl.gpu.driver import Dim3, Launcher
from trepl.gpu.emulator import library
from trepl.gpu.emulator.assembly import Assembly
from trepl.gpu.emulator.library import UNSET_WORD, AccessKind, Options, Space
from trepl.gpu.emulator.module import Kernel, KernelFault, LaunchRefused, Module, Placed

if TYPE_CHECKING:
    from trepl.gpu.emulator.driver import Settings
    from trepl.gpu.emulator.module import RegionTable

ARCHITECTURE = "compute_{}{}".format(*library.CAPABILITY)
_REACH = 1 << 20  # How far off an access may be and still be taken as meant for an array.


def launcher(source: str, name: str, memory: RegionTable, settings: Settings) -> Launcher:
    if settings.checked:
        return _checking_launcher(source, name, memory, settings)
    kernel = _kernel(source, name)
    options = Options(memory=memory, fill=UNSET_WORD, reverse=settings.reverse, arguments_only=True)

    @uninterrupted  # As on a card, Ctrl-C leaves no tensor half written.
    def launch(grid: Dim3, block: Dim3, arguments: bytes) -> None:
        try:
            kernel.launch(grid, block, arguments, options)
        except LaunchRefused as error:
            raise DeviceError(f"kernel {name}: {error}") from None
        except KernelFault as fault:
            what = _describe(fault, kernel, arguments, memory)
            place = f"in block {fault.block}, thread {fault.thread}"
            raise DeviceError(f"kernel {name}: {what}, {place}") from None

    return launch


def _checking_launcher(source: str, name: str, memory: RegionTable, settings: Settings) -> Launcher:
    """It finds races, as in a user's kernel. But a program may compute with `torch.empty`."""
    from trepl.gpu.emulator.checks.module import CheckedModule, Launch

    ptx = nvrtc.require().compile(source, ARCHITECTURE, (*OPTIONS, "-lineinfo")).ptx
    module = CheckedModule(ptx)

    def launch(grid: Dim3, block: Dim3, arguments: bytes) -> None:
        module.launch(
            Launch(
                name, grid, block, 0, arguments, memory, reverse=settings.reverse, finds_unset=False
            )
        )

    return launch


def _kernel(source: str, name: str) -> Kernel:
    """What is cached is assembled already, so that using it needs neither NVRTC nor the parser."""
    compiler = nvrtc.require()
    key = (source, name, ARCHITECTURE, *OPTIONS, compiler.identity, _assembler_identity())
    entry = disk.name_for(key, ".assembly")
    if found := disk.find(entry):
        return Kernel(Assembly.from_bytes(found.read_bytes()))

    from trepl.gpu.emulator.ptx import parse

    ptx = compiler.compile(source, ARCHITECTURE, OPTIONS).ptx
    with compiling():
        kernel = Module(parse(ptx)).kernel(name)
    if not kernel.assembly.imports:  # Else it needs its module's tables, as `sin` does.
        disk.store(entry, kernel.assembly.to_bytes())
    return kernel


@cache
def _assembler_identity() -> str:
    """A checksum of its source, which a checkout may change from one run to the next."""
    files = sorted(Path(__file__).parent.rglob("*.py"))
    return str(zlib.crc32(b"".join(each.read_bytes() for each in files)))


def _describe(fault: KernelFault, kernel: Kernel, arguments: bytes, memory: RegionTable) -> str:
    access = f"{'load' if fault.kind is AccessKind.LOAD else 'store'} of {fault.bytes} bytes"
    if fault.what == "misaligned":
        return f"misaligned address in a {access}"
    if fault.what != "outside":
        return fault.what
    places = [each._replace(name="a shared array") for each in kernel.shared if each.size]
    places += [each._replace(name="local memory") for each in kernel.locals]
    for number, (offset, size) in enumerate(kernel.parameters, 1):
        pointer = int.from_bytes(arguments[offset : offset + size], "little") if size == 8 else 0
        with library.lock:
            if library.load().regions_hold(memory, pointer, 0):
                region = library.load().regions_before(memory, pointer).contents
                places.append(Placed(f"argument {number}", region.start, region.size, Space.GLOBAL))

    def distance(place: Placed) -> int:
        return max(place.address - fault.address, fault.address - place.address - place.size)

    nearest = min(places, key=distance, default=None)
    if not nearest or distance(nearest) > _REACH:
        return f"out-of-bounds {access} at {fault.address:#x}, outside every argument"
    where = f"at byte {fault.address - nearest.address} of the {nearest.size} in {nearest.name}"
    return f"out-of-bounds {access} {where}"
