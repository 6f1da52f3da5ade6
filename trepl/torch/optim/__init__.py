"""Optimisers, and the schedules of their learning rates."""

from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.optim import lr_scheduler, swa_utils
from trepl.torch.optim.adadelta import Adadelta
from trepl.torch.optim.adagrad import Adagrad
from trepl.torch.optim.adam import Adam
from trepl.torch.optim.adamw import AdamW
from trepl.torch.optim.lbfgs import LBFGS
from trepl.torch.optim.nadam import NAdam
from trepl.torch.optim.optimizer import Optimizer
from trepl.torch.optim.radam import RAdam
from trepl.torch.optim.rmsprop import RMSprop
from trepl.torch.optim.sgd import SGD

__all__ = [
    "LBFGS",
    "SGD",
    "Adadelta",
    "Adagrad",
    "Adam",
    "AdamW",
    "NAdam",
    "Optimizer",
    "RAdam",
    "RMSprop",
    "lr_scheduler",
    "swa_utils",
]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)
