"""PyTorch's C++ extensions, which trepl refuses. The error shows how to launch their kernels."""

import keyword
import os
import re
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NoReturn

from trepl.core.errors import refusal_text
from trepl.engine.tensor.unsupported import module_getattr
from trepl.gpu.programs.declarations import Declaration, declarations_of
from trepl.gpu.programs.source import code_of

__all__ = ["load", "load_inline"]
__getattr__ = module_getattr(__name__)

_MAX_LINES = 60  # Of a source that is shown whole.
# Lines that only the host's code needs: PyTorch's headers and namespaces, and macros that check.
_FOR_THE_HOST = re.compile(
    r"""^[ \t]*(
      \#\s*include\s*[<"]((torch|ATen|c10|pybind11|THC)/|(Python\.h|vector|iostream|string|tuple)>)
    | \#\s*define\b(\\\n|.)*?\b(TORCH_|AT_|C10_|CHECK_)
    | using\s+(namespace\s+)?(torch|at|c10)\b
    )(\\\n|.)*\n?""",
    re.MULTILINE | re.VERBOSE,
)
_PYTORCH_TYPE = re.compile(r"\b(?:torch|at|c10)::\w+")


def load_inline(
    name: str,
    cpp_sources: str | Iterable[str] | None = None,
    cuda_sources: str | Iterable[str] | None = None,
    *args: Any,
    **kwargs: Any,
) -> NoReturn:
    """Refused, as trepl lacks PyTorch's C++. `torch.cuda.compile` takes the kernels themselves."""
    _refuse("load_inline", name, _listed(cuda_sources))


def load(name: str, sources: Any, *args: Any, **kwargs: Any) -> NoReturn:
    """Refused, as trepl lacks PyTorch's C++. `torch.cuda.compile` takes the kernels themselves."""
    files = [Path(each) for each in _listed(sources)]
    readable = [each for each in files if each.suffix.lower() == ".cu" and each.is_file()]
    _refuse("load", name, [each.read_text("utf-8-sig", errors="replace") for each in readable])


def _listed(sources: Any) -> list[Any]:
    return [sources] if isinstance(sources, str | os.PathLike) else list(sources or ())


def _refuse(function: str, name: str, sources: list[str]) -> NoReturn:
    message = refusal_text(f"torch.utils.cpp_extension.{function}", "trepl lacks PyTorch's C++")
    source = _device_code("\n".join(sources).replace("\r\n", "\n"))
    if kernels := declarations_of(source).kernels:
        module = name if _is_name(name) and name != "torch" else "module"
        is_dynamic = bool(re.search(r"extern\s+__shared__|__shared__\s+extern", code_of(source)))
        program = [
            f"{module} = torch.cuda.compile({_literal(source, kernels)})",
            *(_launch(module, kernel, is_dynamic) for kernel in kernels),
        ]
        message += ".\nOr launch the kernel on CUDA tensors from Python, with no C++ wrapper:\n\n"
        message += "\n".join(program)
        if types := dict.fromkeys(_PYTORCH_TYPE.findall(code_of(source))):
            message += f"\n\nFirst replace {', '.join(types)} with plain C types and pointers."
    raise NotImplementedError(message)


def _device_code(source: str) -> str:
    for start, end in reversed(declarations_of(source).host_functions):
        before = re.sub(r"(?m)(^[ \t]*//.*\n)+[ \t]*\Z", "", source[:start])  # Its comment.
        source = before + source[end:].removeprefix(";")
    source = textwrap.dedent(_FOR_THE_HOST.sub("", source))
    return re.sub(r"\n{3,}", "\n\n", source).strip("\n")


def _literal(source: str, kernels: list[Declaration]) -> str:
    if source.count("\n") >= _MAX_LINES:
        heading = "// Your source, without PyTorch's headers and the host's functions:"
        source = "\n".join([heading, *map(_outline, kernels)])
    return repr(source) if '"""' in source else f'r"""\n{source}\n"""'


def _outline(kernel: Declaration) -> str:
    template = ", ".join(each.text for each in kernel.template)
    parameters = ", ".join(each.text for each in kernel.parameters)
    head = f"template <{template}> " if template else ""
    return f"{head}__global__ void {kernel.name}({parameters}) {{ ... }}"


def _launch(module: str, kernel: Declaration, is_dynamic: bool) -> str:
    deduced = {word for each in kernel.parameters for word in each.type_words}
    open_ones = [
        each.name for each in kernel.template if not (each.name in deduced or each.default)
    ]
    chosen = ", ".join(f"{name}={name}" for name in open_ones)
    instance = f".instantiate({chosen})" if chosen else ""
    names = [each.name or "None" for each in kernel.parameters]
    arguments = ", ".join(name + "_" * (name != "None" and not _is_name(name)) for name in names)
    shape = "grid, block" + ", shared_bytes" * is_dynamic
    return f"{module}.{kernel.name}{instance}[{shape}]({arguments})"


def _is_name(word: str) -> bool:
    return str(word).isidentifier() and not keyword.iskeyword(word)
