"""Every formula and fused reduction in the package, found among the objects of its modules."""

import gc
import importlib
import pkgutil
import re
from functools import cache

import trepl
from trepl.core.codegen.formula import OPERAND_NAMES, Formula
from trepl.core.codegen.reduce_map import ReduceMap
from trepl.engine.dispatch.pointwise import Pointwise

_PACKAGES = ("trepl.engine", "trepl.debug", "trepl.torch.nn", "trepl.torch.optim", "trepl.lua.nn")
_NEEDS_PYTORCH = "trepl.debug.pytorch"


@cache
def _instances(kind):
    for module in pkgutil.walk_packages(trepl.__path__, "trepl."):
        if module.name.startswith(_PACKAGES) and not module.name.startswith(_NEEDS_PYTORCH):
            importlib.import_module(module.name)
    return [each for each in gc.get_objects() if type(each) is kind]


def reduce_maps():
    return sorted(_instances(ReduceMap), key=repr)


def formulas():
    """But for the parts of `reduce_maps`, and what the GPU and `torch.fuse` compose."""
    taken = {program.name for program in reduce_maps()} | {"fused"}
    found = {(each.name, each.c): each for each in _instances(Formula) if each.name not in taken}
    return [found[key] for key in sorted(found)]


def is_an_operation(formula):
    """Users choose such a one's operands. The others are steps, often for positions alone."""
    return any(formula in vars(each).values() for each in _instances(Pointwise))


def arity(*texts):
    names = re.findall(r"\b[a-h]\b|operand\d+", " ".join(texts))
    return 1 + max(map(OPERAND_NAMES.index, names))
