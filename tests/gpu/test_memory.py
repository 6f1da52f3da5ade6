import pytest

from trepl.core.errors import OutOfMemoryError
from trepl.gpu.emulator import Emulator, Settings
from trepl.gpu.memory import Memory, block_size

MIB = 2**20


@pytest.fixture
def memory():
    return Memory(Emulator(Settings(), capacity=4 * MIB), "cuda:0")


def figures(memory):
    return memory.allocated, memory.reserved, memory.peak_allocated, memory.peak_reserved


def test_a_block_wastes_at_most_an_eighth():
    for nbytes in (1, 512, 513, 4097, MIB, MIB + 1, 3 * 2**40 + 1):
        assert nbytes <= block_size(nbytes) <= max(nbytes + 511, nbytes * 9 / 8)


def test_reuses_a_block_only_once_its_loan_has_ended(memory):
    first, second = memory.allocate(1000), memory.allocate(1000)
    address = first.address
    assert second.address != address
    del first
    assert memory.allocate(900).address == address


def test_keeps_its_figures(memory):
    small, large = memory.allocate(1), memory.allocate(MIB)
    assert memory.allocate(0).address == 0
    del large
    assert figures(memory) == (512, MIB + 512, MIB + 512, MIB + 512)
    memory.empty_cache()
    memory.reset_peaks()
    assert figures(memory) == (512, 512, 512, 512)
    del small
    assert figures(memory) == (0, 512, 512, 512)


def test_empties_the_cache_and_collects_cycles_before_it_gives_up(memory):
    memory.allocate(3 * MIB)
    cycle = [memory.allocate(2 * MIB)]
    cycle.append(cycle)
    del cycle
    kept = memory.allocate(3 * MIB)
    message = "out of memory on cuda:0: 2.0 MiB needed, 1.0 MiB free of 4.0 MiB, 3.0 MiB in tensors"
    with pytest.raises(OutOfMemoryError, match=message):
        memory.allocate(2 * MIB)
    assert memory.allocate(MIB).address != kept.address


@pytest.mark.parametrize("nbytes", [2**44, 2**64 + 512])
def test_refuses_an_absurd_size(gpu, nbytes):
    with pytest.raises(OutOfMemoryError, match="TiB needed"):
        gpu.memory.allocate(nbytes)
