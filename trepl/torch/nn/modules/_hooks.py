"""Functions that run around a module's forward and backward passes."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from trepl.core.errors import TensorError
from trepl.engine.autograd.grad_mode import is_grad_enabled
from trepl.engine.ops.protocols.autograd import RemovableHandle
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.torch.autograd import Function

Hook = Callable[..., Any]
Values = tuple[Any, ...]
Listener = Callable[[Values], Values]


@dataclass(eq=False)
class _Entry:
    hook: Hook
    kind: str
    with_kwargs: bool
    always_call: bool

    def __call__(self, *arguments: Any) -> Any:
        return self.hook(*arguments)


Hooks = dict[int, _Entry]
GLOBAL_HOOKS: Hooks = {}


def _add(
    hooks: Hooks,
    hook: Hook,
    kind: str,
    prepend: bool = False,
    with_kwargs: bool = False,
    always_call: bool = False,
) -> RemovableHandle:
    checks.require(callable(hook), "a hook must be a function", hook=hook)
    return RemovableHandle(hooks, _Entry(hook, kind, with_kwargs, always_call), prepend)


def register_module_forward_pre_hook(hook: Hook) -> RemovableHandle:
    """`register_forward_pre_hook` for every module."""
    return _add(GLOBAL_HOOKS, hook, "_forward_pre_hooks")


def register_module_forward_hook(
    hook: Hook, *, with_kwargs: bool = False, always_call: bool = False
) -> RemovableHandle:
    """`register_forward_hook` for every module."""
    return _add(GLOBAL_HOOKS, hook, "_forward_hooks", False, with_kwargs, always_call)


def register_module_full_backward_pre_hook(hook: Hook) -> RemovableHandle:
    """`register_full_backward_pre_hook` for every module."""
    return _add(GLOBAL_HOOKS, hook, "_backward_pre_hooks")


def register_module_full_backward_hook(hook: Hook) -> RemovableHandle:
    """`register_full_backward_hook` for every module."""
    return _add(GLOBAL_HOOKS, hook, "_backward_hooks")


class Hooked:
    """The part of `Module` that registers hooks. What a hook returns, unless None, is used."""

    _forward_pre_hooks: Hooks
    _forward_hooks: Hooks
    _backward_pre_hooks: Hooks
    _backward_hooks: Hooks

    def register_forward_pre_hook(
        self, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False
    ) -> RemovableHandle:
        """Call `hook(module, args)` before `forward`, or `hook(module, args, kwargs)`."""
        return _add(self._forward_pre_hooks, hook, "_forward_pre_hooks", prepend, with_kwargs)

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
        return _add(self._forward_hooks, hook, "_forward_hooks", prepend, with_kwargs, always_call)

    def register_full_backward_pre_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Call `hook(module, grad_output)` when backward reaches the module's outputs."""
        return _add(self._backward_pre_hooks, hook, "_backward_pre_hooks", prepend)

    def register_full_backward_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Call `hook(module, grad_input, grad_output)` when backward leaves the module."""
        return _add(self._backward_hooks, hook, "_backward_hooks", prepend)

    def register_backward_hook(self, hook: Hook) -> RemovableHandle:
        """The older name of `register_full_backward_hook`."""
        return self.register_full_backward_hook(hook)


def _hooks_of(module: Hooked, kind: str) -> list[_Entry]:
    shared = [entry for entry in GLOBAL_HOOKS.values() if entry.kind == kind]
    return [*shared, *getattr(module, kind).values()]


class _Tap(Function):
    """Passes tensors on, and their gradients back through a function."""

    @staticmethod
    def forward(ctx: Any, listener: Listener, in_place: bool, *tensors: Tensor) -> Values:
        ctx.listener = listener
        ctx.set_materialize_grads(False)
        ctx.mark_dirty(*tensors if in_place else ())
        return tensors

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> Values:
        return None, None, *ctx.listener(grads)


def _differentiable(values: Values) -> list[int]:
    return [at for at, each in enumerate(values) if isinstance(each, Tensor) and each.requires_grad]


def _placed(values: Sequence[Any], places: list[int], news: Values) -> Values:
    replacements = dict(zip(places, news, strict=True))
    return tuple(replacements.get(at, each) for at, each in enumerate(values))


def _tapped(values: Values, listener: Listener, in_place: bool = False) -> Values:
    """The same values. `listener` gets and returns a gradient, or None, for each."""
    places, blanks = _differentiable(values), [None] * len(values)

    def listen(grads: Values) -> Values:
        heard = listener(_placed(blanks, places, grads))
        return tuple(heard[at] for at in places)

    return _placed(values, places, _Tap.apply(listen, in_place, *[values[at] for at in places]))


class _BackwardHooks:
    """The backward hooks of one call of a module."""

    def __init__(self, module: Hooked) -> None:
        self.module = module
        self.before = _hooks_of(module, "_backward_pre_hooks")
        self.after = _hooks_of(module, "_backward_hooks")
        self.grad_output: Values | None = None
        self.constant_inputs: Values | None = None

    def on_inputs(self, args: Values) -> Values:
        if not _differentiable(args):
            self.constant_inputs = (None,) * len(args)
        in_place = getattr(self.module, "inplace", False) is True
        return _tapped(args, self._leave, in_place) if self.after else args

    def on_output(self, output: Any) -> Any:
        tapped = _tapped(output if isinstance(output, tuple) else (output,), self._enter)
        places = _differentiable(tapped)
        # Copies, since the next layer may work in place.
        results = _placed(tapped, places, tuple(tapped[at].clone() for at in places))
        if not isinstance(output, tuple):
            return results[0]
        return type(output)(*results) if hasattr(output, "_fields") else results

    def _through(self, hooks: list[_Entry], grads: Values, *others: Values) -> Values:
        for hook in hooks:
            given = hook(self.module, grads, *others)
            if given is not None and (isinstance(given, Tensor) or len(given) != len(grads)):
                rule = f"a backward hook must return None or a tuple of {len(grads)} gradients"
                raise TensorError(rule, type(self.module).__name__)
            grads = grads if given is None else tuple(given)
        return grads

    def _enter(self, grads: Values) -> Values:
        self.grad_output = grads = self._through(self.before, grads)
        if self.constant_inputs is not None:
            self._leave(self.constant_inputs)
        return grads

    def _leave(self, grads: Values) -> Values:
        grad_output, self.grad_output = self.grad_output, None
        return grads if grad_output is None else self._through(self.after, grads, grad_output)


def _prepared(module: Hooked, args: Values, kwargs: dict[str, Any]) -> tuple[Values, Any]:
    for hook in _hooks_of(module, "_forward_pre_hooks"):
        given = hook(module, args, kwargs) if hook.with_kwargs else hook(module, args)
        if given is None:
            continue
        if not hook.with_kwargs:
            args = given if isinstance(given, tuple) else (given,)
        elif isinstance(given, tuple) and len(given) == 2:
            args, kwargs = given
        else:
            rule = "a forward pre-hook with kwargs must return None or (args, kwargs)"
            raise TensorError(rule, type(module).__name__)
    return args, kwargs


def call_with_hooks(module: Any, args: Values, kwargs: dict[str, Any]) -> Any:
    backward, output = _BackwardHooks(module), None
    listens = (backward.before or backward.after) and is_grad_enabled()
    called: list[_Entry] = []

    def report(hook: _Entry) -> Any:
        called.append(hook)
        return hook(module, args, *[kwargs] * hook.with_kwargs, output)

    try:
        args, kwargs = _prepared(module, args, kwargs)
        args = backward.on_inputs(args) if listens else args
        output = module.forward(*args, **kwargs)
        for hook in _hooks_of(module, "_forward_hooks"):
            given = report(hook)
            output = output if given is None else given
    except Exception:
        for hook in _hooks_of(module, "_forward_hooks"):
            if hook.always_call and hook not in called:
                with contextlib.suppress(Exception):  # The first error is the one to see.
                    report(hook)
        raise
    return backward.on_output(output) if listens else output
