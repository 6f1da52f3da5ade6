"""Runs users' kernels for the double of libcuda, which cannot run their cubins."""

import contextlib
import ctypes
import io
import re
import struct
from ctypes import CFUNCTYPE, POINTER, c_bool, c_char_p, c_int, c_size_t, c_uint, c_void_p

from trepl.core.errors import DeviceError
from trepl.gpu.elf import Elf
from trepl.gpu.emulator import Emulator, Settings
from trepl.gpu.programs.program import Call, Effects, Extent

RUN = CFUNCTYPE(c_bool, c_int, c_char_p, POINTER(c_uint), c_uint, c_void_p, c_size_t)
FIND = CFUNCTYPE(c_void_p, c_char_p, POINTER(c_size_t))
kept = []


def announce_each_program(libcuda):
    from trepl.gpu.card.program import CardProgram

    start = CardProgram.__init__
    libcuda.double_extent.restype = c_size_t

    def announce_and_start(program, card, context, stream, unit, cubin):
        kept.append(callbacks := emulating_callbacks(libcuda, unit, Elf(cubin)))
        libcuda.double_expect_program(cubin, c_size_t(len(cubin)), *callbacks)
        start(program, card, context, stream, unit, cubin)

    CardProgram.__init__ = announce_and_start


def emulating_callbacks(libcuda, unit, cubin):
    emulated = Emulator(Settings()).load_program(unit)
    exports = (re.fullmatch(r"trepl_address_(\d+)", symbol.name) for symbol in cubin.symbols)
    numbers = {cubin.target(each[0]).encode(): int(each[1]) for each in exports if each}

    def run(device, name, shape, shared, start, size):
        arguments = ctypes.string_at(start, size)
        extents = [
            Extent("", 8 * place, word, nbytes, 1, False)
            for place, (word,) in enumerate(struct.iter_unpack("Q", arguments[: size // 8 * 8]))
            if (nbytes := libcuda.double_extent(device, c_size_t(word)))
        ]
        call = Call("", tuple(shape[:3]), tuple(shape[3:6]), shared, arguments, extents)
        try:
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                emulated.launch(numbers[name], call, Effects())
        except DeviceError:
            return False
        libcuda.double_print(printed.getvalue().encode())
        return True

    def find(name, size):
        size[0] = cubin.find(name.decode()).size
        return emulated.address(numbers[name])

    return RUN(run), FIND(find)
