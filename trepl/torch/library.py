"""Custom operators that are written in Python, with their gradients."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, NoReturn

from trepl.core.errors import TensorError, TensorValueError
from trepl.core.pytree import tree_leaves
from trepl.engine.autograd.grad_mode import is_grad_enabled, no_grad
from trepl.engine.dispatch import writes
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.autograd.function import Function
from trepl.torch.ops import _registered

__all__ = ["CustomOpDef", "custom_op", "register_autograd", "register_kernel"]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)

_Code = Callable[..., Any]
_DeviceTypes = str | Iterable[str] | None


def _lengths(values: Iterable[Any]) -> list[int | None]:
    """Of each list of tensors. An operator may take and return them, but a `Function` may not."""
    return [len(each) if _is_tensor_list(each) else None for each in values]


def _is_tensor_list(value: object) -> bool:
    return isinstance(value, list | tuple) and any(isinstance(each, Tensor) for each in value)


def _flatten(values: Iterable[Any], lengths: list[int | None]) -> list[Any]:
    flat = []
    for value, length in zip(values, lengths, strict=True):
        flat += [value] if length is None else list(value or [None] * length)
    return flat


def _unflatten(flat: Iterable[Any], lengths: list[int | None]) -> tuple[Any, ...]:
    items = iter(flat)
    return tuple(next(items) if each is None else list(islice(items, each)) for each in lengths)


class CustomOpDef:
    """An operator. Autograd does not look inside it: `register_autograd` gives its gradient."""

    def __init__(
        self, name: str, fn: _Code, mutates_args: str | Iterable[str], device_types: _DeviceTypes
    ) -> None:
        functools.update_wrapper(self, fn)
        self._name, self._signature = name, inspect.signature(fn)
        parameters = self._signature.parameters.keys()
        self._mutated = set(parameters if mutates_args == "unknown" else mutates_args)
        if not self._mutated <= parameters:
            rule = f"expected names of its parameters: mutates_args is {mutates_args!r}"
            raise TensorValueError(rule, name)
        self._kernels: dict[str | None, _Code] = {}
        self._backward: _Code = self._no_backward
        self._setup_context: _Code | None = None
        self.default = self
        self.register_kernel(device_types, fn)

    def register_kernel(self, device_types: _DeviceTypes, fn: _Code | None = None, /) -> Any:
        """Give the code for these kinds of device, or with None for all others."""
        if fn is None:
            return functools.partial(self.register_kernel, device_types)
        kinds = [device_types] if isinstance(device_types, str | None) else device_types
        self._kernels.update(dict.fromkeys(kinds, fn))
        return fn

    def register_fake(self, fn: _Code, /) -> _Code:
        """Give the code for meta tensors, which works out only the sizes of the results."""
        self._kernels["meta"] = fn
        return fn

    def register_autograd(self, backward: _Code, /, *, setup_context: _Code | None = None) -> None:
        """Give the gradient, and the function that saves what it needs."""
        self._backward, self._setup_context = backward, setup_context

    def _no_backward(self, *arguments: object) -> NoReturn:
        raise TensorError("the operator has no gradient; call register_autograd", self._name)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        call = self._signature.bind(*args, **kwargs)
        call.apply_defaults()
        flat = _flatten(call.args, _lengths(call.args))
        tensors = [each for each in flat if isinstance(each, Tensor)]
        kind = next((each.device.type for each in tensors if not each.is_cpu), "cpu")
        kernel = self._kernels.get(kind, self._kernels.get(None))
        if kernel is None:
            raise TensorError(f"the operator has no kernel for {kind}", self._name)
        for each in tree_leaves([call.arguments[name] for name in self._mutated]):
            if isinstance(each, Tensor):
                writes.begin_write(each)  # The kernel may write where autograd cannot see.
        if is_grad_enabled() and any(each.requires_grad for each in tensors):
            return self._record(kernel, call.args, call.kwargs)
        with no_grad():
            return kernel(*call.args, **call.kwargs)

    def _record(self, kernel: _Code, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
        """Run it as a `Function` of the flattened inputs."""
        # Only the nesting is kept for backward, so that the graph holds no tensor unsaved.
        input_lengths, result_lengths, is_tuple = _lengths(inputs), [], []

        def forward(ctx: Any, *flat: Any) -> tuple[Any, ...]:
            given = _unflatten(flat, input_lengths)
            output = kernel(*given, **options)
            ctx.needs_input_grad = _unflatten(ctx.needs_input_grad, input_lengths)
            if self._setup_context:
                named = {"keyword_only_inputs": options} if options else {}
                self._setup_context(ctx=ctx, inputs=given, output=output, **named)
            is_tuple.append(isinstance(output, tuple))
            results = output if is_tuple[0] else (output,)
            result_lengths.extend(_lengths(results))
            return tuple(_flatten(results, result_lengths))

        def backward(ctx: Any, *flat: Any) -> tuple[Any, ...]:
            grads = self._backward(ctx, *_unflatten(flat, result_lengths))
            return tuple(_flatten(grads if isinstance(grads, tuple) else (grads,), input_lengths))

        methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
        function: Any = type(self._name, (Function,), methods)
        results = _unflatten(function.apply(*_flatten(inputs, input_lengths)), result_lengths)
        return results if is_tuple[0] else results[0]


def custom_op(
    name: str,
    fn: _Code | None = None,
    /,
    *,
    mutates_args: str | Iterable[str],
    device_types: _DeviceTypes = None,
    schema: str | None = None,
    tags: object = None,
) -> Any:
    """Make a function the operator `namespace::name`, also found in `torch.ops`; or decorate."""
    if name.count("::") != 1:
        raise TensorValueError(f"expected 'namespace::name': name is {name!r}", "custom_op")

    def define(fn: _Code) -> CustomOpDef:
        operator = _registered[name] = CustomOpDef(name, fn, mutates_args, device_types)
        return operator

    return define if fn is None else define(fn)


def _operator(op: str | CustomOpDef) -> CustomOpDef:
    found = _registered.get(op) if isinstance(op, str) else op
    if not isinstance(found, CustomOpDef):
        raise TensorValueError(f"expected an operator of custom_op: op is {op!r}", "torch.library")
    return found


def register_autograd(
    op: str | CustomOpDef, backward: _Code, /, *, setup_context: _Code | None = None
) -> None:
    """`CustomOpDef.register_autograd`, for an operator or its name."""
    _operator(op).register_autograd(backward, setup_context=setup_context)


def register_kernel(
    op: str | CustomOpDef, device_types: _DeviceTypes, func: _Code | None = None, /
) -> Any:
    """`CustomOpDef.register_kernel`, for an operator or its name."""
    return _operator(op).register_kernel(device_types, func)
