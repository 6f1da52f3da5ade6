"""The arguments of a kernel template: those that were given, and those that a launch implies."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Integral, Real

from trepl.core import dtypes
from trepl.core.errors import TensorTypeError
from trepl.core.process.real_pytorch import loaded_pytorch
from trepl.engine.tensor.describe import describe
from trepl.gpu.programs.declarations import Declaration, Parameter
from trepl.torch.cuda.arguments import as_tensor

_C_TYPES = {
    dtypes.bool: "bool",
    dtypes.uint8: "unsigned char",
    dtypes.int8: "signed char",
    dtypes.int16: "short",
    dtypes.int32: "int",
    dtypes.int64: "int64_t",
    dtypes.uint16: "unsigned short",
    dtypes.uint32: "unsigned int",
    dtypes.uint64: "uint64_t",
    dtypes.float16: "__half",
    dtypes.bfloat16: "__nv_bfloat16",
    dtypes.float32: "float",
    dtypes.float64: "double",
}


def to_c(value: object) -> str:
    """A template argument in C. A string is C already, and may hold several."""
    if (pytorch := loaded_pytorch()) and isinstance(value, pytorch.dtype):
        value = dtypes.BY_NAME.get(str(value).removeprefix("torch."), value)
    if isinstance(value, dtypes.dtype):
        if value not in _C_TYPES:
            raise TensorTypeError(f"kernels have no type for {value}; use view(torch.uint8)")
        return _C_TYPES[value]
    if isinstance(value, str | Integral):
        return str(value).lower() if isinstance(value, bool) else str(value)
    rule = "a template takes dtypes, ints, bools, or C as a string"
    raise TensorTypeError(f"{rule}: got {describe(value)}")


def template_arguments(
    kernel: Declaration, chosen: Mapping[str, str], values: Sequence[object], written: Sequence[str]
) -> str:
    """What goes between < and >. `written` holds that of each instantiation in the source."""
    found = [chosen.get(each.name) or _deduced(each, kernel, values) for each in kernel.template]
    if not all(found) and not chosen and len(written) == 1:
        return written[0]
    wanted = list(kernel.template)
    while found and not found[-1] and (wanted[-1].default or any("," in each for each in found)):
        del found[-1], wanted[-1]
    for each, argument in zip(wanted, found, strict=True):
        if not (argument or each.default):
            raise TensorTypeError(
                f"no argument says what the template's `{each.text}` is, so launch as"
                f" {kernel.name}.instantiate({each.name}=...)[grid, block](...)"
            )
    return ", ".join(argument or each.default for each, argument in zip(wanted, found, strict=True))


def _deduced(variable: Parameter, kernel: Declaration, values: Sequence[object]) -> str:
    """The type of the first tensor that is passed for a `T*`, or else of a number for a `T`."""
    pairs = list(zip(kernel.parameters, values, strict=True))
    for parameter, value in pairs:
        if parameter.type_words == (variable.name, "*") and (found := as_tensor(value)) is not None:
            return to_c(found.dtype)
    for parameter, value in pairs:
        if parameter.type_words == (variable.name,) and isinstance(value, Real):
            integer = "bool" if isinstance(value, bool) else "int"
            return variable.default or (integer if isinstance(value, Integral) else "float")
    return ""
