"""`Module`, the base class of all layers and models, and the global module hooks."""

from __future__ import annotations

import contextlib
import functools
import textwrap
import warnings
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeVar
from weakref import ref

from trepl.core import dtypes
from trepl.core.errors import TensorError, TensorTypeError, errors_from
from trepl.core.process.real_pytorch import loaded_pytorch, refuse_pytorch_objects
from trepl.engine.autograd import undo_log
from trepl.engine.autograd.grad_mode import is_grad_enabled, no_grad
from trepl.engine.autograd.graph import context
from trepl.engine.autograd.hooks import RemovableHandle
from trepl.engine.functions import empty_like
from trepl.engine.ops.creation.conversion import parse_to_arguments
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.engine.tensor import memory_format as layouts
from trepl.engine.tensor.backends import DeviceLike, cuda_device
from trepl.engine.tensor.describe import arg_text
from trepl.torch import compiler
from trepl.torch.autograd.gradients import clear_grad
from trepl.torch.nn.modules._backward_hooks import BackwardHooks, Hook, Values
from trepl.torch.nn.modules._torch7 import ForwardPass, Tensors, update_grad_input, update_output
from trepl.torch.nn.parameter import Buffer, Parameter, is_lazy

ModuleT = TypeVar("ModuleT", bound="Module")
_REGISTRIES = ("_parameters", "_buffers", "_modules")
_CALL_HOOKS = ("_forward_pre_hooks", "_forward_hooks", "_backward_pre_hooks", "_backward_hooks")
_HOOK_OPTIONS = (  # Each holds the ids of the hooks that have that option.
    "_forward_pre_hooks_with_kwargs",
    "_forward_hooks_with_kwargs",
    "_forward_hooks_always_called",
)
_STATE_DICT_HOOKS = (
    "_state_dict_pre_hooks",
    "_state_dict_hooks",
    "_load_state_dict_pre_hooks",
    "_load_state_dict_post_hooks",
)
_TABLES = _REGISTRIES + _CALL_HOOKS + _HOOK_OPTIONS + _STATE_DICT_HOOKS
_EXTRA_STATE_KEY_SUFFIX = "_extra_state"
_ASSIGN_KEY = "assign_to_params_buffers"
_FORMAT_RANKS = {layouts.channels_last: (4,), layouts.channels_last_3d: (5,)}


class _IncompatibleKeys(NamedTuple):
    """The module's keys that the state dict lacks, and the other way round."""

    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if not self.missing_keys and not self.unexpected_keys:
            return "<All keys matched successfully>"
        missing, unexpected = self
        return f"_IncompatibleKeys(missing_keys={missing}, unexpected_keys={unexpected})"


@dataclass(eq=False)
class _HookEntry:
    """A registered hook and its options."""

    key: int
    hook: Hook
    with_kwargs: bool
    always_call: bool

    def __call__(self, *arguments: Any) -> Any:
        return self.hook(*arguments)


# Libraries read and edit these tables and a module's own, so they are laid out as PyTorch's are.
_Hooks = dict[int, Hook]
_global_forward_pre_hooks: _Hooks = {}
_global_forward_hooks: _Hooks = {}
_global_backward_pre_hooks: _Hooks = {}
_global_backward_hooks: _Hooks = {}
_GLOBAL_HOOKS: dict[str, dict[int, Any]] = {
    "_forward_pre_hooks": _global_forward_pre_hooks,
    "_forward_hooks": _global_forward_hooks,
    "_backward_pre_hooks": _global_backward_pre_hooks,
    "_backward_hooks": _global_backward_hooks,
    **{table: {} for table in _HOOK_OPTIONS},
}


class Module:
    """A function with parameters: subclass it, assign parameters and modules, write `forward`."""

    training: bool
    _parameters: dict[str, Parameter | None]
    _buffers: dict[str, Tensor | None]
    _modules: dict[str, Module | None]
    _non_persistent_buffers_set: set[str]
    _forward_pre_hooks: _Hooks
    _forward_hooks: _Hooks
    _backward_pre_hooks: _Hooks
    _backward_hooks: _Hooks
    _state_dict_pre_hooks: dict[int, Hook]
    _state_dict_hooks: dict[int, Hook]
    _load_state_dict_pre_hooks: dict[int, Hook]
    _load_state_dict_post_hooks: dict[int, Hook]
    _version = 1  # Saved with the state, so that a class can read its own older layouts.
    _last_pass: ForwardPass | None = None

    def __init__(self) -> None:
        vars(self).update(training=True, _non_persistent_buffers_set=set())
        vars(self).update({table: {} for table in _TABLES})

    def _forward_unimplemented(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} is missing its `forward` method")

    forward: Callable[..., Any] = _forward_unimplemented

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        outer = context.module_stack
        try:
            context.module_stack = ref(self), outer  # So that backward's errors can name the layer.
            if (
                self._forward_hooks
                or self._forward_pre_hooks
                or self._backward_hooks
                or self._backward_pre_hooks
                or _global_forward_hooks
                or _global_forward_pre_hooks
                or _global_backward_hooks
                or _global_backward_pre_hooks
            ):
                return _call_with_hooks(self, args, kwargs)
            return self.forward(*args, **kwargs)
        finally:
            context.module_stack = outer

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_last_pass"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Module.__init__(self)
        vars(self).update(state)
        for kind in _CALL_HOOKS:  # Pickles of earlier releases hold each hook with its options.
            for key, entry in (hooks := vars(self)[kind]).items():
                if isinstance(entry, _HookEntry):
                    hooks[key] = entry.hook
                    for table in _options(vars(self), kind, entry.with_kwargs, entry.always_call):
                        table[key] = True

    def __sizeof__(self) -> int:
        tensors = (*self.parameters(), *self.buffers())
        return super().__sizeof__() + sum(tensor.__sizeof__() for tensor in tensors)

    # Parameters, buffers and submodules.

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        """Add a parameter, or reserve its name with None."""
        _register(self, "_parameters", name, param)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        """Add a tensor that is not learnt. It is in the `state_dict` if it is `persistent`."""
        _register(self, "_buffers", name, tensor)
        if persistent:
            self._non_persistent_buffers_set.discard(name)
        else:
            self._non_persistent_buffers_set.add(name)

    def add_module(self, name: str, module: Module | None) -> None:
        """Add a child."""
        _register(self, "_modules", name, module)

    register_module = add_module

    def __getattr__(self, name: str) -> Any:
        own = self.__dict__
        if "_parameters" in own:
            if name in (members := own["_parameters"]):
                return members[name]
            if name in (members := own["_modules"]):
                return members[name]
            if name in (members := own["_buffers"]):
                return members[name]
        if isinstance(getattr(type(self), name, None), property):
            return object.__getattribute__(self, name)  # Raise the property's own error again.
        message = f"{type(self).__name__!r} object has no attribute {name!r}"
        message += ": it was never set, or is a part of PyTorch that trepl lacks"
        raise AttributeError(message, name=name, obj=self)

    def __setattr__(self, name: str, value: Any) -> None:
        _before_mutation(self)
        registry = current = _registry_of(self, name)
        if isinstance(value, Parameter):
            registry = "_parameters"
        elif isinstance(value, Module):
            registry = "_modules"
        elif isinstance(value, Buffer):
            registry = "_buffers"
        if registry is None:
            if loaded_pytorch():  # `parameters()`, `eval()` and `state_dict()` would pass it over.
                with errors_from(type(self).__name__):
                    refuse_pytorch_objects(**{name: value})
            super().__setattr__(name, value)
            return
        _check_member(self, current if current == "_parameters" else registry, name, value)
        if registry != current and (current or name in vars(self)):
            Module.__delattr__(self, name)
        if registry == "_parameters":
            self.register_parameter(name, value)
        elif isinstance(value, Buffer):
            self.register_buffer(name, value, value.persistent)
        else:
            vars(self)[registry][name] = value

    def __delattr__(self, name: str) -> None:
        _before_mutation(self)
        if registry := _registry_of(self, name):
            del vars(self)[registry][name]
            self._non_persistent_buffers_set.discard(name)
        else:
            super().__delattr__(name)

    def __dir__(self) -> list[str]:
        members = [*self._parameters, *self._buffers, *self._modules]
        return [*super().__dir__(), *filter(str.isidentifier, members)]

    def named_children(self) -> Iterator[tuple[str, Module]]:
        """Each child once, with its name."""
        return _filter_members(self._modules.items(), remove_duplicate=True)

    def children(self) -> Iterator[Module]:
        """Each child once."""
        return (child for _, child in self.named_children())

    def named_modules(
        self, memo: set[Any] | None = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Any]]:
        """This module and its submodules, with their dotted paths, except those in `memo`."""
        memo = set() if memo is None else memo
        if self in memo:
            return
        if remove_duplicate:
            memo.add(self)
        yield prefix, self
        for name, child in self._modules.items():
            if child is not None:
                yield from child.named_modules(memo, _join_path(prefix, name), remove_duplicate)

    def modules(self, remove_duplicate: bool = True) -> Iterator[Module]:
        """This module and all its submodules."""
        return (module for _, module in self.named_modules(remove_duplicate=remove_duplicate))

    def _named_members(
        self,
        get_members_fn: Callable[[Any], Iterable[tuple[str, Any]]],
        prefix: str = "",
        recurse: bool = True,
        remove_duplicate: bool = True,
    ) -> Iterator[tuple[str, Any]]:
        """What a function finds in each module, with dotted paths. Libraries call it too."""
        modules = self.named_modules(prefix=prefix, remove_duplicate=remove_duplicate)
        members = (
            (_join_path(path, name), member)
            for path, module in (modules if recurse else [(prefix, self)])
            for name, member in get_members_fn(module)
        )
        return _filter_members(members, remove_duplicate)

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        """Each parameter, with its dotted path."""
        return self._named_members(
            lambda each: each._parameters.items(), prefix, recurse, remove_duplicate
        )

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        """Each parameter once."""
        return (parameter for _, parameter in self.named_parameters(recurse=recurse))

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        """Each buffer, with its dotted path."""
        return self._named_members(
            lambda each: each._buffers.items(), prefix, recurse, remove_duplicate
        )

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        """Each buffer once."""
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def get_submodule(self, target: str) -> Module:
        """The module at a dotted path."""
        module: Any = self
        for name in target.split(".") if target else ():
            owner, module = module, getattr(module, name, None)
            if not isinstance(module, Module):
                rule = f"{type(owner).__name__} has no module {name!r}"
                raise AttributeError(f"{rule}: target is {target!r}")
        return module  # type: ignore[no-any-return]

    def set_submodule(self, target: str, module: Module, strict: bool = False) -> None:
        """Put a module at a dotted path. With `strict`, one must be there already."""
        path, _, name = target.rpartition(".")
        if not name or not isinstance(module, Module):
            arguments = arg_text(target=target, module=module)
            raise ValueError(f"set_submodule: expected a path and a Module: {arguments}")
        owner = self.get_submodule(path)
        if strict or hasattr(owner, name):
            self.get_submodule(target)
        setattr(owner, name, module)

    def get_parameter(self, target: str) -> Parameter:
        """The parameter at a dotted path."""
        return _get_member(self, target, "_parameters", "parameter")  # type: ignore[no-any-return]

    def get_buffer(self, target: str) -> Tensor:
        """The buffer at a dotted path."""
        return _get_member(self, target, "_buffers", "buffer")  # type: ignore[no-any-return]

    # Training.

    def apply(self, fn: Callable[[Module], object]) -> Self:
        """Call `fn` on every module, children first."""
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def train(self, mode: bool = True) -> Self:
        """Set `training` on this module and all its submodules."""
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
        """Freeze or unfreeze every parameter."""
        for parameter in self.parameters():
            parameter.requires_grad_(requires_grad)
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Set the gradient of every parameter to None, or to zeros."""
        for parameter in self.parameters():
            clear_grad(parameter, set_to_none)

    def compile(self, *args: Any, **kwargs: Any) -> None:
        """As `torch.compile`, this changes nothing."""
        compiler.compile(self, *args, **kwargs)

    # Devices and dtypes.

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Replace each tensor's data. Subclasses override it, as they do in PyTorch."""
        for child in self.children() if recurse else ():
            child._apply(fn)
        with no_grad():
            for name, parameter in self._parameters.items():
                if parameter is None:
                    continue
                data, grad = fn(parameter), None if parameter.grad is None else fn(parameter.grad)
                if _loses_values(parameter, data):
                    parameter = self._parameters[name] = _as_parameter(data, parameter)
                parameter.data, parameter.grad = data, grad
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
        device, dtype, _ = parse_to_arguments(targets, device, dtype)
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
        """Give every parameter and buffer uninitialised memory on a device."""
        return self._apply(lambda tensor: empty_like(tensor, device=device), recurse)

    def cuda(self, device: DeviceLike | None = None) -> Self:
        """Move to a GPU."""
        return self.to(cuda_device(device))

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

    # Hooks around a call. A hook's result, unless None, replaces the value that it was given.

    def register_forward_pre_hook(
        self, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False
    ) -> RemovableHandle:
        """Call `hook(module, args)` before `forward`, or `hook(module, args, kwargs)`."""
        return _add_hook(vars(self), hook, "_forward_pre_hooks", prepend, with_kwargs)

    def register_forward_hook(
        self,
        hook: Hook,
        *,
        prepend: bool = False,
        with_kwargs: bool = False,
        always_call: bool = False,
    ) -> RemovableHandle:
        """Call `hook(module, args, output)` after `forward`; with `always_call`, even a failed one.

        With `with_kwargs` it is `hook(module, args, kwargs, output)`.
        """
        return _add_hook(vars(self), hook, "_forward_hooks", prepend, with_kwargs, always_call)

    def register_full_backward_pre_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Call `hook(module, grad_output)` when backward reaches the module's outputs."""
        return _add_hook(vars(self), hook, "_backward_pre_hooks", prepend)

    def register_full_backward_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Call `hook(module, grad_input, grad_output)` when backward leaves the module."""
        return _add_hook(vars(self), hook, "_backward_hooks", prepend)

    def register_backward_hook(self, hook: Hook) -> RemovableHandle:
        """The older name of `register_full_backward_hook`."""
        return self.register_full_backward_hook(hook)

    # The state dict.

    def get_extra_state(self) -> Any:
        """Override it to put any other object in the `state_dict`."""
        raise NotImplementedError(f"{type(self).__name__} defines no get_extra_state")

    def set_extra_state(self, state: Any) -> None:
        """Override it to take back what `get_extra_state` gave."""
        raise NotImplementedError(f"{type(self).__name__} defines no set_extra_state")

    def register_state_dict_pre_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook(module, prefix, keep_vars)` before `state_dict`."""
        return RemovableHandle(self._state_dict_pre_hooks, hook)

    def register_state_dict_post_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook(module, state_dict, prefix, local_metadata)`, which may edit the state."""
        return RemovableHandle(self._state_dict_hooks, hook)

    _register_state_dict_hook = register_state_dict_post_hook

    def register_load_state_dict_pre_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook` before loading, with the module and `_load_from_state_dict`'s arguments."""
        return RemovableHandle(self._load_state_dict_pre_hooks, hook)

    def _register_load_state_dict_pre_hook(
        self, hook: Hook, with_module: bool = False
    ) -> RemovableHandle:
        called = hook if with_module else functools.partial(_without_module, hook)
        return self.register_load_state_dict_pre_hook(called)

    def register_load_state_dict_post_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook(module, incompatible_keys)` after loading. It may edit the two lists."""
        return RemovableHandle(self._load_state_dict_post_hooks, hook)

    def _save_to_state_dict(
        self, destination: dict[str, Any], prefix: str, keep_vars: bool
    ) -> None:
        for name, tensor in _persistent_tensors(self).items():
            destination[prefix + name] = tensor if keep_vars else tensor.detach()
        if _overrides(self, "get_extra_state"):
            destination[prefix + _EXTRA_STATE_KEY_SUFFIX] = self.get_extra_state()

    def state_dict(
        self, destination: dict[str, Any] | None = None, prefix: str = "", keep_vars: bool = False
    ) -> dict[str, Any]:
        """The parameters and persistent buffers by dotted path. They are shared, not copied."""
        if destination is None:
            destination = OrderedDict()
            vars(destination)["_metadata"] = OrderedDict()
        metadata = getattr(destination, "_metadata", {})[prefix[:-1]] = {"version": self._version}
        for hook in self._state_dict_pre_hooks.values():
            hook(self, prefix, keep_vars)
        self._save_to_state_dict(destination, prefix, keep_vars)
        for name, child in self._modules.items():
            if child is not None:
                path = f"{prefix}{name}."
                child.state_dict(destination=destination, prefix=path, keep_vars=keep_vars)
        for hook in self._state_dict_hooks.values():
            replacement = hook(self, destination, prefix, metadata)
            destination = destination if replacement is None else replacement
        return destination

    def _load_from_state_dict(
        self,
        state_dict: dict[str, Any],
        prefix: str,
        local_metadata: dict[str, Any],
        strict: bool,
        missing_keys: list[str],
        unexpected_keys: list[str],
        error_msgs: list[str],
    ) -> None:
        """Load this module's own tensors. Subclasses override it, as they do in PyTorch."""
        outputs = missing_keys, unexpected_keys, error_msgs
        for hook in self._load_state_dict_pre_hooks.values():
            hook(self, state_dict, prefix, local_metadata, strict, *outputs)
        own = _persistent_tensors(self)
        expected = (
            [*own, _EXTRA_STATE_KEY_SUFFIX] if _overrides(self, "set_extra_state") else list(own)
        )
        for name in expected:
            key = prefix + name
            if key not in state_dict:
                missing_keys += [key] if strict else []
                continue
            value = state_dict[key]
            if name == _EXTRA_STATE_KEY_SUFFIX:
                self.set_extra_state(value)
            elif not isinstance(value, Tensor):
                error_msgs.append(f"expected a tensor: {arg_text(**{key: value})}")
            elif value.shape != own[name].shape and (value.shape, own[name].ndim) != ((1,), 0):
                sizes = arg_text(**{"the state's": value, "the module's": own[name]})
                error_msgs.append(f"size mismatch for {key}: {sizes}")
            else:
                value = value if own[name].ndim == value.ndim else value[0]
                assign = local_metadata.get(_ASSIGN_KEY, False)
                if own[name].is_meta and not (value.is_meta or assign):
                    advice = "pass assign=True, or call to_empty() first"
                    fault = f"{key} is on the meta device, so nothing was loaded into it"
                    warnings.warn(f"load_state_dict: {fault}; {advice}", stacklevel=2)
                _load_tensor(self, name, value, assign)
        for key in state_dict if strict else ():
            name, dot, _ = key.removeprefix(prefix).partition(".")
            known = self._modules.get(name) is not None if dot else name in expected
            if key.startswith(prefix) and not known:
                unexpected_keys.append(key)

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
    ) -> _IncompatibleKeys:
        """Copy in the values of a `state_dict`, or with `assign` use its tensors themselves.

        With `strict`, its keys must be exactly the module's.
        """
        if not isinstance(state_dict, Mapping) or not all(isinstance(k, str) for k in state_dict):
            rule = "expected a dict of names and tensors, as state_dict() gives"
            raise TensorTypeError(f"{rule}: {arg_text(state_dict=state_dict)}", "load_state_dict")
        keys, metadata = _IncompatibleKeys([], []), getattr(state_dict, "_metadata", None) or {}
        errors: list[str] = []

        def load(module: Module, state: dict[str, Any], prefix: str) -> None:
            local = {**metadata.get(prefix[:-1], {}), _ASSIGN_KEY: assign}
            module._load_from_state_dict(state, prefix, local, True, *keys, errors)
            for name, child in module._modules.items():
                if child is not None:
                    path = f"{prefix}{name}."
                    load(child, {key: state[key] for key in state if key.startswith(path)}, path)
            for hook in module._load_state_dict_post_hooks.values():
                hook(module, keys)

        load(self, OrderedDict(state_dict), "")
        if problems := (_key_errors(keys) if strict else []) + errors:
            heading = f"Error(s) in loading state_dict for {type(self).__name__}:"
            raise TensorError("\n\t".join([heading, *problems]), "load_state_dict")
        return keys

    # Torch7's methods.

    def updateOutput(self, input: Tensors) -> Tensors:
        """The module's output for `input`, outside autograd. It is also kept as `self.output`."""
        return update_output(self, input)

    def updateGradInput(self, input: Tensors, gradOutput: Tensors) -> Tensors:
        """The gradient at `input`, given that at the output. It is also kept as `self.gradInput`.

        The parameters' gradients are left as they are.
        """
        return update_grad_input(self, input, gradOutput)

    # Printing.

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


def register_module_forward_pre_hook(hook: Hook) -> RemovableHandle:
    """`register_forward_pre_hook` for every module."""
    return _add_hook(_GLOBAL_HOOKS, hook, "_forward_pre_hooks")


def register_module_forward_hook(
    hook: Hook, *, with_kwargs: bool = False, always_call: bool = False
) -> RemovableHandle:
    """`register_forward_hook` for every module."""
    return _add_hook(_GLOBAL_HOOKS, hook, "_forward_hooks", False, with_kwargs, always_call)


def register_module_full_backward_pre_hook(hook: Hook) -> RemovableHandle:
    """`register_full_backward_pre_hook` for every module."""
    return _add_hook(_GLOBAL_HOOKS, hook, "_backward_pre_hooks")


def register_module_full_backward_hook(hook: Hook) -> RemovableHandle:
    """`register_full_backward_hook` for every module."""
    return _add_hook(_GLOBAL_HOOKS, hook, "_backward_hooks")


# The helpers below are not methods, so that they cannot collide with a subclass's attributes.


def _join_path(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


def _filter_members(
    members: Iterable[tuple[str, Any]], remove_duplicate: bool
) -> Iterator[tuple[str, Any]]:
    """Skip None and, with `remove_duplicate`, duplicates."""
    seen = {id(None)}
    for name, member in members:
        if id(member) not in seen:
            if remove_duplicate:
                seen.add(id(member))
            yield name, member


def _registry_of(module: Module, name: str) -> str | None:
    own = vars(module)
    for registry in _REGISTRIES:
        if name in own.get(registry, ()):
            return registry
    return None


def _check_member(module: Module, registry: str, name: str, value: object) -> None:
    owner = type(module).__name__
    if registry not in vars(module):
        raise AttributeError(f"{owner}: cannot assign {name!r} before super().__init__() is called")
    if not isinstance(name, str):
        raise TensorTypeError(f"a name must be text: {arg_text(name=name)}", owner)
    if not name or "." in name:
        raise KeyError(f"{owner}: a name cannot be empty or hold a dot: name is {name!r}")
    kind = {"_parameters": Parameter, "_buffers": Tensor, "_modules": Module}[registry]
    if value is not None and not isinstance(value, kind):
        rule = f"expected a {kind.__name__} or None"
        raise TensorTypeError(f"{rule}: {arg_text(**{name: value})}", owner)


def _before_mutation(module: Module) -> None:
    """Let `checkpoint` restore the module's attributes for its recomputation."""
    if undo_log.open_undo_logs:
        own = vars(module)
        undo_log.save_dicts(own, *[own[registry] for registry in _REGISTRIES if registry in own])


def _register(module: Module, registry: str, name: str, value: object) -> None:
    _check_member(module, registry, name, value)
    if name not in vars(module)[registry] and hasattr(module, name):
        raise KeyError(f"{type(module).__name__}: attribute {name!r} already exists")
    _before_mutation(module)
    vars(module)[registry][name] = value


def _get_member(root: Module, target: str, registry: str, kind: str) -> Any:
    path, _, name = target.rpartition(".")
    owner = root.get_submodule(path)
    member = vars(owner)[registry].get(name)
    if member is None:
        raise AttributeError(f"{type(owner).__name__} has no {kind} {name!r}: target is {target!r}")
    return member


def _loses_values(parameter: Parameter, data: Tensor) -> bool:
    """Then the module gets a new parameter, as in PyTorch, and other holders keep the old one."""
    return data.is_meta and not parameter.is_meta and not is_lazy(parameter)


def _as_parameter(value: Tensor, like: Parameter) -> Parameter:
    parameter = value if isinstance(value, Parameter) else Parameter(value, False)
    parameter.requires_grad_(like.requires_grad)
    return parameter


def _convert(module: ModuleT, convert: Callable[[Tensor], Tensor]) -> ModuleT:
    """`_apply` that converts every tensor before it replaces any, so a failure changes nothing."""
    parameters = list(module.parameters())
    grads = [each.grad for each in parameters if each.grad is not None]
    with no_grad():  # The originals are held too, so that no id is reused.
        converted = {id(each): (each, convert(each)) for each in (*parameters, *grads)}
    for each in parameters:
        _, result = converted[id(each)]
        if each.requires_grad and not result.is_floating_point():
            rule = f"only floats can require gradients: {arg_text(parameter=result)}"
            raise TensorTypeError(rule, "Module.type")
        if _loses_values(each, result):  # Made here, once, so that tied parameters stay tied.
            converted[id(each)] = each, _as_parameter(result, each)
    converted |= {id(each): (each, convert(each)) for each in module.buffers()}
    return module._apply(
        lambda each: converted[id(each)][1] if id(each) in converted else convert(each)
    )


def _add_hook(
    tables: dict[str, Any],
    hook: Hook,
    kind: str,
    prepend: bool = False,
    with_kwargs: bool = False,
    always_call: bool = False,
) -> RemovableHandle:
    checks.require(callable(hook), "a hook must be a function", hook=hook)
    options = _options(tables, kind, with_kwargs, always_call)
    handle = RemovableHandle(tables[kind], hook, prepend, extra_dict=options)
    for table in options:
        table[handle.id] = True
    return handle


def _options(
    tables: dict[str, Any], kind: str, with_kwargs: bool, always_call: bool
) -> list[dict[int, bool]]:
    chosen = {"with_kwargs": with_kwargs, "always_called": always_call}
    return [tables[f"{kind}_{option}"] for option, is_on in chosen.items() if is_on]


def _hooks_of(module: Module, kind: str) -> list[_HookEntry]:
    """The global hooks of a kind, and then the module's own."""
    return [
        _HookEntry(
            key,
            hook,
            key in tables.get(f"{kind}_with_kwargs", ()),
            key in tables.get(f"{kind}_always_called", ()),
        )
        for tables in (_GLOBAL_HOOKS, vars(module))
        for key, hook in tables[kind].items()
    ]


def _run_forward_pre_hooks(
    module: Module, args: Values, kwargs: dict[str, Any]
) -> tuple[Values, Any]:
    for hook in _hooks_of(module, "_forward_pre_hooks"):
        result = hook(module, args, kwargs) if hook.with_kwargs else hook(module, args)
        if result is None:
            continue
        if not hook.with_kwargs:
            args = result if isinstance(result, tuple) else (result,)
        elif isinstance(result, tuple) and len(result) == 2:
            args, kwargs = result
        else:
            rule = "a forward pre-hook with kwargs must return None or (args, kwargs)"
            raise TensorError(rule, type(module).__name__)
    return args, kwargs


def _call_with_hooks(module: Module, args: Values, kwargs: dict[str, Any]) -> Any:
    backward = BackwardHooks(
        module, _hooks_of(module, "_backward_pre_hooks"), _hooks_of(module, "_backward_hooks")
    )
    hooks_backward = (backward.pre_hooks or backward.hooks) and is_grad_enabled()
    output: Any = None
    called: list[int] = []

    def run_forward_hook(hook: _HookEntry) -> Any:
        called.append(hook.key)
        return hook(module, args, *[kwargs] * hook.with_kwargs, output)

    try:
        args, kwargs = _run_forward_pre_hooks(module, args, kwargs)
        args = backward.setup_inputs(args) if hooks_backward else args
        output = module.forward(*args, **kwargs)
        for hook in _hooks_of(module, "_forward_hooks"):
            result = run_forward_hook(hook)
            output = output if result is None else result
    except Exception:
        for hook in _hooks_of(module, "_forward_hooks"):
            if hook.always_call and hook.key not in called:
                with contextlib.suppress(Exception):  # Do not hide the original error.
                    run_forward_hook(hook)
        raise
    return backward.setup_output(output) if hooks_backward else output


def _persistent_tensors(module: Module) -> dict[str, Tensor]:
    return {
        name: tensor
        for name, tensor in (module._parameters | module._buffers).items()
        if tensor is not None and name not in module._non_persistent_buffers_set
    }


def _overrides(module: Module, method: str) -> bool:
    return getattr(type(module), method) is not getattr(Module, method)


def _without_module(hook: Hook, module: object, *arguments: Any) -> Any:
    return hook(*arguments)


def _load_tensor(module: Module, name: str, value: Tensor, assign: bool) -> None:
    own = getattr(module, name)
    if not assign:
        with no_grad():
            own.copy_(value)
    elif isinstance(own, Parameter):
        setattr(module, name, _as_parameter(value, own))
    else:
        setattr(module, name, value)


def _key_errors(keys: _IncompatibleKeys) -> list[str]:
    return [
        f"{kind} key(s) in state_dict: " + ", ".join(f'"{name}"' for name in names) + "."
        for kind, names in zip(("Missing", "Unexpected"), keys, strict=True)
        if names
    ]
