"""The nodes of the autograd graph: one for each operation whose result requires grad."""

from __future__ import annotations

import itertools
import threading
import weakref
from collections.abc import Callable, Container, Sequence
from typing import Any, NamedTuple

from trepl.core import replay
from trepl.core.backend import Backend
from trepl.core.dtypes import dtype
from trepl.core.replay import Field, recorders
from trepl.core.strides import Shape
from trepl.engine.autograd.call_sites import calling_site
from trepl.engine.autograd.saved_tensors import (
    Recomputation,
    SavedNumber,
    SavedTensor,
    already_released,
)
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

    __slots__ = (
        "__weakref__",
        "call_site",
        "grad_receivers",
        "hooks",
        "inputs",
        "module_stack",
        "operation",
        "outputs",
        "sequence_nr",
    )
    runs_user_code = False
    read_only: Container[int] = ()  # The outputs that may not be changed in place.

    def __init__(self, operation: str, inputs: Sequence[Edge | None]) -> None:
        self.operation = operation
        self.call_site = calling_site()
        self.module_stack = context.module_stack
        self.inputs = tuple(inputs)
        self.sequence_nr = next(_sequence)
        self.outputs: tuple[TensorMeta, ...] = ()
        # Few nodes have either of these, and a replay makes None faster than a dict.
        self.hooks: dict[int, dict[int, Hook]] | None = None
        # For each output, the tensor whose `.grad` takes its gradient.
        self.grad_receivers: dict[int, weakref.ref[Tensor]] | None = None
        if recorders:
            replay.note_new(self)

    def add_outputs(self, *tensors: Tensor) -> None:
        """Make these the next outputs of this node."""
        first = len(self.outputs)
        self.outputs += tuple(map(TensorMeta.of, tensors))
        for slot, tensor in enumerate(tensors, first):
            if (old := tensor._node) is not None and old.retains(tensor._slot):
                assert old.grad_receivers
                del old.grad_receivers[tensor._slot]
                self.retain(slot, tensor)
            tensor._node, tensor._slot = self, slot

    def retain(self, slot: int, tensor: Tensor) -> None:
        """Have that output's gradient added to the tensor's `.grad`."""
        self.grad_receivers = self.grad_receivers or {}
        self.grad_receivers[slot] = weakref.ref(tensor)

    def retains(self, slot: int) -> bool:
        """Whether `retain_grad` was called on that output."""
        if self.grad_receivers is None:
            return False
        replay.refuse("a tensor retains its gradient")
        return slot in self.grad_receivers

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

    __slots__ = ("post_accumulate_hooks",)

    def __init__(self, tensor: Tensor) -> None:
        super().__init__("leaf", ())
        self.outputs, self.hooks = (TensorMeta.of(tensor),), {}
        self.retain(0, tensor)
        self.post_accumulate_hooks: dict[int, Callable[[Tensor], object]] = {}

    def updated_for(self, tensor: Tensor) -> Leaf:
        """Itself, or a new leaf with the same hooks if the tensor's shape, dtype or device changed.

        Graphs that were recorded earlier still send this one gradients of the old kind.
        """
        replay.refuse("it reads a leaf's hooks")
        if self.outputs[0] == TensorMeta.of(tensor):
            return self
        leaf = Leaf(tensor)
        leaf.hooks, leaf.post_accumulate_hooks = self.hooks, self.post_accumulate_hooks
        return leaf

    def retains(self, slot: int) -> bool:
        return False

    def name(self) -> str:
        return "AccumulateGrad"

    @property
    def variable(self) -> Tensor | None:
        assert self.grad_receivers
        return self.grad_receivers[0]()


Gradient = Callable[..., Any]


def saved_names(gradient: Gradient) -> tuple[str, ...]:
    """The saved values that a gradient function names after its first parameter."""
    code = gradient.__code__
    return code.co_varnames[1 : code.co_argcount]


def _evaluate(gradient: Gradient, grad: object, *values: object) -> Any:
    return gradient(grad, *values)


_evaluate = replay.door(_evaluate, reach=replay.Reach.CLOSURES, varying=(int, float))


class Derivative(Node):
    """The node of a built-in operation: a function for the gradient of each input.

    A function takes the result's gradient, then the `values` that its parameters name. Only those
    are saved, so a function must not close over a tensor, nor over a number that may be a symbol.
    """

    __slots__ = ("_gradients", "_names", "_values")

    def __init__(
        self,
        operation: str,
        inputs: Sequence[Edge | None],
        gradients: Sequence[Gradient | None],
        results: Sequence[Tensor],
        values: dict[str, Any],
    ) -> None:
        super().__init__(operation, inputs)
        self.add_outputs(*results)
        self._gradients = tuple(
            [edge and each for edge, each in zip(inputs, gradients, strict=True)]
        )
        saved = {name: None for each in self._gradients if each for name in saved_names(each)}
        self._names = tuple(saved)
        self._values: tuple[Any, ...] | None = tuple([self._pack(values[name]) for name in saved])

    def _pack(self, value: Any) -> Any:
        if isinstance(value, Tensor):
            return SavedTensor(value, self)
        if isinstance(value, list):
            return [self._pack(each) for each in value]
        return SavedNumber(value) if isinstance(value, int | float) else value

    def _unpack(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._unpack(each) for each in value]
        return value.unpack(self) if isinstance(value, SavedTensor | SavedNumber) else value

    def _value(self, name: str) -> Any:
        if self._values is None:
            raise already_released(self)
        return self._unpack(self._values[self._names.index(name)])

    def _incoming(self, grads: Gradients) -> object:
        return grads[0]

    def backward(self, grads: Gradients, wanted: Sequence[bool]) -> Gradients:
        grad = self._incoming(grads)
        return [
            _evaluate(each, grad, *map(self._value, saved_names(each))) if want and each else None
            for each, want in zip(self._gradients, wanted, strict=True)
        ]

    def saved_values(self) -> list[object]:
        return [
            each.view if isinstance(each, SavedTensor) else getattr(each, "number", each)
            for each in self._values or ()
        ]

    def release(self) -> None:
        for value in self._values or ():
            if isinstance(value, (SavedTensor, list)):
                self._values = None


class MultiOutputDerivative(Derivative):
    """Its functions take a list of gradients, with zeros for the results that went unused."""

    __slots__ = ()

    def _incoming(self, grads: Gradients) -> object:
        pairs = zip(grads, self.outputs, strict=True)
        return [output.zeros() if grad is None else grad for grad, output in pairs]


_MADE_ANEW: dict[str, Any] = {
    "per_object": {"sequence_nr": (next, _sequence)},
    "per_call": {"call_site": (calling_site,), "module_stack": (getattr, context, "module_stack")},
}


def describe_derivative(cls: type[Derivative]) -> None:
    """A backward pass that reaches a hook has no key, and is replayed gradient by gradient."""
    graph = dict.fromkeys(("inputs", "outputs", "_gradients", "_values"), Field.KEYED)
    graph |= {"sequence_nr": Field.RELATIVE, "hooks": Field.EMPTY, "grad_receivers": Field.EMPTY}
    replay.describe(cls, {"grad_receivers": Field.PRESENCE}, graph=graph, **_MADE_ANEW)


describe_derivative(Derivative)
describe_derivative(MultiOutputDerivative)
replay.describe(
    Leaf,
    graph={"outputs": Field.KEYED, "hooks": Field.EMPTY, "post_accumulate_hooks": Field.EMPTY},
    **_MADE_ANEW,
)
