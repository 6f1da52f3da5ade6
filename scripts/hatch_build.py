"""The build hook: it adds the native code, the stub package and `trepl.pth` to a wheel."""

import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

sys.path.insert(0, str(Path(__file__).parents[1]))  # Hatchling loads this file by its path.
from scripts import build_native
from scripts.stub_package import write_stub_package


class WheelHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        stubs, binaries = Path(self.scratch.name, "stubs"), Path(self.scratch.name, "binaries")
        write_stub_package(Path(self.root, "trepl"), stubs)
        build_data["force_include"][str(stubs)] = "trepl-stubs"
        build_data["force_include"][str(Path(self.root, "trepl.pth"))] = "trepl.pth"

        is_editable = version == "editable"
        try:
            built = build_native.build(None if is_editable else binaries)
        except build_native.BuildError as error:
            self.app.abort(str(error))
        if not built:
            return
        build_data["pure_python"] = False
        if sys.platform == "darwin":  # Hatchling would name what Python was built for.
            python = f"cp{sys.version_info.major}{sys.version_info.minor}"
            build_data["tag"] = f"{python}-{python}{sys.abiflags}-{build_native.macos_tag()}"
        else:
            build_data["infer_tag"] = True
        for path in () if is_editable else built:
            build_data["force_include"][str(binaries / path)] = str(path)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
