"""Checking and adapting a call's arguments by the signature of the operation's definition."""

import functools
import inspect
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ParamSpec, SupportsFloat, SupportsIndex, TypeVar

import numpy as np

from trepl.core.dtypes import dtype
from trepl.core.errors import TensorError, TensorTypeError
from trepl.engine.rules.checks import require_flags
from trepl.engine.rules.promotion import require_constant
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text

P = ParamSpec("P")
R = TypeVar("R")
Function = Callable[..., Any]
ScalarParameters = list[tuple[str, int, type]]  # Name, position and class.

# Keywords that PyTorch also takes, and the parameter that each means where an operation has it.
KEYWORD_ALIASES = {
    "axis": "dim", "axis0": "dim0", "axis1": "dim1", "keepdims": "keepdim",
    "input": "A", "tensor": "input", "other": "tensor", "split_size": "split_size_or_sections",
    "indices": "indices_or_sections", "sections": "indices_or_sections",
    "element": "elements", "test_element": "test_elements", "from": "from_",
}  # fmt: skip
# The positions of the scalar factors in PyTorch's deprecated signatures, which are Torch7's.
_LEGACY_POSITIONS = (
    {"alpha": 1}, {"value": 1}, {"beta": 0}, {"beta": 1},
    {"beta": 0, "alpha": 2}, {"beta": 1, "alpha": 2},
)  # fmt: skip
_SCALAR_TYPES = {
    annotation: kind
    for kind in (bool, float)
    for annotation in (kind, kind | None, kind.__name__, f"{kind.__name__} | None")
} | {"float | str | None": float, "float | str": float}  # The orders of norms.
_TRUTHY_IN_PYTORCH = ("inplace", "hard", "return_indices", "add_zero_attn", "retain_graph")
_EXPECTED: dict[str, tuple[str, Any]] = {
    "Tensor": ("a tensor", Tensor),
    "Tensor | None": ("a tensor", Tensor | None),
    "int": ("an integer", SupportsIndex),
    "int | None": ("an integer", SupportsIndex | None),
    "float": ("a number", SupportsFloat),
    "float | None": ("a number", SupportsFloat | None),
}
_WRONG_TYPE_MESSAGE = re.compile(r"expected (a tensor|an integer|a number|a tensor or a number): ")
_SHELL_MESSAGE = re.compile(r"([^:]*; cast with \w+\(\) first)(: |$)")
_signature = functools.cache(inspect.signature)


def resolve_aliases(definition: Function, kwargs: dict[str, Any]) -> dict[str, Any]:
    """If a keyword comes with its alias, the alias stays, to be refused as unknown."""
    parameters = _signature(definition).parameters
    ours = {
        other: own
        for other, own in KEYWORD_ALIASES.items()
        if own in parameters and other not in parameters and own not in kwargs
    }
    return {ours.get(key, key): value for key, value in kwargs.items()}


def from_legacy_signature(
    definition: Function, args: Sequence[Any], kwargs: dict[str, Any]
) -> tuple[list[Any], dict[str, Any]] | None:
    """A call such as `x.add_(-rate, grad)` with its factors as keywords. None for any other."""
    parameters = _signature(definition).parameters.values()
    keywords = [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]
    numbers = [position for position, each in enumerate(args[:-1]) if isinstance(each, int | float)]
    factors = dict(zip(keywords, numbers, strict=False))
    surplus = len(args) - (len(parameters) - len(keywords))
    if factors not in _LEGACY_POSITIONS or surplus != len(factors) or factors.keys() & kwargs:
        return None
    rest = [each for position, each in enumerate(args) if position not in factors.values()]
    return rest, kwargs | {name: args[position] for name, position in factors.items()}


def requires_upper_bound(lower: str, upper: str) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """For a definition such as `arange`, where a single bound is the upper one.

    Refuse a lower bound that is given by name alone, or with an upper bound of None.
    """

    def decorate(definition: Callable[P, R]) -> Callable[P, R]:
        names = definition.__code__.co_varnames[: definition.__code__.co_argcount]

        @functools.wraps(definition)
        def checked(*args: P.args, **kwargs: P.kwargs) -> R:
            given = dict(zip(names, args, strict=False)) | kwargs
            if lower in given and (lower in kwargs or upper in given):
                omitted = _signature(definition).parameters[upper].default
                if given.get(upper, omitted) is omitted:
                    shown = arg_text(**{lower: given[lower]})
                    raise TensorTypeError(f"{upper} is missing: {shown}")
            return definition(*args, **kwargs)

        return checked

    return decorate


@functools.lru_cache(maxsize=1)  # An operation's forms are made one after another.
def scalar_parameters(definition: Function) -> ScalarParameters:
    """The bool and float parameters. `inspect.signature` on every operation would slow start-up."""
    code = inspect.unwrap(definition).__code__
    positional = code.co_varnames[: code.co_argcount]
    return [
        (name, positional.index(name) if name in positional else sys.maxsize, _SCALAR_TYPES[kind])
        for name, kind in definition.__annotations__.items()
        if kind in _SCALAR_TYPES and name != "return" and name not in _TRUTHY_IN_PYTORCH
    ]


def check_scalars(
    parameters: ScalarParameters, args: Sequence[Any], kwargs: dict[str, Any]
) -> None:
    """Without this, `x.sum(0, 1)` would mean `keepdim`, and a tensor `scale` get no gradient."""
    for name, position, kind in parameters:
        value = args[position] if position < len(args) else kwargs.get(name)
        if type(value) is kind or value is None:
            continue
        if kind is float:
            require_constant(**{name: value})
        elif name in kwargs and isinstance(value, int | np.integer) and value in (0, 1):
            kwargs[name] = bool(value)  # By keyword, these are clear enough.
        else:
            require_flags(**{name: value})


def _name_shell_arguments(error: TensorError, rule: str, call: inspect.BoundArguments) -> None:
    """Add the arguments of the dtypes that `rule` names, which a back end knows only as views."""
    words = re.findall(r"[\w.]+", rule)

    def find(name: str, value: object) -> Iterator[tuple[str, object]]:
        if isinstance(value, tuple | list):
            for position, each in enumerate(value):
                yield from find(f"{name}[{position}]", each)
        elif isinstance(value, Tensor | dtype) and str(getattr(value, "dtype", value)) in words:
            yield name, value

    at_fault = dict(found for pair in call.arguments.items() for found in find(*pair))
    if at_fault:
        error._reason = f"{rule}: {arg_text(**at_fault)}"


def explain(
    error: Exception, definition: Function, args: Sequence[Any], kwargs: dict[str, Any]
) -> None:
    """Raise a clearer error if an argument's class was the cause. Only failures pay for this."""
    if isinstance(error, TensorError):
        if refusal := _SHELL_MESSAGE.match(error._reason):
            _name_shell_arguments(error, refusal[1], _signature(definition).bind(*args, **kwargs))
        if not _WRONG_TYPE_MESSAGE.match(error._reason):
            return
    elif not isinstance(error, AttributeError | TypeError | ValueError):
        return
    signature = _signature(definition)
    try:
        arguments = signature.bind(*args, **kwargs).arguments
    except TypeError as mismatch:
        raise TensorTypeError(f"wrong arguments: {mismatch}") from None
    for name, value in arguments.items():
        parameter = signature.parameters[name]
        wanted, accepted = _EXPECTED.get(parameter.annotation, ("", object))
        for each in value if parameter.kind is parameter.VAR_POSITIONAL else [value]:
            if not isinstance(each, accepted):
                raise TensorTypeError(f"expected {wanted}: {arg_text(**{name: each})}") from None
