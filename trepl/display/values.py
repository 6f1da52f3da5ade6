"""The text of a statement's value."""

from trepl.engine.tensor import Tensor


def format_value(value: object) -> str:
    """Whole lines. As in Torch7, an empty one follows a tensor."""
    return repr(value) + ("\n\n" if isinstance(value, Tensor) else "\n")
