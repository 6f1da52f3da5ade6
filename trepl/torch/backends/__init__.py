"""PyTorch's switches for the libraries under it. Scripts can set them; none changes a result."""

from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.backends import cpu, cuda, cudnn, mkl, mkldnn, mps

__all__ = ["cpu", "cuda", "cudnn", "fp32_precision", "mkl", "mkldnn", "mps"]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)

fp32_precision = "none"
