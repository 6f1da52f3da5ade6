"""The real PyCUDA on the stand-in driver."""

import re
import sys
from collections.abc import Callable
from functools import cache
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from trepl import gpu
from trepl.core.codegen.cache import cached_file
from trepl.core.errors import DeviceError
from trepl.gpu.stand_ins import choice
from trepl.gpu.stand_ins.forwarding import Unsigned, export
from trepl.gpu.stand_ins.libcuda import Libcuda
from trepl.gpu.stand_ins.machine import Machine

_DRIVER, _STAND_IN = "libcuda.so.1", "libtrepl.so1"  # Of one length.


def driver_spec(spec: ModuleSpec) -> ModuleSpec:
    """For `pycuda._driver`. Without a card, a copy of it that is linked to the stand-in.

    To give the stand-in the driver's own name would make every library believe in a card.
    """
    try:
        if gpu.mode() == "cuda" or not choice.is_emulated():
            return spec
    except DeviceError as error:  # Libraries that can do without PyCUDA expect no other error.
        raise ImportError(str(error), name=spec.name) from None
    original = Path(str(spec.origin))
    status = original.stat()

    def relink(target: Path) -> None:
        old, new = (f"\0{name}\0".encode() for name in (_DRIVER, _STAND_IN))
        target.write_bytes(original.read_bytes().replace(old, new))

    copy = cached_file((f"{original} {status.st_size} {status.st_mtime_ns}",), ".so", relink)
    export([_driver()], functions_named_in(copy), _STAND_IN, to_all=False)
    loader = _Loader(spec.name, str(copy))
    return spec_from_file_location(spec.name, copy, loader=loader) or spec


def functions_named_in(extension: Path) -> list[str]:
    """It does not load unless they all exist."""
    return [name.decode() for name in re.findall(rb"\0(cu[A-Z]\w+)(?=\0)", extension.read_bytes())]


class _Driver(Libcuda):
    def cuInit(self, flags: Unsigned) -> None:
        choice.announce()
        super().cuInit(flags)


@cache
def _driver() -> Libcuda:
    return _Driver(Machine(lambda printed: sys.stdout.write(printed.decode(errors="replace"))))


class _Loader(ExtensionFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        extension: Any = module
        extension.IS_EMULATED = True
        extension.Function._launch_kernel = _passing_ctrl_c(extension.Function._launch_kernel)


def _passing_ctrl_c(launch: Callable[..., None]) -> Callable[..., None]:
    """No exception can pass through C, so the stand-in keeps this one."""

    def _launch_kernel(*arguments: object) -> None:
        driver = _driver()
        driver.interrupt = None
        try:
            launch(*arguments)
        except Exception:
            if driver.interrupt is None:
                raise
            raise KeyboardInterrupt from None

    return _launch_kernel
