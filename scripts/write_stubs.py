"""Write the types of the published operations, for editors and mypy: `make stubs`."""

import inspect
import re
import subprocess
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import trepl
from trepl.engine.dispatch.registry import FUNCTIONS
from trepl.engine.tensor.methods import TensorMethods

ENGINE = Path(trepl.__file__).parent / "engine"
LITERALS = (type, type(None), bool, int, float, str, tuple)  # `type`: the mark for no default.

HEADER = """\
# Written by scripts/write_stubs.py from the definitions in ops/. Do not edit.
import builtins
from collections.abc import Callable, Iterator, Sequence
from types import EllipsisType
from typing import Any

from numpy.typing import NDArray

from trepl.core.backend import Scalar
from trepl.core.devices import device as Device
from trepl.core.dtypes import dtype as DType
from trepl.engine.tensor.backends import DeviceLike
from trepl.engine.rules.checks import Dims, Sizes
from trepl.engine.generators import Generator
from trepl.engine.autograd.graph import Hook, Node
from trepl.engine.tensor.memory_format import Layout, MemoryFormat
from trepl.engine.autograd.hooks import RemovableHandle
from trepl.engine.ops.shape.storage import UntypedStorage
from trepl.engine.ops.creation.typed_constructors import TensorType
from trepl.engine.dispatch.outputs import Out
from trepl.engine.rules.promotion import Operand
from trepl.engine.tensor.size import Size
from trepl.engine.tensor import Tensor
"""


class Source(str):
    """Text that `inspect` prints without quotes."""

    __slots__ = ()
    __repr__ = str.__str__


def annotation(given: Any, method: bool) -> Source:
    """Inside the class, the methods `int`, `float` and `bool` hide the builtins."""
    assert isinstance(given, str), "a file of ops/ needs `from __future__ import annotations`"
    return Source(re.sub(r"\b(int|float|bool)\b", r"builtins.\1", given) if method else given)


def declaration(name: str, function: Callable[..., Any], method: bool) -> str:
    signature = inspect.signature(function)
    parameters = [
        each.replace(
            annotation=annotation(each.annotation, method),
            default=each.default if type(each.default) in LITERALS else Source("..."),
        )
        for each in signature.parameters.values()
    ]
    if method:
        parameters[0] = inspect.Parameter("self", parameters[0].kind)
    result = annotation(signature.return_annotation, method)
    overrides = "  # type: ignore[override]" * (name in ("__eq__", "__ne__"))
    text = f"def {name}{signature.replace(parameters=parameters, return_annotation=result)}:"
    return f'{text}{overrides}\n    """{inspect.getdoc(function)}"""\n'


def member(name: str, value: Any) -> str:
    if not isinstance(value, property):
        return declaration(name, value, method=True)
    assert value.fget
    text = "@property\n" + declaration(name, value.fget, method=True)
    if value.fset:
        text += f"@{name}.setter\n" + declaration(name, value.fset, method=True)
    return text


def formatted(source: str, name: str) -> str:
    for step in (["check", "--fix-only"], ["format"]):
        command = [
            sys.executable,
            "-m",
            "ruff",
            *step,
            "-q",
            "--stdin-filename",
            str(ENGINE / name),
        ]
        source = subprocess.check_output(command, input=source, text=True)
    return source


def stubs() -> dict[Path, str]:
    functions = [
        f"{name}: TensorType\n" if isinstance(value, type) else declaration(name, value, False)
        for name, value in sorted(FUNCTIONS.items())
    ]
    members = [
        member(name, value)
        for name, value in sorted(vars(TensorMethods).items())
        if inspect.isfunction(value) or isinstance(value, property)
    ]
    sources = {
        "functions.pyi": "".join(functions),
        "tensor/methods.pyi": "class TensorMethods:\n" + textwrap.indent("".join(members), "    "),
    }
    return {ENGINE / name: formatted(HEADER + text, name) for name, text in sources.items()}


if __name__ == "__main__":
    for path, text in stubs().items():
        path.write_text(text, encoding="utf-8")
