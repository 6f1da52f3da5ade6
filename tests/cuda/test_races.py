"""Races in global memory, which one thread at a time would hide, are errors; harmless ones pass."""

from pathlib import Path

import numpy as np
import pytest

import trepl
from tests.gpu.harness import ON_CARD
from trepl import cuda
from trepl.core.errors import DeviceError

pytestmark = [pytest.mark.slow, pytest.mark.skipif(ON_CARD, reason="a card does not tell")]
SOURCE = Path(__file__).with_name("racing.cu").read_text(encoding="utf-8")
IN_BLOCK = r"by thread \(\d+, 0, 0\) and \w+ by another with no __syncthreads"
ACROSS = r"by block \(\d, 0, 0\), thread \(\d+, 0, 0\) and \w+ by another that cannot wait"


@pytest.fixture(scope="module")
def module():
    return cuda.compile(SOURCE)


def gpu(values):
    return trepl.tensor(np.array(values, np.int32)).cuda()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("histogram", f"element 1 of argument y is written {IN_BLOCK}"),
        ("byte_counts", f"element 0 of argument y is written {IN_BLOCK}"),
        ("block_sums", f"element 0 of argument y is written {ACROSS}"),
        ("cleared_sum", f"element 0 of argument y is written {IN_BLOCK}"),
        ("shift", f"of argument x is read {IN_BLOCK}"),
        ("prefix_sum", f"of argument x is written {IN_BLOCK}"),
        ("halving", f"of argument x is read {IN_BLOCK}"),
        ("grid_barrier", f"of argument x is (read|written) {ACROSS}"),
        ("pairs", f"element 0 of argument y is written {IN_BLOCK}"),
        ("halves", f"element 0 of argument y is written {ACROSS}"),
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


def test_marks_may_be_read_as_they_are_set(module):
    levels, wanted = gpu([0] + [-1] * 63), {0: 0}
    for level in range(12):
        module.search[2, 32](levels, gpu([0]), level)
        for node in [node for node in wanted if wanted[node] == level]:
            wanted = dict.fromkeys([(node + 1) % 64, 2 * node % 64], level + 1) | wanted
    assert levels.tolist() == [wanted[node] for node in range(64)]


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
