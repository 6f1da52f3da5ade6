"""The annotations that programs import from PyTorch to write layers of their own."""

from trepl.engine.tensor.unsupported import module_getattr

__getattr__ = module_getattr(__name__)

_size_any_t = int | tuple[int, ...]
_size_1_t = int | tuple[int]
_size_2_t = int | tuple[int, int]
_size_3_t = int | tuple[int, int, int]
_size_4_t = int | tuple[int, int, int, int]
_ratio_any_t = float | tuple[float, ...]
_ratio_2_t = float | tuple[float, float]
