"""Automatic differentiation."""

import importlib as _importlib

from trepl.autograd import functional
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
    "functional",
    "grad",
    "gradcheck",
    "gradgradcheck",
    "inference_mode",
    "no_grad",
    "set_grad_enabled",
]
_ANOMALY_NAMES = ("detect_anomaly", "set_detect_anomaly")


def __getattr__(name: str) -> object:
    if name in _ANOMALY_NAMES:  # They are a debug mode, which loads at its first use.
        return getattr(_importlib.import_module("trepl.debug.anomaly"), name)
    return module_getattr(__name__)(name)


def __dir__() -> list[str]:
    return [*__all__, *_ANOMALY_NAMES, "function"]
