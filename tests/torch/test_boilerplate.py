"""What training scripts call on their way to the first step."""

import os
import subprocess
import sys

import pytest

import trepl

SCRIPT = """
import torch
import torch.backends.cudnn as cudnn
import torch.distributed as dist
import torch.multiprocessing as mp
import torch.onnx
import torch.optim.lr_scheduler
import torch.utils.data.distributed
from torch.cuda.amp import GradScaler, autocast
from torch.distributed import destroy_process_group, init_process_group
from torch.distributions.categorical import Categorical
from torch.distributions.normal import Normal
from torch.optim.optimizer import Optimizer, required
from torch.utils.checkpoint import checkpoint
from torch.utils.data.dataloader import DataLoader, default_collate
from torch.utils.data.sampler import SubsetRandomSampler

cudnn.benchmark = True
torch.backends.cudnn.deterministic = True
torch.backends.cuda.matmul.allow_tf32 = True
torch.backends.cuda.enable_flash_sdp(False)
torch.set_float32_matmul_precision("high")
torch.use_deterministic_algorithms(True)
torch.set_num_threads(1)
assert cudnn.benchmark and not torch.backends.cuda.flash_sdp_enabled()
assert torch.get_float32_matmul_precision() == "high"
assert torch.are_deterministic_algorithms_enabled()
assert not (torch.backends.mps.is_available() or dist.is_initialized() or torch.version.cuda)
assert mp.cpu_count() > 0

model = torch.nn.Linear(1, 1)
assert torch.compile(model, mode="max-autotune") is model

@torch.compile(fullgraph=True)
def loss_of(x):
    return (model(x) - 3 * x).square().mean()

scaler, optimizer = GradScaler(), torch.optim.AdamW(model.parameters(), 0.1, fused=True)
assert not scaler.is_enabled()
loader = DataLoader(torch.linspace(-1, 1, 8)[:, None], 4, num_workers=2, pin_memory=True)
for epoch in range(100):
    for x in loader:
        with autocast():
            loss = loss_of(x)
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad(set_to_none=True)
unfinished = iter(loader)
print(round(model.weight.item()))
"""


@pytest.mark.slow
def test_a_script_runs_through_it_all(tmp_path):
    script = tmp_path / "train.py"
    script.write_text(SCRIPT)
    run = subprocess.run(
        [sys.executable, "-m", "trepl", script],
        capture_output=True,
        text=True,
        env=os.environ | {"TREPL_GPU": "off"},
        timeout=300,
    )
    assert (run.returncode, run.stdout) == (0, "3\n"), run.stderr
    assert run.stderr.count("torch.compile returns its argument") == 1
    assert "GradScaler is off" in run.stderr


@pytest.mark.parametrize("name", ["init_process_group", "all_reduce", "get_rank", "barrier"])
def test_distributed_operations_refuse_by_name(name):
    with pytest.raises(RuntimeError, match=f"torch.distributed.{name}: trepl has no distributed"):
        getattr(trepl.distributed, name)("nccl")


def test_switches_are_put_back():
    with trepl.backends.cudnn.flags(enabled=False):
        assert not trepl.backends.cudnn.enabled
    with trepl.backends.cuda.sdp_kernel(enable_math=False):
        assert not trepl.backends.cuda.math_sdp_enabled()
    assert trepl.backends.cudnn.enabled
    assert trepl.backends.cuda.math_sdp_enabled()


def test_a_misspelt_precision_is_refused():
    with pytest.raises(ValueError, match="expected one of 'highest'"):
        trepl.set_float32_matmul_precision("hi")


def test_export_is_refused_by_name():
    with pytest.raises(RuntimeError, match=r"torch\.onnx\.export: trepl cannot export"):
        trepl.onnx.export(trepl.nn.Identity(), (), "model.onnx")
