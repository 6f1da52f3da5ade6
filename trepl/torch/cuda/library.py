"""One source and its builds: one for each device, and for each instance of a template."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from trepl.core.backend import Backend
from trepl.core.codegen.toolchain import CompileError
from trepl.core.process import forks
from trepl.gpu.backend import GpuBackend
from trepl.gpu.programs import probes
from trepl.gpu.programs.declarations import declarations_of
from trepl.gpu.programs.probes import CType, Field
from trepl.gpu.programs.program import Program
from trepl.gpu.programs.source import Source

# A template's number, and its arguments.
Instance = tuple[int, str] | None

_lock = forks.lock()  # Variables move between builds, and a GPU's printf redirects stdout.


class Library:
    def __init__(self, text: str, default_backend: Backend) -> None:
        self.default_backend = default_backend
        self._source = Source(text)
        self._found = found = declarations_of(self._source.text)
        self.instances = found.instances
        self.declarations = probes.numbered(found)
        self._check_no_overloads()
        self._programs: dict[tuple[Backend, Instance], Program] = {}
        self._last_used: dict[Backend, Program] = {}
        self._structs: dict[int, tuple[Field, ...]] = {}
        self.variables: dict[int, CType] = {}
        self.kernels: list[int] = []
        for number, declared in enumerate(self.declarations):
            types = self.types(number)
            if types is None:
                continue
            if number < len(found.structs):
                self._structs[number] = probes.fields_of(declared, types)
            elif number < len(found.structs) + len(found.variables):
                self.variables[number] = types[0]
            else:
                self.kernels.append(number)

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a compiled CUDA kernel cannot be pickled: send its source, and compile that"
        )

    def types(self, number: int, instance: Instance = None) -> list[CType] | None:
        with _lock:
            records = self._program(self.default_backend, instance).exports.type_records(number)
        return None if records is None else probes.read_types(records, self._structs)

    @contextmanager
    def ready(self, backend: Backend, instance: Instance = None) -> Iterator[Program]:
        """A build, with its variables brought up to date from the last one used on this device."""
        with _lock:
            program = self._program(backend, instance)
            last = self._last_used.get(backend, program)
            if last is not program:
                for number, ctype in self.variables.items():
                    if not (ctype.is_const or ctype.pointers):
                        program.write(number, last.read(number, ctype.size))
            self._last_used[backend] = program
            yield program

    def _program(self, backend: Backend, instance: Instance) -> Program:
        if (backend, instance) not in self._programs:
            assert isinstance(backend, GpuBackend)
            unit = probes.unit_for(self._source, self._found, instance)
            program = backend.memory.retry_on_oom(backend.driver.load_program, unit)
            self._programs[backend, instance] = program
        return self._programs[backend, instance]

    def _check_no_overloads(self) -> None:
        names = [each.name for each in self._found.kernels if each.marker_at is None]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise CompileError(f"two kernels are named {twice}: rename one, or make a template")
