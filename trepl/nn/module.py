"""The base of all layers and models."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterator
from typing import Any, Self

from trepl.core import dtypes
from trepl.core.errors import TensorTypeError
from trepl.engine.backends import DeviceLike
from trepl.engine.describe import culprits
from trepl.engine.grad_mode import no_grad
from trepl.engine.ops.conversion import gpu_named, parse_target
from trepl.engine.tensor import Tensor
from trepl.nn.parameter import Parameter
from trepl.nn.torch7 import Torch7Methods

_REGISTRIES = {"_parameters": Parameter, "_buffers": Tensor}


def _joined(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


class Module(Torch7Methods):
    """A function with parameters: subclass it, assign parameters and modules, write `forward`."""

    _parameters: dict[str, Parameter | None]
    _buffers: dict[str, Tensor | None]
    _modules: dict[str, Module | None]

    def __init__(self) -> None:
        vars(self).update(training=True, _parameters={}, _buffers={}, _modules={})

    def _forward_missing(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} is missing its `forward` method")

    forward: Callable[..., Any] = _forward_missing

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.forward(*args, **kwargs)

    def _register(self, registry: str, name: str, value: object) -> None:
        kind = _REGISTRIES.get(registry, Module)
        if registry not in vars(self):
            raise AttributeError(f"cannot assign {name!r} before Module.__init__() is called")
        if not isinstance(name, str) or not name or "." in name:
            raise KeyError(f"a name must be text, without a dot: got {name!r}")
        if value is not None and not isinstance(value, kind):
            rule = f"expected a {kind.__name__} or None"
            raise TensorTypeError(f"{rule}: {culprits(**{name: value})}", type(self).__name__)
        if name not in vars(self)[registry] and hasattr(self, name):
            raise KeyError(f"attribute {name!r} already exists")
        vars(self)[registry][name] = value

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        """Add a parameter, or hold its place with None."""
        self._register("_parameters", name, param)

    def register_buffer(self, name: str, tensor: Tensor | None) -> None:
        """Add a tensor that moves with the module but is not learnt."""
        self._register("_buffers", name, tensor)

    def add_module(self, name: str, module: Module | None) -> None:
        """Add a child."""
        self._register("_modules", name, module)

    def _registry_of(self, name: str) -> str | None:
        own = vars(self)
        for registry in ("_parameters", "_modules", "_buffers"):
            if name in own.get(registry, ()):
                return registry
        return None

    def __getattr__(self, name: str) -> Any:
        if registry := self._registry_of(name):
            return vars(self)[registry][name]
        message = f"{type(self).__name__!r} object has no attribute {name!r}"
        message += ": it was never set, or is a part of PyTorch that trepl lacks"
        raise AttributeError(message, name=name, obj=self)

    def __setattr__(self, name: str, value: Any) -> None:
        current = self._registry_of(name)
        registry = current
        if isinstance(value, Parameter | Module):
            registry = "_parameters" if isinstance(value, Parameter) else "_modules"
        if registry is None:
            super().__setattr__(name, value)
            return
        if registry != current and (current or name in vars(self)):
            delattr(self, name)
        self._register(registry, name, value)

    def __delattr__(self, name: str) -> None:
        if registry := self._registry_of(name):
            del vars(self)[registry][name]
        else:
            super().__delattr__(name)

    def __dir__(self) -> list[str]:
        members = [*self._parameters, *self._buffers, *self._modules]
        return [*super().__dir__(), *filter(str.isidentifier, members)]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_last_pass"}

    def named_children(self) -> Iterator[tuple[str, Module]]:
        """Each child once, with its name."""
        return _once_each(iter(self._modules.items()))

    def children(self) -> Iterator[Module]:
        """Each child once."""
        return (child for _, child in self.named_children())

    def _descendants(self, prefix: str) -> Iterator[tuple[str, Module]]:
        yield prefix, self
        for name, child in self._modules.items():
            if child is not None:
                yield from child._descendants(_joined(prefix, name))

    def named_modules(self, *, prefix: str = "") -> Iterator[tuple[str, Module]]:
        """This module and all below it, each once, with its dotted path."""
        return _once_each(self._descendants(prefix))

    def modules(self) -> Iterator[Module]:
        """This module and all below it, each once."""
        return (module for _, module in self.named_modules())

    def _members(self, registry: str, prefix: str, recurse: bool) -> Iterator[tuple[str, Any]]:
        return _once_each(
            (_joined(path, name), member)
            for path, module in (self._descendants(prefix) if recurse else [(prefix, self)])
            for name, member in vars(module)[registry].items()
        )

    def named_parameters(
        self, prefix: str = "", recurse: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        """Each parameter once, with its dotted path."""
        return self._members("_parameters", prefix, recurse)

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        """Each parameter once."""
        return (parameter for _, parameter in self.named_parameters(recurse=recurse))

    def named_buffers(self, prefix: str = "", recurse: bool = True) -> Iterator[tuple[str, Tensor]]:
        """Each buffer once, with its dotted path."""
        return self._members("_buffers", prefix, recurse)

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        """Each buffer once."""
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def apply(self, fn: Callable[[Module], object]) -> Self:
        """Call `fn` on every module, children first."""
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def train(self, mode: bool = True) -> Self:
        """Set `training` here and below."""
        if not isinstance(mode, bool):
            raise TensorTypeError(f"expected a boolean: {culprits(mode=mode)}", "train")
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
            if set_to_none or parameter.grad is None:
                parameter.grad = None
            else:
                parameter.grad.detach_().zero_()

    def to(
        self,
        *targets: Any,
        device: DeviceLike | None = None,
        dtype: dtypes.dtype | None = None,
        non_blocking: bool = False,
    ) -> Self:
        """Move every parameter and buffer to a device, or cast the floats among them."""
        device, dtype, _ = parse_target(targets, device, dtype)
        if dtype is not None and not dtype.is_floating_point:
            raise TensorTypeError(f"expected a floating-point dtype: dtype is {dtype}", "Module.to")

        def converted(tensor: Tensor) -> Tensor:
            return tensor.to(device=device, dtype=dtype if tensor.is_floating_point() else None)

        # All is converted before anything is replaced, so a failure leaves the module whole.
        with no_grad():
            parameters = [
                (each, converted(each), None if each.grad is None else converted(each.grad))
                for each in self.parameters()
            ]
            buffers = {id(each): converted(each) for each in self.buffers()}
        for parameter, data, grad in parameters:
            parameter.data, parameter.grad = data, grad
        for module in self.modules():
            for name, buffer in module._buffers.items():
                module._buffers[name] = buffers.get(id(buffer))
        return self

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

    def extra_repr(self) -> str:
        """The settings that `repr` shows between the parentheses."""
        return ""

    def __repr__(self) -> str:
        lines = self.extra_repr().splitlines()
        if len(lines) <= 1 and not self._modules:
            return f"{type(self).__name__}({''.join(lines)})"
        lines += [f"({name}): {child!r}" for name, child in self._modules.items()]
        body = textwrap.indent("\n".join(lines), "  ")
        return f"{type(self).__name__}(\n{body}\n)"


def _once_each(members: Iterator[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    seen = {id(None)}
    for name, member in members:
        if id(member) not in seen:
            seen.add(id(member))
            yield name, member
