"""The annotations that libraries import from PyTorch."""

import os
from collections.abc import Sequence
from typing import IO

from trepl.core.devices import device as _device
from trepl.core.dtypes import dtype as _dtype
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.memory_format import layout as _layout
from trepl.engine.tensor.size import Size
from trepl.engine.tensor.unsupported import module_getattr

__all__ = ["Device", "FileLike", "Number", "_device", "_dtype", "_layout"]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)

Device = _device | str | int | None
FileLike = str | os.PathLike[str] | IO[bytes]
Number = int | float | bool

_bool, _float, _int = bool, float, int
_size = Size | list[int] | tuple[int, ...]
_TensorOrTensors = Tensor | Sequence[Tensor]
