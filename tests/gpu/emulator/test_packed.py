"""Dot products and other arithmetic on packed integers, and reductions across a warp."""

from itertools import product

import numpy as np
import pytest

import trepl as torch

pytestmark = pytest.mark.slow

A, B, C = np.random.default_rng(0).integers(0, 2**32, (3, 32), np.uint32)
A[:4], B[:4] = [0, 0x80808080, 0x7FFF7FFF, 0xFFFFFFFF], [0xFFFFFFFF, 0x80808080, 0x80008000, 1]
CASES = {}


def parts(words, sign, count):
    dtype = f"{'i' if sign == 's' else 'u'}{4 // count}"
    return words.view(dtype).reshape(32, count).astype(np.int64)


def asm(instruction):
    return f'asm("{instruction} %0, %1, %2, %3;" : "=r"(d) : "r"(a), "r"(b), "r"(c))'


for x, y in product("us", repeat=2):
    types, right = f"{x}32.{y}32", parts(B, y, 4)
    CASES[asm(f"dp4a.{types}")] = C + (parts(A, x, 4) * right).sum(1)
    CASES[asm(f"dp2a.lo.{types}")] = C + (parts(A, x, 2) * right[:, :2]).sum(1)
    CASES[asm(f"dp2a.hi.{types}")] = C + (parts(A, x, 2) * right[:, 2:]).sum(1)

VIDEO = {
    "vadd": np.add,
    "vsub": np.subtract,
    "vavrg": lambda a, b: np.sign(a + b) * ((abs(a + b) + 1) // 2),
    "vabsdiff": lambda a, b: abs(a - b),
    "vmin": np.minimum,
    "vmax": np.maximum,
}
for (name, function), (sign, count) in product(VIDEO.items(), [("u", 4), ("s", 2)]):
    exact, bits = function(parts(A, sign, count), parts(B, sign, count)), 32 // count
    least = -(2 ** (bits - 1)) if sign == "s" else 0
    instruction = f"{name}{count}" + f".{sign}32" * 3
    for suffix, values in {"": exact, ".sat": exact.clip(least, least + 2**bits - 1)}.items():
        CASES[asm(instruction + suffix)] = (values % 2**bits << np.arange(0, 32, bits)).sum(1)
    CASES[asm(instruction + ".add")] = C + exact.sum(1)

REDUCTIONS = {"add": np.add, "min": np.minimum, "max": np.maximum}
REDUCTIONS |= {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
for name, function in REDUCTIONS.items():
    by_parity = np.tile(function.reduce((A | C).reshape(16, 2)), 16)
    CASES[f"d = __reduce_{name}_sync(0x55555555 << t % 2, a | c)"] = by_parity
for name in ("min", "max"):
    CASES[f"d = __reduce_{name}_sync(~0u, (int)a)"] = [REDUCTIONS[name].reduce(A.view("i4"))] * 32


@pytest.fixture(scope="module")
def results():
    if torch.cuda.get_device_capability() < (8, 0):
        pytest.skip("this test needs compute capability 8.0")
    steps = "\n".join(f"{code}; out[{32 * row} + t] = d;" for row, code in enumerate(CASES))
    source = f"""__global__ void run(const unsigned* in, unsigned* out) {{
      unsigned t = threadIdx.x, a = in[t], b = in[32 + t], c = in[64 + t], d;
      {steps}
    }}"""
    out = torch.empty(len(CASES), 32, dtype=torch.int32).cuda()
    torch.cuda.compile(source).run[1, 32](torch.tensor(np.stack([A, B, C]).view("i4")).cuda(), out)
    return dict(zip(CASES, out.cpu().numpy(), strict=True))


@pytest.mark.parametrize("code", CASES)
def test_it_agrees_with_numpy(results, code):
    np.testing.assert_array_equal(results[code], np.array(CASES[code]).astype(np.int32))
