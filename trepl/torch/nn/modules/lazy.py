"""Layers that infer the size of their input at the first call, and then become ordinary ones."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar, Self

from trepl.core.dtypes import dtype as DType
from trepl.core.process import forks
from trepl.engine.rules import checks
from trepl.engine.rules.checks import Sizes
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.backends import DeviceLike
from trepl.torch.nn.modules.batchnorm import BatchNorm1d, BatchNorm2d, BatchNorm3d, _NormBase
from trepl.torch.nn.modules.conv import (
    Conv1d,
    Conv2d,
    Conv3d,
    ConvTranspose1d,
    ConvTranspose2d,
    ConvTranspose3d,
    _Conv,
    _ConvNd,
    _ConvTransposeNd,
)
from trepl.torch.nn.modules.instancenorm import InstanceNorm1d, InstanceNorm2d, InstanceNorm3d
from trepl.torch.nn.modules.linear import Linear
from trepl.torch.nn.modules.module import Module
from trepl.torch.nn.modules.utils import as_tensor, layer_errors
from trepl.torch.nn.parameter import UninitializedBuffer, UninitializedParameter, is_lazy

_initialization_lock = forks.lock()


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
            with _initialization_lock:
                if getattr(self, "_awaits_input", False):
                    self.__initialize(*args, **kwargs)
        call = super().__call__ if isinstance(self, LazyModuleMixin) else self
        return call(*args, **kwargs)

    def __initialize(self, /, *args: Any, **kwargs: Any) -> None:
        self.initialize_parameters(*args, **kwargs)
        with layer_errors(self):
            remaining, rule = list(self._uninitialized()), "initialize_parameters left some out"
            checks.require(not remaining, rule, uninitialized=remaining)
        if successor := vars(type(self)).get("cls_to_become"):
            self.__class__ = successor
        else:
            self._awaits_input = False

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """A conversion replaces buffers by plain tensors, so make the lazy ones lazy again."""
        names = self._uninitialized().keys() & self._buffers.keys()
        super()._apply(fn, recurse)
        for name in names:
            self._buffers[name].__class__ = UninitializedBuffer
        return self

    def _load_from_state_dict(
        self, state_dict: dict[str, Any], prefix: str, *args: Any, **kwargs: Any
    ) -> None:
        for name, tensor in self._uninitialized().items():
            if isinstance(value := state_dict.get(prefix + name), Tensor):
                tensor.materialize(value.shape)
        super()._load_from_state_dict(state_dict, prefix, *args, **kwargs)


class _LazyLayer(LazyModuleMixin):
    """Built as the ordinary layer with 0 input features, whose tensors are then made lazy."""

    _inferred_attr: ClassVar[str]  # Such as "in_features".

    def _infer_size(self, input: Tensor) -> int:
        raise NotImplementedError

    def _shape_of(self, name: str) -> tuple[int, ...]:
        raise NotImplementedError

    def _lazy_tensors(self) -> dict[str, Tensor]:
        names = "weight", "bias", "running_mean", "running_var"
        return {name: each for name in names if (each := getattr(self, name, None)) is not None}

    def _make_uninitialized(self) -> None:
        for name, tensor in self._lazy_tensors().items():
            kind = UninitializedParameter if name in self._parameters else UninitializedBuffer
            setattr(self, name, kind(device=tensor.device, dtype=tensor.dtype))

    def reset_parameters(self) -> None:
        if getattr(self, self._inferred_attr) and not self.has_uninitialized_params():
            super().reset_parameters()  # type: ignore[misc]

    def initialize_parameters(self, input: Tensor, *args: Any, **kwargs: Any) -> None:
        pending = self._uninitialized()
        with layer_errors(self):
            size = self._infer_size(as_tensor(self, input=input))
            checks.require_size(size, f"{self._inferred_attr} cannot be 0", input=input)
            setattr(self, self._inferred_attr, size)
            shapes = {name: self._shape_of(name) for name in self._lazy_tensors()}
            loaded = {
                name: getattr(self, name).detach().clone() for name in shapes.keys() - pending
            }
            for name, value in loaded.items():
                if value.shape != shapes[name]:
                    raise checks.size_mismatch(input=input, **{name: value})
        if pending:
            for name, tensor in pending.items():
                tensor.materialize(shapes[name])
            self.reset_parameters()
            self.load_state_dict(loaded, strict=False)  # Keep what a partial state dict loaded.


class LazyLinear(_LazyLayer, Linear):
    """A `Linear` that takes `in_features` from its first input."""

    cls_to_become, _inferred_attr = Linear, "in_features"

    def __init__(
        self,
        out_features: int,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
    ) -> None:
        super().__init__(0, out_features, bias, device, dtype)
        self._make_uninitialized()

    def _infer_size(self, input: Tensor) -> int:
        checks.require_min_rank(1, input=input)
        return input.shape[-1]

    def _shape_of(self, name: str) -> tuple[int, ...]:
        return (self.out_features, self.in_features) if name == "weight" else (self.out_features,)


class _LazyConvNd(_LazyLayer, _ConvNd):
    _inferred_attr = "in_channels"

    def _infer_size(self, input: Tensor) -> int:
        checks.require_rank((self._rank + 1, self._rank + 2), input=input)
        return input.shape[-self._rank - 1]

    def _shape_of(self, name: str) -> tuple[int, ...]:
        return self._weight_size() if name == "weight" else (self.out_channels,)


class _LazyConv(_LazyConvNd, _Conv):
    def __init__(
        self,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: DeviceLike | None = None,
        dtype: DType | None = None,
    ) -> None:
        options = stride, padding, dilation, groups, bias, padding_mode, device, dtype
        super().__init__(0, out_channels, kernel_size, *options)
        self._make_uninitialized()


class LazyConv1d(_LazyConv, Conv1d):
    """A `Conv1d` that takes `in_channels` from its first input."""

    cls_to_become = Conv1d


class LazyConv2d(_LazyConv, Conv2d):
    """A `Conv2d` that takes `in_channels` from its first input."""

    cls_to_become = Conv2d


class LazyConv3d(_LazyConv, Conv3d):
    """A `Conv3d` that takes `in_channels` from its first input."""

    cls_to_become = Conv3d


class _LazyConvTranspose(_LazyConvNd, _ConvTransposeNd):
    def __init__(
        self,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: Sizes = 1,
        padding_mode: str = "zeros",
        device: DeviceLike | None = None,
        dtype: DType | None = None,
    ) -> None:
        options = groups, bias, dilation, padding_mode, device, dtype
        super().__init__(0, out_channels, kernel_size, stride, padding, output_padding, *options)
        self._make_uninitialized()


class LazyConvTranspose1d(_LazyConvTranspose, ConvTranspose1d):
    """A `ConvTranspose1d` that takes `in_channels` from its first input."""

    cls_to_become = ConvTranspose1d


class LazyConvTranspose2d(_LazyConvTranspose, ConvTranspose2d):
    """A `ConvTranspose2d` that takes `in_channels` from its first input."""

    cls_to_become = ConvTranspose2d


class LazyConvTranspose3d(_LazyConvTranspose, ConvTranspose3d):
    """A `ConvTranspose3d` that takes `in_channels` from its first input."""

    cls_to_become = ConvTranspose3d


class _LazyNorm(_LazyLayer, _NormBase):
    _inferred_attr = "num_features"

    def __init__(
        self,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(0, eps, momentum, affine, track_running_stats, device, dtype, bias=bias)
        self._make_uninitialized()

    def _infer_size(self, input: Tensor) -> int:
        checks.require_rank(self._ranks, input=input)
        return input.shape[self._channel_dim()]

    def _channel_dim(self) -> int:
        return 1

    def _shape_of(self, name: str) -> tuple[int, ...]:
        return (self.num_features,)


class LazyBatchNorm1d(_LazyNorm, BatchNorm1d):
    """A `BatchNorm1d` that takes `num_features` from its first input."""

    cls_to_become = BatchNorm1d


class LazyBatchNorm2d(_LazyNorm, BatchNorm2d):
    """A `BatchNorm2d` that takes `num_features` from its first input."""

    cls_to_become = BatchNorm2d


class LazyBatchNorm3d(_LazyNorm, BatchNorm3d):
    """A `BatchNorm3d` that takes `num_features` from its first input."""

    cls_to_become = BatchNorm3d


class _LazyInstanceNorm(_LazyNorm):
    def _channel_dim(self) -> int:
        return 1 - max(self._ranks)  # From the end, since there may be no batch.


class LazyInstanceNorm1d(_LazyInstanceNorm, InstanceNorm1d):
    """An `InstanceNorm1d` that takes `num_features` from its first input."""

    cls_to_become = InstanceNorm1d


class LazyInstanceNorm2d(_LazyInstanceNorm, InstanceNorm2d):
    """An `InstanceNorm2d` that takes `num_features` from its first input."""

    cls_to_become = InstanceNorm2d


class LazyInstanceNorm3d(_LazyInstanceNorm, InstanceNorm3d):
    """An `InstanceNorm3d` that takes `num_features` from its first input."""

    cls_to_become = InstanceNorm3d
