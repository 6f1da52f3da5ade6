"""Endless work for a session to be interrupted in, and the checks of what that leaves behind."""

import gc
import itertools
import random
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import trepl as torch
from trepl import debug, nn, optim
from trepl.engine import observers
from trepl.engine.dispatch import autocast

FILES = ("state.pt", "state.safetensors", "state.npz", "state.t7")

torch.manual_seed(0)
model = nn.Sequential(nn.Linear(4, 4), nn.Tanh(), nn.Linear(4, 1))
optimiser = optim.Adam(model.parameters())
small, large = torch.ones(2, 4), torch.from_numpy(np.arange(100_000, dtype=np.float32))
text, on_gpu = repr(large), small.cuda()
versions, depths = itertools.count(), itertools.count(1)
compiling = []


def train():
    optimiser.zero_grad()
    with torch.autocast("cpu"):
        loss = model(small).sum()
    loss.backward()
    optimiser.step()


def switch_modes():
    for mode in (torch.no_grad, torch.inference_mode, debug.nan, lambda: torch.device("cuda")):
        with mode():
            small + small


def use_devices():
    large + large
    on_gpu + on_gpu + on_gpu
    torch.cuda.empty_cache()


def compile_kernel():
    depth = next(depths)

    def count_up(x):
        for _ in range(depth):
            x = x + 1
        return x

    compiling[:] = torch.fuse(count_up), depth
    compiling[0](large)


def show():
    print(large)


def save():
    version = torch.tensor([next(versions)] * 100)
    for name in FILES:
        torch.save({"first": version, "second": version.clone()}, name)


STEPS = {
    "computing": (train, switch_modes, use_devices),
    "compiling": (compile_kernel,),
    "printing": (show,),
    "saving": (save,),
}


def forever(*steps):
    while True:
        for step in steps:
            step()


def check_modes():
    assert torch.is_grad_enabled() and not torch.is_inference_mode_enabled()
    assert not (torch.is_autocast_enabled("cpu") or autocast.open_regions)
    assert torch.get_default_device().type == "cpu"
    assert observers.is_outermost() and not observers.active_observers
    assert len({state["step"].item() for state in optimiser.state.values()}) == 1


def check_results():
    check_modes()
    with ThreadPoolExecutor(1) as other_thread:  # It would wait for a lock that is still held.
        assert other_thread.submit(lambda: (on_gpu + on_gpu).tolist()).result() == [[2] * 4] * 2
    assert np.array_equal((large + large).numpy(), 2 * large.numpy())
    assert repr(large) == text
    if compiling:
        assert np.array_equal(compiling.pop(0)(large).numpy(), large.numpy() + compiling.pop())
    for name in FILES:
        saved = torch.load(name)
        assert saved["first"].tolist() == saved["second"].tolist()
    assert not list(Path().glob(".*.part"))


def check_memory():
    for name in ("last_exc", "last_value", "last_traceback"):
        vars(sys).pop(name, None)
    gc.collect()
    torch.cuda.empty_cache()
    assert torch.cuda.memory_allocated() == torch.cuda.memory_reserved() == 512


def interrupt_rapidly(count):
    """Far more interrupts than keys could send, so that they find the narrowest gaps."""
    signal.signal(signal.SIGALRM, signal.getsignal(signal.SIGINT))
    moments = random.Random(0)
    for step in (train, switch_modes, use_devices, save) * count:
        try:
            signal.setitimer(
                signal.ITIMER_REAL, moments.uniform(1e-5, 5e-3 if step is save else 1e-3)
            )
            forever(step)
        except KeyboardInterrupt:
            check_modes()
    check_results()
    check_memory()


for step in (train, switch_modes, use_devices, save):
    step()
