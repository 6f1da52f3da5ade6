"""Mixed precision: `autocast`, and `GradScaler` to keep 16-bit gradients from vanishing."""

from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.amp.autocast_mode import autocast, custom_bwd, custom_fwd, is_autocast_available
from trepl.torch.amp.grad_scaler import GradScaler

__all__ = ["GradScaler", "autocast", "custom_bwd", "custom_fwd", "is_autocast_available"]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)
