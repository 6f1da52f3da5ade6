"""Pin the names that the user docs show or promise, at a release: `make names`.

A program that follows a release's docs keeps working, so tests/public_names.txt only grows.
Everything that it does not list may change freely.
"""

import ast
import contextlib
import functools
import inspect
import pkgutil
import re
import subprocess
import sys
from collections.abc import Iterator
from enum import EnumType
from pathlib import Path
from types import ModuleType

import trepl
import trepl.dask
from trepl.session.magics.registry import MAGICS

ROOT = Path(__file__).parents[1]
LISTING = ROOT / "tests" / "public_names.txt"

# Here the docs promise PyTorch's names by family, such as "creation and random functions".
_AS_IN_PYTORCH = re.compile(
    r"trepl\.\w+"
    r"|trepl\.(Tensor|Generator|amp|autograd|cuda|distributions|linalg|nn|optim|special|utils)\..+"
)
_TORCH7_TYPES = re.compile(r"trepl\.(\w+Tensor|Tensor\.cuda\w+)")
_OPERATOR = re.compile(r"__(?!init|annotate|class|dir|re[dp]|str|\w*(new|state|attr))\w+__")
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def resolve(path: str) -> object:
    """By attribute, as a program does: `autograd.gradcheck` is also the name of a module."""
    return functools.reduce(getattr, path.split(".")[1:], trepl)


def public_names() -> Iterator[str]:
    """The dotted path of everything that trepl's modules and their classes offer."""
    paths = [*_contents(trepl), *_contents(trepl.dask)]
    classes = {path: kind for path in paths if isinstance(kind := resolve(path), type)}
    yield from paths
    for path, kind in classes.items():
        bases = [each for each in kind.__mro__[1:] if each in classes.values() or not _ours(each)]
        for name in dir(kind) if _ours(kind) else ():
            is_operator = _OPERATOR.fullmatch(name) and callable(getattr(kind, name, None))
            member = inspect.getattr_static(kind, name)
            inherited = any(inspect.getattr_static(base, name, kind) is member for base in bases)
            if (is_operator or not name.startswith("_")) and not inherited:
                yield f"{path}.{name}"


def _contents(module: ModuleType) -> Iterator[str]:
    """The names that a module declares; failing that, the functions and classes that it defines."""
    members = vars(module)
    own = [name for name in members if getattr(members[name], "__module__", "") == module.__name__]
    for name in dir(module) if "__dir__" in members else members.get("__all__", own):
        if not name.startswith("_"):
            path, value = f"{module.__name__}.{name}", getattr(module, name)
            is_submodule = isinstance(value, ModuleType) and value.__name__ == path
            yield from _contents(value) if is_submodule else [path]


def _ours(value: object) -> bool:
    return str(getattr(value, "__module__", "")).startswith("trepl")


def commands() -> Iterator[str]:
    """Each command, each command with each of its flags, and the same for magics."""
    for command in ["", *re.findall(r"^ +trepl ([a-z-]+)", _help(""), re.MULTILINE)]:
        options = _help(command).partition("\noptions:")[2]
        for flag in ["", *re.findall(r"(?:^  |, )(--?[\w-]+)", options, re.MULTILINE)]:
            yield " ".join(filter(None, ["trepl", command, flag]))
    for usage in (magic.usage for magic in MAGICS.values()):
        yield (name := usage.split()[0] if usage.startswith("%") else usage)
        yield from (f"{name} {option}" for option in re.findall(r"-\w+|\bo(?:n|ff)\b", usage))


@functools.cache
def _help(command: str) -> str:
    arguments = [sys.executable, "-m", "trepl", *command.split(), "--help"]
    return subprocess.check_output(arguments, text=True)


def documented_words() -> set[str]:
    """The words of the code in the user docs."""
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    texts = [page.read_text(encoding="utf-8") for page in pages if page.stem != "architecture"]
    code = " ".join(match[2] for text in texts for match in re.finditer(r"(?s)(`+)(.+?)\1", text))
    return {*re.findall(r"\w+", code), *re.findall(r"[\w-]+", code)}


def is_documented(path: str, words: set[str]) -> bool:
    owner, _, name = path.rpartition(".")
    if isinstance(resolve(owner), type) and not is_documented(owner, words):
        return False
    if name in words or _TORCH7_TYPES.fullmatch(path) or _OPERATOR.fullmatch(name):
        return True
    with contextlib.suppress(AttributeError, ImportError):
        pkgutil.resolve_name(path.replace("trepl", "torch", 1))
        return bool(_AS_IN_PYTORCH.fullmatch(path))
    return False


def signature(value: object) -> inspect.Signature | None:
    """Without annotations, which may change, and with `...` for a default that is no literal."""
    if callable(value) and _ours(value) and not isinstance(value, EnumType):
        with contextlib.suppress(ValueError):  # A class whose constructor is written in C.
            parameters = inspect.signature(value).parameters.values()
            return inspect.Signature([_bare(each) for each in parameters])
    return None


def _bare(parameter: inspect.Parameter) -> inspect.Parameter:
    try:
        default = ast.literal_eval(repr(parameter.default))
    except (ValueError, SyntaxError):
        default = parameter.empty if parameter.default is parameter.empty else ...
    return parameter.replace(annotation=parameter.empty, default=default)


def accepts_every_call(new: inspect.Signature, old: inspect.Signature) -> bool:
    """Each parameter keeps its name, its position and its default, and any new one is optional."""
    if old.parameters and all(each.kind in _VARIADIC for each in old.parameters.values()):
        return True  # It only passed its arguments on, so it pins nothing.
    now = list(new.parameters.values())
    for position, was in enumerate(old.parameters.values()):
        if was.kind in _VARIADIC:
            if was.kind not in (each.kind for each in now):
                return False
            continue
        kept = new.parameters.get(was.name)
        if kept is None or kept.kind not in (was.kind, was.POSITIONAL_OR_KEYWORD):
            return False
        has_moved = was.kind != was.KEYWORD_ONLY and now.index(kept) != position
        if has_moved or was.default not in (was.empty, kept.default):
            return False
    added = (each for each in now if each.name not in old.parameters)
    return all(each.default is not each.empty or each.kind in _VARIADIC for each in added)


def broken(lines: list[str]) -> Iterator[str]:
    """A message for each pinned line that no longer holds."""
    offered = set(commands())
    for line in lines:
        if not line.startswith("trepl."):
            if line not in offered:
                yield f"{line} is gone"
            continue
        path, _, parameters = line.partition("(")
        try:
            new = signature(resolve(path))
        except AttributeError as error:
            yield f"{path} is gone: {error}"
            continue
        old = parameters and inspect.signature(eval(f"lambda {parameters[:-1]}: None"))
        if old and not (new and accepts_every_call(new, old)):
            yield f"{line} has become {new}"


def main() -> None:
    pinned = LISTING.read_text(encoding="utf-8").splitlines()
    if problems := list(broken(pinned)):
        sys.exit("\n".join(problems))
    words = documented_words()
    paths = {line.partition("(")[0] for line in pinned if line.startswith("trepl.")}
    paths.update(path for path in public_names() if is_documented(path, words))
    lines = {line for line in pinned if not line.startswith("trepl.")}
    lines.update(
        each for each in commands() if not each.startswith("trepl") or each.split()[-1] in words
    )
    lines.update(f"{path}{signature(resolve(path)) or ''}" for path in paths)
    LISTING.write_text("\n".join(sorted(lines)).replace("=Ellipsis", "=...") + "\n", "utf-8")


if __name__ == "__main__":
    main()
