"""Schedules of the learning rate."""

from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.optim.lr_scheduler.base import LRScheduler
from trepl.torch.optim.lr_scheduler.combinations import ChainedScheduler, SequentialLR
from trepl.torch.optim.lr_scheduler.cycles import (
    CosineAnnealingLR,
    CosineAnnealingWarmRestarts,
    CyclicLR,
    OneCycleLR,
)
from trepl.torch.optim.lr_scheduler.decays import (
    ConstantLR,
    ExponentialLR,
    LambdaLR,
    LinearLR,
    MultiplicativeLR,
    MultiStepLR,
    PolynomialLR,
    StepLR,
)
from trepl.torch.optim.lr_scheduler.plateau import ReduceLROnPlateau

__all__ = [
    "ChainedScheduler",
    "ConstantLR",
    "CosineAnnealingLR",
    "CosineAnnealingWarmRestarts",
    "CyclicLR",
    "ExponentialLR",
    "LRScheduler",
    "LambdaLR",
    "LinearLR",
    "MultiStepLR",
    "MultiplicativeLR",
    "OneCycleLR",
    "PolynomialLR",
    "ReduceLROnPlateau",
    "SequentialLR",
    "StepLR",
]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)

_LRScheduler = LRScheduler  # The name that schedules written before PyTorch 2 subclass.
