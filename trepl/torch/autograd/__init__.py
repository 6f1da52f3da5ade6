"""Automatic differentiation."""

from trepl.core.import_finder import export
from trepl.engine.autograd.grad_mode import enable_grad, inference_mode, no_grad, set_grad_enabled
from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.autograd import forward_ad as forward_ad
from trepl.torch.autograd import functional
from trepl.torch.autograd import grad_mode as grad_mode
from trepl.torch.autograd.function import Function
from trepl.torch.autograd.gradcheck import GradcheckError, gradcheck, gradgradcheck
from trepl.torch.autograd.gradients import backward, grad
from trepl.torch.autograd.variable import Variable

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
    if name in _ANOMALY_NAMES:
        from trepl.debug import anomaly  # Only now, or `nn` would load all the debug modes.

        return export(getattr(anomaly, name), name, __name__)
    return module_getattr(__name__)(name)


def __dir__() -> list[str]:
    return [*__all__, *_ANOMALY_NAMES, "function"]
