"""Modules and kernels as CUDA's APIs present them, on the emulator's."""

import ctypes
from collections.abc import Callable, Mapping
from functools import partial
from math import prod

from trepl.core.process.interrupts import interruptible
from trepl.gpu.driver import Dim3
from trepl.gpu.emulator import module as emulated
from trepl.gpu.emulator import ptx
from trepl.gpu.emulator.checks.messages import CheckFailed
from trepl.gpu.emulator.checks.module import CheckedModule, Launch
from trepl.gpu.emulator.library import CAPABILITY, Region, Space
from trepl.gpu.emulator.module import MAX_STATIC_SHARED_BYTES, LaunchRefused, region_table
from trepl.gpu.observers import clock, observers, report
from trepl.gpu.profiling.resources import resources_in
from trepl.gpu.programs.mangling import own_name
from trepl.gpu.programs.source import FILE
from trepl.gpu.stand_ins import attributes
from trepl.gpu.stand_ins.images import Image
from trepl.gpu.stand_ins.memory import Allocation, Kind, Memory
from trepl.gpu.stand_ins.status import Refusal, Status, require

_DYNAMIC_SHARED_LIMIT = 8  # CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
_USUAL_REGISTERS = 32  # Only ptxas knows.


class Module:
    @interruptible
    def __init__(
        self,
        memory: Memory,
        write: Callable[[bytes], object],
        is_checked: bool,
        texts: Mapping[str, str],
        device: int,
        image: Image,
    ) -> None:
        self.memory, self.write, self.device = memory, write, device
        self.resources = resources_in(image.log)
        self.is_checked = is_checked and image.is_checked
        optimised = emulated.Module(ptx.parse(image.ptx)) if image.debug_ptx else None
        texts = {FILE: image.source} if image.source else texts
        self.checked = CheckedModule(image.debug_ptx or image.ptx, optimised, image.log, texts)
        self.emulated = optimised or self.checked.module
        self._kernels: dict[str, Kernel] = {}

    def kernel(self, name: str) -> "Kernel":
        if name not in self._kernels:
            known = [key for key, each in self.emulated.ptx.functions.items() if each.is_kernel]
            require(name in known, f"the module has {', '.join(known)}", Status.SymbolNotFound)
            self._kernels[name] = Kernel(self, name)
        return self._kernels[name]

    def variable(self, name: str) -> Allocation:
        require(name in self.emulated.variables, name, Status.SymbolNotFound)
        _, start, nbytes, _ = self.emulated.variables[name]
        found = Allocation(start, nbytes, start, Kind.VARIABLE, self.device, owner=self)
        return self.memory.find(start) or self.memory.add(found)


class Kernel:
    @interruptible
    def __init__(self, module: Module, symbol: str) -> None:
        self._module, self._symbol, self.device = module, symbol, module.device
        self.name = own_name(symbol)
        if module.is_checked:
            module.checked.kernel(symbol)  # It rewrites the PTX, so it comes first.
        self._kernel = module.emulated.kernel(symbol)
        self.signals_the_host = any(
            each.opcode in ("st", "atom", "red") and {"volatile", "sys"} & {*each.modifiers}
            for each in self._kernel.statements
        )
        resources = module.resources.get(symbol)
        self._registers = resources.registers if resources else _USUAL_REGISTERS
        self._dynamic_limit = MAX_STATIC_SHARED_BYTES - self._kernel.shared_bytes

    def attribute(self, number: int) -> int:
        """By CUfunction_attribute."""
        kernel, version = self._kernel, 10 * CAPABILITY[0] + CAPABILITY[1]
        sizes = range(kernel.max_threads, 0, -32)
        most_threads = next((each for each in sizes if self.resident_blocks(each, 0)), 0)
        values = most_threads, kernel.shared_bytes, 0, kernel.local_bytes, self._registers
        return (dict(enumerate((*values, version, version, 0, self._dynamic_limit)))).get(number, 0)

    def set_attribute(self, number: int, value: int) -> None:
        """The others change only a card's speed."""
        if number == _DYNAMIC_SHARED_LIMIT:
            room = attributes.MOST_SHARED_BYTES - self._kernel.shared_bytes
            require(value <= room, f"there is room for {room} bytes of dynamic shared memory")
            self._dynamic_limit = value

    def resident_blocks(self, threads: int, dynamic_bytes: int) -> int:
        shared_bytes = self._kernel.shared_bytes + dynamic_bytes
        return attributes.MULTIPROCESSOR.occupancy(threads, self._registers, shared_bytes).blocks

    def pack(self, pointers: int) -> bytes:
        """The arguments as one struct, from an array with the address of each."""
        packed, places = bytearray(self._kernel.parameter_bytes), self._kernel.parameters
        require(pointers or not places, "the arguments are missing")
        addresses = (ctypes.c_size_t * len(places)).from_address(pointers)
        for (offset, size), address in zip(places, addresses, strict=True):
            packed[offset : offset + size] = ctypes.string_at(address, size)
        return bytes(packed)

    def launching(
        self, grid: Dim3, block: Dim3, shared: int, arguments: bytes, is_cooperative: bool = False
    ) -> Callable[[], None]:
        """Check a launch now. The result runs it."""
        self._kernel.max_shared_bytes = self._kernel.shared_bytes + self._dynamic_limit
        try:
            self._kernel.check_launch(grid, block, len(arguments), shared)
        except LaunchRefused as refusal:
            is_shape = str(refusal).startswith(("a grid has from", "a block has from"))
            status = Status.InvalidConfiguration if is_shape else Status.InvalidValue
            raise Refusal(status, f"{self.name}: {refusal}") from None
        if is_cooperative:
            room = self.resident_blocks(prod(block), shared)
            room *= attributes.of_device(attributes.PROCESSORS, self.device)
            reason = f"{self.name}: only {room} blocks fit at once"
            require(prod(grid) <= room, reason, Status.CooperativeLaunchTooLarge)
        return partial(self._run, grid, block, shared, arguments, is_cooperative)

    @interruptible
    def _run(
        self, grid: Dim3, block: Dim3, shared: int, arguments: bytes, is_cooperative: bool
    ) -> None:
        module = self._module
        regions = [
            Region(each.start, each.nbytes, each.data, None, 0, Space.GLOBAL, True, True)
            for each in module.memory.reachable_from(self.device)
        ]
        launch = Launch(
            *(self._symbol, grid, block, shared, arguments, region_table(regions)),
            write=module.write,
            max_shared_bytes=attributes.MOST_SHARED_BYTES,
            is_cooperative=is_cooperative,
        )
        try:
            start = clock()
            if not module.is_checked:
                module.checked.run(launch)
            elif not observers:
                module.checked.launch(launch)
            elif profile := module.checked.profile(launch):
                report(profile, start)
        except CheckFailed as fault:
            if fault.what == "assert":
                raise Refusal(Status.Assert, str(fault)) from None
            raise
