"""The functions of `torch`. `make stubs` writes their types to functions.pyi."""

import trepl.engine.ops  # noqa: F401
from trepl.engine.dispatch.registry import FUNCTIONS

globals().update(FUNCTIONS)
__all__ = list(FUNCTIONS)
