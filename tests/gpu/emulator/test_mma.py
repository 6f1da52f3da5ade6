"""`mma.sync` and the instructions that feed it, as inline PTX.

Where an element lies is written out here as in the "Matrix Fragments" sections of PTX's manual.
"""

from typing import NamedTuple

import numpy as np
import pytest

import trepl as torch
from trepl.gpu import nvrtc
from trepl.gpu.emulator import ptx
from trepl.gpu.emulator.library import Options, Region, Space
from trepl.gpu.emulator.module import Module, region_table

pytestmark = pytest.mark.slow

LANE = np.arange(32)[:, None]
GROUP, THREAD = LANE // 4, LANE % 4
BITS = {"b1": 1, "s4": 4, "u4": 4, "s8": 8, "u8": 8, "f16": 16, "bf16": 16, "f64": 64}
RANGES = {"b1": (0, 2), "s4": (-8, 8), "u4": (0, 16), "s8": (-128, 128), "u8": (0, 256)}
FLOATS = {"f16": torch.half, "bf16": torch.bfloat16, "f64": torch.double}
FLOATS |= {"f32": torch.float, "tf32": torch.float}


class Case(NamedTuple):
    m: int
    k: int
    a: str
    b: str
    sum: str
    suffix: str = ""

    def __str__(self):
        types = f"{self.sum}.{self.a}.{self.b}.{self.sum}"
        return f"mma.sync.aligned.m{self.m}n8k{self.k}.row.col.{types}{self.suffix}"

    def places(self):
        """The rows and the columns of A's, B's and C's elements, by lane."""
        run = max(32 // BITS.get(self.a, 32), 1)
        i = np.arange(self.m * self.k // 32)
        half, later = (i // run % 2, i // run // 2) if self.m == 16 else (0, 0)
        a = GROUP + 8 * half, THREAD * run + i % run + 4 * run * later
        i = np.arange(self.k // 4)
        b = THREAD * run + i % run + 4 * run * (i // run), GROUP
        i = np.arange(self.m // 4)
        return a, b, (GROUP + 8 * (i // 2), THREAD * 2 + i % 2)

    def kernel(self, name):
        sizes = (self.m * self.k, self.k * 8, self.m * 8)
        bits = [BITS.get(each, 32) for each in (self.a, self.b, self.sum)]
        counts = [
            size * each // 32 // max(each, 32) for size, each in zip(sizes, bits, strict=True)
        ]
        return asm_kernel(name, str(self), counts, self.sum)


def asm_kernel(name, instruction, counts, sums):
    """It runs the instruction on each lane's row of a, b and c, and leaves the result in c."""
    numbers = iter(range(32))
    c, a, b = (",".join(f"%{next(numbers)}" for _ in range(counts[i])) for i in (2, 0, 1))
    factor, letter = ("double", "d") if sums == "f64" else ("int", "r")
    total, sum_letter = ("float", "f") if sums == "f32" else (factor, letter)

    def operands(constraint, array, count):
        return ", ".join(
            f'"{constraint}"((({total if array == "c" else factor}*){array})'
            f"[threadIdx.x * {count} + {i}])"
            for i in range(count)
        )

    return f"""__global__ void {name}(const void* a, const void* b, void* c) {{
      asm("{instruction} {{{c}}}, {{{a}}}, {{{b}}}, {{{c}}};"
          : {operands("+" + sum_letter, "c", counts[2])}
          : {operands(letter, "a", counts[0])}, {operands(letter, "b", counts[1])});
    }}"""


CASES = [
    *(Case(16, k, "f16", "f16", total) for k in (8, 16) for total in ("f16", "f32")),
    *(Case(16, k, "bf16", "bf16", "f32") for k in (8, 16)),
    *(Case(16, k, "tf32", "tf32", "f32") for k in (4, 8)),
    Case(8, 4, "f64", "f64", "f64"),
    Case(8, 16, "s8", "s8", "s32"),
    Case(16, 16, "u8", "s8", "s32"),
    Case(16, 32, "s8", "u8", "s32"),
    Case(8, 32, "u4", "u4", "s32"),
    Case(16, 32, "s4", "s4", "s32"),
    Case(16, 64, "s4", "u4", "s32"),
    Case(8, 128, "b1", "b1", "s32", ".xor.popc"),
    Case(16, 128, "b1", "b1", "s32", ".and.popc"),
    Case(16, 256, "b1", "b1", "s32", ".xor.popc"),
]
QUAD_PAIRS = [("row", "col", "f32"), ("col", "row", "f16")]

# Lane l names row l of the tile, counted from the end.
MOVES = r"""
__global__ void load(const short* x, int* out, int pitch, bool waits) {
  __shared__ __align__(16) short tile[32 * 8];
  for (int i = threadIdx.x; i < 256; i += blockDim.x) tile[i] = x[i];
  if (waits) __syncthreads();
  unsigned row = __cvta_generic_to_shared(tile + (31 - threadIdx.x % 32) * pitch);
  int* r = out + threadIdx.x * 8;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(row));
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0,%1}, [%2];"
               : "=r"(r[4]), "=r"(r[5]) : "r"(row));
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.b16 {%0}, [%1];"
               : "=r"(r[6]) : "l"(tile + threadIdx.x % 32 * 8));
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(r[7]) : "r"(r[6]));
}
"""


@pytest.fixture(scope="module")
def module():
    if torch.cuda.get_device_capability() < (8, 0):
        pytest.skip("this test needs compute capability 8.0")
    kernels = [case.kernel(f"case_{number}") for number, case in enumerate(CASES)]
    for a, b, total in QUAD_PAIRS:
        instruction = f"mma.sync.aligned.m8n8k4.{a}.{b}.{total}.f16.f16.{total}"
        kernels.append(asm_kernel(a, instruction, [2, 2, 8 if total == "f32" else 4], total))
    return torch.cuda.compile("\n".join([MOVES, *kernels]))


def registers(elements, kind):
    elements = np.ascontiguousarray(elements)
    if kind in FLOATS:
        return torch.from_numpy(elements).to(FLOATS[kind]).cuda()
    bits = BITS.get(kind, 32)
    runs = (elements & (1 << bits) - 1).reshape(32, -1, 32 // bits)
    return torch.from_numpy((runs << np.arange(0, 32, bits)).sum(2).astype(np.int32)).cuda()


@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_product(module, case):
    rng = np.random.default_rng(0)
    a = rng.integers(*RANGES.get(case.a, (-9, 9)), (case.m, case.k))
    b = rng.integers(*RANGES.get(case.b, (-9, 9)), (case.k, 8))
    c = rng.integers(-9, 9, (case.m, 8))
    in_a, in_b, in_c = case.places()
    sums = registers(c[in_c], case.sum)
    kernel = getattr(module, f"case_{CASES.index(case)}")
    kernel[1, 32](registers(a[in_a], case.a), registers(b[in_b], case.b), sums)
    expected = c + ((a[:, :, None] ^ b).sum(1) if "xor" in case.suffix else a @ b)
    assert sums.tolist() == expected[in_c].tolist()


@pytest.mark.parametrize(("order", "_", "total"), QUAD_PAIRS)
def test_four_products_of_eight_lanes_each(module, order, _, total):
    rng = np.random.default_rng(0)
    a, b, c = (rng.integers(-9, 9, (4, *shape)) for shape in [(8, 4), (4, 8), (8, 8)])
    which, upper, i, j = GROUP % 4, 4 * (LANE >= 16), np.arange(4), np.arange(8)
    if order == "row":
        left, right = a[which, THREAD + upper, i], b[which, i, THREAD + upper]
        in_c = which, (LANE & 1) + (j & 2) + upper, (j & 4) + (LANE & 2) + (j & 1)
    else:
        left, right = a[which, i + upper, THREAD], b[which, THREAD, i + upper]
        in_c = which, THREAD + upper, j
    sums = registers(c[in_c], total)
    getattr(module, order)[1, 32](registers(left, "f16"), registers(right, "f16"), sums)
    assert sums.tolist() == (a @ b + c)[in_c].tolist()


def load(module, threads=32, pitch=8, waits=True):
    out = torch.empty(threads, 8, dtype=torch.int32).cuda()
    module.load[1, threads](torch.arange(256, dtype=torch.int16).cuda(), out, pitch, waits)
    return out.cpu().numpy().view(np.int16).reshape(-1, 32, 8, 2)


def test_ldmatrix_and_movmatrix(module):
    rows = np.arange(256).reshape(32, 8)
    named = rows[::-1].reshape(4, 8, 8)
    matrices = [*named, named[0].T, named[1].T, rows[:8], rows[:8].T]
    expected = np.stack([matrix[GROUP, THREAD * 2 + np.arange(2)] for matrix in matrices], axis=1)
    np.testing.assert_array_equal(load(module, threads=64), [expected] * 2)


@pytest.mark.emulator
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pitch": 16}, r"out-of-bounds load .* of shared array tile"),
        ({"pitch": 4}, r"misaligned"),
        ({"threads": 64, "waits": False}, r"race.* tile"),
        ({"threads": 16}, r"all 32 threads"),
    ],
)
def test_ldmatrix_is_checked(module, change, message):
    with pytest.raises(torch.DeviceError, match=message):
        load(module, **change)


@pytest.mark.emulator
def test_stmatrix_in_ptx_for_a_newer_card():
    source = r"""extern "C" __global__ void store(int* out) {
      __shared__ int4 rows[16];
      unsigned t = threadIdx.x, row = __cvta_generic_to_shared(rows + 15 - t % 16);
      unsigned pair = 2 * t * 0x10001 + 0x10000;
      asm volatile("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0], {%1,%2};"
                   :: "r"(row), "r"(pair), "r"(pair + 64 * 0x10001) : "memory");
      if (t < 16) ((int4*)out)[t] = rows[t];
    }"""
    kernel = Module(ptx.parse(nvrtc.require().compile(source, "compute_90").ptx)).kernel("store")
    out = np.zeros((16, 8), np.int16)
    at = out.ctypes.data
    memory = region_table([Region(at, out.nbytes, at, space=Space.GLOBAL, is_writable=True)])
    kernel.launch((1, 1, 1), (32, 1, 1), at.to_bytes(8, "little"), Options(memory=memory))
    transposed = np.arange(128).reshape(2, 8, 8).transpose(0, 2, 1)
    np.testing.assert_array_equal(out, transposed.reshape(16, 8)[::-1])
