"""A user's CUDA C: made ready for any of the compilers, and quoted in errors."""

import re
from pathlib import Path

from trepl.core.codegen.toolchain import CompileError

FILE = "kernel.cu"  # What the compilers call it.

# Every compiler is given what device code may use of these, whether it has the headers or not.
_BUILT_IN_HEADERS = re.compile(
    r"(c)?(assert|float|limits|math|stddef|stdint|stdio|stdlib|string)(?(1)|\.h)"
    r"|(cuda|cuda_runtime(_api)?|device_(functions|launch_parameters)|math_constants"
    r"|vector_(functions|types))\.h"
)
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*([<"])([^>"\n]+)[>"]', re.MULTILINE)
_NOT_CODE = re.compile(
    r"""//(?:\\\n|[^\n])* | /\*.*?(?:\*/|\Z) | \bR"(\w*)\(.*?(?:\)\1"|\Z)
    | "(?:\\.|[^"\\\n])*"? | (?<!\w)'(?:\\.|[^'\\\n])*'?""",
    re.VERBOSE | re.DOTALL,
)
_LAUNCH = re.compile(r"(?<![\w:])([\w:]++)\s*+(?:<([^<>;]*)>)?\s*<<<([^;]*?)>>>\s*(\([^;]*\))?")
_MAIN = re.compile(r"\b(?:int|void)\s+main\s*\(")
# As g++ and clang write it, and as nvcc and NVRTC do.
_DIAGNOSTIC = re.compile(
    r"^(?P<file>[^\s:(][^:(\n]*)(?::(?P<line>\d+)(?::(?P<column>\d+))?|\((?P<line2>\d+)\)):\s+"
    r"(?:(?:fatal |catastrophic )?(?P<error>[eE]rror)[^:\n]*: )?(?P<text>.*)",
    re.MULTILINE,
)
_UNDEFINED = re.compile(r"undefined reference to .*|Unresolved extern function .*")
_MAX_ERRORS = 3
# A host's compiler would take this, and then leave the variable unset.
_INITIALIZED_SHARED = re.compile(r"\b__shared__\b[\w \t*]*(?:\[[^]]*\]\s*)*=")
# For what an older textbook has, or a source for PyTorch leaves out, if an error mentions it.
_HINTS = {
    r"\b__(shfl(_up|_down|_xor)?|ballot|any|all)\b": (
        "A warp's functions end in _sync and take a mask: __shfl_down_sync(0xffffffff, value, 1)."
    ),
    r"\bhalf2?\W+(was not declared|is undefined)|(unknown type name|undeclared identifier) .half": (
        "For half, #include <cuda_fp16.h>."
    ),
    r"\b(torch|ATen|c10)/": "A kernel takes tensors as plain pointers, with no header of PyTorch.",
}


def blank(text: str) -> str:
    """Spaces in its place, so that lines and columns stay as they were."""
    return re.sub(r"[^\n]", " ", text)


def code_of(text: str) -> str:
    """The text with its comments and literals blanked."""
    return _NOT_CODE.sub(lambda found: blank(found[0]), text)


def _normalized(text: str) -> str:
    # A no-break space comes with code that was copied from a web page.
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")).replace("\xa0", " ")


class Source:
    def __init__(self, text: str) -> None:
        text = _normalized(text)
        self._lines = text.split("\n")
        code = code_of(text)
        self._refuse_host_code(code)
        if found := _INITIALIZED_SHARED.search(code):
            rule = "a __shared__ variable has no first value: store to it, then __syncthreads()"
            raise CompileError(rule + self._quote_match(found))
        self.text = self._with_includes(text, FILE, Path(), set())

    def quote(self, line: int, column: int = 0, label: str = "") -> str:
        """A line as an error shows it, with a caret if the column is known."""
        if not 0 < line <= len(self._lines):
            return ""
        text = self._lines[line - 1].replace("\t", " ")
        margin = f"  {label}line {line}: "
        indent = len(text) - len(text.lstrip())
        caret = f"\n{' ' * (len(margin) + column - 1 - indent)}^" if column > indent else ""
        return f"\n{margin}{text.strip()}{caret}"

    def array_at(self, line: int, column: int) -> str | None:
        """The name of a subscripted array. Clang points at the name, and GCC at the last `]`."""
        if not 0 < line <= len(self._lines):
            return None
        if named := re.match(r"(\w+)\s*\[", self._lines[line - 1][column - 1 :]):
            return named[1]
        start = self._lines[line - 1][:column]
        while (simpler := re.sub(r"\[[^\[\]]*\]", "\0", start)) != start:
            start = simpler
        found = re.search(r"(\w+)[\0\s]*\0$", start)
        return found[1] if found else None

    def compile_error(self, log: str) -> CompileError:
        """The compiler's first few errors, each with the user's line."""
        if line := self._unclosed_line():
            return CompileError("a { is never closed" + self.quote(line))
        found = list(_DIAGNOSTIC.finditer(log))
        errors = [self._error(found, at) for at, each in enumerate(found) if each["error"]]
        errors = list(dict.fromkeys(errors or _UNDEFINED.findall(log) or [log.strip()]))
        if len(errors) > _MAX_ERRORS:
            errors[_MAX_ERRORS:] = [f"and {len(errors) - _MAX_ERRORS} more"]
        message = "\n".join(errors)
        hints = [hint for pattern, hint in _HINTS.items() if re.search(pattern, message)]
        return CompileError("\n".join([message, *hints]))

    def _quote_match(self, found: re.Match[str]) -> str:
        return self.quote(found.string.count("\n", 0, found.start()) + 1)

    def _error(self, found: list[re.Match[str]], at: int) -> str:
        error, file = found[at], Path(found[at]["file"])
        if file.name != FILE and not file.is_absolute() and file.is_file():  # A header of theirs.
            return error[0]
        # An error in one of our headers has the user's line in a note beside it.
        for other in sorted(range(len(found)), key=lambda other: abs(other - at)):
            if (place := found[other])["file"] == FILE:
                line, column = int(place["line"] or place["line2"]), int(place["column"] or 0)
                return error["text"] + self.quote(line, column)
        if re.search("trepl_p|reference type|Entry<|kernel\\(", error["text"]):
            return "a kernel must return void, take no reference, and get its template's arguments"
        return error["text"]

    def _unclosed_line(self) -> int:
        code = code_of("\n".join(self._lines))
        opened: list[int] = []
        if re.search(r"#\s*el", code):  # Each branch of an #if may open the same brace.
            return 0
        for brace in re.finditer("[{}]", code):
            opened = [*opened, brace.start()] if brace[0] == "{" else opened[:-1]
        return code.count("\n", 0, opened[-1]) + 1 if opened else 0

    def _with_includes(self, text: str, name: str, folder: Path, seen: set[Path]) -> str:
        """The user's own headers are pasted in, once each, so that the cache sees them change."""
        code = code_of(text)

        def replace(found: re.Match[str]) -> str:
            header, path = found[2], folder / found[2]
            if "#" not in code[found.start() : found.end()]:
                return found[0]
            if _BUILT_IN_HEADERS.fullmatch(header) or path.resolve() in seen:
                return ""
            if found[1] == "<" or not path.is_file():
                return found[0]
            seen.add(path.resolve())
            content = _normalized(path.read_text(encoding="utf-8", errors="replace"))
            pasted = self._with_includes(content, header, path.parent, seen)
            return f'{pasted}\n#line {text.count(chr(10), 0, found.start()) + 1} "{name}"\n'

        return f'#line 1 "{name}"\n' + _INCLUDE.sub(replace, text)

    def _refuse_host_code(self, code: str) -> None:
        launch, main = _LAUNCH.search(code), _MAIN.search(code)
        if not (found := launch or main):
            return
        example = _in_python(launch) if launch else "kernel[grid, block](tensor, 100)"
        raise CompileError(
            "main() and <<<>>> do not run here, since Python is the host"
            f"{self._quote_match(found)}\n"
            "Keep the __global__ and __device__ functions, and launch as kernel[grid, block](...),"
            f" with CUDA tensors in place of cudaMalloc and cudaMemcpy:\n    {example}"
        )


def _in_python(launch: re.Match[str]) -> str:
    name, template, shape, arguments = (" ".join((part or "").split()) for part in launch.groups())
    instance = f".instantiate({template!r})" if template else ""
    return f"{name.rpartition(':')[2]}{instance}[{shape.replace('dim3', '')}]{arguments or '()'}"
