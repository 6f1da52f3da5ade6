"""Saving and restoring a module's tensors by name."""

from __future__ import annotations

import functools
from collections import OrderedDict
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from trepl.core.errors import TensorError, TensorTypeError
from trepl.engine.autograd.grad_mode import no_grad
from trepl.engine.exchange.foreign import adopt
from trepl.engine.ops.protocols.autograd import RemovableHandle
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text
from trepl.torch.nn.modules._tree import Tree
from trepl.torch.nn.parameter import Parameter

Hook = Callable[..., Any]
_EXTRA = "_extra_state"
_ASSIGN = "assign_to_params_buffers"


class IncompatibleKeys(NamedTuple):
    """What the module has and the state lacks, and the other way round."""

    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if not self.missing_keys and not self.unexpected_keys:
            return "<All keys matched successfully>"
        missing, unexpected = self
        return f"_IncompatibleKeys(missing_keys={missing}, unexpected_keys={unexpected})"


def _own_state(module: Stateful) -> dict[str, Tensor]:
    return {
        name: tensor
        for name, tensor in (module._parameters | module._buffers).items()
        if tensor is not None and name not in module._non_persistent_buffers_set
    }


def _overrides(module: Stateful, method: str) -> bool:
    return getattr(type(module), method) is not getattr(Stateful, method)


def _without_module(hook: Hook, module: object, *arguments: Any) -> Any:
    return hook(*arguments)


def _restore(module: Stateful, name: str, value: Tensor, assign: bool) -> None:
    own = getattr(module, name)
    if not assign:
        with no_grad():
            own.copy_(value)
    elif isinstance(own, Parameter):
        parameter = value if isinstance(value, Parameter) else Parameter(value, False)
        setattr(module, name, parameter.requires_grad_(own.requires_grad))
    else:
        setattr(module, name, value)


def _key_problems(keys: IncompatibleKeys) -> list[str]:
    return [
        f"{kind} key(s) in state_dict: " + ", ".join(f'"{name}"' for name in names) + "."
        for kind, names in zip(("Missing", "Unexpected"), keys, strict=True)
        if names
    ]


class Stateful(Tree):
    """The part of `Module` that makes and loads a `state_dict`."""

    _version = 1  # Saved with the state, so that a class can read its own older layouts.
    _state_dict_pre_hooks: dict[int, Hook]
    _state_dict_hooks: dict[int, Hook]
    _load_state_dict_pre_hooks: dict[int, Hook]
    _load_state_dict_post_hooks: dict[int, Hook]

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
        """Call `hook` before loading, with the module and the arguments of its loader."""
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
        for name, tensor in _own_state(self).items():
            destination[prefix + name] = tensor if keep_vars else tensor.detach()
        if _overrides(self, "get_extra_state"):
            destination[prefix + _EXTRA] = self.get_extra_state()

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
        reports = missing_keys, unexpected_keys, error_msgs
        for hook in self._load_state_dict_pre_hooks.values():
            hook(self, state_dict, prefix, local_metadata, strict, *reports)
        own = _own_state(self)
        expected = [*own, _EXTRA] if _overrides(self, "set_extra_state") else list(own)
        for name in expected:
            key = prefix + name
            if key not in state_dict:
                missing_keys += [key] if strict else []
                continue
            value = adopt(state_dict[key])
            if name == _EXTRA:
                self.set_extra_state(value)
            elif not isinstance(value, Tensor):
                error_msgs.append(f"expected a tensor: {arg_text(**{key: value})}")
            elif value.shape != own[name].shape and (value.shape, own[name].ndim) != ((1,), 0):
                sizes = arg_text(**{"the state's": value, "the module's": own[name]})
                error_msgs.append(f"size mismatch for {key}: {sizes}")
            else:
                value = value if own[name].ndim == value.ndim else value[0]
                _restore(self, name, value, local_metadata.get(_ASSIGN, False))
        for key in state_dict if strict else ():
            name, dot, _ = key.removeprefix(prefix).partition(".")
            known = self._modules.get(name) is not None if dot else name in expected
            if key.startswith(prefix) and not known:
                unexpected_keys.append(key)

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
    ) -> IncompatibleKeys:
        """Copy in the values of a `state_dict`, or with `assign` take its very tensors.

        With `strict`, its keys must be exactly the module's.
        """
        if not isinstance(state_dict, Mapping) or not all(isinstance(k, str) for k in state_dict):
            rule = "expected a dict of names and tensors, as state_dict() gives"
            raise TensorTypeError(f"{rule}: {arg_text(state_dict=state_dict)}", "load_state_dict")
        keys, metadata = IncompatibleKeys([], []), getattr(state_dict, "_metadata", None) or {}
        errors: list[str] = []

        def load(module: Stateful, state: dict[str, Any], prefix: str) -> None:
            local = {**metadata.get(prefix[:-1], {}), _ASSIGN: assign}
            module._load_from_state_dict(state, prefix, local, True, *keys, errors)
            for name, child in module._modules.items():
                if child is not None:
                    path = f"{prefix}{name}."
                    load(child, {key: state[key] for key in state if key.startswith(path)}, path)
            for hook in module._load_state_dict_post_hooks.values():
                hook(module, keys)

        load(self, OrderedDict(state_dict), "")
        if problems := (_key_problems(keys) if strict else []) + errors:
            heading = f"Error(s) in loading state_dict for {type(self).__name__}:"
            raise TensorError("\n\t".join([heading, *problems]), "load_state_dict")
        return keys
