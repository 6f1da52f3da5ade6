"""The models that a repository offers: the functions in its hubconf.py."""

import builtins
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from trepl.torch.hub.github import fetch


def load(
    repo_or_dir: str | os.PathLike[str],
    model: str,
    *args: Any,
    source: str = "github",
    trust_repo: bool | str = "check",
    force_reload: bool = False,
    verbose: bool = True,
    skip_validation: bool = False,
    **kwargs: Any,
) -> Any:
    """Call the function `model` of a repository's hubconf.py, with the other arguments.

    The repository is GitHub's `owner/name[:ref]`, or a folder if `source` is "local". Its code
    runs, so you are asked once whether you trust it: never if `trust_repo` is True, and always if
    it is False. Unless `skip_validation` is set, `ref` must be one of its own branches or tags.
    """
    if source.lower() not in ("github", "local"):
        raise ValueError(f"source must be 'github' or 'local', not {source!r}")
    if source.lower() == "github":
        repo_or_dir = fetch(str(repo_or_dir), force_reload, skip_validation, trust_repo, verbose)
    with _hubconf(Path(repo_or_dir)) as hubconf:
        return _entry_point(hubconf, model)(*args, **kwargs)


def list(
    github: str,
    force_reload: bool = False,
    skip_validation: bool = False,
    trust_repo: bool | str = "check",
    verbose: bool = True,
) -> builtins.list[str]:
    """The names that `load` takes for this repository."""
    with _hubconf(fetch(github, force_reload, skip_validation, trust_repo, verbose)) as hubconf:
        return _names(hubconf)


def help(
    github: str,
    model: str,
    force_reload: bool = False,
    skip_validation: bool = False,
    trust_repo: bool | str = "check",
) -> str | None:
    """The docstring of one of a repository's models."""
    with _hubconf(fetch(github, force_reload, skip_validation, trust_repo, True)) as hubconf:
        return _entry_point(hubconf, model).__doc__


@contextmanager
def _hubconf(folder: Path) -> Iterator[ModuleType]:
    """The module, while its neighbours can be imported."""
    hubconf = ModuleType("hubconf")
    hubconf.__file__ = str(folder / "hubconf.py")
    sys.path.insert(0, str(folder))
    try:
        SourceFileLoader("hubconf", hubconf.__file__).exec_module(hubconf)
        yield hubconf
    finally:
        sys.path.remove(str(folder))


def _names(hubconf: ModuleType) -> builtins.list[str]:
    members = vars(hubconf).items()
    return sorted(name for name, value in members if callable(value) and not name.startswith("_"))


def _entry_point(hubconf: ModuleType, model: str) -> Callable[..., Any]:
    if missing := [name for name in getattr(hubconf, "dependencies", ()) if not find_spec(name)]:
        raise RuntimeError(f"Missing dependencies: {', '.join(missing)}")
    entry_point: Callable[..., Any] | None = getattr(hubconf, model, None)
    if not callable(entry_point):
        raise RuntimeError(f"Cannot find callable {model} in hubconf: it has {_names(hubconf)}")
    return entry_point
