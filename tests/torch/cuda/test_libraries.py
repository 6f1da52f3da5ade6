"""CUB, cooperative groups, 16-bit floats and inline PTX give the right answers, and no alarm."""

from pathlib import Path

import numpy as np
import pytest

import trepl
from trepl import cuda
from trepl.core.errors import DeviceError

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def module():
    return cuda.compile(Path(__file__).with_name("libraries.cu").read_text(encoding="utf-8"))


def gpu(values, dtype=np.int32):
    return trepl.from_numpy(np.array(values, dtype)).cuda()


def test_a_block_loads_sorts_and_stores_part_of_a_tile(module):
    values = np.random.default_rng(0).integers(-1000, 1000, 101)
    module.sort_some[1, 64](x := gpu(values), 101)
    assert x.tolist() == sorted(values)


def test_a_block_sums_and_scans_with_some_threads_unset(module):
    module.scan_and_sum[1, 96](x := gpu(range(70)), out := gpu([0]), 70)
    assert (out.item(), x.tolist()) == (sum(range(70)), np.cumsum(range(70)).tolist())


@pytest.mark.emulator
def test_a_race_inside_cub_is_put_at_the_users_lines(module):
    lines = r"race: .* shared array room .*\n.*int first = .*\n.*int second = "
    with pytest.raises(DeviceError, match=lines):
        module.two_sums[1, 96](gpu(range(96)), gpu([0]))


def test_a_warp_sums_and_scans(module):
    module.in_warps[1, 32](x := gpu(range(1, 33)), out := gpu([0]))
    assert (out.item(), x.tolist()) == (28, np.cumsum(range(32)).tolist())


def test_cooperative_groups_and_bfloat16(module):
    module.groups[(1, 2), 8](x := gpu(range(16)).bfloat16())
    assert x.tolist() == np.repeat([22, 39, 54, 71], 4).tolist()


def test_a_tile_of_several_warps(module):
    module.wide_tiles[1, 128](x := gpu(range(128)))
    assert x.tolist() == [sum(range(64))] * 64 + [sum(range(64, 128))] * 64


@pytest.mark.emulator
def test_a_grid_cannot_wait_for_itself(module):
    with pytest.raises(DeviceError, match=r"grid.sync\(\) needs a cooperative launch"):
        module.whole_grid[2, 32]()


def test_a_coalesced_group_shares_one_atomic(module):
    module.keep_odd[1, 70](gpu(range(70)), out := gpu([0] * 35), count := gpu([0]))
    assert (count.item(), sorted(out.tolist())) == (35, list(range(1, 70, 2)))


def test_pairs_of_halves(module):
    values = np.arange(64).reshape(32, 2) % 5
    x, sums, other = gpu(values, np.float16), gpu([0, 0], np.float16), gpu([1] * 32).bfloat16()
    module.halves[1, 32](x, sums, other)
    squares = values**2 + 1
    assert x.tolist() == squares[np.arange(32) ^ 1].tolist()
    assert sums.tolist() == squares.max(1).reshape(16, 2).sum(0).tolist()
    assert other.tolist() == (values[:, 0] + 1).tolist()


def test_inline_ptx(module):
    module.inline_ptx[1, 8](gpu(range(32), np.float32), out := gpu([0] * 8, np.float32))
    assert out.tolist() == [-3, -7, 11, 15, 19, 23, 27, 31]
