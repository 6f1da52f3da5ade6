"""`trepl program.cu`."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from trepl.core.codegen.toolchain import CompileError
from trepl.core.errors import DeviceError
from trepl.gpu.executables.runs import become
from trepl.session.streams import InputError, read_bytes

_INTERRUPTED = 130


def run_cuda(file: str, flags: Sequence[str], arguments: Sequence[str], is_checked: bool) -> int:
    """It returns only if the program does not start."""
    read_bytes(file)
    try:
        words = [word for each in flags for word in shlex.split(each)]
    except ValueError as error:
        raise InputError(f"--nvcc: {str(error).lower()}") from None
    try:
        become(Path(file), words, arguments, is_checked)
    except DeviceError as error:
        raise InputError(str(error)) from None
    except CompileError as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
