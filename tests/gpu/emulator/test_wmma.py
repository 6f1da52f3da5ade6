"""`nvcuda::wmma`, against NumPy. The elements are small integers, so every sum is exact."""

from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import trepl as torch

pytestmark = pytest.mark.slow

STORED = {
    "half": torch.float16,
    "bf16": torch.bfloat16,
    "tf32": torch.float32,
    "float": torch.float32,
    "double": torch.float64,
    "int": torch.int32,
    "signed char": torch.int8,
    "unsigned char": torch.uint8,
}
RANGES = {"signed char": (-128, 128), "unsigned char": (0, 256), "s4": (-8, 8), "u4": (0, 16)}
RANGES["b1"] = (0, 2)


class Case(NamedTuple):
    m: int
    n: int
    k: int
    element: str
    sum: str
    order_a: str = "row_major"
    order_b: str = "col_major"

    def __str__(self):
        return ", ".join(map(str, self))


SHAPES = [(16, 16, 16), (32, 8, 16), (8, 32, 16)]
TYPES = [("half", "half"), ("half", "float"), ("bf16", "float"), ("signed char", "int")]
KINDS = [
    *((*shape, *types) for shape, types in product(SHAPES, TYPES)),
    (16, 16, 16, "unsigned char", "int"),
    (16, 16, 8, "tf32", "float"),
    (8, 8, 4, "double", "double"),
]
CASES = [
    *(Case(*kind) for kind in KINDS),
    *(Case(*kind, "col_major", "row_major") for kind in KINDS),
    Case(8, 8, 32, "s4", "int"),
    Case(8, 8, 32, "u4", "int"),
    Case(8, 8, 128, "b1", "int"),
]


@pytest.fixture(scope="module")
def module():
    if torch.cuda.get_device_capability() < (8, 0):
        pytest.skip("this test needs compute capability 8.0")
    kernels = (
        f"__global__ void case_{number}(const void* a, const void* b, const void* c, void* d,"
        f" bool by_rows) {{ product<{case}>(a, b, c, d, by_rows); }}"
        for number, case in enumerate(CASES)
    )
    return torch.cuda.compile(Path(__file__).with_name("wmma.cu").read_text() + "\n".join(kernels))


def stored(matrix, element, by_rows=True):
    matrix = np.ascontiguousarray(matrix if by_rows else matrix.T)
    if element == "b1":
        return torch.from_numpy(np.packbits(matrix, axis=1, bitorder="little")).cuda()
    if element in ("s4", "u4"):
        return stored(matrix[:, ::2] & 15 | (matrix[:, 1::2] & 15) << 4, "unsigned char")
    return torch.from_numpy(matrix).to(STORED[element]).cuda()


@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_product(module, case):
    a, b, c = np.random.default_rng(0).integers(*RANGES.get(case.element, (-9, 9)), (3, 128, 128))
    left, right = a[: case.m, : case.k], b[: case.k, : case.n]
    sums = (left[:, :, None] ^ right).sum(1) if case.element == "b1" else left @ right
    expected = np.zeros((128, 128))
    expected[: case.m, : case.n] = sums + c[: case.m, : case.n]
    for by_rows in (True, False):
        d = torch.zeros(128, 128, dtype=STORED[case.sum]).cuda()
        getattr(module, f"case_{CASES.index(case)}")[1, 32](
            stored(a, case.element, case.order_a == "row_major"),
            stored(b, case.element, case.order_b == "row_major"),
            stored(c, case.sum, by_rows),
            d,
            by_rows,
        )
        np.testing.assert_array_equal(d.cpu().numpy(), expected if by_rows else expected.T)


def test_tf32_drops_the_low_bits(module):
    a, b = torch.full((128, 128), 1 + 2**-10 + 2**-11 + 2**-12).cuda(), torch.eye(128).cuda()
    c, d = torch.zeros(2, 128, 128).cuda()
    getattr(module, f"case_{CASES.index(Case(16, 16, 8, 'tf32', 'float'))}")[1, 32](
        a, b, c, d, True
    )
    assert d[0, 0].item() == 1 + 2**-10


def test_integer_sums_wrap_or_saturate(module):
    out = torch.empty(2, 256, dtype=torch.int32).cuda()
    module.saturate[1, 32](torch.ones(256, dtype=torch.int8).cuda(), 2**31 - 6, out)
    assert out.tolist() == [[-(2**31) + 10] * 256, [2**31 - 1] * 256]


def test_each_lane_holds_the_elements_that_it_does_on_a_card(module):
    x, out = torch.arange(256.0).cuda(), torch.empty(32 * 40).cuda()
    module.elements[1, 32](x.half(), x, out)
    a, b, c = (part.view(32, -1).cpu().numpy() for part in out.split([512, 512, 256]))
    group, pair = np.arange(32)[:, None] // 4, np.arange(32)[:, None] % 4 * 2
    down, across = np.array([0, 0, 8, 8, 0, 0, 8, 8]), np.array([0, 1, 0, 1, 8, 9, 8, 9])
    np.testing.assert_array_equal(c, (group + down) * 16 + pair + across)
    np.testing.assert_array_equal(a, np.tile(c, 2))
    down, across = np.array([0, 1, 8, 9, 0, 1, 8, 9]), np.array([0, 0, 0, 0, 8, 8, 8, 8])
    np.testing.assert_array_equal(b, np.tile((pair + down) * 16 + group + across, 2))


def tile():
    return (torch.arange(256).view(16, 16) % 7 - 3).half().cuda()


def test_fragments_from_shared_memory_are_scaled_in_place(module):
    x, out = tile(), torch.empty(2, 16, 16).cuda()
    module.staged[1, 64](x, out, 24, True)
    assert out.tolist() == [(2 * x.cpu().float() @ x.cpu().float()).tolist()] * 2


@pytest.mark.emulator
@pytest.mark.parametrize(
    ("threads", "room", "stride", "waits", "message"),
    [
        (64, 511, 16, True, r"out-of-bounds store at elements 510 to 511 of argument out"),
        (64, 512, 16, False, r"race.* tile"),
        (64, 512, 20, True, r"misaligned"),
        (48, 512, 16, True, r"all 32 threads"),
    ],
)
def test_faults(module, threads, room, stride, waits, message):
    with pytest.raises(torch.DeviceError, match=message + r"(?s:.*)_matrix_sync"):
        module.staged[1, threads](tile(), torch.empty(room).cuda(), stride, waits)


# Each fragment is 4 requests for 8 rows of 16 bytes, and the banks have 8 places for such a row.
@pytest.mark.emulator
@pytest.mark.parametrize(("stride", "passes"), [(16, 2), (24, 1), (32, 4), (64, 8)])
def test_counts(module, stride, passes):
    x, out = tile(), torch.empty(256).cuda()
    with torch.debug.profile(quiet=True) as found:
        module.staged[1, 32](x, out, stride, True)
    [kernel] = found.kernels
    loads = [counts for line, counts in kernel.lines.items() if line and "load_m" in line.text]
    assert [counts.bank_conflicts for counts in loads] == [4 * (passes - 1)] * 2
    assert kernel.counts.flops == 2 * 16**3 + 256
    assert (kernel.counts.stores.requests, kernel.counts.stores.sectors) == (4, 32)
