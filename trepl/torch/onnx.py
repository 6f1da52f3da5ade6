"""Scripts import this module in case they are asked to export, which trepl cannot do."""

from typing import NoReturn

from trepl.core.errors import TensorError
from trepl.engine.tensor.unsupported import module_getattr

__all__ = ["export", "is_in_onnx_export"]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)


def export(*args: object, **kwargs: object) -> NoReturn:
    """Refused: trepl does not trace models."""
    reason = "trepl cannot export ONNX: save the state_dict, and export under `trepl --pytorch`"
    raise TensorError(reason, "torch.onnx.export")


def is_in_onnx_export() -> bool:
    """False: nothing is ever exported."""
    return False
