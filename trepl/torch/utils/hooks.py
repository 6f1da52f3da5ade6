"""Where programs import the class of a hook's handle from."""

from trepl.engine.autograd.hooks import RemovableHandle

__all__ = ["RemovableHandle"]
