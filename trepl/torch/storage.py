"""Where PyTorch defines its storages, and its plain pickles look to rebuild one."""

import io
from typing import Any

from trepl.engine.ops.shape.storage import UntypedStorage as UntypedStorage
from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.serialization import load

__getattr__ = module_getattr(__name__)


def _load_from_bytes(content: bytes) -> Any:
    return load(io.BytesIO(content))
