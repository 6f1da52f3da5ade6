"""`cp.async` and `mbarrier`."""

from pathlib import Path

import pytest

import trepl as torch

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def ampere():
    if torch.cuda.get_device_capability() < (8, 0):
        pytest.skip("this test needs compute capability 8.0")


@pytest.fixture(scope="module")
def module():
    return torch.cuda.compile(Path(__file__).with_name("copies.cu").read_text())


def tiles():
    return torch.arange(5 * 64.0).view(5, 64).cuda(), torch.empty(64).cuda()


@pytest.mark.parametrize("in_flight", [0, 1])
def test_double_buffering(module, in_flight):
    x, out = tiles()
    module.buffered[1, 64](x, out, 5, in_flight, True)
    assert out.tolist() == x.cpu().sum(0).flip(0).tolist()


@pytest.mark.parametrize("size", [512, 500, 17])
def test_what_is_not_read_is_zero(module, size):
    x, out = (torch.arange(size) % 99 + 1).char().cuda(), torch.empty(128, dtype=torch.int32).cuda()
    module.ragged[1, 32](x, size, out, True)
    assert out.view(torch.int8).tolist() == x.tolist() + [0] * (512 - size)


def test_a_predicate_skips_the_source(module):
    out = torch.empty(32, 2, dtype=torch.int32).cuda()
    module.skipping[1, 32](torch.arange(64, dtype=torch.int32).cuda(), out)
    assert out.tolist() == [[0, 0] if t % 2 else [2 * t + 2, 2 * t + 3] for t in range(32)]


def test_a_barrier_in_shared_memory_waits_for_copies(module):
    x, out = tiles()
    module.signalled[1, 64](x, out, 5, 64)
    assert out.tolist() == x.cpu().sum(0).flip(0).tolist()


@pytest.mark.emulator
@pytest.mark.parametrize(
    ("kernel", "arguments", "message"),
    [
        ("buffered", (6, 1, True), "out-of-bounds load at element 320 of argument x"),
        ("buffered", (5, 1, False), "race.* buffers"),
        ("buffered", (5, 2, True), "buffers, which is not set"),
        ("signalled", (5, 65), "deadlock"),
    ],
)
def test_faults(module, kernel, arguments, message):
    with pytest.raises(torch.DeviceError, match=message):
        getattr(module, kernel)[1, 64](*tiles(), *arguments)


@pytest.mark.emulator
def test_a_thread_must_wait_for_its_own_copy(module):
    x, out = torch.ones(512).char().cuda(), torch.empty(128, dtype=torch.int32).cuda()
    with pytest.raises(torch.DeviceError, match="tile, which is not set"):
        module.ragged[1, 32](x, 512, out, False)


@pytest.mark.emulator
def test_a_copy_counts_as_one_load_and_one_shared_store(module):
    x, out = torch.ones(512).char().cuda(), torch.empty(128, dtype=torch.int32).cuda()
    with torch.debug.profile(quiet=True) as found:
        module.ragged[1, 32](x, 512, out, True)
    counts = found.kernels[0].counts
    assert (counts.loads.requests, counts.loads.sectors, counts.shared_requests) == (1, 16, 2)


@pytest.mark.exhaustive
def test_the_standard_librarys_pipeline_and_barrier():
    module = torch.cuda.compile(Path(__file__).with_name("pipelines.cu").read_text())
    for kernel in (module.with_pipeline, module.with_barrier, module.with_group):
        x, out = tiles()
        kernel[1, 64](x, out, 5)
        assert out.tolist() == x.cpu().sum(0).flip(0).tolist()
