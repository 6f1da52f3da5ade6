"""The C and CUDA files of this package, as text that needs no other file."""

import posixpath
import re
from functools import cache

from trepl.core.codegen.csource import read_source


@cache
def read_with_includes(path: str) -> str:
    """A file with each `#include "neighbour"` pasted in, and lines numbered as in the files."""
    folder, name = posixpath.split(path)
    lines = [f'#line 1 "{name}"']
    for number, line in enumerate(read_source("trepl.gpu", path).splitlines(), start=1):
        if included := re.fullmatch(r'#include "(.+)"', line):
            lines += read_with_includes(f"{folder}/{included[1]}"), f'#line {number + 1} "{name}"'
        else:
            lines.append(line)
    return "\n".join(lines)
