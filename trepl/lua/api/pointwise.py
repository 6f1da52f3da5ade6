"""Element-by-element arithmetic and comparisons."""

from functools import partial
from typing import Any

import trepl as torch
from trepl.core import dtypes
from trepl.engine.dispatch.registry import Replay
from trepl.engine.tensor import Tensor
from trepl.lua.api import memory, signatures
from trepl.lua.api.signatures import METHODS, Function, Writer

define = partial(signatures.define, replay=Replay.NUMBERS_VARY)


def _elementwise(compute: Function) -> Writer:
    """`compute` takes `out=`. The result gets the shape of the first tensor."""

    def run(result: Tensor | None, *operands: Any) -> Tensor:
        ready, first = [], None
        for each in operands:
            if type(each) is Tensor:
                if first is None:
                    first = each
                elif each._view.shape != first._view.shape:
                    each = memory.reshape_like(first, each)
            ready.append(each)
        assert first is not None
        if result is None:
            return compute(*ready)  # type: ignore[no-any-return]
        if result._view.shape != first._view.shape:
            return memory.store(result, compute(*ready))
        for position, each in enumerate(ready):
            if type(each) is Tensor and each is not result:
                ready[position] = memory.copy_if_overlapping(result, each)
        return compute(*ready, out=result)  # type: ignore[no-any-return]

    return Writer(run)


def _on_numbers(compute: Function) -> Function:
    return lambda *numbers: compute(*(torch.tensor(each, dtype=dtypes.float64) for each in numbers))


def _divide(tensor: Tensor, divisor: Any, **out: Any) -> Tensor:
    rounding = None if tensor.is_floating_point() else "trunc"
    return torch.div(tensor, divisor, rounding_mode=rounding, **out)


def _addcdiv(
    tensor: Tensor, value: Any, numerator: Tensor, denominator: Tensor, **out: Any
) -> Tensor:
    if tensor.is_floating_point():
        return torch.addcdiv(tensor, numerator, denominator, value=value, **out)
    return torch.add(tensor, _divide(numerator * value, denominator), **out)


def _shift(of_integers: Function, of_floats: Function) -> Function:
    """A float is shifted by scaling it with a power of two."""

    def shift(tensor: Tensor, bits: Any, **out: Any) -> Any:
        if tensor.is_floating_point():
            return of_floats(tensor, 2.0**bits, **out)
        return of_integers(tensor, bits, **out)

    return shift


def _round(tensor: Tensor, **out: Any) -> Tensor:
    """Halves go away from zero, as in C. The engine's go to the even neighbour."""
    is_half = tensor.frac().abs() == 0.5
    return torch.round((tensor.trunc() + tensor.sign()).where(is_half, tensor), **out)


def _scaled(compute: Function) -> Function:
    return lambda tensor, value, other, **out: compute(tensor, other, alpha=value, **out)


_OF_FLOATS = "acos asin atan ceil cos cosh exp floor frac log log1p rsqrt sigmoid sin sinh sqrt tan"
_UNARY_OF_FLOATS: dict[str, Function] = {
    **{name: getattr(torch, name) for name in [*_OF_FLOATS.split(), "tanh", "trunc"]},
    "cinv": torch.reciprocal,
    "round": _round,
}
_UNARY: dict[str, Function] = {"abs": torch.abs, "neg": torch.neg, "sign": torch.sign}
for _name, _compute in (_UNARY_OF_FLOATS | _UNARY).items():
    _forms = {"[res] tensor": _elementwise(_compute), "number": _on_numbers(_compute)}
    define(_name, _forms, updates=True, floats=_name in _UNARY_OF_FLOATS)

# Each takes a number under its name, and a tensor under its name with a `c` in front.
_BINARY: dict[str, Function] = {
    "mul": torch.mul,
    "div": _divide,
    "fmod": torch.fmod,
    "mod": torch.fmod,
    "remainder": torch.remainder,
    "lshift": _shift(torch.bitwise_left_shift, torch.mul),
    "rshift": _shift(torch.bitwise_right_shift, torch.div),
    "bitand": torch.bitwise_and,
    "bitor": torch.bitwise_or,
    "bitxor": torch.bitwise_xor,
}
for _name, _compute in _BINARY.items():
    define(_name, {"[res] tensor value": _elementwise(_compute)}, updates=True)
    define(f"c{_name}", {"[res] tensor tensor2": _elementwise(_compute)}, updates=True)

_OTHERS: dict[str, dict[str, Function]] = {
    "add": {"tensor value": torch.add, "tensor [value=1] tensor2": _scaled(torch.add)},
    "csub": {"tensor value": torch.sub, "tensor [value=1] tensor2": _scaled(torch.sub)},
    "cpow": {"tensor tensor2": torch.pow},
    "cmax": {"tensor tensor2": torch.maximum, "tensor value": torch.clamp_min},
    "cmin": {"tensor tensor2": torch.minimum, "tensor value": torch.clamp_max},
    "clamp": {"tensor min max": torch.clamp},
    "addcmul": {
        "tensor [value=1] tensor1 tensor2": lambda tensor, value, one, other, **out: torch.addcmul(
            tensor, one, other, value=value, **out
        )
    },
    "addcdiv": {"tensor [value=1] tensor1 tensor2": _addcdiv},
}
for _name, _signatures in _OTHERS.items():
    _forms = {f"[res] {text}": _elementwise(each) for text, each in _signatures.items()}
    define(_name, _forms, updates=True)

_POWER = _elementwise(torch.pow)
_forms = {"[res] tensor power": _POWER, "[res] power tensor": _POWER, "x y": _on_numbers(torch.pow)}
define("pow", _forms, updates=True)
_forms = {"[res] tensor tensor2": _elementwise(torch.atan2), "y x": _on_numbers(torch.atan2)}
define("atan2", _forms, updates=True, floats=True)
_forms = {
    "[res] tensor tensor2 weight": _elementwise(torch.lerp),
    "a b weight": _on_numbers(torch.lerp),
}
define("lerp", _forms, updates=True, floats=True)

for _name in ("lt", "le", "gt", "ge", "eq", "ne"):
    _compare = _elementwise(getattr(torch, _name))
    define(_name, {"[flags] tensor value": _compare, "[flags] tensor tensor2": _compare})

for _name, _compute in {"__add__": torch.add, "__sub__": torch.sub}.items():
    _run = partial(_elementwise(_compute).run, None)
    _signatures = dict.fromkeys(["tensor value", "value tensor", "tensor tensor2"], _run)
    define(_name, _signatures, function=False)
define("__div__", {"tensor value": _divide}, function=False)
define("__mod__", {"tensor value": torch.remainder}, function=False)
METHODS["__unm__"] = lambda tensor, _same: -tensor
