"""Stand-ins for PyTorch's names that have no real code here. They are all listed in table.toml.

Only a failed lookup imports this package, so a program that needs none of them pays nothing.
"""

import importlib
import re
import tomllib
import typing
from collections.abc import Callable
from functools import cache, partial
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

from trepl.core.process import lazy
from trepl.core.stand_ins import passing
from trepl.core.stand_ins.refusing import refusing_class

_TABLE = tomllib.loads(Path(__file__).with_name("table.toml").read_text(encoding="utf-8"))


def _passing(kind: str, name: str) -> object:
    return getattr(typing, name) if kind == "from_typing" else getattr(passing, kind)


def _read_table() -> dict[str, Callable[[], object]]:
    """For each name's path, a function that makes its stand-in."""
    makers: dict[str, Callable[[], object]] = {}
    for kind, modules in _TABLE["pass"].items():
        for module, names in modules.items():
            makers |= {f"{module}.{name}": partial(_passing, kind, name) for name in names.split()}
    for module, settings in _TABLE["settings"].items():
        makers |= {f"{module}.{name}": partial(settings.get, name) for name in settings}
    for reason, modules in _TABLE["refuse"].items():
        classes: dict[str, Callable[[], object]] = {}
        for module, names in modules.items():
            members: dict[str, list[str]] = {}
            for name, *member in (each.split(".") for each in names.split()):
                members.setdefault(name, []).extend(member)
            for name in members:
                make = cache(partial(refusing_class, module, name, reason, members[name]))
                is_class = name[0].isupper()
                makers[f"{module}.{name}"] = classes.setdefault(name, make) if is_class else make
    return makers


NAMES = _read_table()
MODULES = {path.rsplit(".", up)[0] for path in NAMES for up in range(1, path.count(".") + 1)}


@lazy.interned
def _stand_in(path: str) -> object:
    return NAMES[path]()


def _pytorch_path(module: str) -> str:
    return re.sub(r"^trepl(\.torch\b)?", "torch", module)


def module_attribute(module: ModuleType, name: str) -> object:
    """What stands in for a name that one of our modules lacks."""
    owner = _pytorch_path(module.__name__)
    path = f"{owner}.{name}"
    if path in NAMES:
        return _stand_in(path)
    if path in MODULES:
        return importlib.import_module(path.replace("torch", "trepl", 1))
    raise missing_attribute(owner, name, module)


def missing_attribute(owner: str, name: str, holder: object) -> AttributeError:
    path = f"{owner}.{name}"
    reasons = [why for why, pattern in _TABLE["absent"].items() if re.search(pattern, path)]
    reasons.append("it is misspelt, or a part of PyTorch that trepl lacks")
    return AttributeError(f"trepl has no {path}: {reasons[0]}", name=name, obj=holder)


class _StandInLoader(Loader):
    def exec_module(self, module: ModuleType) -> None:
        def find(name: str) -> object:
            # Kept, since libraries ask `is_scripting()` in every layer.
            return vars(module).setdefault(name, module_attribute(module, name))

        vars(module).update(__getattr__=find, __dir__=list)
        module.__doc__ = "Stand-ins for PyTorch's names. Each passes through, or refuses."


def find_spec(name: str) -> ModuleSpec | None:
    """Every stand-in module is a package, since the table may list modules below it."""
    is_listed = name.replace("trepl", "torch", 1) in MODULES
    return ModuleSpec(name, _StandInLoader(), is_package=True) if is_listed else None
