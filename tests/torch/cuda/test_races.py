"""Races in global memory, which one thread at a time would hide, are errors; harmless ones pass."""

from contextlib import nullcontext
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import trepl
from trepl import cuda
from trepl.core.errors import DeviceError
from trepl.gpu.emulator.checks import shadows

pytestmark = [pytest.mark.slow, pytest.mark.emulator]
SOURCE = Path(__file__).with_name("racing.cu").read_text(encoding="utf-8")
ORDERING = Path(__file__).with_name("ordering.cu").read_text(encoding="utf-8")
IN_BLOCK = r"by thread \(\d+, 0, 0\) and \w+ by another with no __syncthreads"
ACROSS = r"by block \(\d, 0, 0\), thread \(\d+, 0, 0\) and \w+ by another that cannot wait"


@pytest.fixture(scope="module")
def module():
    return cuda.compile(SOURCE)


@pytest.fixture(scope="module")
def ordering():
    return cuda.compile(ORDERING)


def gpu(values):
    return trepl.tensor(np.array(values, np.int32)).cuda()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("histogram", f"element 1 of argument y is written {IN_BLOCK}"),
        ("byte_counts", f"element 0 of argument y is written {IN_BLOCK}"),
        ("block_sums", f"element 0 of argument y is written {ACROSS}"),
        ("cleared_sum", f"element 0 of argument y is written {IN_BLOCK}"),
        ("broadcast", f"element 0 of argument y is written {IN_BLOCK}"),
        ("shift", f"of argument x is read {IN_BLOCK}"),
        ("prefix_sum", f"of argument x is written {IN_BLOCK}"),
        ("halving", f"of argument x is read {IN_BLOCK}"),
        ("grid_barrier", f"of argument x is (read|written) {ACROSS}"),
        ("pairs", f"element 0 of argument y is written {IN_BLOCK}"),
        ("halves", f"element 0 of argument y is written {ACROSS}"),
        ("made_pairs", f"element 0 of argument y is written {IN_BLOCK}"),
        ("half_sum", f"element 0 of argument y is written {IN_BLOCK}"),
        ("variable", f"element 0 of variable counter is written {IN_BLOCK}"),
        ("any_winner", f"element 0 of argument y is written {IN_BLOCK}"),
        ("last_block", f"element 2 of argument y is written {ACROSS}"),
    ],
)
def test_a_race_is_named_and_its_cure_passes(module, name, message):
    launch = getattr(module, name)[3, 128]
    with pytest.raises(DeviceError, match=f"^{name}: global-memory race: .*{message}") as caught:
        launch(gpu(range(1, 385)), gpu([0] * 384), True)
    assert "first, line" in str(caught.value) and "volatile" in str(caught.value)
    launch(gpu(range(1, 385)), gpu([0] * 384), False)


def test_the_rival_block_is_named_in_three_dimensions(module):
    with pytest.raises(DeviceError, match=r"by block \(0, 0, 0\), .* in block \(0, 1, 0\)"):
        module.byte_counts[(2, 2, 2), 1](None, gpu([0]), False)


def test_launches_do_not_race_with_each_other(module):
    x, counts = gpu(range(256)), gpu([0] * 7)
    for _ in range(2):
        module.histogram[1, 7](x, counts, True)
        x += 1
    assert counts.tolist() == [2] * 7


def has_race(script, waits, is_global):
    """By the definition, on every pair of accesses. Blocks have 64 threads."""
    accesses = [(*place, *script[tuple(place)]) for place in np.argwhere(script[..., 0])]
    for (start, one, first, here), (end, other, then, there) in combinations(accesses, 2):
        if one == other or here != there or first == then == 1:
            continue
        if one // 64 != other // 64:
            if is_global:
                return True
        elif max(waits[start:end], default=0) < (1 if one // 32 == other // 32 else 2):
            return True
    return False


@pytest.mark.parametrize("is_global", [False, True], ids=["shared", "global"])
def test_random_accesses_race_just_when_the_definition_says(module, is_global):
    generator, races = np.random.default_rng(0), 0
    threads = [0, 1, 2, 32, 33, 64, 65] if is_global else [0, 1, 2, 32, 33, 34, 64]
    for _ in range(300):
        script, waits = np.zeros((5, 128, 2), int), generator.integers(0, 3, 5)
        for _ in range(generator.integers(2, 7)):
            step = generator.choice([1, 1, 2]), generator.integers(2)
            script[generator.integers(5), generator.choice(threads)] = step
        racy = has_race(script, waits, is_global)
        races += racy
        with pytest.raises(DeviceError, match="race") if racy else nullcontext():
            cells = gpu([-1] * 8) if is_global else None
            module.scripted[2, 64](gpu(script), gpu(waits), 5, cells)
    assert 50 < races < 250


def test_marks_may_be_read_as_they_are_set(module):
    levels, wanted = gpu([0] + [-1] * 63), {0: 0}
    for level in range(12):
        module.search[2, 32](levels, gpu([0]), level)
        for node in [node for node in wanted if wanted[node] == level]:
            wanted = dict.fromkeys([(node + 1) % 64, 2 * node % 64], level + 1) | wanted
    assert levels.tolist() == [wanted[node] for node in range(64)]
    module.contains[2, 32](gpu(range(64)), found := gpu([0]), 7)
    assert found.item() == 1


def test_a_store_that_changes_nothing_is_no_race(module):
    wanted = np.random.default_rng(0).integers(1, 99, (12, 12)) * (1 - np.eye(12, dtype=int))
    lengths = gpu(wanted)
    for k in range(12):
        module.shortest_paths[12, 12](lengths, k)
        wanted = np.minimum(wanted, wanted[:, [k]] + wanted[[k]])
    assert lengths.tolist() == wanted.tolist()


def test_atomics_may_be_looked_at_and_may_make_a_lock(module):
    x, most, total = gpu(range(256)), gpu([0]), gpu([0])
    module.largest[4, 64](x, most)
    module.locked_sum[4, 64](x, gpu([0]), total)
    assert (most.item(), total.item()) == (255, 64 + 128 + 192)


TOTAL = 192 * 193 // 2


@pytest.mark.parametrize(
    ("name", "place", "lines", "answer"),
    [
        ("lock_for_each_thread", "argument y", ["*y += x[I]"] * 2, TOTAL),
        ("two_locks", "argument y", ["*y += x[I]"] * 2, 1 + 65 + 129),
        ("fence_for_the_block", "argument y", ["*y += x[I]"] * 2, 1 + 65 + 129),
        ("ticket_lock", "argument y", ["*y += x[I]"] * 2, sum(range(1, 193, 32))),
        ("chained_blocks", "argument y", ["*y += y[100 + b]", "if (wrong)"], 65 + 129),
        ("fence_then_barrier", "argument x", ["x[I] *= 2", "atomicAdd(y, x[i])"], 2 * TOTAL),
        ("grid_barrier", "argument x", ["x[I] *= 2", "x[N - 1 - I]"], 2 * TOTAL),
        ("acquire_and_release", "argument y", ["*y = y[2]", "y[2] = 42"], 42),
        ("shared_flag", "shared array message", ["atomicAdd(y, m", "message = x"], 38 + 102 + 166),
        ("ping_pong", "shared array ball", ["ball++"] * 2, 30),
        ("named_barrier", "shared array cells", ["cells[T])", "if (wrong)"], 10800),
        ("warp_synchronous", "shared array cells", ["sums[T + by]", "sums[T] = sum"], TOTAL),
        ("half_warps", "shared array cells", ["cells[T] = x[I]", "cells[T ^"], TOTAL),
        ("reused_tile", "shared array tile", ["tile[T] = x", "tile[63 - T]"], TOTAL),
        ("early_total", "argument y", ["atomicAdd(y, x[I])", "/ *y"], TOTAL),
        ("early_maximum", "shared array most", ["atomicMax", "(y, most)"], 64 + 128 + 192),
        ("atomics_for_the_block", "argument y", ["if (wrong) atomicAdd_block"] * 2, TOTAL),
        ("mixed_widths", "element 7 of argument y", ["make_int4", "(char*)y"], 9),
        ("one_warp_counts", "argument y", ["*y += 1"] * 2, 1),
        ("read_of_a_flag", "element 1 of argument y", ["seen = y[1]", "y[1] = 1"], 0),
        ("claimed_twice", "element 1 of argument y", ["!y[1] &&"] * 2, 1),
        ("next_level", "argument y", ["level = y[I]", "y[I + 64] = level"], 0),
        ("shared_search", "shared array is_found", ["!is_found"] * 2, 3),
        ("read_by_the_last", "argument y", ["atomicAdd(y, x[I])", "y[1] = *y"], TOTAL),
        ("last_ticket", "element 1 of argument y", ["y[1] = 0"] * 2, 7),
        ("relaxation", "argument x", ["x[I / 4]", "atomicMin"], 0),
        ("plain_unlock", "element 1 of argument y", ["y[1] = 0", "atomicCAS"], 1 + 65 + 129),
        ("volatile_message", "shared array message", ["atomicAdd", "if (wrong)"], 15),
        ("same_value_then_read", "shared array scale", ["scale = 3", "(y, scale)"], 576),
    ],
)
def test_threads_may_signal_if_they_do_it_properly(ordering, name, place, lines, answer):
    launch = getattr(ordering, name)[3, 64]
    with pytest.raises(DeviceError, match=f"^{name}: .*race: .*{place} is") as caught:
        launch(gpu(range(1, 193)), gpu([0] * 192), True)
    quoted = str(caught.value).splitlines()[1:3]
    assert any(lines[0] in a and lines[1] in b for a, b in (quoted, quoted[::-1]))
    launch(gpu(range(1, 193)), y := gpu([0] * 192), False)
    assert y[0].item() == answer


def test_views_that_overlap_race_with_each_other(module):
    x = gpu(range(130))
    with pytest.raises(DeviceError, match="race"):
        module.shift[1, 128](x[1:], x, False)
    module.shift[1, 128](x, x[1:], False)  # Each thread stores what it has loaded.


def test_with_little_memory_only_distant_accesses_are_forgotten(module, monkeypatch):
    x, y = gpu(range(1 << 14)), gpu([0] * (1 << 14))
    monkeypatch.setattr(shadows, "_max_cell_bytes", lambda: 100_000)
    with pytest.raises(DeviceError, match="race"):
        module.shift[64, 256](x, y, True)
    module.grid_barrier[64, 256](x, y, False)
    assert y.tolist() == [2 * (i ^ 63) for i in range(1 << 14)]
