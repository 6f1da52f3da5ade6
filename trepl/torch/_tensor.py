"""Where PyTorch defines `Tensor`, and its plain pickles look to rebuild a subclass."""

from trepl.engine.tensor import Tensor as Tensor
from trepl.engine.tensor.unsupported import module_getattr
from trepl.formats.checkpoint.tensors import rebuild_subclass

__getattr__ = module_getattr(__name__)

_rebuild_from_type_v2 = rebuild_subclass
