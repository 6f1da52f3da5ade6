"""Reading from an error of real PyTorch's what trepl's own errors carry: the tensors at fault.

The message tells what they lacked, and the failed call, evaluated statically, which they are.
"""

import ast
import re
from collections.abc import Mapping
from traceback import FrameSummary
from types import FrameType
from typing import Any, NamedTuple

from trepl.core.errors import Mismatch, Need
from trepl.core.process.real_pytorch import is_pytorch_tensor, loaded_pytorch
from trepl.display.static_eval import UNKNOWN, failed_expression, scope_of, static_eval

_NEEDS: dict[Need, str] = {
    "device": r"same device|expected device|on device|weight type|Placeholder storage",
    "integer": r"(to be|scalar types?:?) Long|as indices must|dtype int(32|64)|index tensor",
    "boolean": r"boolean (masks|tensor)",
    "floating-point": r"floating point|not implemented for '(Long|Int|Short|Char|Byte|Bool)'",
    "dtype": r"same (d|data|scalar )?type|scalar type|Found dtype|be the same|dtype to be equal",
    "size": r"be multiplied|size mismatch|batch2 tensor|\d channels|target size|equal size"
    r"|must match the size|match the broadcast shape",
}
_OPERATORS = {ast.MatMult: "matmul", ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul"}
_CONVOLUTION = "input weight bias stride padding dilation groups"
# The parameters of the functions that are written in C, unless they are `input` and `other`.
_PARAMETERS = {
    **dict.fromkeys(("linear", "conv1d", "conv2d", "conv3d"), _CONVOLUTION),
    **dict.fromkeys(("addmm", "addmv", "addbmm", "baddbmm"), "bias input other"),
    **dict.fromkeys(("cat", "stack"), "tensors dim"),
    **dict.fromkeys(("gather", "index_select", "scatter", "scatter_add"), "input dim index src"),
    **dict.fromkeys(("index_add", "index_copy"), "input dim index source"),
    "masked_fill": "input mask value",
    "where": "condition input other",
}
_IMPLEMENTATIONS = ("torch._refs", "torch._prims", "torch._decomp", "torch._meta")
_INDICES = ("index", "target")
_MASKS = ("mask", "condition")


class Failure(NamedTuple):
    operation: str
    mismatch: Mismatch
    names: dict[int, str]  # For each tensor's `id`, the expression on the failed line.


def read_failure(
    error: BaseException, summaries: list[FrameSummary], frames: list[FrameType]
) -> Failure | None:
    if not loaded_pytorch() or type(error).__module__ != "builtins" or len(error.args) != 1:
        return None
    message = error.args[0] if type(error.args[0]) is str else ""
    needs = [need for need, pattern in _NEEDS.items() if re.search(pattern, message)]
    if not needs:
        return None
    # Some operations, as on the meta device, are written in PyTorch's private modules.
    modules = [str(frame.f_globals.get("__name__")) for frame in frames]
    inside = (n for n, name in enumerate(modules) if name.startswith(_IMPLEMENTATIONS))
    last = next(inside, len(frames)) - 1
    operation, arguments, names = _functional_call(frames) or _call_at(
        summaries[last], frames[last]
    )
    size = re.search(r"be multiplied \(\w+ and (\d+)x(\d+)\)", message)
    if size and arguments.get("other") is UNKNOWN:  # It is the result of a call.
        arguments["other"] = loaded_pytorch().empty(*map(int, size.groups()), device="meta")
    tensors = {role: value for role, value in arguments.items() if is_pytorch_tensor(value)}
    for need in needs:
        if at_fault := _at_fault(need, operation.rstrip("_"), tensors):
            groups = {"groups": arguments.get("groups", 1)}
            return Failure(operation, Mismatch(need, at_fault | groups), names)
    return None


def _functional_call(frames: list[FrameType]) -> tuple[str, dict[str, Any], dict[int, str]] | None:
    """The call of a function of `F` that is written in Python."""
    for frame in frames:
        if frame.f_globals.get("__name__") == "torch.nn.functional":
            code = frame.f_code
            parameters = code.co_varnames[: code.co_argcount]
            return code.co_name, {name: frame.f_locals.get(name) for name in parameters}, {}
    return None


def _call_at(summary: FrameSummary, frame: FrameType) -> tuple[str, dict[str, Any], dict[int, str]]:
    scope = scope_of(frame)
    names: dict[int, str] = {}

    def value_of(node: ast.expr) -> object:
        return _named_value(node, scope, names)

    keywords: list[ast.keyword] = []
    match failed_expression(frame, summary):
        case ast.BinOp(left, operator, right):
            operation, given = _OPERATORS.get(type(operator), "operator"), [left, right]
        case ast.AugAssign(left, operator, right):
            operation, given = _OPERATORS.get(type(operator), "operator") + "_", [left, right]
        case ast.Compare(left, _, [right]):
            operation, given = "operator", [left, right]
        case ast.Subscript(left, right):
            return "index", {"input": value_of(left), "index": value_of(right)}, names
        case ast.Call(ast.Attribute(owner, operation), given, keywords):
            if static_eval(owner, scope) is UNKNOWN or is_pytorch_tensor(static_eval(owner, scope)):
                given = [*given[:1], owner, *given[1:]] if operation == "where" else [owner, *given]
        case ast.Call(ast.Name(operation), given, keywords):
            pass
        case _:
            return "", {}, {}
    roles = _PARAMETERS.get(operation.rstrip("_"), "input other").split()
    nodes = dict(zip(roles, given, strict=False)) | {str(it.arg): it.value for it in keywords}
    arguments: dict[str, Any] = {role: value_of(node) for role, node in nodes.items()}
    if type(arguments.get("tensors")) in (list, tuple):
        arguments = {f"tensors[{n}]": each for n, each in enumerate(arguments["tensors"])}
    return operation, arguments, names


def _named_value(node: ast.expr, scope: Mapping[str, object], names: dict[int, str]) -> object:
    """Its value. Each tensor's expression is added to `names`.

    A recursive closure would be a cycle, and keep the failed frame's tensors alive.
    """
    if isinstance(node, ast.List | ast.Tuple):
        return [_named_value(each, scope, names) for each in node.elts]
    value = static_eval(node, scope)
    if is_pytorch_tensor(value):
        names[id(value)] = ast.unparse(node)
    return value


def _at_fault(need: Need, operation: str, tensors: dict[str, Any]) -> dict[str, Any]:
    """Nothing, unless the tensors that were found do lack what is needed."""

    def among(*roles: str) -> dict[str, Any]:
        return {role: tensors[role] for role in roles if role in tensors}

    if need == "integer":
        indices = among("input" if operation in ("embedding", "one_hot") else "", *_INDICES)
        return {role: each for role, each in indices.items() if str(each.dtype) != "torch.int64"}
    if need == "boolean":
        return among(*_MASKS)
    if need == "floating-point":
        return among("input")
    if need == "size":
        first, *others = [*among(*_MASKS, "input"), *tensors] or [""]
        second = (role for role in others if role not in (first, "bias"))
        if first.startswith("tensors"):
            second = (role for role in second if tensors[role].shape != tensors[first].shape)
        return among(first, next(second, ""))
    if need == "dtype":
        skipped = ("index", *_MASKS, "target" * (operation in ("cross_entropy", "nll_loss")))
        tensors = among(*(role for role in tensors if role not in skipped))
    return tensors if len({getattr(each, need) for each in tensors.values()}) > 1 else {}
