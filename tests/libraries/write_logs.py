"""Logs one of everything with trepl's SummaryWriter, and prints the files' events as JSON."""

import json
import struct
import sys
from pathlib import Path

import numpy as np
from google.protobuf.json_format import MessageToDict
from tensorboardX.proto.event_pb2 import Event
from trepl.utils.tensorboard import SummaryWriter

import trepl as torch


def events_in(file):
    data = file.read_bytes()
    while data:
        (size,) = struct.unpack_from("<Q", data)
        yield MessageToDict(Event.FromString(data[12 : 12 + size]))
        data = data[16 + size :]


def tensor(values, dtype=torch.bfloat16):
    return torch.tensor(values, dtype=dtype, device=sys.argv[1], requires_grad=True)


writer = SummaryWriter(log_dir=Path("logs"), purge_step=2)
writer.add_scalar("train loss (avg)", tensor([2.0**100]), torch.tensor(3), walltime=5)
writer.add_scalar("exact", 0.1, new_style=True, double_precision=True)
writer.add_scalars("a/b", {"low": tensor(1.0), "high": np.float32(2)}, 4)
writer.add_tensor("tensor", torch.tensor([[1, 2]], device=sys.argv[1]))
writer.add_histogram("weights", tensor([1.0, 1.0, 4.0]), bins=3)
writer.add_histogram_raw("raw", *tensor([0, 2, 3, 4, 6.0]), tensor([1, 2.0]), tensor([2, 1.0]))
writer.add_image("image", tensor([[[-1, 0.5, 2]]]))
writer.add_images("images", torch.full((2, 3, 1, 1), 7, dtype=torch.uint8))
writer.add_image_with_boxes("boxes", torch.zeros(3, 9, 9), tensor([[1, 1, 7, 7.0]]))
writer.add_video("video", tensor([0, 1.0]).view(1, 2, 1, 1, 1).expand(1, 2, 3, 4, 5))
writer.add_audio("audio", tensor([[0.5, -3]]), sample_rate=8000)
writer.add_text("note", "hello")
writer.add_pr_curve("pr", torch.tensor([0, 1]), predictions=tensor([0.25, 1]), num_thresholds=2)
writer.add_mesh("mesh", tensor([[[1, 2, 3.0]]]))
writer.add_embedding(tensor([[1, 2.0], [3, 4]]), torch.tensor([7, 8]), torch.ones(2, 1, 2, 2))
writer.add_hparams(
    {"lr": tensor(0.5), "act": "relu"}, {"score": tensor(1.0)}, {"act": ["relu"]}, "run"
)
with SummaryWriter("logs") as second:
    second.add_scalar("second", 1)
second.add_scalar("after closing", 1)

errors = []
for misuse in (
    lambda: writer.add_graph(torch.nn.ReLU(), torch.ones(1)),
    lambda: writer.add_scalar("loss", torch.ones(2)),
):
    try:
        misuse()
    except (NotImplementedError, ValueError) as error:
        errors.append(str(error))

files = sorted(Path("logs").rglob("events.out.tfevents.*"))
events = [{"run": file.parent.name} | event for file in files for event in events_in(file)]
print(json.dumps({"events": events, "errors": errors}))
