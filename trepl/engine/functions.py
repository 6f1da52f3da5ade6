"""The functions of `torch`. `make stubs` writes their types to functions.pyi."""

import trepl.engine.ops  # noqa: F401
from trepl.core.reference import Reference
from trepl.engine.dispatch.registry import FUNCTIONS
from trepl.engine.tensor.methods import TensorMethods

_methods = [method for name, method in vars(TensorMethods).items() if name[0] != "_"]
_functions = [function for function in FUNCTIONS.values() if not isinstance(function, type)]
Reference("operations").document([*_functions, *_methods])

globals().update(FUNCTIONS)
__all__ = list(FUNCTIONS)
