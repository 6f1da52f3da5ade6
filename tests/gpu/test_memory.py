import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from trepl.core.errors import OutOfMemoryError
from trepl.gpu.emulator import Emulator, Settings
from trepl.gpu.memory import Memory, block_size

MIB = 2**20


class Unchecked(Emulator):
    """Like a card, it need not know of loans, so the extension's cache serves it."""

    set_in_use = None


@pytest.fixture(params=[Emulator, Unchecked])
def driver(request):
    return request.param(Settings(), capacity=4 * MIB)


@pytest.fixture
def memory(driver):
    return Memory(driver, "cuda:0")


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


def test_frees_no_block_that_was_dropped_during_the_wait(memory, driver):
    busy = [memory.allocate(MIB)]
    memory.allocate(1)
    driver.synchronize = busy.clear
    memory.empty_cache()
    assert figures(memory)[:2] == (0, MIB)


def test_an_interrupted_wait_keeps_the_cache(memory, driver):
    def interrupt():
        raise KeyboardInterrupt

    address = memory.allocate(MIB).address
    driver.synchronize = interrupt
    with pytest.raises(KeyboardInterrupt):
        memory.empty_cache()
    assert (memory.allocate(MIB).address, memory.reserved) == (address, MIB)


def test_a_buffer_may_be_dropped_by_an_exception(memory):
    with pytest.raises(ZeroDivisionError):
        print(memory.allocate(1), 1 / 0)
    assert figures(memory) == (0, 512, 512, 512)


def test_threads_never_share_a_block(memory, driver):
    owners = {}

    def work(thread):
        for step in range(2000):
            buffer = memory.allocate(step % 3 * 512 + 1)
            assert owners.setdefault(buffer.address, thread) == thread
            if step % 50 == thread:
                memory.empty_cache()
            del owners[buffer.address]

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(4)))
    finally:
        sys.setswitchinterval(interval)
    memory.empty_cache()
    assert (*figures(memory)[:2], driver.memory_info()[0]) == (0, 0, 4 * MIB)


@pytest.mark.parametrize("nbytes", [2**44, 2**64 + 512])
def test_refuses_an_absurd_size(gpu, memory, nbytes):
    for each in (gpu.memory, memory):
        with pytest.raises(OutOfMemoryError, match="TiB needed"):
            each.allocate(nbytes)
