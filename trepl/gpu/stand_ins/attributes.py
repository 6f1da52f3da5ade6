"""What the emulated GPU says of itself. The keys are CUdevice_attribute's numbers."""

from trepl.gpu.emulator.library import CAPABILITY
from trepl.gpu.emulator.module import MAX_STATIC_SHARED_BYTES
from trepl.gpu.profiling.occupancy import MULTIPROCESSORS

MULTIPROCESSOR = MULTIPROCESSORS[CAPABILITY]
PROCESSORS, MAJOR, MINOR = 16, 75, 76

MOST_SHARED_BYTES = MULTIPROCESSOR.shared_kib * 1024 - MULTIPROCESSOR.reserved_shared

_ALIGNMENT = 512
_PCI_DEVICE = 34
# Any other is 0, which says that the feature is missing.
_ATTRIBUTES = {
    1: 1024,  # Threads in a block.
    2: 1024,
    3: 1024,
    4: 64,  # A block's sizes.
    5: 2**31 - 1,
    6: 65535,
    7: 65535,  # A grid's.
    8: MAX_STATIC_SHARED_BYTES,
    9: 65536,  # Constant memory.
    10: 32,  # Threads in a warp.
    11: 2**31 - 1,  # The longest pitch.
    12: 65536,
    82: 65536,  # Registers of a block, and of a multiprocessor.
    13: 1_000_000,
    36: 1_000_000,
    37: 64,  # Clocks and the bus, which programs divide by.
    14: _ALIGNMENT,
    15: 1,
    31: 1,
    40: 2,  # Copies and kernels may be asked to overlap.
    PROCESSORS: 2,  # Programs size their work by it, so it is small.
    19: 1,
    41: 1,
    99: 1,  # Mapped, unified and registered memory.
    38: 1 << 20,  # The L2 cache.
    39: 32 * MULTIPROCESSOR.max_warps,
    MAJOR: CAPABILITY[0],
    MINOR: CAPABILITY[1],
    81: MULTIPROCESSOR.shared_kib * 1024,
    83: 1,
    89: 1,  # Managed memory, which the host may use while a kernel runs.
    95: 1,  # Cooperative launches.
    97: MOST_SHARED_BYTES,
    106: MULTIPROCESSOR.max_blocks,
    111: MULTIPROCESSOR.reserved_shared,
    115: 1,  # cudaMallocAsync.
}


def of_device(attribute: int, device: int) -> int:
    return device if attribute == _PCI_DEVICE else _ATTRIBUTES.get(attribute, 0)


def pitch_for(width: int) -> int:
    return width + -width % _ALIGNMENT
