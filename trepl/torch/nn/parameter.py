"""Parameters and buffers, and the uninitialised ones of lazy layers."""

from __future__ import annotations

from typing import Any, ClassVar, NoReturn, Self, TypeVar

from trepl.core.dtypes import dtype as DType
from trepl.core.errors import TensorTypeError, TensorValueError
from trepl.engine.functions import empty
from trepl.engine.rules.checks import Sizes
from trepl.engine.tensor import Tensor, make_tensor
from trepl.engine.tensor.backends import DeviceLike
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.tensor import describe_tensor
from trepl.engine.tensor.torch_function import _disabled_torch_function_impl, is_overriding
from trepl.engine.tensor.unsupported import module_getattr

__all__ = ["Buffer", "Parameter", "UninitializedBuffer", "UninitializedParameter", "is_lazy"]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)

_T = TypeVar("_T", bound=Tensor)


class _Markable(type):
    """A tensor whose class overrides operations keeps that class, and is marked as one of these."""

    def __instancecheck__(cls, instance: object) -> bool:
        if super().__instancecheck__(instance):
            return True
        mark = _MARKS.get(cls)
        return mark is not None and isinstance(instance, Tensor) and bool(vars(instance).get(mark))


def _marked(kind: type[Tensor], data: Tensor, requires_grad: bool) -> Any:
    leaf = data.detach().requires_grad_(requires_grad)
    if type(leaf) is not type(data):
        rule = f"detach() must keep the class {type(data).__name__}, but gave {type(leaf).__name__}"
        raise TensorTypeError(rule, kind.__name__)
    setattr(leaf, _MARKS[kind], True)
    return leaf


def _make_subclass(kind: type[_T], data: Tensor | None, requires_grad: bool) -> _T:
    if not isinstance(data, Tensor | None):
        raise TensorTypeError(f"expected a tensor: {arg_text(data=data)}", kind.__name__)
    return make_tensor(kind, (Tensor() if data is None else data)._view, requires_grad)


class Parameter(Tensor, metaclass=_Markable):
    """A tensor that a module lists among its `parameters()` when it is made an attribute."""

    __torch_function__: Any = _disabled_torch_function_impl

    def __new__(cls, data: Tensor | None = None, requires_grad: bool = True) -> Self:
        if isinstance(data, Tensor) and is_overriding(type(data)):
            return _marked(Parameter, data, requires_grad)  # type: ignore[no-any-return]
        return _make_subclass(cls, data, requires_grad)


class Buffer(Tensor, metaclass=_Markable):
    """A tensor that a module lists among its `buffers()` when it is made an attribute."""

    __torch_function__: Any = _disabled_torch_function_impl
    persistent = True

    def __new__(cls, data: Tensor | None = None, *, persistent: bool = True) -> Self:
        requires_grad = isinstance(data, Tensor) and data.requires_grad
        if isinstance(data, Tensor) and is_overriding(type(data)):
            buffer: Self = _marked(Buffer, data, requires_grad)
        else:
            buffer = _make_subclass(cls, data, requires_grad)
        buffer.persistent = persistent
        return buffer


_MARKS: dict[type, str] = {Parameter: "_is_param", Buffer: "_is_buffer"}
describe_tensor(Parameter)
describe_tensor(Buffer)


class _Uninitialized(Tensor):
    """An empty placeholder."""

    __torch_function__: Any = _disabled_torch_function_impl
    _cls_to_become: ClassVar[type[Tensor]]

    def _raise_uninitialized(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TensorValueError("a lazy layer has no sizes yet; call the model on a batch first")

    # Otherwise numel would give 0, and saving (which detaches) or filling would do nothing.
    numel = nelement = detach = _raise_uninitialized
    fill_ = zero_ = copy_ = normal_ = uniform_ = share_memory_ = _raise_uninitialized

    def materialize(
        self, shape: Sizes, device: DeviceLike | None = None, dtype: DType | None = None
    ) -> None:
        """Become an ordinary tensor, with uninitialised memory of that size."""
        memory = self.data.new_empty(shape, device=device, dtype=dtype)
        self.__class__ = self._cls_to_become  # type: ignore[assignment]
        self.data = memory

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"

    __str__ = __repr__


class UninitializedParameter(_Uninitialized, Parameter):
    """A lazy layer's parameter, until its size is known. An optimiser may hold it already."""

    _cls_to_become = Parameter

    def __new__(
        cls,
        requires_grad: bool = True,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
    ) -> Self:
        return super().__new__(cls, empty(0, device=device, dtype=dtype), requires_grad)


class UninitializedBuffer(_Uninitialized, Buffer):
    """A lazy layer's buffer, until its size is known."""

    _cls_to_become = Buffer

    def __new__(
        cls,
        requires_grad: bool = False,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
        persistent: bool = True,
    ) -> Self:
        placeholder = empty(0, device=device, dtype=dtype).requires_grad_(requires_grad)
        return super().__new__(cls, placeholder, persistent=persistent)


def is_lazy(param: object) -> bool:
    """Whether it is a parameter or buffer whose size is not yet known."""
    return isinstance(param, _Uninitialized)
