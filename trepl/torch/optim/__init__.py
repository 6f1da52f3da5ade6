"""Optimisers, and the schedules of their learning rates."""

from typing import TYPE_CHECKING

from trepl.core.reference import Reference as _Reference
from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.optim import lr_scheduler as lr_scheduler, swa_utils as swa_utils
from trepl.torch.optim.adadelta import Adadelta as Adadelta
from trepl.torch.optim.adagrad import Adagrad as Adagrad
from trepl.torch.optim.adam import Adam as Adam
from trepl.torch.optim.adamax import Adamax as Adamax
from trepl.torch.optim.adamw import AdamW as AdamW
from trepl.torch.optim.lbfgs import LBFGS as LBFGS
from trepl.torch.optim.nadam import NAdam as NAdam
from trepl.torch.optim.optimizer import Optimizer as Optimizer
from trepl.torch.optim.radam import RAdam as RAdam
from trepl.torch.optim.rmsprop import RMSprop as RMSprop
from trepl.torch.optim.sgd import SGD as SGD

if not TYPE_CHECKING:  # Type checkers read `x as x`, and cannot read a computed list.
    __all__ = [name for name, each in vars().items() if isinstance(each, type)]
    __all__ += ["lr_scheduler", "swa_utils"]
    __dir__ = __all__.copy
__getattr__ = module_getattr(__name__)

_members = [*globals().values(), *(getattr(lr_scheduler, name) for name in dir(lr_scheduler))]
_Reference("optim").document(each for each in _members if isinstance(each, type))
