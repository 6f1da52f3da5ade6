"""The tensor itself. Its operations are in ops/."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any, TypeVar, overload

from trepl.core import replay
from trepl.core.devices import device as Device
from trepl.core.dtypes import dtype as DType
from trepl.core.replay import Field
from trepl.core.view import View
from trepl.engine.tensor.methods import TensorMethods
from trepl.engine.tensor.size import Size
from trepl.engine.tensor.unsupported import missing_attribute

if TYPE_CHECKING:
    from trepl.engine.autograd.graph import Leaf, Node

_T = TypeVar("_T", bound="Tensor")
_query = functools.partial(replay.door, is_query=True)
FIELDS = ("_view", "_node", "_frozen", "_slot", "_grad", "_base", "_base_node", "_outside_graph")


class Tensor(TensorMethods):
    """Numbers of one dtype, arranged along up to 64 dimensions, on the CPU or a GPU.

    `Tensor(2, 3)` is unwritten memory of that size and `Tensor([2, 3])` holds those values,
    both in the default dtype.
    """

    __slots__ = (*FIELDS, "__dict__", "__weakref__")

    _view: View
    _node: Node | None  # Its grad_fn or `Leaf`. Read it through `recording.node_of`.
    _frozen: Leaf | None  # Its node while `requires_grad` is off, which keeps its hooks.
    _slot: int  # Which of that node's outputs it is.
    _grad: Tensor | None
    _base: Tensor | None  # The tensor that it is a view of.
    _base_node: Node | None  # The base's node when `_node` was set. See `node_of`.
    _outside_graph: bool  # A view, made under no_grad, of a tensor that requires grad.

    @property
    @_query
    def shape(self) -> Size:
        """The size along each dimension."""
        return tuple.__new__(Size, self._view.shape)

    @property
    def ndim(self) -> int:
        """The number of dimensions."""
        return len(self._view.shape)

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        return self._view.dtype

    @property
    def device(self) -> Device:
        """Where the elements are."""
        return self._view.storage.backend.device

    @property
    def is_cuda(self) -> bool:
        """Whether the elements are on a GPU."""
        return self.device.type == "cuda"

    @property
    def is_cpu(self) -> bool:
        """Whether the elements are in the host's memory."""
        return self.device.type == "cpu"

    @property
    def is_meta(self) -> bool:
        """Whether the tensor is on the meta device, and so has no elements to read."""
        return self.device.type == "meta"

    def __init_subclass__(cls) -> None:
        if "__torch_function__" in vars(cls):
            raise TypeError(
                f"{cls.__name__}: trepl lacks __torch_function__, and would not call it"
            )
        super().__init_subclass__()  # See ops/protocols/pickling.py.

    if not TYPE_CHECKING:  # Or the type checker would accept any misspelt method.

        def __getattr__(self, name: str) -> Any:
            raise missing_attribute("Tensor", name, self)


_new = object.__new__


def describe_tensor(cls: type[Tensor]) -> None:
    """Let operations on this class be replayed. A user's subclass may override their parts."""
    keyed = {name: Field.KEYED for name in FIELDS if name != "_grad"}
    replay.describe(cls, keyed, usual={"_slot": 0, "_outside_graph": False})


describe_tensor(Tensor)


@overload
def wrap(view: View) -> Tensor: ...
@overload
def wrap(view: View, cls: type[_T]) -> _T: ...
def wrap(view: View, cls: type[Tensor] = Tensor) -> Tensor:
    """A tensor on `view`, outside the graph. No constructor runs."""
    tensor = _new(cls)
    tensor._view = view
    tensor._node = tensor._frozen = tensor._grad = tensor._base = tensor._base_node = None
    tensor._slot = 0
    tensor._outside_graph = False
    return tensor


def make_tensor(cls: type[Tensor], view: View, requires_grad: bool) -> Tensor:
    return wrap(view, cls).requires_grad_(requires_grad)


def is_own_attribute(name: str) -> bool:
    return not hasattr(Tensor, name)


def own_attributes(input: Tensor) -> dict[str, Any]:
    """What the user has set on the tensor."""
    return {name: value for name, value in vars(input).items() if is_own_attribute(name)}
