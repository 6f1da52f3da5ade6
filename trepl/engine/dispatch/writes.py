"""Writing to an existing tensor: the checks before it, and telling autograd about it."""

from collections.abc import Callable

from trepl.core.dtypes import can_cast, dtype
from trepl.core.errors import TensorError, TensorTypeError
from trepl.core.view import View
from trepl.engine.autograd import undo_log
from trepl.engine.autograd.recording import check_writable_in_graph, invalidate_tied
from trepl.engine.autograd.saved_tensors import log_write
from trepl.engine.autograd.undo_log import open_undo_logs
from trepl.engine.rules.overlap import has_internal_overlap
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text


def check_target(target: Tensor, *sources: object) -> None:
    check_writable_in_graph(target, *sources)
    if has_internal_overlap(target._view):
        raise TensorError(
            "more than one element of the written-to tensor refers to a single memory location; "
            f"clone() it first: {arg_text(input=target, strides=target._view.strides)}"
        )


def check_castable(result: dtype, target: Tensor, name: str) -> None:
    if not can_cast(result, target._view.dtype):
        rule = f"a result of {result} cannot be stored"
        raise TensorTypeError(f"{rule}: {arg_text(**{name: target})}")


def begin_write(target: Tensor, make_mask: Callable[[], View] | None = None) -> View:
    """Bump the target's version and return its view. Call it once every check has passed.

    If only some elements will be written, `make_mask` makes their mask, should autograd need it.
    """
    view = target._view
    storage = view.storage
    if open_undo_logs:
        for each in undo_log.active.logs:
            each.save_tensor(target)
    storage.bump_version()
    if storage.log is not None:
        log_write(view, make_mask)
    if storage.tied is not None:
        invalidate_tied(target)
    return view
