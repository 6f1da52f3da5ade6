"""Optimisers, and the schedules of their learning rates."""

from trepl.engine.unsupported import module_getattr
from trepl.optim import lr_scheduler, swa_utils
from trepl.optim.adadelta import Adadelta
from trepl.optim.adagrad import Adagrad
from trepl.optim.adam import Adam
from trepl.optim.adamw import AdamW
from trepl.optim.lbfgs import LBFGS
from trepl.optim.nadam import NAdam
from trepl.optim.optimizer import Optimizer
from trepl.optim.radam import RAdam
from trepl.optim.rmsprop import RMSprop
from trepl.optim.sgd import SGD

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
