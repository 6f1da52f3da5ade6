"""Tools around modules: clipping gradients, packing sequences and normalising weights."""

from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.nn.utils import fusion, parametrizations, parametrize, rnn
from trepl.torch.nn.utils.clip_grad import (
    clip_grad_norm,
    clip_grad_norm_,
    clip_grad_value_,
    clip_grads_with_norm_,
    get_total_norm,
)
from trepl.torch.nn.utils.convert_parameters import parameters_to_vector, vector_to_parameters
from trepl.torch.nn.utils.fusion import fuse_conv_bn_eval, fuse_conv_bn_weights, fuse_linear_bn_eval
from trepl.torch.nn.utils.init import skip_init
from trepl.torch.nn.utils.spectral_norm import remove_spectral_norm, spectral_norm
from trepl.torch.nn.utils.weight_norm import remove_weight_norm, weight_norm

__all__ = [
    "clip_grad_norm",
    "clip_grad_norm_",
    "clip_grad_value_",
    "clip_grads_with_norm_",
    "fuse_conv_bn_eval",
    "fuse_conv_bn_weights",
    "fuse_linear_bn_eval",
    "fusion",
    "get_total_norm",
    "parameters_to_vector",
    "parametrizations",
    "parametrize",
    "remove_spectral_norm",
    "remove_weight_norm",
    "rnn",
    "skip_init",
    "spectral_norm",
    "vector_to_parameters",
    "weight_norm",
]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)
