"""`torch._foreach_add` and its kin, with which libraries write optimisers: loops over lists."""

from collections.abc import Callable, Sequence
from typing import Any

from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor

_OUT_OF_PLACE = """
    abs acos add addcdiv addcmul asin atan ceil clamp_max clamp_min cos cosh div erf erfc exp expm1
    floor frac lerp lgamma log log10 log1p log2 maximum minimum mul neg pow reciprocal round rsqrt
    sigmoid sign sin sinh sqrt sub tan tanh trunc""".split()  # noqa: SIM905
_NAMES = [*_OUT_OF_PLACE, *(f"{name}_" for name in _OUT_OF_PLACE), "copy_", "max", "norm", "zero_"]
_OPERANDS = "self other src tensor1 tensors1 tensor2 exponent weight weights scalar scalars".split()  # noqa: SIM905


def _method(name: str) -> Callable[..., Tensor]:
    """What is done to each tensor. Most take the arguments of the method of their name."""
    name = name.replace("maximum", "clamp_min").replace("minimum", "clamp_max")
    if name.startswith("addc"):
        return lambda input, a, b, value=1: getattr(input, name)(a, b, value=value)
    if name == "norm":
        return lambda input, ord=2, dtype=None: input.norm(ord, dtype=dtype)
    if name == "pow":
        return lambda base, exponent: base**exponent  # The base may be a number.
    return lambda input, *args, **kwargs: getattr(input, name)(*args, **kwargs)


def _foreach(name: str) -> Callable[..., Any]:
    method, title = _method(name), f"_foreach_{name}"

    def foreach(*args: Any, **kwargs: Any) -> tuple[Tensor, ...] | Any:
        """A list gives an operand for each tensor, and anything else is shared by all."""
        args += tuple(kwargs.pop(key) for key in _OPERANDS if key in kwargs)
        if name.startswith("addc") and len(args) == 4 and isinstance(args[3], Tensor):
            args = *args[:3], args[3].tolist()  # A vector of the factors.
        for shared in (each for each in args if isinstance(each, Tensor)):
            checks.require(not shared.ndim, f"{title}: expected a list or a 0-d tensor", got=shared)
        lengths = {len(each) for each in args if isinstance(each, Sequence)}
        rule = f"{title}: expected lists of one length, and not empty"
        checks.require(len(lengths) == 1 and 0 not in lengths, rule, lengths=sorted(lengths))
        columns = [each if isinstance(each, Sequence) else [each] * max(lengths) for each in args]
        results = tuple(method(*row, **kwargs) for row in zip(*columns, strict=True))
        return args[0] if name.endswith("_") else results

    foreach.__name__ = foreach.__qualname__ = title
    foreach.__module__ = "trepl"
    return foreach


globals().update({f"_foreach_{name}": _foreach(name) for name in _NAMES})
