"""The formulas of the layers for videos and volumes."""

from trepl.lua.nn.formulas import Formulas
from trepl.torch.nn import functional as F

VOLUMETRIC: Formulas = {
    "VolumetricConvolution": lambda input, weight, bias, dT, dW, dH, padT, padW, padH: F.conv3d(
        input, weight, bias, (dT, dH, dW), (padT, padH, padW)
    ),
    "VolumetricFullConvolution": (
        lambda input, weight, bias, dT, dW, dH, padT, padW, padH, adjT, adjW, adjH: (
            F.conv_transpose3d(
                input, weight, bias, (dT, dH, dW), (padT, padH, padW), (adjT, adjH, adjW)
            )
        )
    ),
    "VolumetricMaxPooling": lambda input, kT, kW, kH, dT, dW, dH, padT, padW, padH, ceil_mode: (
        F.max_pool3d(input, (kT, kH, kW), (dT, dH, dW), (padT, padH, padW), ceil_mode=ceil_mode)
    ),
    "VolumetricAveragePooling": lambda input, kT, kW, kH, dT, dW, dH: F.avg_pool3d(
        input, (kT, kH, kW), (dT, dH, dW)
    ),
}
