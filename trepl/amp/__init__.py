"""Mixed precision: `autocast`, and `GradScaler` to keep 16-bit gradients from vanishing."""

from trepl.amp.autocast_mode import autocast, custom_bwd, custom_fwd, is_autocast_available
from trepl.amp.grad_scaler import GradScaler
from trepl.engine.unsupported import module_getattr

__all__ = ["GradScaler", "autocast", "custom_bwd", "custom_fwd", "is_autocast_available"]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)
