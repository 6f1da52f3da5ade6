"""`trepl-stubs`, a partial stub package (PEP 561) that every wheel holds.

An import finder serves `trepl.nn` from trepl/torch/nn/, which editors and type checkers cannot
see. Each stub points them to the real module.
"""

import ast
from pathlib import Path


def stub(module: str, source: str) -> str:
    lines = [f"from {module} import *"]
    for node in ast.parse(source).body:
        match node:
            case ast.ImportFrom(names=[ast.alias(name="*")]):  # mypy cannot read `__all__ += ...`.
                lines.append(ast.unparse(node))
            case ast.ClassDef(name=name) | ast.FunctionDef(name=name):  # Those outside `__all__`.
                lines.append(f"from {module} import {name} as {name}")
    return "\n".join(dict.fromkeys(lines)) + "\n"


def stub_package(package: Path) -> dict[Path, str]:
    """The text of each file, by its path in `trepl-stubs`."""
    files = {}
    for path in (package / "torch").rglob("*.py"):
        module = ".".join(path.relative_to(package.parent).with_suffix("").parts)
        text = stub(module.removesuffix(".__init__"), path.read_text(encoding="utf-8"))
        files[path.relative_to(package / "torch").with_suffix(".pyi")] = text
    # Jedi needs a stub for the top level, and Pyright looks for the package's own stubs here.
    for path in [package / "__init__.py", *package.rglob("*.pyi")]:
        files[path.relative_to(package).with_suffix(".pyi")] = path.read_text(encoding="utf-8")
    return files | {Path("py.typed"): "partial\n"}


def write_stub_package(package: Path, folder: Path) -> None:
    for name, text in stub_package(package).items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
