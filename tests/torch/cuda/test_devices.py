import os
import subprocess
import sys

import pytest

import trepl
from trepl import cuda


@pytest.mark.emulator
def test_several_devices():
    assert cuda.is_available() and cuda.device_count() == trepl.accelerator.device_count() == 2
    first = trepl.ones(2, device="cuda", requires_grad=True)
    with cuda.device(1):
        second = first.cuda() * 3
    assert (second.device.index, cuda.current_device()) == (1, 0)
    with pytest.raises(trepl.TensorTypeError, match="size 2 on cuda:1"):
        first + second
    second.sum().backward()
    assert (first.grad.tolist(), first.grad.device) == ([3, 3], first.device)
    with pytest.raises(RuntimeError, match="cuda:2"):
        cuda.set_device(2)


def test_memory_figures():
    before = cuda.memory_allocated()
    cuda.reset_peak_memory_stats()
    x = trepl.empty(1 << 20, device="cuda")
    assert cuda.memory_allocated() >= 4 << 20
    del x
    assert cuda.memory_allocated() <= before and cuda.max_memory_allocated() >= 4 << 20
    cached = cuda.memory_reserved()
    cuda.empty_cache()
    assert cuda.memory_reserved() <= cached - (4 << 20)


def test_events():
    start, end, untimed = (
        cuda.Event(enable_timing=True),
        cuda.Event(enable_timing=True),
        cuda.Event(),
    )
    with pytest.raises(RuntimeError, match="recorded"):
        start.elapsed_time(end)
    for event in (start, end, untimed):
        event.record()
    assert start.elapsed_time(end) >= 0 and end.query()
    with pytest.raises(RuntimeError, match="enable_timing"):
        start.elapsed_time(untimed)


def test_the_gpus_random_state():
    cuda.manual_seed(3)
    state, first = cuda.get_rng_state(), trepl.rand(4, device="cuda")
    cuda.set_rng_state(state)
    assert first.equal(trepl.rand(4, device="cuda")) and cuda.initial_seed() == 3
    for reseed in (cuda.seed, cuda.seed_all):
        cuda.manual_seed(3)
        reseed()
        assert cuda.initial_seed() != 3


def test_boilerplate_starts_no_gpu():
    program = (
        "import trepl; c = trepl.cuda; c.manual_seed(1); c.manual_seed_all(1); c.synchronize();"
        "c.empty_cache(); print(c.is_available(), c.memory_allocated(), c.is_initialized())"
    )
    environment = os.environ | {"TREPL_GPU": "off"}
    assert (
        subprocess.check_output([sys.executable, "-c", program], env=environment)
        == b"False 0 False\n"
    )


@pytest.mark.emulator
def test_streams_are_chosen_for_a_block_and_keep_order():
    side, default = cuda.Stream(1), cuda.current_stream()
    assert default is cuda.default_stream(0) and default.device == trepl.device("cuda", 0)
    side.wait_stream(default)
    for block in (cuda.stream(side), side):
        with block:
            assert (cuda.current_stream(), cuda.current_device()) == (side, 1)
        assert cuda.current_stream() is default and cuda.current_stream(1) is not side
    mark = cuda.Event()
    mark.record(side)
    default.wait_event(mark)
    side.synchronize()
    assert side.query() and mark.device == side.device


@pytest.mark.emulator
def test_names_that_scripts_touch():
    kept = trepl.ones(3, device="cuda")
    assert cuda.memory_stats()["allocated_bytes.all.current"] == cuda.memory_allocated() > 0
    assert f"{cuda.memory_allocated():,}" in cuda.memory_summary()
    assert cuda.get_device_properties(0).multi_processor_count == 1
    assert cuda.is_bf16_supported() and cuda.is_bf16_supported(including_emulation=False)
    states, first = cuda.get_rng_state_all(), trepl.rand_like(kept, device="cuda:1")
    cuda.set_rng_state_all(states)
    assert first.equal(trepl.rand_like(first))
    with cuda.nvtx.range("outer"):
        assert (cuda.nvtx.range_push("inner"), cuda.nvtx.range_pop()) == (1, 1)
    assert all(hasattr(cuda, name) for name in dir(cuda))
