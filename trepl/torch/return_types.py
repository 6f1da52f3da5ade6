"""The named tuples that operations with several results give, such as `return_types.max`."""

from trepl.engine.dispatch.return_types import BY_NAME

globals().update(BY_NAME)
__all__ = list(BY_NAME)
__dir__ = __all__.copy
