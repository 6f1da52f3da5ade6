"""Automatic differentiation."""

from trepl.autograd.checking import GradcheckError, gradcheck, gradgradcheck
from trepl.autograd.function import Function
from trepl.autograd.gradients import backward, grad
from trepl.autograd.variable import Variable
from trepl.engine.grad_mode import enable_grad, inference_mode, no_grad, set_grad_enabled
from trepl.engine.unsupported import module_getattr

__all__ = [
    "Function",
    "GradcheckError",
    "Variable",
    "backward",
    "enable_grad",
    "grad",
    "gradcheck",
    "gradgradcheck",
    "inference_mode",
    "no_grad",
    "set_grad_enabled",
]
__getattr__ = module_getattr(__name__)
