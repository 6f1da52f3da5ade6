import pickle

import pytest

import trepl as torch
from trepl.debug.kernel_report import kernel_report
from trepl.gpu.profiling.counts import Configuration, KernelProfile
from trepl.gpu.profiling.resources import Resources

pytestmark = pytest.mark.slow

SOURCE = """
__global__ void strided(float* x, int stride) {
  __shared__ float tile[1024];
  int t = threadIdx.x;
  tile[t * 4] = 2 * x[t * stride];  // <b>A comment</b> that is too long to fit beside the counts.
  __syncthreads();
  x[t * stride] = tile[(blockDim.x - 1 - t) * 4];
}
__global__ void idle() {}
__global__ void allocates(float* x) {
  volatile float* own = (float*)malloc(4);
  *own = 1;
  *x = *own;
  free((void*)own);
}
"""


@pytest.fixture(scope="module")
def module():
    return torch.cuda.compile(SOURCE)


@pytest.fixture(scope="module")
def found(module):
    x = torch.ones(512).cuda()
    with torch.debug.profile(quiet=True) as found:
        module.strided[1, 64](x, 1)
        module.strided[1, 64](x, 8)
        module.strided[1, 32](x, 1)
        module.idle[1, 1]()
    return found


@pytest.mark.emulator
def test_a_row_sums_its_launches_and_has_their_least_occupancy(found):
    [row] = [row for row in found.operations if row.name == "strided"]
    assert (row.calls, row.requests, row.sectors) == (3, 2 * 5, 2 * (8 + 64 + 4))
    assert (row.bank_conflicts, row.flops, row.occupancy) == (2 * 5 * 3, 160, 0.5)
    assert [(each.name, each.launches) for each in found.kernels] == [
        ("strided", 2),
        ("strided", 1),
        ("idle", 1),
    ]


def test_the_first_launchs_compiling_is_counted_once(found):
    assert min(row.seconds for row in found.operations) > 0
    assert found.compile_seconds + sum(row.seconds for row in found.operations) <= found.seconds


@pytest.mark.emulator
def test_the_report(found):
    text = found.table(80)
    registers = found.kernels[0].configuration.resources.registers
    assert (
        f"""
strided: 2 blocks of 64 threads, in 2 launches
  global loads   4 requests, 72 sectors (18.0 each), 22% used
  global stores  4 requests, 72 sectors (18.0 each), 22% used
  shared memory  8 requests, 24 bank conflicts; 4,096 bytes a block
  divergence     no branches; 32.0 of 32 threads active
  arithmetic     128 FLOPs, 0.12 per byte accessed, 0.03 per byte moved
  registers      {registers} a thread, no spills
  occupancy      100% on sm_80, 32 blocks at once
"""
        in text
    )
    assert "50% on sm_80, 32 blocks at once, limited by block slots" in text
    costliest = text.split("costliest code")[1].splitlines()[2:]
    assert {line.split()[0] for line in costliest[:4]} >= {"5", "7"}
    assert "counts from PTX, not times" in text
    assert pickle.loads(pickle.dumps(found)).table(80) == text


@pytest.mark.emulator
@pytest.mark.parametrize("width", [44, 60, 80])
def test_it_fits(found, width):
    assert max(map(len, kernel_report(found.kernels, width).splitlines())) <= width


@pytest.mark.emulator
def test_a_kernel_that_calls_malloc_is_not_counted(module):
    x = torch.zeros(1).cuda()
    with torch.debug.profile(quiet=True) as found:
        module.allocates[1, 1](x)
    [row] = found.operations
    assert (row.requests, row.emulated, x.item()) == (None, True, 1)
    assert "malloc" in repr(found)


def test_any_gpu_gives_registers_and_occupancy(found):
    for row in found.operations:
        assert 0 < row.registers <= 32 and 0 < row.occupancy <= 1


def test_a_card_has_no_counts():
    configuration = Configuration((9, 0), Resources(64, 1024, 168, 164), 256, 512)
    assert kernel_report([KernelProfile("k", False, configuration, 10)], 90).splitlines() == [
        "k: 10 blocks of 256 threads",
        "  shared memory  1,536 bytes a block",
        "  local memory   168 bytes a thread",
        "  registers      64 a thread, 164 bytes of spills",
        "  occupancy      50% on sm_90, 4 blocks at once, limited by registers",
        "",
        "To count a kernel's sectors and bank conflicts too, run it under TREPL_GPU=emulator.",
    ]
