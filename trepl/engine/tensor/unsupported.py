"""What a user is told on asking for a part of PyTorch that trepl lacks."""

import re
import sys
from collections.abc import Callable
from typing import NoReturn

from trepl.core.import_finder import public_name

_OUT_OF_SCOPE = {
    "complex": r"complex|^(c(float|double|half)|i?r?fft.*|i?stft|polar|imag|eig(vals)?|.*as_real)$",
    "sparse": r"sparse",
    "quantised": r"quantiz|^qu?int|^q_|^qscheme$",
}


def missing_attribute(owner: str, name: str, holder: object) -> AttributeError:
    reason = "it is misspelt, or a part of PyTorch that trepl lacks"
    for kind, pattern in _OUT_OF_SCOPE.items():
        if re.search(pattern, name.lower()):
            reason = f"{kind} tensors are not supported"
    if (owner, name) == ("Tensor", "storage"):
        reason = "PyTorch has deprecated it; use untyped_storage()"
    return AttributeError(f"trepl has no {owner}.{name}: {reason}", name=name, obj=holder)


def module_getattr(module: str) -> Callable[[str], NoReturn]:
    """The `__getattr__` of one of our PyTorch modules."""

    def refuse(name: str) -> NoReturn:
        owner = public_name(module).replace("trepl", "torch", 1)
        raise missing_attribute(owner, name, sys.modules[module])

    return refuse
