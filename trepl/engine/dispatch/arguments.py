"""What an operation's own signature says about the arguments that it was given."""

import functools
import inspect
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, SupportsFloat, SupportsIndex, TypeVar

import numpy as np

from trepl.core.errors import TensorError, TensorTypeError
from trepl.engine.rules.checks import require_flags
from trepl.engine.rules.promotion import require_constant
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text

P = ParamSpec("P")
R = TypeVar("R")
Function = Callable[..., Any]
Plain = list[tuple[str, int, type]]  # The name, position and class of each flag and each float.

# Keywords that PyTorch also takes, and the parameter that each means where an operation has it.
KEYWORD_ALIASES = {
    "axis": "dim", "axis0": "dim0", "axis1": "dim1", "keepdims": "keepdim",
    "input": "A", "tensor": "input", "other": "tensor", "split_size": "split_size_or_sections",
    "indices": "indices_or_sections", "sections": "indices_or_sections",
    "element": "elements", "test_element": "test_elements", "from": "from_",
}  # fmt: skip
# Where Torch7's calls have their factors among the arguments.
_FACTOR_PLACES = (
    {"alpha": 1}, {"value": 1}, {"beta": 0}, {"beta": 1},
    {"beta": 0, "alpha": 2}, {"beta": 1, "alpha": 2},
)  # fmt: skip
_PLAIN_TYPES = {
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
_OF_A_WRONG_CLASS = re.compile(r"expected (a tensor|an integer|a number|a tensor or a number): ")
_signature = functools.cache(inspect.signature)


def resolve_aliases(definition: Function, kwargs: dict[str, Any]) -> dict[str, Any]:
    """Given both spellings, the other stays, to be refused as unknown."""
    parameters = _signature(definition).parameters
    ours = {
        other: own
        for other, own in KEYWORD_ALIASES.items()
        if own in parameters and other not in parameters and own not in kwargs
    }
    return {ours.get(key, key): value for key, value in kwargs.items()}


def with_factors_by_keyword(
    definition: Function, args: Sequence[Any], kwargs: dict[str, Any]
) -> tuple[list[Any], dict[str, Any]] | None:
    """If it is one of Torch7's calls that PyTorch still takes, such as `x.add_(-rate, grad)`."""
    parameters = _signature(definition).parameters.values()
    keywords = [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]
    numbers = [place for place, each in enumerate(args[:-1]) if isinstance(each, int | float)]
    factors = dict(zip(keywords, numbers, strict=False))
    surplus = len(args) - (len(parameters) - len(keywords))
    if factors not in _FACTOR_PLACES or surplus != len(factors) or factors.keys() & kwargs:
        return None
    rest = [each for place, each in enumerate(args) if place not in factors.values()]
    return rest, kwargs | {name: args[place] for name, place in factors.items()}


def requires_upper_bound(lower: str, upper: str) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """For a definition whose lone bound is the upper one: not if it is named as the lower, or if
    the upper is given as None.
    """

    def decorate(definition: Callable[P, R]) -> Callable[P, R]:
        names = definition.__code__.co_varnames[: definition.__code__.co_argcount]

        @functools.wraps(definition)
        def checked(*args: P.args, **kwargs: P.kwargs) -> R:
            given = dict(zip(names, args, strict=False)) | kwargs
            if lower in given and (lower in kwargs or upper in given):
                omitted = _signature(definition).parameters[upper].default
                if given.get(upper, omitted) is omitted:
                    culprit = arg_text(**{lower: given[lower]})
                    raise TensorTypeError(f"{upper} is missing: {culprit}")
            return definition(*args, **kwargs)

        return checked

    return decorate


def plain_parameters(definition: Function) -> Plain:
    """Read from the code, since a signature for each operation would slow the start."""
    code = inspect.unwrap(definition).__code__
    positional = code.co_varnames[: code.co_argcount]
    return [
        (name, positional.index(name) if name in positional else sys.maxsize, _PLAIN_TYPES[kind])
        for name, kind in definition.__annotations__.items()
        if kind in _PLAIN_TYPES and name != "return" and name not in _TRUTHY_IN_PYTORCH
    ]


def check_plain(parameters: Plain, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
    """Or `x.sum(0, 1)` would quietly mean `keepdim`, and a learnt `scale` would never learn."""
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


def explain(
    error: Exception, definition: Function, args: Sequence[Any], kwargs: dict[str, Any]
) -> None:
    """Raise a clearer error if an argument's class was the cause. Only failures pay for this."""
    if isinstance(error, TensorError):
        if not _OF_A_WRONG_CLASS.match(error._reason):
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
