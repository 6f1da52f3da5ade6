"""Copying and filling: `clone`, `contiguous`, `copy_`, `fill_` and `zero_`."""

from __future__ import annotations

from trepl.core.view import read_element
from trepl.engine.autograd.recording import check_writable_in_graph, record, record_write
from trepl.engine.dispatch import writes
from trepl.engine.dispatch.registry import Replay, method, op
from trepl.engine.ops.pointwise.where import as_fill_value
from trepl.engine.rules import checks, overlap
from trepl.engine.rules.promotion import Operand
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.engine.tensor.memory_format import MemoryFormat, contiguous_format, dim_order


def identity_gradient(grad: Tensor) -> Tensor:
    """Enough for a copy, since backward casts, moves and sums a gradient to fit its input."""
    return grad


def _overwritten_gradient(grad: Tensor) -> Tensor:
    return grad.new_zeros(()).expand(grad.shape)


@op()
def clone(input: Tensor, *, memory_format: MemoryFormat | None = None) -> Tensor:
    """A copy, through which gradients flow."""
    copy = primitives.cloned(input._view, order=dim_order(memory_format, input))
    return record("clone", wrap(copy), (input,), (identity_gradient,))


@method()
def contiguous(input: Tensor, memory_format: MemoryFormat = contiguous_format) -> Tensor:
    """The tensor itself if it is contiguous, else a contiguous copy."""
    if input.is_contiguous(memory_format):
        return input
    return clone(input, memory_format=memory_format)


@method()
def copy_(input: Tensor, src: Operand, non_blocking: bool = False) -> Tensor:
    """Overwrite with `src`, which may have any dtype and device, and broadcasts."""
    if not isinstance(src, Tensor):
        return input.fill_(src)
    if not checks.broadcasts_to(src._view.shape, input._view.shape):
        raise checks.size_mismatch(input=input, src=src)
    writes.check_target(input, src)
    source = overlap.copy_if_overlapping(input._view, src._view, elementwise=True)
    primitives.copy(writes.begin_write(input), source)
    return record_write("copy_", input, (input, src), (_overwritten_gradient, identity_gradient))


@method(replay=Replay.NUMBERS_VARY)
def fill_(input: Tensor, value: Operand) -> Tensor:
    """Set every element to a number, or to the element of a 0-d tensor."""
    element = as_fill_value(value, input)
    if isinstance(element, Tensor) and (element.requires_grad or element.is_meta):
        return input.copy_(element)
    check_writable_in_graph(input)
    number = read_element(element._view, may_vary=True) if isinstance(element, Tensor) else element
    primitives.fill(primitives.unexpanded(writes.begin_write(input)), number)
    return record_write("fill_", input, (input,), (_overwritten_gradient,))


@op()
def zero_(input: Tensor) -> Tensor:
    """Set every element to zero."""
    return input.fill_(0)
