"""The CPU's back end as "cuda". test_wheel.py runs the engine's tests on its NumPy form."""

import gc

import pytest

import trepl
from tests.fronts import TRANSCRIPTS, run_trepl
from trepl.core.activity import activity
from trepl.core.errors import DeviceError, OutOfMemoryError
from trepl.core.replay.doors import reset_cache
from trepl.engine.tensor import backends
from trepl.gpu import nvrtc
from trepl.gpu.fallback.backend import FallbackBackend

DRAWS = [
    lambda: trepl.rand(70_001, device="cuda"),  # More than one chunk.
    lambda: trepl.empty(9, device="cuda", dtype=trepl.float64).uniform_(-3, 1e300),
    lambda: trepl.rand(999, device="cuda", dtype=trepl.bfloat16),
    lambda: trepl.randint(-5, 250, (3, 33), device="cuda", dtype=trepl.int16),
    lambda: trepl.randint(-(2**62), 2**62 + 12345, (999,), device="cuda"),
    lambda: trepl.randperm(50, device="cuda"),
    lambda: trepl.randn(999, device="cuda"),
    lambda: trepl.empty(7, device="cuda", dtype=trepl.float64).normal_(3, 2),
]


@pytest.fixture
def hide_nvrtc(monkeypatch):
    def hide():
        monkeypatch.setattr(nvrtc, "installed", list)
        monkeypatch.setenv("TREPL_GPU", "emulator")
        backends.opened_gpus.clear()
        reset_cache()
        assert isinstance(backends.backend_for("cuda"), FallbackBackend)

    before = dict(backends.opened_gpus)
    yield hide
    backends.opened_gpus.clear()
    backends.opened_gpus.update(before)


@pytest.mark.emulator
def test_a_seed_gives_the_kernels_numbers(hide_nvrtc):
    def draw():
        trepl.manual_seed(2**63 + 5)
        return [each().cpu() for each in DRAWS], trepl.cuda.get_rng_state().tolist()

    expected, expected_state = draw()
    hide_nvrtc()
    found, state = draw()
    assert state == expected_state
    assert [each.tolist() for each in found[:-2]] == [each.tolist() for each in expected[:-2]]
    trepl.testing.assert_close(found[-2:], expected[-2:])  # Up to the rounding of log and cos.


def test_training_gives_the_cpus_numbers(hide_nvrtc):
    def train(device):
        trepl.manual_seed(0)
        nn = trepl.nn
        model = nn.Sequential(nn.Conv1d(2, 3, 2), nn.LayerNorm(4), nn.Flatten(), nn.Linear(12, 5))
        x, labels = trepl.randn(6, 2, 5).to(device), trepl.randint(5, (6,)).to(device)
        optimizer = trepl.optim.Adam(model.to(device).parameters())
        for _ in range(5):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(x).sort(1).values.cumsum(1), labels).backward()
            optimizer.step()
        assert model(x).device.type == device
        return model(x).tolist()

    hide_nvrtc()
    assert train("cuda") == train("cpu")


def test_it_is_a_device_of_its_own(hide_nvrtc):
    hide_nvrtc()
    host = trepl.ones(1000)
    x = host.cuda()
    for _ in range(5):  # The last are replays.
        calls = activity.emulated_calls
        x.mul_(2)
        assert activity.emulated_calls > calls
    x.cpu().zero_()
    assert (host.sum().item(), x.sum().item()) == (1000, 32000)
    with pytest.raises(trepl.TensorTypeError, match="expected tensors on one device"):
        x + host
    with pytest.raises(OutOfMemoryError, match="on cuda:0"):
        trepl.empty(2**45, device="cuda")
    gc.collect()
    assert trepl.cuda.memory_allocated() == 4096
    del x
    trepl.cuda.empty_cache()
    assert trepl.cuda.memory_reserved() == 0


def test_a_users_kernel_is_refused(hide_nvrtc):
    hide_nvrtc()
    with pytest.raises(DeviceError, match="CUDA C cannot run here, because NVRTC"):
        trepl.cuda.compile("__global__ void mine() {}")


@pytest.mark.slow
def test_transcripts_replay_without_the_extension(tmp_path):
    on_gpu = [
        path
        for path in TRANSCRIPTS
        if "cuda()" in (text := path.read_text()) and "%%cuda" not in text
    ]
    done = run_trepl(tmp_path, "check", *on_gpu, TREPL_NATIVE="0")
    assert done.stdout.count(": ok, ") == len(on_gpu) > 0, done.stdout
