"""Logs for TensorBoard, in tensorboardX's encoding."""

from importlib.util import find_spec

if not find_spec("tensorboardX"):
    raise ModuleNotFoundError(
        "torch.utils.tensorboard needs tensorboardX: pip install tensorboardX pillow",
        name="tensorboardX",
    )

from trepl.torch.utils.tensorboard.file_writer import FileWriter
from trepl.torch.utils.tensorboard.writer import SummaryWriter

__all__ = ["FileWriter", "SummaryWriter"]
