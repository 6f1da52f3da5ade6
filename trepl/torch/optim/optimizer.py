"""The base of all optimisers: parameter groups, state, hooks and checkpoints."""

from __future__ import annotations

import copy
import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from trepl.core.errors import TensorTypeError, errors_from
from trepl.core.process.real_pytorch import is_pytorch_tensor, refuse_pytorch_objects
from trepl.engine.autograd.hooks import RemovableHandle
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text
from trepl.torch.autograd.gradients import clear_grad

Group: TypeAlias = dict[str, Any]
StateDict: TypeAlias = dict[str, Any]
ParamsT: TypeAlias = Iterable[Tensor] | Iterable[Group] | Iterable[tuple[str, Tensor]]
Hook: TypeAlias = Callable[..., Any]

required: Any = object()  # As a default: every group must give this option itself.


def _with_hooks(step: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(step)
    def hooked(self: Optimizer, *args: Any, **kwargs: Any) -> Any:
        self._opt_called = True
        if not self._hook_tables or type(self).step is not hooked:  # Or a subclass has run them.
            return step(self, *args, **kwargs)
        args = (self, *args)
        for hook in self._hooks_for("before step"):
            args, kwargs = hook(self, args, kwargs) or (args, kwargs)
        result = step(*args, **kwargs)
        for hook in self._hooks_for("after step"):
            hook(self, args, kwargs)
        return result

    return hooked


class Optimizer:
    """Subclass it with a `step` that reads `param_groups` and keeps its own in `state`.

    `params` holds tensors, (name, tensor) pairs, or groups: dicts of "params" and the options in
    which those differ from `defaults`.
    """

    _hook_tables: dict[str, dict[int, Hook]] | None = None
    _opt_called = False  # Whether it has stepped, under the name that other libraries set.

    def __init_subclass__(cls) -> None:
        if "step" in vars(cls):
            cls.step = _with_hooks(cls.step)  # type: ignore[method-assign]

    def __init__(self, params: ParamsT, defaults: dict[str, Any]) -> None:
        self.defaults = defaults
        self.state: defaultdict[Any, Any] = defaultdict(dict)
        self.param_groups: list[Group] = []
        with errors_from(type(self).__name__):
            given = _ordered_list(params)
            rule = "got an empty parameter list; a generator can be used only once"
            checks.require(given, rule, params=params)
        for group in given if isinstance(given[0], dict) else [{"params": given}]:
            self.add_param_group(group)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Update the parameters. A `closure` computes the loss and its gradients first."""
        raise NotImplementedError(f"{type(self).__name__} needs a `step` method")

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Drop every parameter's gradient, or fill it with zeros."""
        for group in self.param_groups:
            for param in group["params"]:
                clear_grad(param, set_to_none)

    def add_param_group(self, param_group: Group) -> None:
        """Optimise more parameters from now on."""
        with errors_from(type(self).__name__):
            if not isinstance(param_group, dict) or "params" not in param_group:
                rule = 'expected a dict with "params"'
                raise TensorTypeError(f"{rule}: {arg_text(param_group=param_group)}")
            group = self.defaults | param_group | _group_params(param_group["params"])
            missing = [name for name, value in group.items() if value is required]
            checks.require(not missing, "the group must give these options", options=missing)
            seen = set(self._all_parameters())
            for param in group["params"]:
                rule = "a parameter is listed twice, and would be updated twice"
                checks.require(param not in seen, rule, parameter=param)
                seen.add(param)
            self._check_options(group)
        param_group.update(group)
        self.param_groups.append(param_group)

    def _check_options(self, group: Group) -> None:
        """Refuse a group that `step` could not use."""

    def _all_parameters(self) -> list[Tensor]:
        return [param for group in self.param_groups for param in group["params"]]

    def state_dict(self) -> StateDict:
        """The state and the options, with indices in place of the parameters."""
        for hook in self._hooks_for("before saving"):
            hook(self)
        indices = dict(zip(map(id, self._all_parameters()), itertools.count()))
        for key in self.state:
            with errors_from(f"{type(self).__name__}.state_dict"):
                listed = id(key) in indices or not isinstance(key, Tensor)
                checks.require(listed, "`state` holds a parameter that is in no group", key=key)
        saved = {
            "state": {
                indices[id(key)] if isinstance(key, Tensor) else key: value
                for key, value in self.state.items()
            },
            "param_groups": [
                group | {"params": [indices[id(param)] for param in group["params"]]}
                for group in self.param_groups
            ],
        }
        for hook in self._hooks_for("after saving"):
            saved = hook(self, saved) or saved
        return saved

    def load_state_dict(self, state_dict: StateDict) -> None:
        """Take a copy of what `state_dict` gave, here or in PyTorch."""
        state_dict = dict(state_dict)
        for hook in self._hooks_for("before loading"):
            state_dict = hook(self, state_dict) or state_dict
        with errors_from(f"{type(self).__name__}.load_state_dict"):
            fits = state_dict.keys() >= {"state", "param_groups"}
            checks.require(fits, "expected an optimiser's state_dict", keys=list(state_dict))
            saved_groups = state_dict["param_groups"]
            own, saved = (
                [len(group["params"]) for group in groups]
                for groups in (self.param_groups, saved_groups)
            )
            checks.require(own == saved, "the groups' sizes differ", own=own, saved=saved)
            groups = list(map(self._restored_group, self.param_groups, saved_groups))
            indices = [number for group in saved_groups for number in group["params"]]
            params = dict(zip(indices, self._all_parameters(), strict=True))
            state: defaultdict[Any, Any] = defaultdict(dict)
            for key, value in state_dict["state"].items():
                state[params.get(key, key)] = _cast_state(value, params.get(key))
        self.__setstate__({"state": state, "param_groups": groups})
        for hook in self._hooks_for("after loading"):
            hook(self)

    def _restored_group(self, own: Group, saved: Group) -> Group:
        members = {key: own[key] for key in ("params", "param_names") if key in own}
        return {**members, **_cast_state(saved, None), "params": own["params"]}

    def __getstate__(self) -> dict[str, Any]:
        """Without hooks, nor a `step` that another library has put on the instance."""
        return {
            key: value for key, value in vars(self).items() if key not in ("_hook_tables", "step")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def __repr__(self) -> str:
        lines = [f"{type(self).__name__} ("]
        for number, group in enumerate(self.param_groups):
            lines += [""] * bool(number) + [f"Parameter Group {number}"]
            lines += [f"    {key}: {group[key]}" for key in sorted(group) if key != "params"]
        return "\n".join([*lines, ")"])

    def _hooks_for(self, event: str) -> list[Hook]:
        return list((self._hook_tables or {}).get(event, {}).values())

    def _register(self, event: str, hook: Hook, prepend: bool = False) -> RemovableHandle:
        self._hook_tables = self._hook_tables or {}
        return RemovableHandle(self._hook_tables.setdefault(event, {}), hook, prepend)

    def register_step_pre_hook(self, hook: Hook) -> RemovableHandle:
        """`hook(optimizer, args, kwargs)` runs before each step, and may return new arguments."""
        return self._register("before step", hook)

    def register_step_post_hook(self, hook: Hook) -> RemovableHandle:
        """`hook(optimizer, args, kwargs)` runs after each step."""
        return self._register("after step", hook)

    def register_state_dict_pre_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """`hook(optimizer)` runs before `state_dict`."""
        return self._register("before saving", hook, prepend)

    def register_state_dict_post_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """`hook(optimizer, state_dict)` may change the result of `state_dict`, or replace it."""
        return self._register("after saving", hook, prepend)

    def register_load_state_dict_pre_hook(
        self, hook: Hook, prepend: bool = False
    ) -> RemovableHandle:
        """`hook(optimizer, state_dict)` may change what is about to be loaded, or replace it."""
        return self._register("before loading", hook, prepend)

    def register_load_state_dict_post_hook(
        self, hook: Hook, prepend: bool = False
    ) -> RemovableHandle:
        """`hook(optimizer)` runs after `load_state_dict`."""
        return self._register("after loading", hook, prepend)


def _ordered_list(params: Any) -> list[Any]:
    """A set has no order, so a checkpoint's indices would name other parameters next time."""
    if isinstance(params, Tensor | set) or not isinstance(params, Iterable):
        rule = "expected a list of tensors or of groups, such as model.parameters()"
        raise TensorTypeError(f"{rule}: {arg_text(params=params)}")
    return list(params)


def _group_params(params: Any) -> Group:
    """A group's "params", and its "param_names" if they came with names."""
    given = [params] if isinstance(params, Tensor) else _ordered_list(params)
    members = {"params": given}
    if given and all(isinstance(each, tuple) and len(each) == 2 for each in given):
        members = {"params": [p for _, p in given], "param_names": [name for name, _ in given]}
    for param in members["params"]:
        if not isinstance(param, Tensor):
            rule = (
                "only trepl's tensors can be optimised (for PyTorch's, run `trepl --pytorch`)"
                if is_pytorch_tensor(param)
                else "expected tensors, such as those of model.parameters()"
            )
            raise TensorTypeError(f"{rule}: {arg_text(parameter=param)}")
        rule = "can't optimize a non-leaf tensor; move or cast it before requires_grad_()"
        checks.require(param.is_leaf or param.retains_grad, rule, parameter=param)
    return members


def _cast_state(value: Any, param: Tensor | None, key: object = None) -> Any:
    """A deep copy of saved state, on its parameter's device and of its dtype."""
    if isinstance(value, dict):
        return {name: _cast_state(each, param, name) for name, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_cast_state(each, param) for each in value)
    if not isinstance(value, Tensor):
        refuse_pytorch_objects(**{str(key or "state"): value})
        return copy.deepcopy(value)
    if param is None:
        return value.detach().clone()
    if key in ("step", "mu_product"):  # They are read at every step, which must not wait for a GPU.
        return value.detach().to("cpu", copy=True)
    dtype = param.dtype if value.is_floating_point() else value.dtype
    return value.detach().to(param.device, dtype, copy=True)
