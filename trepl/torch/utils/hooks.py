"""Where programs import the class of a hook's handle from."""

from trepl.engine.ops.protocols.autograd import RemovableHandle

__all__ = ["RemovableHandle"]
