"""The source files that a module's PTX names."""

import linecache
import re
from collections.abc import Mapping
from pathlib import PurePath

from trepl.gpu.emulator.ptx import Location

# NVIDIA's headers, the system's, and ours.
_LIBRARY = re.compile(
    r"^/usr/(include|lib)/|/(nvidia|cuda[-.\d]*)/.*\binclude/|\.include/|/include/(cccl|crt)/"
    r"|(^|/)(__nv_\w+\.h|prelude\.cuh|probe\.cuh|trepl)$"
)
_TOOLKIT_HEADER = re.compile(r"/include/(cuda|cooperative_groups|device_|sm_\d|vector_|mma|math_)")


class Sources:
    def __init__(self, files: Mapping[int, str], texts: Mapping[str, str]) -> None:
        """`texts` holds those that are not on disk, by their names without a folder."""
        self._files = files
        self._lines = {
            number: texts[name].split("\n")
            for number, path in files.items()
            if (name := PurePath(path).name) in texts
        }
        self._users = {
            number
            for number, path in files.items()
            if not (_LIBRARY.search(path) or _TOOLKIT_HEADER.search(path))
        }

    def is_users(self, location: Location | None) -> bool:
        return bool(self._in_users_file(location))

    def text(self, location: Location | None) -> str:
        if not (place := self._in_users_file(location)):
            return ""
        if place.file in self._lines:
            return "".join(self._lines[place.file][place.line - 1 : place.line])
        linecache.checkcache(self._files[place.file])
        return linecache.getline(self._files[place.file], place.line)

    def name(self, location: Location | None) -> str:
        """As "line 3", or "matmul.cu:3"."""
        if not (place := self._in_users_file(location)):
            return "an unknown line"
        file = (
            "line " if place.file in self._lines else f"{PurePath(self._files[place.file]).name}:"
        )
        return f"{file}{place.line}"

    def quote(self, location: Location | None, label: str = "") -> str:
        if not self.is_users(location):
            return ""
        return f"\n  {label}{self.name(location)}: {self.text(location).expandtabs(1).strip()}"

    def _in_users_file(self, location: Location | None) -> Location | None:
        while location and not (location.file in self._users and location.line):
            location = location.inlined_at
        return location
