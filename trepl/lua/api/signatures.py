"""Torch7's calling conventions, read from signatures written as its manual writes them.

    define("add", {"[res] tensor [value=1] tensor2": compute}, updates=True)

A parameter's name gives its kind (see parameters.py), and brackets make it optional. `compute` gets
the converted parameters without the results; what it returns is stored in those that were given.
Arguments are matched once for each combination of types, and the plan is cached.
"""

import operator
import re
from ast import literal_eval
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from trepl.engine.dispatch.registry import Replay, replayed
from trepl.engine.tensor import Tensor
from trepl.lua.api.parameters import KINDS, SIZES, TYPE, Kind, as_number, is_tensor
from trepl.lua.api.types import Storage, described
from trepl.lua.errors import ArgError

Function = Callable[..., Any]
Place = int | slice | None  # Where a parameter is among the arguments.

FUNCTIONS: dict[str, Function] = {}
METHODS: dict[str, Function] = {}
STORAGE_METHODS: dict[str, Function] = {}
CONSTRUCTORS: dict[str, Function] = {}

_SELF = object()  # The default of an operand that is the result itself.
_TOKEN = re.compile(r"(\[)?(\w+)(?:=([^\]]+))?\]?")


class Parameter(NamedTuple):
    name: str
    kind: Kind
    optional: bool
    default: Any


def _parse(signature: str, as_update: bool) -> list[Parameter]:
    parameters = [
        Parameter(name, KINDS[name], bool(bracket) or name == "type", literal_eval(text or "None"))
        for bracket, name, text in _TOKEN.findall(signature)
    ]
    if not (as_update and parameters[0].kind.store):
        return parameters
    return [
        parameters[0]._replace(optional=False),
        *(
            each._replace(optional=True, default=_SELF) if each.name == "tensor" else each
            for each in parameters[1:]
        ),
    ]


def _placements(
    parameters: Sequence[Parameter], arguments: Sequence[Any], start: int = 0
) -> Iterator[list[Place]]:
    """Every assignment of arguments to parameters, ignoring types. Earlier ones fill first."""
    if not parameters:
        if start == len(arguments):
            yield []
        return
    first, rest = parameters[0], parameters[1:]
    if start < len(arguments):
        several = first.kind is SIZES
        end = len(arguments) if several else start + 1
        for places in _placements(rest, arguments, end):
            yield [slice(start, end) if several else start, *places]
    if first.optional:
        for places in _placements(rest, arguments, start):
            yield [None, *places]


class Writer(NamedTuple):
    """A computation that is handed its result, or None, as its first argument, and writes it."""

    run: Function


class _Plan:
    """How one combination of argument types reaches a computation."""

    def __init__(
        self, placed: list[tuple[Parameter, Place]], reference: Any, compute: Any, count: int
    ) -> None:
        self._reference, self._defaults = reference, tuple(each.default for each, _ in placed)
        writes = isinstance(compute, Writer)
        self._compute = compute.run if writes else compute
        self._inputs: list[tuple[Any, Any]] = []
        self._results: list[tuple[Function, Any]] = []
        for position, (parameter, place) in enumerate(placed, start=count):
            kind = parameter.kind
            if kind.store and not writes:
                self._results.append((kind.store, place))
            else:
                source = 0 if parameter.default is _SELF else position
                self._inputs.append((source if place is None else place, kind.convert))

    def __call__(self, arguments: tuple[Any, ...]) -> Any:
        reference = None if self._reference is None else arguments[self._reference]
        arguments += self._defaults
        computed = self._compute(
            *[
                convert(arguments[place], reference) if convert else arguments[place]
                for place, convert in self._inputs
            ]
        )
        if not self._results:
            return computed
        values = computed if isinstance(computed, tuple) else (computed,)
        stored = [
            store(None if place is None else arguments[place], value)
            for (store, place), value in zip(self._results, values, strict=False)
        ]
        return tuple(stored) if len(stored) > 1 else stored[0]


def _type_key(argument: Any) -> object:
    kind = argument.__class__  # For a symbol, that of its number.
    if kind is Tensor:
        return argument._view.dtype, argument._view.storage.backend
    return argument.type if kind is Storage else kind


class Overloads:
    """A function with several signatures. The first that fits is used."""

    def __init__(self, forms: dict[str, Any], as_update: bool, floats: bool) -> None:
        self._signatures, self.updates, self._floats = forms, as_update, floats
        self._plans: dict[tuple[Any, ...], Callable[[tuple[Any, ...]], Any]] = {}

    @cached_property
    def _forms(self) -> list[tuple[list[Parameter], Any]]:
        return [(_parse(text, self.updates), each) for text, each in self._signatures.items()]

    def call(self, *arguments: Any) -> Any:
        key = tuple(map(_type_key, arguments))
        plan = self._plans.get(key)
        if plan is None:
            plan = self._plans[key] = self._plan(arguments)
        return plan(arguments)

    def _plan(self, arguments: tuple[Any, ...]) -> Callable[[tuple[Any, ...]], Any]:
        if arguments and arguments[-1] is None:
            return lambda given: self.call(*given[:-1])
        for parameters, compute in self._forms:
            for places in _placements(parameters, arguments):
                placed = list(zip(parameters, places, strict=True))
                reference = _reference_place(placed)
                tensor = None if reference is None else arguments[reference]
                if (reference is None or is_tensor(tensor)) and _fits(placed, arguments, tensor):
                    if self._floats and tensor is not None and not tensor.is_floating_point():
                        raise ArgError(f"expected floating-point values: got {described(tensor)}")
                    return _Plan(placed, reference, compute, len(arguments)).__call__
        return self._call_with_numbers

    def _call_with_numbers(self, arguments: tuple[Any, ...]) -> Any:
        """No signature fits, unless some strings spell numbers, as a script's arguments do."""
        numbers = tuple(map(as_number, arguments))
        if all(map(operator.is_, numbers, arguments)):
            raise ArgError(self._mismatch(arguments))
        return self.call(*numbers)

    def usage(self, is_method: bool) -> list[str]:
        """The parameters of each signature, as a caller writes them."""
        usages = []
        for parameters, _ in self._forms:
            shown = [each for each in parameters if each.kind is not TYPE]
            if is_method:  # The first that must be given comes before the colon.
                place = next((k for k, each in enumerate(shown) if not each.optional), None)
                if place is None or not (shown[place].kind.sets_type or shown[place].kind.store):
                    continue
                shown = shown[place + 1 :]
            usages.append(", ".join(map(_format_parameter, shown)))
        return [*dict.fromkeys(usages)]

    def _mismatch(self, arguments: tuple[Any, ...]) -> str:
        expected = " or ".join(_format_signature(parameters) for parameters, _ in self._forms)
        types = {(each.dtype, each.is_cuda) for each in arguments if is_tensor(each)}
        rule = "invalid arguments" + ", or tensors of mixed types" * (len(types) > 1)
        return f"{rule}: got ({', '.join(map(described, arguments))}), expected {expected}"


def _reference_place(placed: list[tuple[Parameter, Place]]) -> int | None:
    """The place of the first tensor operand, or failing that of the result."""
    for each, place in sorted(placed, key=lambda pair: bool(pair[0].kind.store)):
        if each.kind.sets_type and (place is not None or each.default is _SELF):
            return place or 0  # type: ignore[return-value]
    return None


def _fits(
    placed: list[tuple[Parameter, Place]], arguments: tuple[Any, ...], reference: Any
) -> bool:
    for parameter, place in placed:
        if place is not None:
            given = arguments[place] if isinstance(place, slice) else (arguments[place],)
            if not all(parameter.kind.accepts(each, reference) for each in given):
                return False
            if len(given) > 1 and any(isinstance(each, Storage) for each in given):
                return False
    return True


def _format_parameter(parameter: Parameter) -> str:
    name, default = parameter.name + "..." * (parameter.kind is SIZES), parameter.default
    if default is not None and default is not _SELF:
        name += f"={described(default)}"
    return f"[{name}]" if parameter.optional else name


def _format_signature(parameters: list[Parameter]) -> str:
    shown = [each for each in parameters if each.kind is not TYPE]
    return f"({', '.join(f'[{each.name}]' if each.optional else each.name for each in shown)})"


def define(
    names: str,
    forms: dict[str, Any],
    *,
    updates: bool = False,
    floats: bool = False,
    function: bool = True,
    method: bool = True,
    replay: Replay = Replay.NEVER,
) -> None:
    """Publish `torch.name` and `Tensor:name`.

    With `updates`, the method writes to its tensor: that is the result, and also the parameter
    `tensor` unless another is given. With `floats`, integer tensors are rejected. `replay` is
    as for the engine's operations: a replayed call skips the matching of arguments too.
    """
    for name in names.split():
        if function:
            FUNCTIONS[name] = replayed(Overloads(forms, False, floats).call, replay)
        if method:
            METHODS[name] = replayed(Overloads(forms, updates, floats).call, replay)
