"""Neural network layers."""

from trepl.engine.unsupported import module_getattr
from trepl.nn import functional, init
from trepl.nn.activations import ReLU
from trepl.nn.containers import Sequential
from trepl.nn.linear import Identity, Linear
from trepl.nn.module import Module
from trepl.nn.parameter import Parameter

__all__ = ["Identity", "Linear", "Module", "Parameter", "ReLU", "Sequential", "functional", "init"]
__getattr__ = module_getattr(__name__)
