"""Operations whose gradient the user writes."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from trepl.core import replay
from trepl.core.errors import TensorError, TensorTypeError, errors_from
from trepl.core.pytree import tree_map
from trepl.engine.autograd.grad_mode import is_grad_enabled, no_grad
from trepl.engine.autograd.graph import Edge, Gradients, Leaf, Node, TensorMeta
from trepl.engine.autograd.recording import (
    alias,
    check_writable_in_graph,
    edge_of,
    rebase,
    record_write,
    root_of,
    tie,
    tracked,
)
from trepl.engine.autograd.saved_tensors import SavedTensor, already_released
from trepl.engine.dispatch import writes
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor, own_attributes
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.tensor import recast
from trepl.engine.tensor.torch_function import is_overriding


class FunctionCtx:
    """What `forward` leaves for `backward`. Any attribute may be set on it."""

    def __init__(self, needs_input_grad: tuple[bool, ...]) -> None:
        self.needs_input_grad = needs_input_grad
        self._tensors: Sequence[Tensor | None] = ()
        self._dirty: Sequence[Tensor] = ()
        self._non_differentiable: Sequence[Tensor] = ()
        self._materialize = True

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        """Keep tensors as `saved_tensors`. Changing one in place is then an error in backward."""
        for tensor in tensors:
            if not isinstance(tensor, Tensor | None):
                rule = "expected tensors; keep other values as attributes"
                raise TensorTypeError(f"{rule}: {arg_text(it=tensor)}", "save_for_backward")
        self._tensors = tensors

    @property
    def saved_tensors(self) -> tuple[Any, ...]:
        return tuple(self._tensors)

    def mark_dirty(self, *tensors: Tensor) -> None:
        """Declare the inputs that `forward` changed in place, and returns."""
        self._dirty = tensors

    def mark_non_differentiable(self, *tensors: Tensor) -> None:
        """Declare the results that have no gradient."""
        self._non_differentiable = tensors

    def set_materialize_grads(self, value: bool) -> None:
        """With False, `backward` gets None, not zeros, for a result that went unused."""
        self._materialize = value


def _is_in(tensor: object, others: Sequence[object]) -> bool:
    return id(tensor) in map(id, others)


def _aliases_in(tensor: Tensor, others: Sequence[object]) -> list[Tensor]:
    storage = tensor._view.storage
    return [each for each in others if isinstance(each, Tensor) and each._view.storage is storage]


def _as_base(result: Tensor, args: Sequence[object]) -> Tensor:
    """A result that is no view, and is free to take a node: see Note [tied tensors]."""
    root, inputs = root_of(result), _aliases_in(result, args)
    if inputs or root._node is not None:  # It has a place of its own, which it must keep.
        output = result.detach()
    else:
        output, result._base = result, None
    if output is not root:
        tie(output, root, *inputs)
    return output


def _detached_result(result: Any, ctx: FunctionCtx) -> Any:
    """Under `no_grad`, no gradient may pass by way of an input that `forward` returns."""
    if isinstance(result, Tensor) and result.requires_grad and not _is_in(result, ctx._dirty):
        return alias(result, result._view)
    return result


class _SavedSubclass(SavedTensor):
    """The user's `backward` gets the class and the attributes back, with the values."""

    def __init__(self, tensor: Tensor, owner: Node) -> None:
        super().__init__(tensor, owner)
        self._class, self._attributes = type(tensor), own_attributes(tensor)

    def unpack(self, owner: Node) -> Tensor:
        tensor = recast(super().unpack(owner), self._class)
        vars(tensor).update(self._attributes)
        return tensor


def _saved(tensor: Tensor, owner: Node) -> SavedTensor:
    return (_SavedSubclass if is_overriding(type(tensor)) else SavedTensor)(tensor, owner)


class _FunctionNode(Node):
    __slots__ = ("__dict__", "read_only")
    runs_user_code = True

    def __init__(
        self, function: type[Function], ctx: FunctionCtx, edges: list[Edge | None]
    ) -> None:
        super().__init__(function.__name__, edges)
        self._function, self._ctx, self.read_only = function, ctx, ()
        self._are_tensors: list[bool] = []
        self._saved: list[SavedTensor | None] | None = []

    def connect(self, results: Sequence[Any], args: Sequence[Any]) -> list[Any]:
        """The results as the caller gets them."""
        ctx = self._ctx
        self._are_tensors = [isinstance(result, Tensor) for result in results]
        tensors = [each for each in results if isinstance(each, Tensor)]
        self.read_only = tuple(
            slot
            for slot, each in enumerate(tensors)
            if not _is_in(each, ctx._dirty)
            and (_aliases_in(each, args) or isinstance(root_of(each)._node, Leaf))
        )
        outputs = [each if _is_in(each, ctx._dirty) else _as_base(each, args) for each in tensors]
        for slot, (result, output) in enumerate(zip(tensors, outputs, strict=True)):
            if aliases := _aliases_in(output, outputs[:slot]):
                tie(output, *aliases)
            if _is_in(output, outputs[slot + 1 :]):  # As in PyTorch, its last place counts.
                self.outputs += (TensorMeta.of(output),)
            else:
                self._add_output(output, _is_in(result, ctx._non_differentiable))
        for tensor in ctx._tensors:
            edge_of(tensor)  # A view's node may be stale.
        self._saved = [None if tensor is None else _saved(tensor, self) for tensor in ctx._tensors]
        ctx._tensors = ctx._dirty = ctx._non_differentiable = ()
        given = iter(outputs)
        return [next(given) if isinstance(each, Tensor) else each for each in results]

    def _add_output(self, output: Tensor, non_differentiable: bool) -> None:
        dirty = _is_in(output, self._ctx._dirty)
        if output.is_floating_point() and not non_differentiable:
            self.add_outputs(output)
            if dirty:
                rebase(self.operation, output)
            return
        self.outputs += (TensorMeta.of(output),)
        if dirty and root_of(output) is output:
            output.detach_()
        elif dirty:  # Its old values are gone, and their share of the base's gradient with them.
            record_write(self.operation, output, (output,), (None,))

    def backward(self, grads: Gradients, wanted: Sequence[bool]) -> Gradients:
        if self._saved is None:
            raise already_released(self)
        ctx = self._ctx
        incoming = (
            output.zeros() if grad is None and ctx._materialize else grad
            for grad, output in zip(grads, self.outputs, strict=True)
        )
        ctx._tensors = [None if saved is None else saved.unpack(self) for saved in self._saved]
        try:
            returned = self._function.backward(
                ctx, *[next(incoming) if is_tensor else None for is_tensor in self._are_tensors]
            )
        finally:
            ctx._tensors = ()
        return self._validated(list(returned) if isinstance(returned, tuple) else [returned])

    def _validated(self, grads: list[Any]) -> Gradients:
        name, count = f"{self.operation}.backward", len(self.inputs)
        if len(grads) < count or any(grad is not None for grad in grads[count:]):
            raise TensorError(f"{name} returned {len(grads)} gradients for {count} inputs")
        for position, (edge, grad) in enumerate(zip(self.inputs, grads, strict=False)):
            label = {f"gradient {position}": grad}
            if not isinstance(grad, Tensor | None):
                raise TensorTypeError(f"{name} must return tensors or None: {arg_text(**label)}")
            if edge and grad is not None:
                shape = edge[0].outputs[edge[1]].shape
                if not checks.broadcasts_to(shape, grad._view.shape):
                    raise checks.size_mismatch(f"in {name}, the input has size {shape}", **label)
        return grads[:count]

    def saved_values(self) -> list[object]:
        return [saved.view for saved in self._saved or () if saved]

    def release(self) -> None:
        if self._saved:
            self._saved = None


replay.describe(
    _FunctionNode,
    {"read_only": replay.Field.KEYED, "grad_receivers": replay.Field.PRESENCE},
    graph={"inputs": replay.Field.EMPTY},  # A pass that reaches the user's code has no key.
)


class Function:
    """Subclass it with static `forward(ctx, ...)` and `backward(ctx, *grads)`, and call `apply`.

    With a `setup_context(ctx, inputs, output)`, `forward` takes no `ctx`.
    """

    setup_context: Callable[..., None] | None = None

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        name = type(self).__name__
        raise TensorError(f"an instance cannot be called: write {name}.apply(...)", name)

    @staticmethod
    def forward(*args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("a Function needs a static `forward` method")

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Any) -> Any:
        raise NotImplementedError("a Function needs a static `backward` method for its gradient")

    @classmethod
    def apply(cls, *args: Any, **kwargs: Any) -> Any:
        """Run `forward`, and record `backward` as its gradient."""
        if kwargs or cls.setup_context:
            context = () if cls.setup_context else (None,)
            bound = inspect.signature(cls.forward).bind(*context, *args, **kwargs)
            bound.apply_defaults()
            if bound.kwargs:
                raise TypeError(f"{cls.__name__}.forward cannot have keyword-only parameters")
            args = bound.args[len(context) :]
        recorded = tracked(*args)
        edges = [edge_of(arg) for arg in args]
        ctx = FunctionCtx(tuple(edge is not None for edge in edges))
        with no_grad():
            if cls.setup_context is None:
                output = cls.forward(ctx, *args)
            else:
                output = cls.forward(*args)
                cls.setup_context(ctx, args, output)
        several = isinstance(output, tuple)
        results = output if several else [output]
        with errors_from(cls.__name__):
            for tensor in ctx._dirty:
                check_writable_in_graph(tensor, *args)
                rule = "forward must return each tensor that it marks dirty"
                checks.require(not recorded or _is_in(tensor, results), rule, tensor=tensor)
                writes.begin_write(tensor)  # It may have been through NumPy.
        if recorded:
            results = _FunctionNode(cls, ctx, edges).connect(results, args)
        elif is_grad_enabled():
            return output
        else:
            return tree_map(lambda result: _detached_result(result, ctx), output)
        return tuple(results) if several else results[0]


def once_differentiable(backward: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a `backward` that autograd cannot follow: asking for its graph is an error."""

    @functools.wraps(backward)
    def run(ctx: FunctionCtx, *grads: Any) -> Any:
        if tracked(*grads, *ctx.saved_tensors):
            raise TensorError(f"{backward.__qualname__} is marked once_differentiable", "backward")
        with no_grad():
            return backward(ctx, *grads)

    return run
