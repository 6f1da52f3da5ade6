"""Optimisers, and the schedules of their learning rates."""

from trepl.engine.unsupported import module_getattr
from trepl.optim import lr_scheduler
from trepl.optim.adadelta import Adadelta
from trepl.optim.adagrad import Adagrad
from trepl.optim.adam import Adam
from trepl.optim.adamw import AdamW
from trepl.optim.optimizer import Optimizer
from trepl.optim.rmsprop import RMSprop
from trepl.optim.sgd import SGD

__all__ = ["SGD", "Adadelta", "Adagrad", "Adam", "AdamW", "Optimizer", "RMSprop", "lr_scheduler"]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)
