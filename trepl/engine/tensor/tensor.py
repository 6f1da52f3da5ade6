"""The tensor itself. Its operations are in ops/."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, overload

from trepl.core import replay
from trepl.core.devices import device as Device
from trepl.core.dtypes import dtype as DType
from trepl.core.errors import TensorTypeError
from trepl.core.replay import Field
from trepl.core.view import View
from trepl.engine.tensor import torch_function
from trepl.engine.tensor.methods import TensorMethods
from trepl.engine.tensor.size import Size
from trepl.engine.tensor.torch_function import Function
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

    @classmethod
    def __torch_function__(
        cls,
        func: Function,
        types: Sequence[type],
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        """Called for each operation on a subclass. This one gives the results that class."""
        if not all(issubclass(cls, each) for each in types):
            return NotImplemented
        result = torch_function._disabled_torch_function_impl(func, types, args, kwargs)
        return result if func in get_default_nowrap_functions() else _converted(result, cls)

    @staticmethod
    def _make_subclass(cls: type[_T], data: Tensor, require_grad: bool = False) -> _T:
        """A leaf of class `cls` on the memory of `data`."""
        if not isinstance(data, Tensor):
            raise TensorTypeError(f"expected a tensor: data is a {type(data)}", "_make_subclass")
        return make_tensor(cls, data._view, require_grad)

    @staticmethod
    def _make_wrapper_subclass(cls: type[Tensor], *args: Any, **kwargs: Any) -> NoReturn:
        """Refused: a tensor without memory computes through `__torch_dispatch__`."""
        raise _no_dispatch(cls)

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)  # See ops/protocols/pickling.py.
        if torch_function.is_overriding(cls):
            # Those above are read too often to look for handlers, so the class gets its own.
            for name, inherited in vars(Tensor).items():
                if isinstance(inherited, property) and getattr(cls, name) is inherited:
                    setattr(cls, name, _overridable(inherited))

    if not TYPE_CHECKING:  # Or the type checker would accept any misspelt method.

        def __getattr__(self, name: str) -> Any:
            raise missing_attribute("Tensor", name, self)


_new = object.__new__


def _overridable(inherited: property) -> property:
    def get(tensor: Tensor) -> Any:
        if torch_function.overloaded_arguments((tensor,)):
            return torch_function.handle_torch_function(inherited.__get__, (tensor,), tensor)
        return inherited.__get__(tensor)

    return property(get, doc=inherited.__doc__)


@functools.cache
def get_default_nowrap_functions() -> frozenset[Function]:
    """Those whose result `Tensor.__torch_function__` leaves as it is, since it is a stored one."""
    return frozenset({vars(TensorMethods)["grad"].__get__})


def _converted(result: Any, cls: type[Tensor]) -> Any:
    if isinstance(result, Tensor):
        return result if isinstance(result, cls) else result.as_subclass(cls)
    if isinstance(result, list | tuple) and any(isinstance(each, Tensor) for each in result):
        return getattr(result, "_make", type(result))(_converted(each, cls) for each in result)
    return result


def describe_tensor(cls: type[Tensor]) -> None:
    """Let operations on this class be replayed. A user's subclass may override their parts."""
    keyed = {name: Field.KEYED for name in FIELDS if name != "_grad"}
    replay.describe(cls, keyed, usual={"_slot": 0, "_outside_graph": False})
    torch_function.inert_types.add(cls)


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


def _no_dispatch(cls: type) -> NotImplementedError:
    return NotImplementedError(
        f"{cls.__name__} needs __torch_dispatch__, which trepl would never call; "
        "use __torch_function__, or run `trepl --pytorch`"
    )


def _check_class(cls: type[Tensor]) -> None:
    if not (isinstance(cls, type) and issubclass(cls, Tensor)):
        raise TensorTypeError(f"expected a subclass of Tensor: cls is {cls!r}")
    if hasattr(cls, "__torch_dispatch__"):
        raise _no_dispatch(cls)


def make_tensor(cls: type[_T], view: View, requires_grad: bool) -> _T:
    """A leaf of a class that the user chose. Its handler is not shown the unfinished instance."""
    _check_class(cls)
    tensor = wrap(view, cls)
    if requires_grad is not False:
        with torch_function.DisableTorchFunction():
            Tensor.requires_grad_(tensor, requires_grad)
    return tensor


def recast(fresh: Tensor, cls: type[_T]) -> _T:
    """A tensor of class `cls` to take the place of one that nothing refers to yet."""
    _check_class(cls)
    tensor = _new(cls)
    for name in FIELDS:
        object.__setattr__(tensor, name, getattr(fresh, name))
    return tensor


def is_own_attribute(name: str) -> bool:
    return not hasattr(Tensor, name)


def own_attributes(input: Tensor) -> dict[str, Any]:
    """What the user has set on the tensor."""
    return {name: value for name, value in vars(input).items() if is_own_attribute(name)}
