"""A C library whose functions are the methods of Python objects.

A method has its C function's name, which may lack a suffix such as `_v2`. Its annotations give the
C types, and it may leave out the last parameters. It returns nothing for success, and raises what
its object turns into a status.
"""

import ctypes
import inspect
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import Annotated, Any, ClassVar, get_args

from trepl.core.codegen.toolchain import find_compiler
from trepl.core.errors import DeviceError
from trepl.core.process import forks
from trepl.core.process.interrupts import uninterrupted
from trepl.gpu.sources import read_with_includes
from trepl.gpu.stand_ins.machine import Machine
from trepl.gpu.stand_ins.status import require

Pointer = Annotated[int, ctypes.c_size_t]
Handle = Annotated[int, ctypes.c_size_t]
Size = Annotated[int, ctypes.c_size_t]
Long = Annotated[int, ctypes.c_longlong]
Unsigned = Annotated[int, ctypes.c_uint]

_PLAIN_TYPES = {int: ctypes.c_int, bytes: ctypes.c_char_p}
_SUFFIXES = re.compile(r"(_v\d|_pt[ds][sz])+$")

lock = forks.lock()  # Held during each call.


class Api:
    """One of NVIDIA's libraries."""

    names: ClassVar[re.Pattern[str]]  # Matches the names of all its functions, ours or not.
    machine: Machine

    def call(self, name: str, method: Callable[..., int | None], *arguments: object) -> int:
        self.machine.unawaited.set_open(True)
        try:
            return method(*arguments) or 0
        finally:
            self.machine.unawaited.set_open(False)

    def status_of(self, name: str, error: BaseException) -> int:
        """What a function returns if its method raises."""
        raise NotImplementedError


class Unsupported(DeviceError):
    """The program needs a part of CUDA that the emulator lacks."""


def export(apis: Sequence[Api], names: Iterable[str], soname: str, *, to_all: bool) -> ctypes.CDLL:
    """Load a library with those of the names that belong to the APIs.

    It serves the libraries that ask for `soname`, or with `to_all` any that is loaded later.
    """
    owners = {name: api for name in sorted(names) for api in apis if api.names.match(name)}
    if not (compiler := find_compiler("c")):
        raise DeviceError("emulating CUDA's libraries needs a C compiler: install gcc or clang")
    lines = [read_with_includes("stand_ins/forward.h"), *(f"FORWARD({name})" for name in owners)]
    path = compiler.shared_library("\n".join(lines), [f"-Wl,-soname,{soname}"])
    library = ctypes.CDLL(str(path), ctypes.RTLD_GLOBAL if to_all else ctypes.RTLD_LOCAL)
    for name, api in owners.items():
        callback = _callback(api, name if hasattr(api, name) else _SUFFIXES.sub("", name))
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(callback))  # C may call it until the very end.
        target = ctypes.c_void_p.in_dll(library, f"target_{name}")
        target.value = ctypes.cast(callback, ctypes.c_void_p).value
    return library


def _callback(api: Api, name: str) -> Any:
    # Python would mangle a name that starts with two underscores.
    method = getattr(api, name.lstrip("_"), None) or partial(_lacks, name)
    signature = inspect.signature(method)
    given = (each for each in signature.parameters.values() if each.default is each.empty)
    parameters = [_c_type(each.annotation) for each in given]

    @uninterrupted  # An exception that got out would be lost, and C would read a stray status.
    def forward(*arguments: object) -> int:
        with lock:
            try:
                return api.call(name, method, *arguments)
            except BaseException as error:
                return api.status_of(name, error)

    return ctypes.CFUNCTYPE(_c_type(signature.return_annotation or int), *parameters)(forward)


def _lacks(name: str) -> None:
    raise Unsupported(f"the emulator does not have {name}")


def _c_type(annotation: Any) -> Any:
    return next(reversed(get_args(annotation)), None) or _PLAIN_TYPES.get(annotation, annotation)


def store(address: int, value: float, kind: Any = ctypes.c_size_t) -> None:
    """Write a result through the pointer that the caller gave for it."""
    require(address, "the pointer for the result is null")
    kind.from_address(address).value = value


def store_int(address: int, value: int) -> None:
    store(address, value, ctypes.c_int)


def store_text(address: int, room: int, text: str) -> None:
    content = text.encode()[: room - 1] + b"\0"
    ctypes.memmove(address, content, min(room, len(content)))


def words_at(address: int, count: int) -> list[int]:
    """An array of pointers."""
    return list((ctypes.c_size_t * count).from_address(address)) if count else []


def c_string(text: str) -> int:
    """The address of a text that is never freed."""
    return ctypes.addressof(_buffer(text))


@cache
def _buffer(text: str) -> "ctypes.Array[ctypes.c_char]":
    return ctypes.create_string_buffer(text.encode())
