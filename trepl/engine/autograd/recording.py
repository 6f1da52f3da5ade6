"""Recording operations in the graph, and keeping it correct when views are written to.

Note [views and writes]. A view has a node of its own, like any result. A write to a view is also
a write to its base, so the base gets a new node that splits its gradient between the old base and
the written view. Every other view then finds that its base's node has changed, and takes a new
node from the base. Both steps need only the two layouts in the shared storage.

Note [tied tensors]. A Function may return the memory of another tensor: an input, a global, or
another of its results. That result is no view, since its gradient must go through the user's
`backward`, so it is a base of its own, and the bases are tied. No rule says what a write to one
means for the gradient of the others, so they get a node that raises if backward comes that way.
A write through `.data` or `detach()` is outside autograd, here as everywhere.
"""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

from trepl.core import replay
from trepl.core import strides as layout
from trepl.core.errors import TensorError
from trepl.core.strides import Shape
from trepl.core.view import View
from trepl.engine.autograd.graph import (
    Derivative,
    Edge,
    Gradient,
    Gradients,
    Leaf,
    MultiOutputDerivative,
    Node,
)
from trepl.engine.rules.overlap import share_elements
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.limits import MAX_DIMS, check_rank
from trepl.engine.tensor.settings import grad_state


class Geometry(NamedTuple):
    """A view without its storage, which a node should not keep alive."""

    shape: Shape
    strides: Shape
    offset: int

    @staticmethod
    def of(view: View) -> Geometry:
        return Geometry(view.shape, view.strides, view.offset)


def _relative(one: View, other: View) -> tuple[Geometry, Geometry, int]:
    """Both with the offset 0, and how much further on the other starts, which may vary."""
    shift = other.offset - one.offset
    return Geometry(one.shape, one.strides, 0), Geometry(other.shape, other.strides, 0), shift


def _live_base(tensor: Tensor) -> Tensor | None:
    """The base, unless `set_` or `.data =` has moved one of the two to another storage."""
    base = tensor._base
    return base if base is not None and base._view.storage is tensor._view.storage else None


def root_of(tensor: Tensor) -> Tensor:
    """Its base if it is a view, or else itself."""
    base = _live_base(tensor)
    return tensor if base is None else base


def node_of(tensor: Tensor) -> Node | None:
    """Its node. A view's is rebuilt first if a write has given its base a new one."""
    base = tensor._base
    if base is not None and base._node is not tensor._base_node and not tensor._outside_graph:
        _refresh_view_node(tensor)
    return tensor._node


def _refresh_view_node(tensor: Tensor) -> None:
    base = _live_base(tensor)
    if base is None:
        return
    tensor._base_node = base._node
    if base._node is None:
        tensor._node = None
        return
    gradient, shift = strided_gradient(base._view, tensor._view)
    Derivative("as_strided", [(base._node, base._slot)], [gradient], [tensor], {"shift": shift})


def edge_of(value: object) -> Edge | None:
    node = node_of(value) if isinstance(value, Tensor) else None
    return None if node is None else (node, value._slot)  # type: ignore[attr-defined]


def tracked(*values: object) -> bool:
    """Whether an operation on these must be recorded."""
    for value in values:
        if (
            isinstance(value, Tensor)
            and (value._node or value._base is not None)
            and node_of(value)
        ):
            return grad_state.enabled
    return False


def record(
    operation: str,
    result: Tensor,
    inputs: Sequence[object],
    gradients: Sequence[Gradient | None],
    /,
    **values: Any,
) -> Tensor:
    """Give `result` its node, if an input requires grad. See `Derivative` for the gradients."""
    if grad_state.enabled and result._view.dtype.is_floating_point:
        edges = [edge_of(value) for value in inputs]
        if any(edges):
            Derivative(operation, edges, gradients, [result], {"result": result, **values})
    return result


def record_outputs(
    operation: str, results: Sequence[Tensor], input: Tensor, gradient: Gradient, /, **values: Any
) -> None:
    """`record` for several results: `gradient` takes a list, with zeros for the unused."""
    if results and tracked(input):
        MultiOutputDerivative(operation, [edge_of(input)], [gradient], results, values)


def alias(input: Tensor, view: View) -> Tensor:
    """A tensor on `input`'s storage, linked to its base but not yet recorded."""
    if len(view.shape) > MAX_DIMS:
        check_rank(len(view.shape))
    result = wrap(view)
    base = input if input._base is None else _live_base(input)
    result._base = base = input if base is None else base
    if base._node is not None:
        result._base_node = base._node
        if input._outside_graph or not grad_state.enabled:
            result._outside_graph = True
    return result


def derive_view(
    operation: str, input: Tensor, view: View, gradient: Gradient, /, **values: Any
) -> Tensor:
    result = alias(input, view)
    if result._base_node is not None:
        record(operation, result, (input,), (gradient,), **values)
    return result


def check_writable_in_graph(target: Tensor, *sources: object) -> None:
    if not grad_state.enabled:
        return
    root = root_of(target)
    if target._outside_graph and (root._node is not None or tracked(*sources)):
        rule = "a view made under no_grad cannot be changed in place here"
    elif root._node is not None and root._slot in root._node.read_only:
        rule = (
            f"this result of {root._node.operation} shares memory with an input or a parameter, "
            "so it cannot be changed in place; clone() it first"
        )
    elif isinstance(root._node, Leaf):
        what = "a leaf" if root is target else "a view of a leaf"
        rule = f"{what} that requires grad can be changed in place only under torch.no_grad()"
    else:
        return
    raise TensorError(f"{rule}: {arg_text(input=target)}")


def record_write(
    operation: str,
    target: Tensor,
    inputs: Sequence[object],
    gradients: Sequence[Gradient | None],
    /,
    **values: Any,
) -> Tensor:
    """`record` for an operation that has written to `target`, which is the first of `inputs`."""
    if tracked(*inputs) and target._view.dtype.is_floating_point:
        record(operation, target, inputs, gradients, **values)
        rebase(operation, target)
    return target


def rebase(operation: str, target: Tensor) -> None:
    """After a write has given `target` a new node: see Note [views and writes]."""
    base = _live_base(target)
    if base is None:
        return
    whole, unplaced, shift = _relative(base._view, target._view)

    def outside_part(grad: Tensor, shift: int) -> Tensor:
        part = unplaced._replace(offset=shift)
        buffer = _scatter_to_buffer(grad, whole, part)
        _view_in_buffer(buffer, part, whole).zero_()
        return _view_in_buffer(buffer, whole, part)

    def inside_part(grad: Tensor, shift: int) -> Tensor:
        part = unplaced._replace(offset=shift)
        return _view_in_buffer(_scatter_to_buffer(grad, whole, part), part, whole)

    assert target._node
    edges = [edge_of(base), (target._node, target._slot)]
    Derivative(operation, edges, [outside_part, inside_part], [base], {"shift": shift})
    target._base_node = base._node


def tie(*tensors: Tensor) -> None:
    """See Note [tied tensors]. They are on one storage."""
    storage = tensors[0]._view.storage
    if storage.tied is None:
        storage.tied = weakref.WeakValueDictionary()
    for root in map(root_of, tensors):
        storage.tied[id(root)] = root


class _Overwritten(Node):
    def __init__(self, tensor: Tensor, node: Node) -> None:
        super().__init__("an in-place write", [(node, tensor._slot)])
        self._producer = node.operation
        self.add_outputs(tensor)

    def backward(self, grads: Gradients, wanted: Sequence[bool]) -> Gradients:
        raise TensorError(
            f"a result of {self._producer} was used after it had been modified by an inplace "
            "operation on another tensor, with which a Function made it share memory; "
            "return a clone() from the Function's forward",
            "backward",
        )


def invalidate_tied(target: Tensor) -> None:
    """`target` is about to be written: see Note [tied tensors]."""
    replay.refuse("it writes to a tied tensor")
    view, root = target._view, root_of(target)
    tied = view.storage.tied
    if not tied or (root._node is None and id(root) not in tied):
        return
    for other in list(tied.values()):
        node = other._node
        if other is root or node is None or isinstance(node, Leaf | _Overwritten):
            continue
        if other._view.storage is view.storage and share_elements(view, other._view):
            _Overwritten(other, node)


def strided_gradient(before: View, after: View) -> tuple[Gradient, int]:
    """The gradient of `as_strided` from one view to the other, and the `shift` that it names."""
    source, unplaced, shift = _relative(before, after)

    def gradient(grad: Tensor, shift: int) -> Tensor:
        result = unplaced._replace(offset=shift)
        buffer = _scatter_to_buffer(grad, result, source)
        if layout.may_self_overlap(source.shape, source.strides):
            # Positions of the source that are one element share its gradient equally.
            counts = _scatter_to_buffer(grad.new_ones(source.shape), source, result)
            buffer = buffer / counts.clamp_min(1)
        return _view_in_buffer(buffer, source, result)

    return gradient, shift


def _view_in_buffer(buffer: Tensor, wanted: Geometry, other: Geometry) -> Tensor:
    """The elements of `wanted` in a flat buffer that spans both geometries."""
    start = min(wanted.offset, other.offset)
    return buffer.as_strided(wanted.shape, wanted.strides, wanted.offset - start)


def _scatter_to_buffer(values: Tensor, own: Geometry, other: Geometry) -> Tensor:
    """A flat buffer that spans both geometries: zeros, with `values` added where `own` lies."""
    start = min(own.offset, other.offset)
    end = max(each.offset + layout.span(each.shape, each.strides) for each in (own, other))
    buffer = values.new_zeros(end - start)
    if not layout.may_self_overlap(own.shape, own.strides):
        _view_in_buffer(buffer, own, other).copy_(values)
    else:
        offsets = wrap(primitives.iota(end - start, values._view.storage.backend))
        buffer.index_add_(0, _view_in_buffer(offsets, own, other).flatten(), values.flatten())
    return buffer
