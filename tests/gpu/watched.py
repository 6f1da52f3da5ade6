"""A pytest plugin that watches the library's kernels like a user's, so that a race is an error."""

import struct

from trepl.gpu.emulator import Emulator
from trepl.gpu.programs.probes import Unit
from trepl.gpu.programs.program import Call, Effects, Extent
from trepl.gpu.programs.source import Source


def load_watched(emulator, source, name):
    entry = f'extern "C" {{ TREPL_ENTRY(trepl_address_0, decltype(&{name}), &{name}) }}'
    # With the macro, core's types would choose inline PTX.
    program = emulator.load_program(Unit(Source(""), "#undef __CUDA_ARCH__", source, entry))

    def launch(grid, block, arguments):
        words = struct.unpack_from(f"{len(arguments) // 8}Q", arguments)
        extents = [
            Extent(f"at {8 * place}", 8 * place, word, start + size - word, 1, False)
            for place, word in enumerate(words)
            for start, size in emulator._sizes.items()
            if start <= word < start + size
        ]
        program.launch(0, Call(name, grid, block, 0, arguments, extents), Effects())

    return launch


def pytest_configure():
    Emulator.load = load_watched
