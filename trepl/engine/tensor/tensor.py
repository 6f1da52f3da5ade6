"""The tensor itself. Its operations are in ops/."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from trepl.core.devices import device as Device
from trepl.core.dtypes import dtype as DType
from trepl.core.view import Storage, View
from trepl.engine.tensor.methods import TensorMethods
from trepl.engine.tensor.size import Size
from trepl.engine.tensor.unsupported import missing_attribute

if TYPE_CHECKING:
    from trepl.engine.autograd.graph import Leaf, Node


class Tensor(TensorMethods):
    """Numbers of one dtype, arranged along up to 64 dimensions, on the CPU or a GPU.

    `Tensor(2, 3)` is unwritten memory of that size and `Tensor([2, 3])` holds those values,
    both in the default dtype.
    """

    _view: View
    # The defaults stay on the class, so that making a tensor stores one attribute.
    _bare: Any = None  # See Note [bare arrays] in fast_paths.py.
    _node: Node | None = None  # Its grad_fn or `Leaf`. Read it through `recording.node_of`.
    _frozen: Leaf | None = None  # Its node while `requires_grad` is off, which keeps its hooks.
    _slot = 0  # Which of that node's outputs it is.
    _grad: Tensor | None = None
    _base: Tensor | None = None  # The tensor that it is a view of.
    _base_node: Node | None = None  # The base's node when `_node` was set. See `node_of`.
    _outside_graph = False  # A view, made under no_grad, of a tensor that requires grad.

    @property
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


def wrap(view: View) -> Tensor:
    """A tensor on `view`, outside the graph."""
    tensor = _new(Tensor)
    tensor._view = view
    return tensor


def make_tensor(cls: type[Tensor], view: View, requires_grad: bool) -> Tensor:
    """`wrap` for any subclass, without calling its constructor."""
    tensor = object.__new__(cls)
    tensor._view = view
    return tensor.requires_grad_(requires_grad)


def is_own_attribute(name: str) -> bool:
    return name not in Tensor.__annotations__ and not hasattr(Tensor, name)


def own_attributes(input: Tensor) -> dict[str, Any]:
    """What the user has set on the tensor."""
    return {name: value for name, value in vars(input).items() if is_own_attribute(name)}


def drop_bare_array(storage: Storage) -> None:
    """Call it after replacing the buffer: see Note [bare arrays] in fast_paths.py."""
    if storage.bare_holder and (holder := storage.bare_holder()) is not None:
        holder._bare = storage.bare_holder = None
