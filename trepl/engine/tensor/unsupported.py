"""Where a lookup goes when trepl lacks the name: to core/stand_ins/, which loads only then."""

import sys
from collections.abc import Callable
from typing import Any


def missing_attribute(owner: str, name: str, holder: object) -> AttributeError:
    if name.startswith("__"):  # Python is only asking whether there is such a protocol.
        return AttributeError(f"trepl has no {owner}.{name}", name=name, obj=holder)
    from trepl.core import stand_ins

    return stand_ins.missing_attribute(owner, name, holder)


def module_getattr(module: str) -> Callable[[str], Any]:
    """The `__getattr__` of one of our PyTorch modules."""

    def find(name: str) -> Any:
        if name.startswith("__"):
            raise missing_attribute(module, name, sys.modules[module])
        from trepl.core import stand_ins

        return stand_ins.module_attribute(sys.modules[module], name)

    return find
