"""PyTorch's own writer of TensorBoard logs, which takes numbers and NumPy arrays."""

import importlib

try:
    SummaryWriter = importlib.import_module("torch.utils.tensorboard").SummaryWriter
except ImportError as error:
    raise ModuleNotFoundError(
        f"torch.utils.tensorboard is PyTorch's: pip install torch tensorboard ({error})",
        name="torch.utils.tensorboard",
    ) from None

__all__ = ["SummaryWriter"]
