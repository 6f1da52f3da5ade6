"""The %%cuda cell."""

import re
import shlex
import signal

from trepl.gpu.programs.source import code_of
from trepl.session.magics import Frontend, UsageError
from trepl.torch.cuda.kernels import compile

_MAIN = re.compile(r"\b(?:int|void|auto)\s+main\s*\(")


def cuda(frontend: Frontend, line: str, cell: str) -> None:
    """Compile CUDA C, and define each kernel and each __constant__ or __device__ as a variable.

    Launch a kernel as `kernel[grid, block](tensor, 100)`, or with bytes of `extern __shared__`
    memory as `kernel[grid, block, bytes](...)`. Fill a variable with `name.set(values)`.

    A cell with `main()` is a whole program instead, which nvcc compiles and trepl runs. Its first
    line may be `%%cuda [--unchecked] [FLAG or SOURCE ...] [-- ARGUMENT ...]`.
    """
    if _MAIN.search(code_of(cell)):
        _run_program(frontend, line, cell)
    elif line:
        raise UsageError(f"%%cuda: the source starts on the next line: {line!r}")
    else:
        frontend.namespace.update(vars(compile(cell)))


def _run_program(frontend: Frontend, line: str, cell: str) -> None:
    from trepl.gpu.executables.runs import run_cell

    try:
        words = [*shlex.split(line), "--"]
    except ValueError as error:
        raise UsageError(f"%%cuda: {str(error).lower()}: {line}") from None
    end = words.index("--")
    flags = [word for word in words[:end] if word != "--unchecked"]
    source = cell.replace("\xa0", " ")  # A no-break space comes with code from a web page.
    status = run_cell(source, flags, words[end + 1 : -1], is_checked=len(flags) == end)
    if status:
        frontend.show(f"[exit status {status}]" if status > 0 else f"[{signal.strsignal(-status)}]")
