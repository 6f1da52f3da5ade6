import pytest
import torch

import trepl
from tests.oracle import agree


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.slow)])
def test_overflows_skip_steps_and_move_the_scale_as_in_pytorch(device):
    def program(lib, device):
        weight = lib.full((2, 2), 0.5, device=device, requires_grad=True)
        optimizer = lib.optim.SGD([weight], 0.125)
        scaler = lib.amp.GradScaler(device, init_scale=2.0**17, growth_interval=2)
        history = []
        for step in range(10):
            optimizer.zero_grad()
            with lib.autocast(device, lib.float16):
                loss = (lib.ones(1, 2, device=device) @ weight).float().sum()
            scaler.scale(loss).backward()
            if step % 2:
                scaler.unscale_(optimizer)
                weight.grad.clamp_(-0.5, 0.5)
            scaler.step(optimizer)
            scaler.update()
            history += [scaler.get_scale(), weight.detach().clone()]
        assert {2.0**15, 2.0**16} <= set(history[::2])
        return history, list(scaler.state_dict().items())

    agree(program, device, exact=True)


def test_state_comes_from_pytorch_and_small_gradients_survive():
    scaler = trepl.GradScaler("cpu")
    scaler.load_state_dict(torch.GradScaler("cpu", 2.0**20, growth_interval=7).state_dict())
    assert (scaler.get_scale(), scaler.get_growth_interval()) == (2.0**20, 7)
    x = trepl.zeros(1, requires_grad=True)
    scaler.scale(x.half().float() * 2.0**-30).backward()
    scaler.step(trepl.optim.SGD([x], 1))
    assert x.item() == -(2.0**-30)


def test_a_scaler_that_is_off_only_steps():
    x, scaler = trepl.zeros(1, requires_grad=True), trepl.cuda.amp.GradScaler(enabled=False)
    scaler.scale(x).backward()
    scaler.step(trepl.optim.SGD([x], 1))
    scaler.update()
    assert (x.item(), scaler.get_scale(), scaler.state_dict()) == (-1, 1, {})


def test_calls_out_of_order_are_refused():
    x, scaler = trepl.zeros(1, requires_grad=True), trepl.GradScaler("cpu")
    optimizer = trepl.optim.SGD([x])
    x.backward()
    with pytest.raises(RuntimeError, match=r"call scale\(loss\).backward\(\) first"):
        scaler.step(optimizer)
    with pytest.raises(RuntimeError, match=r"call step\(optimizer\) first"):
        scaler.update()
    scaler.scale(x).backward()
    scaler.step(optimizer)
    for again in (scaler.step, scaler.unscale_):
        with pytest.raises(RuntimeError, match="already since the last update"):
            again(optimizer)
