"""Recognising an error that comes of handing our tensor to real PyTorch."""

import re
from collections.abc import Iterable
from types import FrameType

from trepl.core.errors import TensorError
from trepl.core.process.pytorch import loaded_pytorch
from trepl.engine.tensor import Tensor

HINT = (
    "real PyTorch cannot take trepl's tensors: run `trepl --pytorch` to use it throughout, "
    "or share one through its from_dlpack"
)

# PyTorch's parser of arguments is C, so it has no frame, and it names our classes as its own.
_CONFUSED = re.compile(
    r"must be (tuple of )?Tensors?, (not|but found element of type) (Tensor|Parameter)\b"
    r"|expected Tensor as element \d+ in argument \d+, but got (Tensor|Parameter)\b"
)
_NO_OVERLOAD = "received an invalid combination of arguments"


def met_real_pytorch(
    error: BaseException, below_user: Iterable[FrameType], named: Iterable[object]
) -> bool:
    """`named` is what the user's deepest line names, and `below_user` the frames under it."""
    torch = loaded_pytorch()
    if torch is None or isinstance(error, TensorError) or not isinstance(error, Exception):
        return False
    message = error.args[0] if type(error) is TypeError and error.args else None
    if isinstance(message, str) and (
        _CONFUSED.search(message) or (_NO_OVERLOAD in message and any(map(_is_ours, named)))
    ):
        return True
    return any(
        any(map(_is_ours, frame.f_locals.values()))
        for frame in below_user
        if str(frame.f_globals.get("__name__")).startswith("torch.")
        or any(value is torch for value in frame.f_globals.values())
    )


def _is_ours(value: object, nesting: int = 2) -> bool:
    kind = type(value)
    if kind in (list, tuple, dict) and nesting:
        items = value.values() if isinstance(value, dict) else value
        return any(_is_ours(item, nesting - 1) for item in items)  # type: ignore[attr-defined]
    return issubclass(kind, Tensor) or any(
        base.__module__.startswith("trepl.nn") for base in kind.__mro__
    )
