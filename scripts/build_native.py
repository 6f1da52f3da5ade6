"""Builds the C extension and the CPU's prebuilt kernels, beside their sources."""

import hashlib
import os
import platform
import shlex
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "trepl/cpu/compiled"))
import instruction_sets  # noqa: E402

OBJECTS = ROOT / "build/objects"
COMPILER = shlex.split(os.environ.get("CC", "cc"))


def compile_object(source: Path, flags: list[str]) -> Path:
    text = subprocess.run([*COMPILER, *flags, "-E", source], check=True, stdout=subprocess.PIPE)
    target = OBJECTS / f"{hashlib.sha1(text.stdout + str(flags).encode()).hexdigest()}.o"
    if not target.exists():
        subprocess.run([*COMPILER, *flags, "-fPIC", "-c", source, "-o", target], check=True)
    return target


def link(target: Path, sources: list[Path], flags: list[str]) -> None:
    with ThreadPoolExecutor(2) as pool:
        objects = list(pool.map(lambda source: compile_object(source, flags), sources))
    fresh = target.with_suffix(".new")
    subprocess.run([*COMPILER, "-shared", *objects, "-o", fresh, "-lm", "-pthread"], check=True)
    fresh.replace(target)


def main() -> None:
    OBJECTS.mkdir(parents=True, exist_ok=True)
    native, kernels = ROOT / "trepl/native", ROOT / "trepl/cpu/compiled"
    flags = ["-O2", "-g", "-Wall", "-fvisibility=hidden", f"-I{sysconfig.get_path('include')}"]
    extension = native / f"_extension{sysconfig.get_config_var('EXT_SUFFIX')}"
    link(extension, sorted(native.glob("c/*.c")), flags)
    sets = instruction_sets.BY_MACHINE.get(platform.machine(), instruction_sets.BASELINE)
    for each in sets[:1] if "--best" in sys.argv else sets:
        flags = [*instruction_sets.FLAGS, *each.flags, "-Wall", f"-I{ROOT}/trepl/core/codegen/c"]
        link(kernels / f"kernels_{each.name}.so", sorted(kernels.glob("prebuilt/*.c")), flags)


if __name__ == "__main__":
    main()
