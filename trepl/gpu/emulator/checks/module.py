"""A user's PTX, whose kernels are checked as they are launched."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from math import prod
from typing import TYPE_CHECKING

from trepl.core.activity import compiling
from trepl.core.errors import DeviceError, errors_from
from trepl.gpu.driver import Dim3
from trepl.gpu.emulator import library, ptx
from trepl.gpu.emulator.assembler import LackingInstruction
from trepl.gpu.emulator.checks.dwarf import DebugInfo, Parameter
from trepl.gpu.emulator.checks.instrumentation import Instrumentation
from trepl.gpu.emulator.checks.memory import Memory
from trepl.gpu.emulator.checks.messages import Messages, places_of
from trepl.gpu.emulator.checks.roles import Role, roles_in
from trepl.gpu.emulator.checks.shadows import Shadows
from trepl.gpu.emulator.checks.sources import Sources
from trepl.gpu.emulator.checks.trials import Trials
from trepl.gpu.emulator.counters import Counters
from trepl.gpu.emulator.library import CAPABILITY, UNSET_WORD, Options
from trepl.gpu.emulator.module import (
    MAX_STATIC_SHARED_BYTES,
    Kernel,
    KernelFault,
    LaunchRefused,
    Module,
)
from trepl.gpu.emulator.symbols import call_parts
from trepl.gpu.profiling.counts import Configuration, KernelProfile
from trepl.gpu.profiling.occupancy import MULTIPROCESSORS
from trepl.gpu.profiling.resources import resources_in
from trepl.gpu.programs.mangling import own_name
from trepl.gpu.programs.program import Extent

if TYPE_CHECKING:
    from trepl.gpu.emulator.module import RegionTable


def _print(printed: bytes) -> None:
    sys.stdout.write(printed.decode(errors="replace"))


@dataclass
class Launch:
    symbol: str
    grid: Dim3
    block: Dim3
    shared_bytes: int
    parameters: bytes
    allocations: RegionTable  # Sorted, and watched.
    tensors: Sequence[Extent] = ()  # Each narrows a parameter from its allocation to a part of it.
    write: Callable[[bytes], object] = _print
    max_shared_bytes: int = MAX_STATIC_SHARED_BYTES
    is_cooperative: bool = False
    reverse: bool = False
    finds_unset: bool = True
    # For the run that gives the results, such as those that count.
    hooks: int | None = None
    state: int | None = None
    written: list[Extent] = field(default_factory=list)  # It is filled in.


class CheckedModule:
    """`debug_ptx` is best built with -G, since optimisation erases faults, and moves others.

    But only the `optimised` build of the same source gives a card's numbers. So if there is one,
    the checked run is undone, and that one follows. `log` is the compiler's, with that of ptxas -v.
    `texts` holds the source files that are not on disk.
    """

    def __init__(
        self,
        debug_ptx: str,
        optimised: Module | None = None,
        log: str = "",
        texts: Mapping[str, str] = {},
        fuse: bool = True,
    ) -> None:
        parsed = ptx.parse(debug_ptx)
        self.module = Module(parsed, fuse, share=optimised)
        self._optimised, self._resources, self._texts = optimised, resources_in(log), texts
        self._debug, self._sources = DebugInfo(parsed.sections), Sources(parsed.files, texts)
        self._instrumentation = Instrumentation(parsed, self._debug, self._sources, log)
        self._roles: dict[ptx.Statement, Role] = {}
        self._prepared: dict[str, tuple[bytes, bool]] = {}
        self._parameters: dict[str, list[tuple[Parameter, tuple[int, int]]]] = {}

    def kernel(self, symbol: str) -> Kernel:
        """The one that is checked. Raises DeviceError if it has an instruction that we lack."""
        with library.lock:
            if symbol not in self._prepared:
                with compiling():
                    self._prepare(symbol)
            return self.module.kernel(symbol)

    def launch(self, launch: Launch) -> None:
        """Raises LaunchRefused, or CheckFailed, which leaves memory as it was wherever it can."""
        with errors_from(own_name(launch.symbol)), library.lock:
            checked = self.kernel(launch.symbol)
            roles, uses_heap = self._prepared[launch.symbol]
            # malloc and free cannot be undone, so such a kernel runs just once.
            module = self._optimised if self._optimised and not uses_heap else self.module
            final = module.kernel(launch.symbol)
            self._check_resources(launch, checked, final)
            memory = self._memory(launch, module)
            if not self._check(launch, checked, memory, roles, not uses_heap, final is checked):
                self._run(launch, module, memory)

    def profile(self, launch: Launch) -> KernelProfile | None:
        """As `launch`, counting the optimised build's run. None if there is no such build."""
        resources = self._resources.get(launch.symbol)
        if not self._optimised or not resources:
            self.launch(launch)
            return None
        name, threads = own_name(launch.symbol), prod(launch.block)
        with errors_from(name):
            self.kernel(launch.symbol)  # It says why, if the kernel cannot run.
        counters = Counters(self._optimised.kernel(launch.symbol))
        self.launch(replace(launch, hooks=counters.hooks, state=counters.state))
        lines = counters.by_line(Sources(self._optimised.ptx.files, self._texts))
        configuration = Configuration(CAPABILITY, resources, threads, launch.shared_bytes)
        return KernelProfile(name, True, configuration, prod(launch.grid), lines)

    def run(self, launch: Launch) -> None:
        """As `launch`, with only the interpreter's own checks, of bounds and alignment."""
        with errors_from(own_name(launch.symbol)), library.lock:
            module = self._optimised or self.module
            module.kernel(launch.symbol).max_shared_bytes = launch.max_shared_bytes
            self._run(launch, module, self._memory(launch, module))

    def _prepare(self, symbol: str) -> None:
        for body in self._instrumentation.rewrite(symbol):
            for statement, role in roles_in(body):
                self._roles[statement] = self._roles.get(statement, Role(0)) | role
        for module in filter(None, (self._optimised, self.module)):
            try:
                statements = module.kernel(symbol).statements
            except LackingInstruction as error:
                quote = Sources(module.ptx.files, self._texts).quote(error.statement.location)
                raise DeviceError(f"{error}{quote}") from None
        is_users = self._sources.is_users
        roles = bytes(self._roles.get(each, 0) | is_users(each.location) for each in statements)
        called = {call_parts(each)[1] for each in statements if each.opcode == "call"}
        self._prepared[symbol] = roles, not called.isdisjoint(("malloc", "free"))

    def _check_resources(self, launch: Launch, checked: Kernel, final: Kernel) -> None:
        final.max_shared_bytes = launch.max_shared_bytes
        final.check_launch(launch.grid, launch.block, len(launch.parameters), launch.shared_bytes)
        # It keeps the arrays that optimisation drops.
        checked.max_shared_bytes = (
            launch.max_shared_bytes + checked.shared_bytes - final.shared_bytes
        )
        if resources := self._resources.get(launch.symbol):
            threads, registers = prod(launch.block), resources.registers
            occupancy = partial(
                MULTIPROCESSORS[CAPABILITY].occupancy, registers=registers, shared_bytes=0
            )
            if not occupancy(threads).blocks:
                most = next(n for n in range(1024, 0, -32) if occupancy(n).blocks)
                raise LaunchRefused(
                    f"too many resources requested: with {registers} registers for each thread, a"
                    f" block has at most {most} threads: got {threads}. Launch fewer, or have the"
                    f" compiler use fewer registers with __launch_bounds__({threads})"
                )

    def _check(
        self,
        launch: Launch,
        kernel: Kernel,
        memory: Memory,
        roles: bytes,
        can_repeat: bool,
        may_keep: bool,
    ) -> bool:
        """True if the checked run's results have been kept."""
        # A run whose results stay must see the true addresses, since it may store them.
        is_moved = can_repeat and not may_keep
        table, parameters = memory.table, launch.parameters
        if is_moved:
            table, parameters = memory.moved_table, memory.moved_parameters

        def run(options: Options, write: Callable[[bytes], object]) -> None:
            kernel.launch(
                launch.grid, launch.block, parameters, options, launch.shared_bytes, write
            )

        def title_at(data: int) -> str:
            places = self._messages(launch, self.module, memory, False).places
            titles = (
                p.title for at in memory.address_of(data) for p in places if not p.distance(at)
            )
            return next(titles, "global memory")

        options = self._options(launch, table, fill=0)
        options.traps_division = True
        messages = partial(self._messages, launch, self.module, memory, is_moved)
        with Shadows(roles, memory.ranges) as shadows:
            for origin, used in memory.padded:
                shadows.ignore_padding(origin, used)
            trials = Trials(run, options, shadows, messages, title_at)
            is_kept = True  # What a run has printed helps to find its fault.
            try:
                is_kept = trials.check(can_repeat, launch.finds_unset) and may_keep
            finally:
                if is_kept and trials.printed:
                    launch.write(trials.printed)
            launch.written += (
                memory.written() if is_moved else [e for e in launch.tensors if not e.is_const]
            )
            shadows.end_run(undoes=not is_kept)
        return is_kept

    def _run(self, launch: Launch, module: Module, memory: Memory) -> None:
        options = self._options(launch, memory.table, UNSET_WORD)
        options.hooks, options.state = launch.hooks, launch.state
        shape = launch.grid, launch.block
        try:
            module.kernel(launch.symbol).launch(
                *shape, launch.parameters, options, launch.shared_bytes, launch.write
            )
        except KernelFault as fault:
            raise self._messages(launch, module, memory, False).fault(fault) from None

    def _memory(self, launch: Launch, module: Module) -> Memory:
        if launch.symbol not in self._parameters:
            layout, declared = (
                module.kernel(launch.symbol).parameters,
                self._debug.parameters(launch.symbol),
            )
            if len(declared) != len(layout):
                declared = [Parameter(str(number + 1)) for number in range(len(layout))]
            self._parameters[launch.symbol] = list(zip(declared, layout, strict=True))
        return Memory(
            launch.allocations, launch.parameters, launch.tensors, self._parameters[launch.symbol]
        )

    def _options(self, launch: Launch, table: RegionTable, fill: int) -> Options:
        return Options(
            memory=table, fill=fill, reverse=launch.reverse, is_cooperative=launch.is_cooperative
        )

    def _messages(self, launch: Launch, module: Module, memory: Memory, is_moved: bool) -> Messages:
        kernel = module.kernel(launch.symbol)
        places = memory.places(is_moved)
        variables, names = list(module.variables.values()), self._instrumentation.variables
        places += places_of(kernel, variables, names, launch.shared_bytes)
        sources = Sources(module.ptx.files, self._texts)
        return Messages(kernel, sources, places, launch.grid, launch.block)
