"""A result that depends on something unset is an error. Merely reading such a thing is none."""

import re
from pathlib import Path

import pytest

import trepl
from trepl import cuda
from trepl.core.errors import DeviceError

pytestmark = [pytest.mark.slow, pytest.mark.emulator]
SOURCE = Path(__file__).with_name("unset.cu").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def module():
    return cuda.compile(SOURCE)


@pytest.mark.parametrize(
    ("name", "cause", "thread", "quoted", "value"),
    [
        ("accumulate", "element 0 of argument empty", 0, "empty[T] += x[T]", 1),
        ("atomic_sum", "element 0 of argument empty", 0, "atomicAdd(empty", 2080),
        ("half_filled", "element 63 of argument empty", 0, "*out += empty[i]", 2080),
        ("halves", "of argument empty", 0, "*out = ((half*)empty)[5]", 2),
        ("tree_max", "element 50 of shared array best", 18, "best[T + half] > best[T]", 50),
        ("tree_min", "element 50 of shared array least", 18, "min(least[T]", -50),
        ("masked_by_zero", "element 10 of shared array tile", 10, "value = tile[T]", 55),
        ("padded_tile", "element 45 of shared array tile", 40, "sum += tile[row][i]", 820),
        ("dynamic", "element 3 of the extern __shared__ memory", 0, "cells[2 + wrong]", 7),
        ("second_block", "element 0 of shared array kept", 0, "atomicAdd(out, kept)", 6),
        ("flag", "element 0 of shared array found", 0, "found ? 1 : 2", 2),
        ("as_index", "element 0 of shared array chosen", 0, "x[chosen]", 5),
        ("as_bound", "element 0 of shared array count", 0, "i < count", 10),
        ("as_divisor", "element 0 of shared array count", 0, "64 / count", 16),
        ("printed", "element 0 of shared array note", 0, "printf", 0),
        ("local_array", "element 3 of array sums", 3, "sums[T % 4] += x[T]", 2080),
        ("by_address", "variable value", 0, "*out = value", 6),
        ("second_call", "element 1 of array pair", 0, "return pair[1]", 12),
        ("last_half", "element 3 of argument empty", 0, "[6 + wrong]", 2),
        ("early_read", "element 9 of shared array tile", 0, "*out = tile[9]", 10),
        ("scalar", "variable total", 0, "total += x[i]", 10),
        ("folded", "variable total", 0, "total", 2),
        ("guarded_scalar", "variable value", 10, "2 * value", 110),
        ("broadcast_scalar", "variable value", 1, "__shfl_sync", 1),
        ("returned_lanes", "a shuffle from lane 20", 4, "__shfl_down_sync", 210),
        ("masked_lanes", "a shuffle from lane 16", 0, "__shfl_down_sync", 136),
        ("bit_fields", "variable bits", 0, "bits.low = 3", 3),
        ("vector_tail", "element 6 of argument empty", 0, "last = ", 11),
    ],
)
def test_the_cause_is_named_and_its_cure_passes(module, name, cause, thread, quoted, value):
    x, out = trepl.arange(1.0, 65).cuda(), trepl.zeros(1).cuda()
    launch = getattr(module, name)[1 + (name == "second_block"), 64, 16]
    pattern = rf"^{name}: .* depends on .*{cause}, .* thread \({thread}, 0, 0\)\n.*"
    with pytest.raises(DeviceError, match=pattern + re.escape(quoted)):
        launch(x, trepl.empty(64, device="cuda"), out, True)
    launch(x, trepl.empty(64, device="cuda"), out, False)
    assert out.item() == value


def test_a_structs_padding_is_no_result_but_its_members_are(module):
    out = trepl.empty(8, 3, dtype=trepl.float64, device="cuda")
    with pytest.raises(DeviceError, match="argument out depends on variable made"):
        module.structs[1, 4](out, True)
    module.structs[1, 4](out, False)
    assert out[:, 1].tolist() == [3, 2, 1, 0] * 2


def test_memory_is_unset_again_when_it_is_reused_and_set_by_any_write(module):
    x, out = trepl.ones(64).cuda(), trepl.zeros(1).cuda()
    address = trepl.ones(64).cuda().data_ptr()
    reused = trepl.empty(64, device="cuda")
    assert reused.data_ptr() == address
    reused[:40] = 1
    with pytest.raises(DeviceError, match=r"argument empty depends on element 40 of argument"):
        module.accumulate[1, 64](x, reused, out, True)
    reused[40:].copy_(trepl.ones(24))
    module.accumulate[1, 64](x, reused, out, True)
    assert reused.tolist() == [2] * 64
