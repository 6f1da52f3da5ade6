"""Turns one definition into an operation's public forms: function, method, `out=` and in-place."""

import functools
import inspect
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import Any, ParamSpec, Protocol, TypeVar

from trepl.core.errors import errors_from
from trepl.core.process.real_pytorch import (
    find_pytorch_object,
    loaded_pytorch,
    refuse_pytorch_objects,
)
from trepl.core.replay import door, recorders, refuse
from trepl.engine.dispatch import arguments, autocast, outputs, overrides
from trepl.engine.dispatch.arguments import KEYWORD_ALIASES
from trepl.engine.dispatch.autocast import open_regions
from trepl.engine.observers import active_observers, observed
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.memory_format import check_layout
from trepl.engine.tensor.methods import TensorMethods
from trepl.engine.tensor.torch_function import has_torch_function, inert_types, open_modes

P = ParamSpec("P")
R = TypeVar("R")
Function = Callable[..., Any]

FUNCTIONS: dict[str, Function] = {}

# The in-place methods that PyTorch also has as functions.
_IN_PLACE_FUNCTIONS = """
    abs acos acosh arccos arccosh arcsin arcsinh arctan arctanh asin asinh atan atanh ceil clamp
    clamp_max clamp_min clip cos cosh deg2rad erf erfc exp exp2 expm1 fix floor frac gcd lcm ldexp
    log log10 log1p log2 logit nan_to_num neg negative rad2deg reciprocal relu round rsqrt sigmoid
    sin sinc sinh sqrt square tan tanh trunc xlogy
""".split()  # noqa: SIM905

# These take real PyTorch's tensors, which all others refuse.
_TAKING_FOREIGN = ("as_tensor", "asarray", "from_dlpack", "is_tensor", "new_tensor", "tensor")


class Replay(Enum):
    """How an operation's calls are replayed: see Note [record and replay]."""

    DEFAULT = auto()  # Each number is part of the key.
    FLOATS_VARY = auto()  # The definition can take a symbol for any float.
    NUMBERS_VARY = auto()  # And for any int.
    QUERY = auto()  # It has no effect, and its result, which is no tensor, follows from the key.
    NEVER = auto()  # It reads or changes something that is not in a key.


_VARYING = {Replay.FLOATS_VARY: (float,), Replay.NUMBERS_VARY: (int, float)}


def replayed(function: Function, replay: Replay) -> Function:
    if replay is Replay.NEVER:
        return function
    return door(function, varying=_VARYING.get(replay, ()), is_query=replay is Replay.QUERY)


def _keyword(name: str, default: object, annotation: str) -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=default, annotation=annotation)


_OUT = [_keyword("out", None, "Out")]
_REQUIRES_GRAD: arguments.ScalarParameters = [("requires_grad", 0, bool)]
_FACTORY = [
    _keyword("requires_grad", False, "bool"),
    _keyword("layout", None, "Layout | None"),
    _keyword("pin_memory", False, "bool"),
]


def make_operation(
    name: str,
    definition: Function,
    run: Function | None = None,
    extras: Sequence[Any] = (),
    replay: Replay = Replay.DEFAULT,
    accessor: str | None = None,
) -> Function:
    """The door that every public call goes through, to `run` or else `definition`.

    Unless the call is replayed, it resolves keyword aliases, checks flags, refuses PyTorch's
    tensors, applies autocast, reports to the debug modes and puts `name` in errors. It shows
    `definition`'s signature plus `extras`. Before all that comes any `__torch_function__`, whose
    `func` is the door, or the `accessor` of the property `name`.
    """
    run = run or definition
    extra_names = [parameter.name for parameter in extras]
    scalars = arguments.scalar_parameters(definition)
    first_scalar = min((position for _, position, _ in scalars), default=0)
    is_offered = name not in overrides.TRANSPARENT

    def autocasting(*args: Any, **kwargs: Any) -> Any:
        return autocast.call(name, run, args, kwargs)

    @functools.wraps(definition, updated=())
    def operation(*args: Any, **kwargs: Any) -> Any:
        may_divert: object = open_modes
        for each in (*args, *kwargs.values()) if kwargs else args:  # Quicker than a call.
            if type(each) not in inert_types and not (
                type(each) in (list, tuple) and inert_types.issuperset(map(type, each))
            ):
                may_divert = True
        if may_divert and is_offered and has_torch_function((*args, *kwargs.values())):
            public = getattr(getattr(Tensor, name), accessor) if accessor else form
            return overrides.divert(name, public, args, kwargs)
        if recorders and replay is Replay.NEVER:
            refuse(f"it calls {name}")
        if kwargs and not kwargs.keys().isdisjoint(KEYWORD_ALIASES):
            kwargs = arguments.resolve_aliases(definition, kwargs)
        if may_divert and loaded_pytorch() and name not in _TAKING_FOREIGN:
            # A definition that only calls a tensor's methods would compute in real PyTorch.
            _refuse_pytorch_arguments(name, definition, args, kwargs)
        try:
            if scalars and (kwargs or len(args) > first_scalar):
                arguments.check_scalars(scalars, args, kwargs)
            if active_observers:
                return observed(name, autocasting, args, kwargs)
            if open_regions:
                return autocast.call(name, run, args, kwargs)
            return run(*args, **kwargs)
        except Exception as error:
            with errors_from(name):
                retry = arguments.from_legacy_signature(definition, args, kwargs)
                if retry is None:
                    own = {key: each for key, each in kwargs.items() if key not in extra_names}
                    arguments.explain(error, definition, args, own)
                    raise
        return operation(*retry[0], **retry[1])

    operation.__name__ = operation.__qualname__ = name
    if extras:
        operation.__wrapped__ = _ExtendedSignature(definition, extras)
    form = replayed(operation, replay)
    return form


def _refuse_pytorch_arguments(
    name: str, definition: Function, args: Sequence[Any], kwargs: dict[str, Any]
) -> None:
    for key, value in (*enumerate(args), *kwargs.items()):
        if (found := find_pytorch_object(value)) is not None:
            if isinstance(key, int):
                parameters = inspect.signature(definition).parameters.values()
                names = [each.name for each in parameters if each.kind <= each.VAR_POSITIONAL]
                key = names[min(key, len(names) - 1)] if names else "the argument"
            with errors_from(name):
                refuse_pytorch_objects(
                    **{str(key) if found is value else f"an item of {key}": found}
                )


class _ExtendedSignature:
    """Shows `inspect` a definition with more keywords. Worked out on demand, for a quick start."""

    def __init__(self, definition: Function, extras: Sequence[inspect.Parameter]) -> None:
        self.__wrapped__, self._extras = definition, extras

    @property
    def extra_keywords(self) -> list[str]:
        return [parameter.name for parameter in self._extras]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.__wrapped__(*args, **kwargs)

    @property
    def __signature__(self) -> inspect.Signature:
        signature = inspect.signature(self.__wrapped__)
        return signature.replace(parameters=[*signature.parameters.values(), *self._extras])


def with_out(
    name: str, definition: Function, run: Function, replay: Replay = Replay.DEFAULT
) -> Callable[[], Function]:
    """For `publish`: what makes an operation whose `run` takes `out=`."""
    return functools.partial(make_operation, name, definition, run, _OUT, replay)


def _add_out(compute: Function, rule: bool | str = True, no_overlap: bool = False) -> Function:
    """`rule` is the `out` argument of `op`."""

    def run(*args: Any, out: outputs.Out = None, **kwargs: Any) -> Any:
        if out is None:
            return compute(*args, **kwargs)
        if rule == "dtype" and isinstance(out, Tensor) and kwargs.get("dtype") is None:
            kwargs["dtype"] = out.dtype
        outputs.check_untracked(out, *args, *kwargs.values())
        if no_overlap:
            outputs.check_no_overlap(out, *args, *kwargs.values())
        return outputs.store(out, compute(*args, **kwargs), rule in ("casting", "dtype"), args)

    return run


def _as_factory(definition: Function) -> Function:
    into = _add_out(definition)

    def run(
        *args: Any,
        requires_grad: bool = False,
        layout: object = None,
        pin_memory: bool = False,
        out: Tensor | None = None,
        **kwargs: Any,
    ) -> Tensor:
        check_layout(layout)
        if type(requires_grad) is not bool:
            arguments.check_scalars(_REQUIRES_GRAD, (), {"requires_grad": requires_grad})
        if out is not None:
            given = {key: value for key, value in kwargs.items() if value is not None}
            kwargs = {"dtype": out.dtype, "device": out.device} | given
        result: Tensor = (
            definition(*args, **kwargs) if out is None else into(*args, out=out, **kwargs)
        )
        return result.requires_grad_() if requires_grad else result

    return run


def publish_function(names: Sequence[str], form: Function) -> Function:
    """Make `form` a function of `torch` under each name."""
    # Pickle finds a function by its module and qualified name.
    form.__module__, form.__qualname__ = "trepl", names[0]
    FUNCTIONS.update(dict.fromkeys(names, form))
    return form


def publish_method(names: Sequence[str], form: Function) -> Function:
    """Make `form` a method of `Tensor` under each name."""
    form.__module__, form.__name__, form.__qualname__ = "trepl", names[0], f"Tensor.{names[0]}"
    for name in names:
        setattr(TensorMethods, name, form)
    return form


def publish(names: Sequence[str], make_form: Callable[[], Function]) -> Function:
    """Publish both, and return the function. They differ, as a `__torch_function__` expects."""
    publish_method(names, make_form())
    return publish_function(names, make_form())


def publish_in_place(
    names: Sequence[str], definition: Function, run: Function, replay: Replay = Replay.DEFAULT
) -> Function:
    """Publish the method `name_`, which is returned, and the function if PyTorch has one."""

    def make_form() -> Function:
        form = make_operation(f"{names[0]}_", definition, run, replay=replay)
        form.__doc__ = f"`{names[0]}` in place. {definition.__doc__}"
        return form

    if functions := [f"{name}_" for name in names if name in _IN_PLACE_FUNCTIONS]:
        publish_function(functions, make_form())
    return publish_method([f"{name}_" for name in names], make_form())


def public_name(definition: Function) -> str:
    """A leading underscore only keeps a definition such as `_sum` from hiding a builtin."""
    name = definition.__name__
    return name if name.endswith("__") else name.removeprefix("_")


class _Decorator(Protocol):
    def __call__(self, definition: Callable[P, R]) -> Callable[P, R]: ...


def op(
    *aliases: str,
    function: bool = True,
    method: bool = True,
    out: bool | str = False,
    no_overlap: bool = False,
    in_place: bool = False,
    factory: bool = False,
    replay: Replay = Replay.DEFAULT,
) -> _Decorator:
    """Publish a definition as `torch.name` and `Tensor.name`, and under its `aliases`.

    `out=True` adds an `out=` that must have the result's dtype. With "casting" the result is cast
    to it, and with "dtype" its dtype is the default for `dtype=`.
    `no_overlap` refuses an `out` that shares memory with an input.
    `in_place` adds `Tensor.name_`.
    `factory` adds `requires_grad=`, `layout=`, `pin_memory=` and `out=`.
    For `replay`, see `Replay`.
    """

    def decorate(definition: Callable[P, R]) -> Callable[P, R]:
        names = [public_name(definition), *aliases]
        run: Function = definition
        extras: list[inspect.Parameter] = []
        if factory:
            run, extras = _as_factory(definition), _FACTORY + _OUT
        elif out:
            run, extras = _add_out(definition, out, no_overlap), _OUT
        make_form = functools.partial(make_operation, names[0], definition, run, extras, replay)
        if function and method:
            form = publish(names, make_form)
        elif function or method:
            form = (publish_function if function else publish_method)(names, make_form())
        else:
            form = make_form()
        if in_place:
            compute: Function = definition
            publish_in_place(names, definition, functools.partial(outputs.update, compute), replay)
        return form

    return decorate


function: Callable[..., _Decorator] = functools.partial(op, method=False)
method: Callable[..., _Decorator] = functools.partial(op, function=False)
# For PyTorch's other modules, such as `linalg`, which export their operations themselves.
unlisted: Callable[..., _Decorator] = functools.partial(op, function=False, method=False)


def attribute(
    definition: Callable[[Tensor], R], replay: Replay = Replay.QUERY
) -> Callable[[Tensor], R]:
    """Publish a definition as a read-only property of `Tensor`."""
    name = public_name(definition)
    getter = make_operation(name, definition, replay=replay, accessor="__get__")
    setattr(TensorMethods, name, property(getter))
    return definition


def live_attribute(definition: Callable[[Tensor], R]) -> Callable[[Tensor], R]:
    """An `attribute` that reads what no key holds."""
    return attribute(definition, Replay.NEVER)


def setter(name: str, replay: Replay = Replay.DEFAULT) -> Callable[[Function], Function]:
    def decorate(definition: Function) -> Function:
        store = make_operation(name, definition, replay=replay, accessor="__set__")
        settable = getattr(TensorMethods, name).setter(store)
        setattr(TensorMethods, name, settable.deleter(lambda tensor: store(tensor, None)))
        return definition

    return decorate


def in_place_op(definition: Callable[P, Tensor]) -> Callable[P, Tensor]:
    """Publish an in-place definition `name_`, and `name`, which does the same to a copy."""
    name = definition.__name__.removesuffix("_")

    def on_copy(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        run: Callable[..., Tensor] = definition
        return run(input.clone(), *args, **kwargs)

    publish([name], with_out(name, definition, _add_out(on_copy)))
    return publish_in_place([name], definition, definition)
