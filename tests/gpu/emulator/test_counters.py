"""Each count here follows from the hardware's rules, not from a run.

Global memory moves in aligned sectors of 32 bytes. Shared memory has 32 banks of 4-byte words.
"""

from pathlib import Path

import numpy as np
import pytest

import trepl as torch

pytestmark = [pytest.mark.slow, pytest.mark.emulator]

LANE = np.arange(32)


@pytest.fixture(scope="module")
def module():
    return torch.cuda.compile(Path(__file__).with_name("patterns.cu").read_text())


def zeros(count, dtype=torch.float32):
    return torch.zeros(count, dtype=dtype).cuda()


def profiled(launch, *arguments):
    with torch.debug.profile(quiet=True) as found:
        launch(*arguments)
    [kernel] = found.kernels
    return kernel


def at(kernel, text):
    [counts] = [counts for line, counts in kernel.lines.items() if line and text in line.text]
    return counts


# A matrix of 64 by 64 has 128 warps. A row of 32 floats is 4 sectors, and a column 32.
@pytest.mark.parametrize(
    ("padding", "sectors", "conflicts"),
    [(None, 4 + 32, 0), (0, 4 + 4, 31), (1, 4 + 4, 0), (2, 4 + 4, 1), (8, 4 + 4, 7)],
)
def test_transposes(module, padding, sectors, conflicts):
    kernel = module.naive if padding is None else module.tiled.instantiate(padding)
    x, out = torch.rand(64, 64).cuda(), zeros((64, 64))
    with torch.debug.profile(quiet=True) as found:
        kernel[(2, 2), (32, 32)](x, out, 64)
    [row] = found.operations
    assert (row.requests, row.sectors, row.bank_conflicts) == (256, 128 * sectors, 128 * conflicts)
    assert (row.loads, row.stores, row.bytes, row.occupancy) == (4096, 4096, 32768, 1)
    assert 0 < row.registers <= 32
    assert torch.equal(out, x.t())


@pytest.mark.parametrize("scatter", [False, True])
@pytest.mark.parametrize(
    ("width", "places", "sectors", "distinct_bytes"),
    [
        *((width, LANE, width, 32 * width) for width in (1, 2, 4, 8, 16)),
        *((4, LANE * stride, min(4 * stride, 32), 128) for stride in (2, 3, 4, 8, 33)),
        (4, LANE + 1, 5, 128),
        (4, LANE + 8, 4, 128),
        (4, LANE * 5 % 32, 4, 128),
        (4, LANE * 0, 1, 4),
        (4, LANE // 2, 2, 64),
        (16, LANE * 2, 32, 512),
        (4, np.where(LANE < 9, LANE, -1), 2, 36),
        (4, np.where(LANE % 8, -1, LANE), 4, 16),
    ],
)
def test_sectors(module, width, places, sectors, distinct_bytes, scatter):
    module.places.set(places)
    counts = profiled(module.global_access[1, 32], zeros(2048), zeros(2048), width, scatter).counts
    traffic, threads = counts.stores if scatter else counts.loads, sum(places >= 0)
    assert (traffic.requests, traffic.sectors, traffic.distinct_bytes) == (
        1,
        sectors,
        distinct_bytes,
    )
    assert (traffic.accesses, traffic.bytes) == (threads, threads * width)


def conflicts_of(module, width, places, scatter):
    module.places.set(places)
    return profiled(module.shared_access[1, 32], zeros(128), width, scatter).counts.bank_conflicts


@pytest.mark.parametrize("scatter", [False, True])
@pytest.mark.parametrize(
    ("width", "places", "conflicts"),
    [
        *((width, LANE, 0) for width in (1, 2, 4, 8, 16)),
        *((4, LANE * stride, np.gcd(stride, 32) - 1) for stride in (2, 3, 4, 6, 16, 32, 33, 64)),
        (4, LANE * 0, 0),  # A broadcast.
        (4, LANE % 2 * 32, 1),  # Two of them, from one bank.
        (4, LANE // 4 * 33, 0),
        (4, np.where(LANE < 5, LANE * 32, -1), 4),
        (1, LANE * 32, 7),  # 8 words apart: 8 lanes in each of 4 banks.
        (2, LANE * 4, 1),
        # Each half-warp has its own passes, and each quarter for 16 bytes.
        (8, LANE * 2, 2 * 1),
        (8, LANE * 16, 2 * 15),
        (8, LANE * 17, 0),
        (8, LANE % 16 + LANE // 16 * 64, 0),
        (16, LANE * 2, 4 * 1),
        (16, LANE * 8, 4 * 7),
        (16, LANE * 9, 0),
        (16, LANE * 0, 0),
        (16, np.where(LANE % 8 < 2, LANE * 8, -1) + np.where(LANE == 2, 2, 0), 4 * 1),
    ],
)
def test_bank_conflicts(module, width, places, conflicts, scatter):
    assert conflicts_of(module, width, places, scatter) == conflicts


@pytest.mark.parametrize(
    ("width", "places", "of_loads"),
    [(8, LANE // 16 * 16, 1), (16, LANE // 8 * 8, 2), (16, LANE // 8 * 8 + LANE % 2, 2)],
)
def test_wide_loads_in_pairs_go_together_and_so_can_conflict(module, width, places, of_loads):
    assert [conflicts_of(module, width, places, each) for each in (False, True)] == [of_loads, 0]


def test_a_view_that_starts_inside_a_sector(module):
    x = zeros(64)
    counts = profiled(module.saxpy[1, 32], 2, x[1:], zeros(32), 32).counts
    assert (counts.loads.sectors, counts.stores.sectors) == (5 + 4, 4)


def test_a_request_may_span_two_tensors(module):
    loads = profiled(module.either[1, 32], zeros(32), zeros(32), zeros(32)).counts.loads
    assert (loads.requests, loads.sectors, loads.distinct_bytes) == (1, 8, 128)


def test_a_guard_splits_only_the_warp_at_the_edge(module):
    counts = profiled(module.saxpy[3, 64], 2, zeros(100), zeros(100), 100).counts
    assert (counts.branches, counts.divergent_branches, counts.flops) == (6, 1, 200)
    assert (counts.traffic.requests, counts.traffic.sectors) == (3 * 4, 3 * 13)
    assert counts.traffic.bytes == 1200


def test_a_block_of_partial_warps(module):
    counts = profiled(module.saxpy[2, 8], 2, zeros(16), zeros(16), 16).counts
    assert (counts.stores.requests, counts.stores.sectors, counts.divergent_branches) == (2, 2, 0)
    assert counts.active_threads == 8 * counts.instructions


# The warps that add, in each of the 8 steps, make two loads and a store.
#   every other thread: 8, 8, 8, 8, 8, 4, 2, 1 warps, all of them split
#   strided:            4, 2, 1, 1, 1, 1, 1, 1 warps, with 2, 4, 8, 8, 8, 4, 2, 1 passes
#   sequential:         the same warps, of which the last five are split, with one pass each
@pytest.mark.parametrize(
    ("method", "warps", "divergent", "conflicts"),
    [(0, 47, 47, 0), (1, 12, 5, 4 * 1 + 2 * 3 + 3 * 7 + 3 + 1), (2, 12, 5, 0)],
)
def test_reductions(module, method, warps, divergent, conflicts):
    out = zeros(1)
    kernel = profiled(module.reduce[1, 256], torch.ones(256).cuda(), out, method)
    counts = at(kernel, "+=")
    assert (counts.shared_requests, counts.bank_conflicts) == (3 * warps, 3 * conflicts)
    assert kernel.counts.divergent_branches == divergent + 1  # And the test for thread 0.
    assert (kernel.counts.flops, out.item()) == (255, 256)


@pytest.mark.parametrize("bins", [1, 4, 32])
def test_atomics_on_one_word_take_turns(module, bins):
    counts = profiled(module.histogram[1, 32], zeros(32, torch.int32), bins).counts
    assert counts.bank_conflicts == 32 // bins - 1
    assert (counts.atomics.requests, counts.atomics.sectors, counts.traffic.requests) == (1, 4, 1)


def test_an_inlined_function_keeps_its_line_and_a_headers_takes_its_callers(module):
    kernel = profiled(module.calls[1, 32], zeros(256), zeros(32))
    assert at(kernel, "__ldg").traffic.sectors == 32
    assert at(kernel, "= fetch(").traffic.sectors == 4


def test_an_indexed_array_is_in_local_memory(module):
    kernel = profiled(module.indexed[1, 32], zeros(32), 3)
    assert kernel.configuration.resources.local_bytes == 256
    assert (kernel.counts.local_requests, kernel.counts.traffic.requests) == (65, 1)


def test_launch_bounds_force_spills(module):
    resources = profiled(module.spills[1, 1], zeros(64)).configuration.resources
    assert resources.registers == 65536 // 2048
    assert resources.spill_bytes >= 4 * (64 - 32)


def test_effects_happen_once(module, capsys):
    x = zeros(1, torch.int32)
    module.launches.set(10)
    profiled(module.effects[1, 1], x)
    assert (capsys.readouterr().out, x.item(), module.launches.get().item()) == ("1 11\n", 1, 11)


def test_a_profiled_kernel_is_still_checked(module):
    with pytest.raises(torch.DeviceError, match="out-of-bounds"):
        profiled(module.saxpy[1, 32], 2, zeros(31), zeros(32), 32)
    with pytest.raises(torch.DeviceError, match="race"):
        profiled(module.saxpy[1, 32], 2, (x := torch.ones(33).cuda())[1:], x, 32)
