"""The nodes of the autograd graph: one for each operation whose result requires grad."""

from __future__ import annotations

import itertools
import threading
import weakref
from collections.abc import Callable, Container, Sequence
from typing import Any, NamedTuple

from trepl.core.backend import Backend
from trepl.core.dtypes import dtype
from trepl.core.strides import Shape
from trepl.engine.autograd.call_sites import calling_frame
from trepl.engine.autograd.saved_tensors import Recomputation, SavedTensor, already_released
from trepl.engine.tensor import Tensor, primitives, wrap

Edge = tuple["Node", int]
Gradients = Sequence[Tensor | None]
Hook = Callable[[Tensor], Tensor | None]
# A linked list of the running modules, innermost first. Weak, since a module may keep its output.
ModuleStack = tuple[weakref.ref[Any], "ModuleStack | None"]


class _Context(threading.local):
    module_stack: ModuleStack | None = None
    # The checkpoints that the running backward pass has recomputed, by sequence number.
    recomputed: list[Recomputation] | None = None


context = _Context()
_sequence = itertools.count()


class TensorMeta(NamedTuple):
    """What a gradient for one of a node's outputs must look like."""

    shape: Shape
    dtype: dtype
    backend: Backend

    @staticmethod
    def of(tensor: Tensor) -> TensorMeta:
        view = tensor._view
        return tuple.__new__(TensorMeta, (view.shape, view.dtype, view.storage.backend))

    def zeros(self) -> Tensor:
        return wrap(primitives.full(self.shape, 0, self.dtype, self.backend))


class Node:
    """One step of backward: from the gradients of its outputs to those of its inputs.

    A node is created after the nodes of its inputs, so descending `sequence_nr` is a reverse
    topological order.
    """

    runs_user_code = False
    read_only: Container[int] = ()  # The outputs that may not be changed in place.

    def __init__(self, operation: str, inputs: Sequence[Edge | None]) -> None:
        self.operation = operation
        caller = calling_frame(4)  # Past itself, two constructors and what calls them.
        self.call_site = (caller.f_code, caller.f_lasti) if caller else None
        self.module_stack = context.module_stack
        self.inputs = inputs
        self.sequence_nr = next(_sequence)
        self.outputs: list[TensorMeta] = []
        self.hooks: dict[int, dict[int, Hook]] = {}
        # For each output, the tensor whose `.grad` takes its gradient.
        self.grad_receivers: dict[int, weakref.ref[Tensor]] = {}

    def add_output(self, tensor: Tensor) -> None:
        """Make `tensor` the next output of this node."""
        slot = len(self.outputs)
        self.outputs.append(TensorMeta.of(tensor))
        if tensor._node is not None and tensor.retains_grad:
            self.grad_receivers[slot] = tensor._node.grad_receivers.pop(tensor._slot)
        tensor._node, tensor._slot, tensor._bare = self, slot, None

    def retains(self, slot: int) -> bool:
        """Whether `retain_grad` was called on that output."""
        return slot in self.grad_receivers and not isinstance(self, Leaf)

    def backward(self, grads: Gradients, wanted: Sequence[bool]) -> Gradients:
        """A gradient for each `wanted` input. It may have a broadcast shape or a wider dtype."""
        return ()

    def saved_values(self) -> list[object]:
        """What `backward` reads beside the gradients, with views for tensors."""
        return []

    def release(self) -> None:
        """Free the saved tensors."""

    def name(self) -> str:
        words = self.operation.replace(".", "_").split("_")
        return "".join(word[:1].upper() + word[1:] for word in words) + "Backward"

    @property
    def next_functions(self) -> tuple[tuple[Node | None, int], ...]:
        return tuple(edge or (None, 0) for edge in self.inputs)

    def __repr__(self) -> str:
        return f"<{self.name()}>"


class Leaf(Node):
    """PyTorch's AccumulateGrad: the node of a tensor that the user made with `requires_grad`."""

    def __init__(self, tensor: Tensor) -> None:
        super().__init__("leaf", ())
        self.outputs.append(TensorMeta.of(tensor))
        self.grad_receivers[0] = weakref.ref(tensor)
        self.post_accumulate_hooks: dict[int, Callable[[Tensor], object]] = {}

    def updated_for(self, tensor: Tensor) -> Leaf:
        """Itself, or a new leaf with the same hooks if the tensor's shape, dtype or device changed.

        Graphs that were recorded earlier still send this one gradients of the old kind.
        """
        if self.outputs[0] == TensorMeta.of(tensor):
            return self
        leaf = Leaf(tensor)
        leaf.hooks, leaf.post_accumulate_hooks = self.hooks, self.post_accumulate_hooks
        return leaf

    def name(self) -> str:
        return "AccumulateGrad"

    @property
    def variable(self) -> Tensor | None:
        return self.grad_receivers[0]()


Gradient = Callable[..., Any]


def saved_names(gradient: Gradient) -> tuple[str, ...]:
    """The saved values that a gradient function names after its first parameter."""
    code = gradient.__code__
    return code.co_varnames[1 : code.co_argcount]


class Derivative(Node):
    """The node of a built-in operation: a function for the gradient of each input.

    A function takes the result's gradient, then the `values` that its parameters name. Only those
    are saved, so a function must not close over a tensor.
    """

    def __init__(
        self,
        operation: str,
        inputs: Sequence[Edge | None],
        gradients: Sequence[Gradient | None],
        results: Sequence[Tensor],
        values: dict[str, Any],
    ) -> None:
        super().__init__(operation, inputs)
        for result in results:
            self.add_output(result)
        self._gradients = gradients
        self._values: dict[str, Any] | None = {}
        for edge, gradient in zip(inputs, gradients, strict=True):
            for name in saved_names(gradient) if edge and gradient else ():
                self._values[name] = self._pack(values[name])

    def _pack(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._pack(each) for each in value]
        return SavedTensor(value, self) if isinstance(value, Tensor) else value

    def _unpack(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._unpack(each) for each in value]
        return value.unpack(self) if isinstance(value, SavedTensor) else value

    def _value(self, name: str) -> Any:
        if self._values is None:
            raise already_released(self)
        return self._unpack(self._values[name])

    def _incoming(self, grads: Gradients) -> object:
        return grads[0]

    def backward(self, grads: Gradients, wanted: Sequence[bool]) -> Gradients:
        grad = self._incoming(grads)
        return [
            gradient(grad, *map(self._value, saved_names(gradient))) if want and gradient else None
            for gradient, want in zip(self._gradients, wanted, strict=True)
        ]

    def saved_values(self) -> list[object]:
        values = (self._values or {}).values()
        return [value.view if isinstance(value, SavedTensor) else value for value in values]

    def release(self) -> None:
        for value in (self._values or {}).values():
            if isinstance(value, (SavedTensor, list)):
                self._values = None


class MultiOutputDerivative(Derivative):
    """Its functions take a list of gradients, with zeros for the results that went unused."""

    def _incoming(self, grads: Gradients) -> object:
        pairs = zip(grads, self.outputs, strict=True)
        return [output.zeros() if grad is None else grad for grad, output in pairs]
