"""The process that runs a whole program on the emulator."""

import ctypes
import locale
import os
import re
import signal
import sys
from collections.abc import Callable, Sequence
from ctypes import CFUNCTYPE, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any, NoReturn

from trepl.core.errors import DeviceError
from trepl.gpu.elf import Elf
from trepl.gpu.executables.call_sites import calling_line, demangle
from trepl.gpu.stand_ins.forwarding import Api, export, lock
from trepl.gpu.stand_ins.libcublas import Libcublas
from trepl.gpu.stand_ins.libcuda import Libcuda
from trepl.gpu.stand_ins.libcudart import Libcudart
from trepl.gpu.stand_ins.machine import Machine
from trepl.gpu.stand_ins.memory import Kind
from trepl.gpu.stand_ins.status import Refusal, Status

_libc: Any = ctypes.CDLL(None)
_FAULT_STATUS = 1
_MOST_WARNINGS = 10
_CRASHES = {
    signal.SIGFPE: "divides an integer by zero",
    signal.SIGILL: "runs an illegal instruction: does a function lack its `return`?",
}


class Process:
    def __init__(
        self, library: Path, is_checked: bool, cell: Path | None = None, report: Path | None = None
    ) -> None:
        """`cell` holds the source, if that is in no file. A fault goes to `report`, or stderr."""
        self._library, self._report_file = str(library), report
        self._texts = {cell.name: cell.read_text(encoding="utf-8")} if cell else {}
        self._printed = bytearray()
        self._warnings = 0
        self._kept: list[object] = []
        self.machine = Machine(self._printed.extend, self._print, is_checked, self._texts)
        self._runtime = Libcudart(self.machine, self)

    def start(self, arguments: Sequence[str]) -> NoReturn:
        """The program finds the process as C's start-up code would have left it."""
        locale.setlocale(locale.LC_ALL, "C")
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
        _libc.on_exit(self._callback(self._at_exit, None, c_int, c_void_p), None)
        program = self._load()
        program.trepl_watch_for_crashes(self._callback(self._at_crash, c_int, c_int, c_size_t))
        argv = (c_char_p * (len(arguments) + 1))(*map(os.fsencode, arguments))
        _libc.exit(program.main(len(arguments), argv, c_void_p.in_dll(_libc, "environ")))
        raise AssertionError

    def _load(self) -> Any:
        symbols = Elf(Path(self._library).read_bytes()).symbols
        if not any(symbol.name == "main" and symbol.section for symbol in symbols):
            self._stop("the program has no main(). To launch its kernels from Python, use %%cuda")
        blas = Libcublas(self.machine, self._runtime.submit, self.failed)
        apis = self._runtime, Libcuda(self.machine), blas, _OtherLibraries(self)
        wanted = [symbol.name for symbol in symbols if not symbol.section]
        export(apis, wanted, "libtrepl-cudart.so", to_all=True)
        try:
            return ctypes.CDLL(self._library)
        except OSError as error:
            if not (missing := re.search(r"undefined symbol: (\w+)", str(error))):
                raise
            advice = "name the source or the library that has it among nvcc's flags"
            self._stop(f"undefined reference to {demangle(missing[1])}: {advice}")

    def _callback(self, function: Callable[..., object], *types: Any) -> object:
        self._kept.append(CFUNCTYPE(*types)(function))
        return self._kept[-1]

    def _print(self) -> None:
        """Through C's buffer, which keeps it in order with the host's own output."""
        if self._printed:
            content = bytes(self._printed)
            self._printed.clear()
            _libc.fwrite(content, 1, c_size_t(len(content)), c_void_p.in_dll(_libc, "stdout"))

    def _with_line(self, message: str, label: str = "") -> str:
        return message + calling_line(self._library, self._texts, label)

    def warn(self, message: str) -> None:
        self._warnings += 1
        if self._warnings <= _MOST_WARNINGS:
            _libc.fflush(None)
            print(f"trepl: {self._with_line(message, 'called at ')}", file=sys.stderr, flush=True)

    def failed(self, name: str, error: BaseException) -> Status:
        if not isinstance(error, Refusal | DeviceError):
            sys.excepthook(type(error), error, error.__traceback__)
        if not isinstance(error, Refusal):
            self._stop(self._with_line(str(error), "called at "))
        if str(error):
            call = "a launch" if name.startswith("__") else name
            self.warn(f"{call} failed with cudaError{error.status.name}: {error}")
        return error.status

    def _report(self, message: str) -> None:
        self._print()
        _libc.fflush(None)
        if self._report_file is None:
            print(f"trepl: {message}", file=sys.stderr, flush=True)
        else:
            self._report_file.write_text(message, errors="replace", encoding="utf-8")

    def _stop(self, message: str) -> NoReturn:
        self._report(message)
        os._exit(_FAULT_STATUS)

    def _at_crash(self, number: int, address: int) -> bool:
        """Whether the program may go on."""
        memory = self.machine.memory
        found = memory.find(address)
        if number == signal.SIGSEGV and found and found.kind in (Kind.MANAGED, Kind.PINNED):
            with lock:
                if what := self.machine.unawaited.fault_at(found, address):
                    self._stop(self._with_line(f"the host's code {what}"))
            return True
        if number in _CRASHES:
            what = _CRASHES[signal.Signals(number)]
        elif memory.is_devices(address):
            what = f"touches {memory.describe(address)}, which only kernels and cudaMemcpy can"
        elif address < 4096:
            what = "follows a null pointer"
        else:
            what = f"touches the invalid address {address:#x}, or overflows its stack"
        self._report(self._with_line(f"the host's code {what}"))
        return False

    def _at_exit(self, status: int, _: object) -> None:
        if self._printed:
            self._print()
            self.warn("a card may lose a kernel's output: call cudaDeviceSynchronize() at the end")
        if self._runtime.has_unread_refusal and not status:
            self._stop("a launch was refused, and the program never called cudaGetLastError()")


class _OtherLibraries(Api):
    """Their functions exist only so that the first call can be refused by name."""

    names = re.compile(r"(cu(rand|fft|sparse|solver|dnn)|nvrtc|nccl)[A-Z]")

    def __init__(self, process: Process) -> None:
        self._process, self.machine = process, process.machine

    def status_of(self, name: str, error: BaseException) -> int:
        return self._process.failed(name, error)


if __name__ == "__main__":
    _, library, checks, cell, report, *rest = sys.argv
    Process(Path(library), checks == "1", Path(cell), Path(report)).start([Path(cell).stem, *rest])
