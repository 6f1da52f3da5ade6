"""How a module waits for its first input to give its tensors their sizes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar, Self

from trepl.core import forks
from trepl.engine import checks
from trepl.engine.exchange.foreign import adopt
from trepl.engine.tensor import Tensor
from trepl.nn.modules._layers import as_tensor, blamed
from trepl.nn.modules.module import Module
from trepl.nn.parameter import UninitializedBuffer, UninitializedParameter, is_lazy

_initializing = forks.lock()


class LazyModuleMixin(Module):
    """Mix it in to have `initialize_parameters` run before the first call, with its arguments.

    The module then turns into `cls_to_become`, if its own class names one.
    """

    cls_to_become: ClassVar[type[Module] | None] = None
    _awaits_input = True

    def initialize_parameters(self, *args: Any, **kwargs: Any) -> None:
        """Override it to `materialize` and fill each uninitialised tensor."""
        raise NotImplementedError(f"{type(self).__name__} needs an `initialize_parameters` method")

    def _uninitialized(self) -> dict[str, Any]:
        members = self._parameters | self._buffers
        return {name: tensor for name, tensor in members.items() if is_lazy(tensor)}

    def has_uninitialized_params(self) -> bool:
        """Whether a parameter or buffer still has no size."""
        return bool(self._uninitialized())

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        # Another thread may finish first, and change the class, at any point outside the lock.
        if getattr(self, "_awaits_input", False):
            with _initializing:
                if getattr(self, "_awaits_input", False):
                    self.__initialize(*args, **kwargs)
        call = super().__call__ if isinstance(self, LazyModuleMixin) else self
        return call(*args, **kwargs)

    def __initialize(self, /, *args: Any, **kwargs: Any) -> None:
        self.initialize_parameters(*args, **kwargs)
        with blamed(self):
            left, rule = list(self._uninitialized()), "initialize_parameters left some out"
            checks.require(not left, rule, uninitialized=left)
        if successor := vars(type(self)).get("cls_to_become"):
            self.__class__ = successor
        else:
            self._awaits_input = False

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """A conversion replaces each buffer, with a plain tensor."""
        names = self._uninitialized().keys() & self._buffers.keys()
        super()._apply(fn, recurse)
        for name in names:
            self._buffers[name].__class__ = UninitializedBuffer
        return self

    def _load_from_state_dict(
        self, state_dict: dict[str, Any], prefix: str, *args: Any, **kwargs: Any
    ) -> None:
        for name, tensor in self._uninitialized().items():
            if isinstance(value := adopt(state_dict.get(prefix + name)), Tensor):
                tensor.materialize(value.shape)
        super()._load_from_state_dict(state_dict, prefix, *args, **kwargs)


class _LazyLayer(LazyModuleMixin):
    """Built as its ordinary kind is, for inputs of width 0."""

    _width: ClassVar[str]  # The attribute that the input decides.

    def _width_of(self, input: Tensor) -> int:
        raise NotImplementedError

    def _size_of(self, name: str) -> tuple[int, ...]:
        raise NotImplementedError

    def _of_unknown_size(self) -> dict[str, Tensor]:
        names = "weight", "bias", "running_mean", "running_var"
        return {name: each for name in names if (each := getattr(self, name, None)) is not None}

    def _forget_sizes(self) -> None:
        for name, tensor in self._of_unknown_size().items():
            kind = UninitializedParameter if name in self._parameters else UninitializedBuffer
            setattr(self, name, kind(device=tensor.device, dtype=tensor.dtype))

    def reset_parameters(self) -> None:
        if getattr(self, self._width) and not self.has_uninitialized_params():
            super().reset_parameters()  # type: ignore[misc]

    def initialize_parameters(self, input: Tensor, *args: Any, **kwargs: Any) -> None:
        pending = self._uninitialized()
        with blamed(self):
            width = self._width_of(as_tensor(self, input=input))
            checks.require_size(width, f"{self._width} cannot be 0", input=input)
            setattr(self, self._width, width)
            sizes = {name: self._size_of(name) for name in self._of_unknown_size()}
            loaded = {name: getattr(self, name).detach().clone() for name in sizes.keys() - pending}
            for name, value in loaded.items():
                if value.shape != sizes[name]:
                    raise checks.size_mismatch(input=input, **{name: value})
        if pending:
            for name, tensor in pending.items():
                tensor.materialize(sizes[name])
            self.reset_parameters()
            self.load_state_dict(loaded, strict=False)  # What a partial state gave must stay.
