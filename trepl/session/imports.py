"""`import torch` gives trepl to the user's code, and PyTorch to installed libraries.

So the choice is made at each import, from the importer. `sys.modules["torch"]` is never ours.
"""

import builtins
import importlib
import importlib.util
import multiprocessing.spawn
import sys
from collections.abc import Callable, Mapping, Sequence
from itertools import dropwhile
from traceback import walk_stack
from types import ModuleType
from typing import Any

import trepl
from trepl.core.process import remote_tracebacks
from trepl.core.process.lazy import deferred_imports
from trepl.display.user_frames import Origin, origin_of
from trepl.engine.tensor.unsupported import missing_attribute

_original_import = builtins.__import__
_original_import_module = importlib.import_module
_original_preparation_data = multiprocessing.spawn.get_preparation_data


def install() -> None:
    builtins.__import__ = _import
    importlib.import_module = _import_module
    multiprocessing.spawn.get_preparation_data = _preparation_data
    remote_tracebacks.formatter = _format_traceback  # Here, since spawned children run this too.


def _format_traceback(error: BaseException) -> str:
    from trepl.display.tracebacks import format_traceback

    return format_traceback(error)


def uninstall() -> None:
    builtins.__import__ = _original_import
    importlib.import_module = _original_import_module
    multiprocessing.spawn.get_preparation_data = _original_preparation_data


def _import(
    name: str,
    globals: Mapping[str, object] | None = None,
    locals: Mapping[str, object] | None = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> ModuleType:
    # C code such as pickle passes an empty list, and then looks in sys.modules for the result.
    if level == 0 and _is_torch(name) and fromlist != [] and _user_is_importing(globals):
        name = _own_name(name)
        for member in fromlist if fromlist and name == "trepl" else ():
            if member != "*" and (_is_private(member) or not hasattr(trepl, member)):
                raise _missing(f"torch.{member}")
    return _original_import(name, globals, locals, fromlist, level)


def _import_module(name: str, package: str | None = None) -> ModuleType:
    absolute = importlib.util.resolve_name(name, package) if package else name
    if _is_torch(absolute) and _user_is_importing(None):
        return _original_import_module(_own_name(absolute))
    return _original_import_module(name, package)


def _is_torch(name: str) -> bool:
    return name == "torch" or name.startswith("torch.")


def _user_is_importing(importer_globals: Mapping[str, object] | None) -> bool:
    frames = [frame for frame, _ in walk_stack(sys._getframe(2))]
    # Another tool may have wrapped __import__ around us: its frames do not count.
    from_importer = list(dropwhile(lambda frame: frame.f_globals is not importer_globals, frames))
    origins = map(origin_of, from_importer or frames)
    return next((origin for origin in origins if origin is not Origin.PYTHON), None) is Origin.USER


def _own_name(torch_name: str) -> str:
    """Our module for one of PyTorch's, imported."""
    own_name = "trepl" + torch_name.removeprefix("torch")
    if own_name != "trepl" and _is_private(own_name.split(".")[1]):
        raise _missing(torch_name)
    try:
        _original_import(own_name)
    except ModuleNotFoundError as error:
        if f"{own_name}.".startswith(f"{error.name}."):
            raise _missing(torch_name) from None
        raise
    return own_name


def _is_private(name: str) -> bool:
    is_public = name in deferred_imports(trepl.__file__)
    return not is_public and importlib.util.find_spec(f"trepl.{name}") is not None


def _missing(torch_name: str) -> ModuleNotFoundError:
    owner, _, name = torch_name.rpartition(".")
    return ModuleNotFoundError(str(missing_attribute(owner, name, None)), name=torch_name)


class _InstallWhenUnpickled:
    def __reduce__(self) -> tuple[Callable[[], None], tuple[()]]:
        return install, ()


def _preparation_data(name: str) -> dict[str, Any]:
    """What a spawned child unpickles first, before it imports `__main__` again."""
    data = _original_preparation_data(name)
    if name == "ignore":
        # The fork server is asking. It has no hook, so it must leave `__main__` to its children.
        data.pop("init_main_from_path", None)
    return data | {"trepl": _InstallWhenUnpickled()}
