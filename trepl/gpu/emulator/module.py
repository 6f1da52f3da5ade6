"""PTX that is loaded: its variables, and its kernels, linked to the interpreter and launched."""

from __future__ import annotations

import ctypes
import mmap
import re
import sys
from collections.abc import Callable, Sequence
from struct import Struct
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from trepl.core.activity import activity
from trepl.core.errors import DeviceError
from trepl.gpu.driver import Dim3
from trepl.gpu.emulator import library
from trepl.gpu.emulator.assembly import INSTRUCTION, PRESET, RESERVED_SHARED, Assembly, Slot
from trepl.gpu.emulator.library import AccessKind, News, Options, Region, Regions, Space

if TYPE_CHECKING:
    from trepl.gpu.emulator.ptx import Ptx, Statement, Variable

    RegionTable = ctypes._Pointer[Regions]

MAX_STATIC_SHARED_BYTES = 48 << 10
MAX_LOCAL_BYTES = 512 << 10
MAX_PARAMETER_BYTES = 32764

_VARIABLE_GAP = 1 << 20  # Pages that are never touched cost only addresses.
_SCALAR_GAP = 256
_SHAPE = Struct("7I")
_DONE, _UNFINISHED = 0, 1


class Placed(NamedTuple):
    name: str
    address: int
    size: int
    space: Space


class LaunchRefused(DeviceError):
    """A card would not start this launch."""


class KernelFault(DeviceError):
    """What ended a launch, and where."""

    def __init__(self, news: News) -> None:
        self.what: str = news.what.decode()
        self.address: int = news.address
        self.bytes: int = news.bytes
        self.kind = AccessKind(news.kind)
        self.pc: int = news.pc
        self.line: int = news.line
        self.calls: list[int] = news.calls[: news.call_count]
        self.block: Dim3 = tuple(news.block)
        self.thread: Dim3 = tuple(news.thread)
        self.text: str = news.text.decode(errors="replace")
        super().__init__(f"{self.what}, in block {self.block}, thread {self.thread}")


def region_table(regions: Sequence[Region], is_sorted: bool = True) -> RegionTable:
    """Unless it is sorted they may overlap, and the first that holds an access takes it."""
    regions = sorted(regions, key=lambda each: each.start) if is_sorted else regions
    items = (Region * len(regions))(*regions)
    return ctypes.pointer(Regions(items, len(regions), len(regions), is_sorted))


def _gap_after(variable: Variable) -> int:
    """libcu++'s classes have thousands of constants. With wide gaps, `fork` runs out of memory."""
    is_nested_scalar = variable.name.startswith("_ZN") and variable.size <= 8
    return _SCALAR_GAP if is_nested_scalar else _VARIABLE_GAP


class Module:
    """`share` is another build of the same source, whose variables this one uses."""

    def __init__(
        self, ptx: Ptx, fuse: bool = True, main_file: int = 1, share: Module | None = None
    ) -> None:
        self.ptx, self._fuse, self._main_file, self._share = ptx, fuse, main_file, share
        self._kernels: dict[str, Kernel] = {}
        self.variables: dict[str, Placed] = {}
        self._place_variables(share.variables if share else {})
        self.regions = region_table(
            [
                Region(start, size, start, None, number, space, space is Space.GLOBAL, True)
                for number, (_, start, size, space) in enumerate(self.variables.values())
            ]
        )

    def kernel(self, name: str) -> Kernel:
        from trepl.gpu.emulator.assembler import assemble

        if name not in self._kernels:
            assembly, statements = assemble(self.ptx, name, self._fuse, self._main_file)
            self._kernels[name] = Kernel(assembly, self, statements)
        return self._kernels[name]

    def _place_variables(self, existing: dict[str, Placed]) -> None:
        own = []
        for each in self.ptx.variables.values():
            if each.space in ("global", "const") and not each.is_extern:
                # The compiler numbers its strings and tables anew in each build.
                is_named = not each.name.startswith(("$", "__unnamed"))
                if is_named and each.name in existing and existing[each.name].size == each.size:
                    self.variables[each.name] = existing[each.name]
                else:
                    own.append(each)
        if not own:
            return
        own.sort(key=_gap_after, reverse=True)  # So that each starts at a multiple of its gap.
        rooms = [(-(-each.size // _gap_after(each)) + 1) * _gap_after(each) for each in own]
        try:
            self._memory = mmap.mmap(-1, sum(rooms), mmap.MAP_PRIVATE)
        except (OSError, OverflowError):
            raise DeviceError("there is no memory for the module's variables") from None
        address = ctypes.addressof(ctypes.c_char.from_buffer(self._memory))
        for each, room in zip(own, rooms, strict=True):
            space = Space.GLOBAL if each.space == "global" else Space.CONSTANT
            self.variables[each.name] = Placed(each.name, address, each.size, space)
            address += room
        for each in own:
            content = self._initial_bytes(each)[: each.size]
            ctypes.memmove(self.variables[each.name].address, content, len(content))

    def _initial_bytes(self, variable: Variable) -> bytes:
        if variable.itemsize == 1 and all(map(str.isdigit, variable.initializer)):
            return bytes(map(int, variable.initializer))
        values = (self._initial_value(each, variable.type) for each in variable.initializer)
        return b"".join(each.to_bytes(variable.itemsize, "little") for each in values)

    def _initial_value(self, text: str, type: str) -> int:
        """Such as `7`, `generic(table)+4`, or one byte of an address: `0xFF00(table)`."""
        from trepl.gpu.emulator.ptx import integer, literal_bits
        from trepl.gpu.emulator.symbols import function_address

        if masked := re.fullmatch(r"0[xX]FF(0*)\((.*)\)", text):
            return self._initial_value(masked[2], "u64") >> 4 * len(masked[1]) & 0xFF
        if text[0] in "-.0123456789":
            return literal_bits(text, type)
        name, _, addend = text.replace("generic(", "").replace(")", "").partition("+")
        if name in self.variables:
            return self.variables[name].address + integer(addend or "0")
        return function_address(name) if name in self.ptx.functions else 0


def _write_out(printed: bytes) -> None:
    sys.stdout.write(printed.decode(errors="replace"))


class Kernel:
    def __init__(
        self, assembly: Assembly, module: Module | None = None, statements: Sequence[Statement] = ()
    ) -> None:
        self.name, self.statements, self._module = assembly.name, statements, module
        self.assembly, self.parameters = assembly, assembly.parameters
        self.parameter_bytes = sum(self.parameters[-1]) if self.parameters else 0
        self.max_threads = assembly.max_threads or 1024
        self.shared = [Placed(*each[:3], Space.SHARED) for each in assembly.shared]
        self.locals = [Placed(*each[:3], Space.LOCAL) for each in assembly.locals]
        reserved = sum(each.size for each in self.shared if each.name == RESERVED_SHARED)
        self.shared_bytes = assembly.shared[-1].offset - reserved
        self.local_bytes = sum(-(-each.size // 8) * 8 for each in assembly.locals)
        self.max_shared_bytes = (
            MAX_STATIC_SHARED_BYTES  # With the dynamic memory. It may be raised.
        )
        self._library = library.load()
        self._record = self._link(assembly)
        self._address = ctypes.addressof(self._record)

    def _link(self, assembly: Assembly) -> library.KernelRecord:
        self._operands = np.frombuffer(assembly.operands, np.uint32)
        self._code = (
            np.frombuffer(assembly.code, np.uint64).reshape(-1, INSTRUCTION.size // 8).copy()
        )
        handlers = np.array(list(map(library.handler_address, assembly.handlers)), np.uint64)
        self._code[:, 0] = handlers[self._code[:, 0]]
        self._code[:, 4] += np.uint64(self._operands.ctypes.data)
        self._presets = (
            np.frombuffer(assembly.presets, np.uint64).reshape(-1, PRESET.size // 8).copy()
        )
        if self._module:
            for name, index in assembly.imports.items():
                self._presets[index, 0] = self._module.variables[name].address

        levels = 1
        if assembly.has_recursion:
            room = min(MAX_LOCAL_BYTES // (self.local_bytes or 1), (1 << 15) // len(self.locals))
            levels = max(2, min(1024, room))
        shared = [
            _region(each, number, Space.SHARED) for number, each in enumerate(assembly.shared)
        ]
        local = [
            _region(each, number, Space.LOCAL, level, self.local_bytes)
            for level in range(levels)
            for number, each in enumerate(assembly.locals)
        ]
        return library.KernelRecord(
            *(self._code.ctypes.data, self._presets.ctypes.data),
            *((Region * len(shared))(*shared), (Region * len(local))(*local)),
            self._module.regions if self._module else region_table([]),
            *(len(self._code), assembly.entry, len(self._presets)),
            *(len(self.shared), len(self.locals), *assembly.register_layout),
            *(assembly.shared[-1].offset, self.parameter_bytes, self.local_bytes),
            *(assembly.function_count + levels - 2, levels),
        )

    def launch(
        self,
        grid: Dim3,
        block: Dim3,
        parameters: bytes,
        options: Options,
        shared_bytes: int = 0,
        write: Callable[[bytes], object] = _write_out,
    ) -> None:
        """Runs it to its end. Raises LaunchRefused or KernelFault. `write` takes what it prints."""
        self.check_launch(grid, block, len(parameters), shared_bytes)
        activity.emulated_calls += 1
        interpreter, shape = self._library, _SHAPE.pack(*grid, *block, shared_bytes)
        with library.lock:
            launch = interpreter.launch_create(
                self._address, ctypes.byref(options), shape, parameters
            )
            if not launch:
                raise MemoryError("the emulator has no memory for a launch")
            status = _UNFINISHED
            try:
                while status == _UNFINISHED:  # Ctrl-C takes effect between the calls.
                    status = interpreter.launch_resume(launch)
            finally:
                news = None if status == _DONE else News.from_buffer_copy(News.from_address(launch))
                printed = ctypes.string_at(news.printed, news.printed_bytes) if news else b""
                interpreter.launch_destroy(launch)
                if printed:
                    write(printed)
        if news and news.is_cut_short:
            print("trepl: a launch prints at most 1 MiB, as on a card", file=sys.stderr)
        if news and news.what:
            raise KernelFault(news)

    def check_launch(
        self, grid: Dim3, block: Dim3, parameter_bytes: int, shared_bytes: int
    ) -> None:
        if not (0 < grid[0] < 1 << 31 and 0 < grid[1] < 1 << 16 and 0 < grid[2] < 1 << 16):
            limit = "a grid has from 1 to (2147483647, 65535, 65535) blocks"
            raise LaunchRefused(f"{limit}: got {grid}")
        threads = block[0] * block[1] * block[2]
        if min(block) < 1 or threads > 1024 or block[2] > 64:
            limit = "a block has from 1 to 1024 threads, and at most 64 along z"
            raise LaunchRefused(f"{limit}: got {block}")
        if threads > self.max_threads:
            limit = f"its __launch_bounds__ allow {self.max_threads} threads in a block"
            raise LaunchRefused(f"{limit}: got {threads}")
        if self.shared_bytes > MAX_STATIC_SHARED_BYTES:
            limit = f"a block has at most {MAX_STATIC_SHARED_BYTES} bytes of static shared memory"
            raise LaunchRefused(f"{limit}: got {self.shared_bytes}")
        if not 0 <= shared_bytes <= self.max_shared_bytes - self.shared_bytes:
            limit = f"a block has at most {self.max_shared_bytes} bytes of shared memory"
            raise LaunchRefused(f"{limit}: got {self.shared_bytes + shared_bytes}")
        if self.local_bytes > MAX_LOCAL_BYTES:
            limit = f"a thread has at most {MAX_LOCAL_BYTES} bytes of local memory"
            raise LaunchRefused(f"{limit}: got {self.local_bytes}")
        if self.parameter_bytes > MAX_PARAMETER_BYTES:
            limit = f"a kernel has at most {MAX_PARAMETER_BYTES} bytes of arguments"
            raise LaunchRefused(f"{limit}: got {self.parameter_bytes}")
        if parameter_bytes != self.parameter_bytes:
            expected = f"the arguments take {self.parameter_bytes} bytes"
            raise LaunchRefused(f"{expected}: got {parameter_bytes}")


def _region(slot: Slot, number: int, space: Space, level: int = 0, level_bytes: int = 0) -> Region:
    start = slot.address + (level << library.LOCAL_LEVEL_SHIFT)
    offset = slot.offset + level * level_bytes
    return Region(start, slot.size, offset, None, number, space, True, slot.is_watched)
