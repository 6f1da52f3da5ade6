"""A build hook that adds `trepl-stubs`, a partial stub package (PEP 561), to every wheel.

An import finder serves `trepl.nn` from trepl/torch/nn/, which editors and type checkers cannot
see. Each stub points them to the real module.
"""

import ast
import shutil
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def stub(module: str, source: str) -> str:
    lines = [f"from {module} import *"]
    for node in ast.parse(source).body:
        match node:
            case ast.ImportFrom(names=[ast.alias(name="*")]):  # mypy cannot read `__all__ += ...`.
                lines.append(ast.unparse(node))
            case ast.ClassDef(name=name) | ast.FunctionDef(name=name):  # Those outside `__all__`.
                lines.append(f"from {module} import {name} as {name}")
    return "\n".join(dict.fromkeys(lines)) + "\n"


def write_stubs(package: Path, target: Path) -> None:
    for path in (package / "torch").rglob("*.py"):
        relative = path.relative_to(package / "torch")
        module = ".".join(["trepl.torch", *relative.with_suffix("").parts])
        text = stub(module.removesuffix(".__init__"), path.read_text(encoding="utf-8"))
        (target / relative).parent.mkdir(parents=True, exist_ok=True)
        (target / relative).with_suffix(".pyi").write_text(text, encoding="utf-8")
    # Jedi looks into a stub package only if its top level has a stub too.
    shutil.copy(package / "__init__.py", target / "__init__.pyi")
    (target / "py.typed").write_text("partial\n", encoding="utf-8")


class StubsHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.folder = tempfile.TemporaryDirectory()
        write_stubs(Path(self.root, "trepl"), Path(self.folder.name))
        build_data["force_include"][self.folder.name] = "trepl-stubs"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.folder.cleanup()
