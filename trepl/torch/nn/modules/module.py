"""The base of all layers and models."""

from __future__ import annotations

import textwrap
from collections.abc import Callable
from typing import Any, Self, TypeVar
from weakref import ref

from trepl.core import dtypes
from trepl.core.errors import TensorTypeError
from trepl.engine.autograd.grad_mode import no_grad
from trepl.engine.autograd.graph import mode
from trepl.engine.functions import empty_like
from trepl.engine.ops.shape.conversion import gpu_named, parse_target
from trepl.engine.tensor import Tensor
from trepl.engine.tensor import memory_format as layouts
from trepl.engine.tensor.backends import DeviceLike
from trepl.engine.tensor.describe import arg_text
from trepl.torch import compiler
from trepl.torch.autograd.gradients import clear_grad
from trepl.torch.nn.modules._hooks import (
    GLOBAL_HOOKS,
    Hooked,
    call_with_hooks,
    register_module_forward_hook,
    register_module_forward_pre_hook,
    register_module_full_backward_hook,
    register_module_full_backward_pre_hook,
)
from trepl.torch.nn.modules._state import Stateful
from trepl.torch.nn.modules._torch7 import Torch7Methods

__all__ = [
    "Module",
    "register_module_forward_hook",
    "register_module_forward_pre_hook",
    "register_module_full_backward_hook",
    "register_module_full_backward_pre_hook",
]

_M = TypeVar("_M", bound="Module")
_TABLES = (
    "_parameters",
    "_buffers",
    "_modules",
    "_forward_pre_hooks",
    "_forward_hooks",
    "_backward_pre_hooks",
    "_backward_hooks",
    "_state_dict_pre_hooks",
    "_state_dict_hooks",
    "_load_state_dict_pre_hooks",
    "_load_state_dict_post_hooks",
)
_FORMAT_RANKS = {layouts.channels_last: (4,), layouts.channels_last_3d: (5,)}


class Module(Stateful, Hooked, Torch7Methods):
    """A function with parameters: subclass it, assign parameters and modules, write `forward`."""

    def __init__(self) -> None:
        vars(self).update(training=True, _non_persistent_buffers_set=set())
        vars(self).update({table: {} for table in _TABLES})

    def _forward_missing(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} is missing its `forward` method")

    forward: Callable[..., Any] = _forward_missing

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        outer = mode.module_stack
        try:
            mode.module_stack = ref(self), outer  # So that an error in backward can name the layer.
            if (
                self._forward_hooks
                or self._forward_pre_hooks
                or self._backward_hooks
                or self._backward_pre_hooks
                or GLOBAL_HOOKS
            ):
                return call_with_hooks(self, args, kwargs)
            return self.forward(*args, **kwargs)
        finally:
            mode.module_stack = outer

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_last_pass"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Module.__init__(self)
        vars(self).update(state)

    def __sizeof__(self) -> int:
        tensors = (*self.parameters(), *self.buffers())
        return super().__sizeof__() + sum(tensor.__sizeof__() for tensor in tensors)

    def apply(self, fn: Callable[[Module], object]) -> Self:
        """Call `fn` on every module, children first."""
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def train(self, mode: bool = True) -> Self:
        """Set `training` here and below."""
        if not isinstance(mode, bool):
            raise ValueError(f"train: expected a boolean: {arg_text(mode=mode)}")
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Self:
        """`train(False)`."""
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Freeze or thaw every parameter."""
        for parameter in self.parameters():
            parameter.requires_grad_(requires_grad)
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Forget the gradient of every parameter, or set it to zeros."""
        for parameter in self.parameters():
            clear_grad(parameter, set_to_none)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Replace each tensor's data. Subclasses override it, as they do in PyTorch."""
        for child in self.children() if recurse else ():
            child._apply(fn)
        with no_grad():
            for parameter in self._parameters.values():
                if parameter is not None:
                    grad = None if parameter.grad is None else fn(parameter.grad)
                    parameter.data, parameter.grad = fn(parameter), grad
        for name, buffer in self._buffers.items():
            self._buffers[name] = None if buffer is None else fn(buffer)
        return self

    def to(
        self,
        *targets: Any,
        device: DeviceLike | None = None,
        dtype: dtypes.dtype | None = None,
        non_blocking: bool = False,
        memory_format: layouts.MemoryFormat | None = None,
    ) -> Self:
        """Move every parameter and buffer to a device, or cast the floats among them."""
        device, dtype, _ = parse_target(targets, device, dtype)
        if dtype is not None and not dtype.is_floating_point:
            raise TensorTypeError(f"expected a floating-point dtype: dtype is {dtype}", "Module.to")
        ranks = () if memory_format is None else _FORMAT_RANKS.get(memory_format, (4, 5))

        def converted(tensor: Tensor) -> Tensor:
            return tensor.to(
                device=device,
                dtype=dtype if tensor.is_floating_point() else None,
                memory_format=memory_format if tensor.ndim in ranks else None,
            )

        return _convert(self, converted)

    def type(self, dst_type: Any) -> Self:
        """Cast every parameter and buffer, integers too, to a dtype or a tensor type."""
        return _convert(self, lambda tensor: tensor.type(dst_type))

    def to_empty(self, *, device: DeviceLike | None, recurse: bool = True) -> Self:
        """Give every parameter and buffer unwritten memory on a device."""
        return self._apply(lambda tensor: empty_like(tensor, device=device), recurse)

    def cuda(self, device: DeviceLike | None = None) -> Self:
        """Move to a GPU."""
        return self.to(gpu_named(device))

    def cpu(self) -> Self:
        """Move to the CPU."""
        return self.to("cpu")

    def float(self) -> Self:
        """Cast the floats to float32."""
        return self.to(dtypes.float32)

    def double(self) -> Self:
        """Cast the floats to float64."""
        return self.to(dtypes.float64)

    def half(self) -> Self:
        """Cast the floats to float16."""
        return self.to(dtypes.float16)

    def bfloat16(self) -> Self:
        """Cast the floats to bfloat16."""
        return self.to(dtypes.bfloat16)

    def share_memory(self) -> Self:
        """Move the parameters, their gradients and the buffers to memory that processes share."""
        return self._apply(lambda tensor: tensor.share_memory_())

    def compile(self, *args: Any, **kwargs: Any) -> None:
        """As `torch.compile`, this changes nothing."""
        compiler.compile(self, *args, **kwargs)

    def _get_name(self) -> str:
        return type(self).__name__

    def extra_repr(self) -> str:
        """The settings that `repr` shows between the parentheses."""
        return ""

    def _child_lines(self) -> list[str]:
        return [f"({name}): {child!r}" for name, child in self._modules.items()]

    def __repr__(self) -> str:
        lines, children = self.extra_repr().splitlines(), self._child_lines()
        if len(lines) <= 1 and not children:
            return f"{self._get_name()}({''.join(lines)})"
        body = textwrap.indent("\n".join(lines + children), "  ")
        return f"{self._get_name()}(\n{body}\n)"


def _convert(module: _M, convert: Callable[[Tensor], Tensor]) -> _M:
    """All is converted before anything is replaced, so a failure leaves the module whole."""
    parameters = list(module.parameters())
    grads = [each.grad for each in parameters if each.grad is not None]
    with no_grad():
        done = {id(each): (each, convert(each)) for each in (*parameters, *grads)}
    for each in parameters:
        if each.requires_grad and not done[id(each)][1].is_floating_point():
            rule = f"only floats can require gradients: {arg_text(parameter=done[id(each)][1])}"
            raise TensorTypeError(rule, "Module.type")
    done |= {id(each): (each, convert(each)) for each in module.buffers()}
    return module._apply(lambda each: done[id(each)][1] if id(each) in done else convert(each))
