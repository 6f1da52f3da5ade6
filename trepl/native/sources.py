"""What the native code is built from, and what that needs. The build reads this file by itself."""

import os
import sys
import zlib

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_FOLDERS = ("native/c", "cpu/compiled", "core/codegen/c", "gpu/emulator/c")
_ENDINGS = (".c", ".h", ".def", ".inc", "instruction_sets.py")


def checksum() -> int:
    """Of the sources. Each binary holds that of its own, as `source_checksum`."""
    total = 0
    for top in _FOLDERS:
        for folder, folders, names in os.walk(os.path.join(_PACKAGE, top)):
            folders[:] = sorted(name for name in folders if not name.startswith((".", "__")))
            for name in sorted(names):
                if name.endswith(_ENDINGS) and not name.startswith("."):
                    with open(os.path.join(folder, name), "rb") as file:
                        total = zlib.crc32(name.encode() + file.read(), total)
    return total


def is_wanted() -> bool | None:
    """What TREPL_NATIVE says. None leaves it to what the machine has."""
    choice = os.environ.get("TREPL_NATIVE", "")
    if choice not in ("", "0", "1"):
        raise ValueError(f"TREPL_NATIVE must be 0, 1 or empty: got {choice!r}")
    return choice == "1" if choice else None


def obstacle() -> tuple[str, str] | None:
    """Why no compiler could build the extension for this Python, and the cure."""
    import sysconfig

    if os.name != "posix":
        return "it is not written for Windows", "use WSL"
    if sys.implementation.name != "cpython" or sys.maxsize < 2**32:
        return "it needs a 64-bit CPython", "use one"
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        return "it relies on the GIL", "use a Python that is not free-threaded"
    if not os.path.isfile(os.path.join(sysconfig.get_path("include"), "Python.h")):
        return "Python.h is missing", "install Python's headers (apt install python3-dev)"
    return None
