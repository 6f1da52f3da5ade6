"""The code that a program hands to CUDA as a module: a fat binary, PTX, or an `Image` of ours."""

import ctypes
import json
from struct import Struct
from typing import NamedTuple

from trepl.gpu.stand_ins.status import Refusal, Status, require

_OURS = b"// trepl\n"
_FAT_MAGIC = (0xBA55ED50).to_bytes(4, "little")
_FAT_HEADER = Struct("<4sHHQ")  # The magic, a version, and the sizes of this and of the rest.
_ENTRY_HEADER = Struct("<HHIQI")  # The kind, a version, those sizes, and the size if compressed.
_PTX = 1
_ONLY_PTX = "the emulator runs only PTX: compile with -ptx, or -arch=compute_80 --no-compress"


class Image(NamedTuple):
    """The emulator checks one build of a source, and takes the results from the other."""

    ptx: str
    debug_ptx: str = ""
    log: str = ""  # Of ptxas, which has the kernels' registers.
    source: str = ""
    is_checked: bool = True

    def __bytes__(self) -> bytes:
        return _OURS + json.dumps(self).encode() + b"\0"


def image_at(address: int) -> Image:
    require(address, "the image is null")
    magic = ctypes.string_at(address, 4)
    require(magic != b"\x7fELF", _ONLY_PTX, Status.NoKernelImageForDevice)
    content = ctypes.string_at(_ptx_in(address) if magic == _FAT_MAGIC else address)
    if content.startswith(_OURS):
        return Image(*json.loads(content.removeprefix(_OURS)))
    require(b".version" in content, "it is not PTX", Status.InvalidKernelImage)
    return Image(content.decode(errors="surrogateescape"))


def _ptx_in(address: int) -> int:
    _, _, skipped, nbytes = _FAT_HEADER.unpack(ctypes.string_at(address, _FAT_HEADER.size))
    entry, end = address + skipped, address + skipped + nbytes
    while entry < end:
        header = ctypes.string_at(entry, _ENTRY_HEADER.size)
        kind, _, skipped, nbytes, compressed = _ENTRY_HEADER.unpack(header)
        if kind == _PTX and not compressed:
            return int(entry + skipped)
        entry += skipped + nbytes
    raise Refusal(Status.NoKernelImageForDevice, _ONLY_PTX)
