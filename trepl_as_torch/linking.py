"""Refusing native code that is linked to PyTorch's C++: given one of our tensors, it would crash.

An audit hook sees each extension module and each `ctypes` library before it is loaded, and reads
the libraries that it needs from the file: ELF on Linux, Mach-O on macOS. On Windows such code
cannot load at all, since only PyTorch's import tells it where the DLLs are.
"""

import os
import sys
from io import BufferedReader

_LIBTORCH = ("libc10.", "libc10_", "libtorch.", "libtorch_")
_EVENTS = frozenset({"import", "ctypes.dlopen"})

# The constants of elf.h and mach-o/loader.h.
_PT_LOAD, _PT_DYNAMIC = 1, 2
_DT_NEEDED, _DT_STRTAB, _DT_RPATH, _DT_RUNPATH = 1, 5, 15, 29
_LC_LOAD_DYLIB, _LC_RPATH, _LC_REEXPORT_DYLIB = 0xC, 0x8000001C, 0x8000001F

_refusing = _has_hook = False


def refuse_libtorch(refusing: bool) -> None:
    global _refusing, _has_hook
    _refusing = refusing
    if not _has_hook:  # It cannot be removed.
        _has_hook = True
        sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[object, ...]) -> None:
    if event not in _EVENTS or not _refusing:
        return
    file = arguments[1] if event == "import" else arguments[0]  # Only an extension's has a file.
    if isinstance(file, str | bytes | os.PathLike) and (found := find_libtorch(os.fsdecode(file))):
        text = (
            f"{arguments[0]} needs PyTorch's C++ ({found}), which trepl does not have; "
            "run the program with `trepl --pytorch`"
        )
        raise ImportError(text, name=str(arguments[0])) if event == "import" else OSError(text)


def find_libtorch(file: str) -> str | None:
    """The first of PyTorch's libraries that loading this one would load, directly or not."""
    search_path = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    queue, seen = [(file, [each for each in search_path if each])], set()
    for needed, folders in queue:
        if (name := os.path.basename(needed)).startswith(_LIBTORCH):
            return name
        # The system's own folders are left out: nothing there is built on a wheel's libtorch.
        places = [needed] if "/" in needed else [os.path.join(each, needed) for each in folders]
        path = next(filter(os.path.isfile, places), None)
        if path and name not in seen:
            seen.add(name)
            names, run_path = _read_links(path)
            here = os.path.dirname(os.path.abspath(path))
            inherited = [_expand(each, here) for each in run_path] + folders
            queue += [(_expand(each, here), inherited) for each in names]
    return None


def _expand(path: str, origin: str) -> str:
    for variable in ("$ORIGIN", "${ORIGIN}", "@loader_path"):
        path = path.replace(variable, origin)
    return path.removeprefix("@rpath/")


def _read_links(path: str) -> tuple[list[str], list[str]]:
    """The libraries that a file needs, and the folders in which it looks for them."""
    try:
        with open(path, "rb") as file:
            start = 0
            if file.read(4) == b"\xca\xfe\xba\xbe":  # A universal binary: take its first part.
                start = int.from_bytes(_read(file, 16, 4), "big")
            if _read(file, start, 6) == b"\x7fELF\x02\x01":  # Of 64 bits, and little-endian.
                return _read_elf(file)
            if _read(file, start, 4) == b"\xcf\xfa\xed\xfe":
                return _read_mach_o(file, start)
    except (OSError, OverflowError, LookupError, TypeError, ValueError):
        pass  # The file is damaged, and the loader will say how.
    return [], []


def _read_elf(file: BufferedReader) -> tuple[list[str], list[str]]:
    table, count = _number(file, 32, 8), _number(file, 56, 2)
    words = memoryview(_read(file, table, count * 56)).cast("Q")
    segments = [words[at : at + 7] for at in range(0, len(words), 7)]
    # Of each: its type, and its offset, address and size.
    parts = [(each[0] & 0xFFFFFFFF, each[1], each[2], each[4]) for each in segments]
    [(offset, size)] = [(offset, size) for kind, offset, _, size in parts if kind == _PT_DYNAMIC]
    words = memoryview(_read(file, offset, min(size, 2**16))).cast("Q")
    entries = list(zip(words[::2], words[1::2], strict=True))
    address = dict(entries)[_DT_STRTAB]
    [strings] = [
        offset + address - start
        for kind, offset, start, size in parts
        if kind == _PT_LOAD and start <= address < start + size
    ]
    names = [_text(file, strings + at) for tag, at in entries if tag == _DT_NEEDED]
    paths = [_text(file, strings + at) for tag, at in entries if tag in (_DT_RPATH, _DT_RUNPATH)]
    return names, [folder for path in paths for folder in path.split(":")]


def _read_mach_o(file: BufferedReader, start: int) -> tuple[list[str], list[str]]:
    names: list[str] = []
    folders: list[str] = []
    lists = {_LC_LOAD_DYLIB: names, _LC_REEXPORT_DYLIB: names, _LC_RPATH: folders}
    at = start + 32
    for _ in range(min(_number(file, start + 16, 4), 2**12)):
        if (command := _number(file, at, 4)) in lists:
            lists[command].append(_text(file, at + _number(file, at + 8, 4)))
        at += _number(file, at + 4, 4)
    return names, folders


def _read(file: BufferedReader, offset: int, size: int) -> bytes:
    file.seek(offset)
    return file.read(size)


def _number(file: BufferedReader, offset: int, size: int) -> int:
    return int.from_bytes(_read(file, offset, size), "little")


def _text(file: BufferedReader, offset: int) -> str:
    return os.fsdecode(_read(file, offset, 4096).partition(b"\0")[0])
