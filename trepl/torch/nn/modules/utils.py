"""The helpers that programs import from PyTorch to write layers of their own."""

import functools
from collections.abc import Callable
from typing import Any

from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.nn.modules._layers import repeated

__getattr__ = module_getattr(__name__)


def _ntuple(n: int, name: str = "parse") -> Callable[[Any], tuple[Any, ...]]:
    return functools.partial(repeated, count=n)


_single, _pair, _triple, _quadruple = map(_ntuple, (1, 2, 3, 4))
