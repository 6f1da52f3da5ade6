"""A user's CUDA C: made ready for any of the compilers, and quoted in errors."""

import re
from pathlib import Path

from trepl.core.codegen.toolchain import CompileError
from trepl.gpu.programs.mangling import own_name

FILE = "kernel.cu"  # What the compilers call it.

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*([<"])([^>"\n]+)[>"]', re.MULTILINE)
_NOT_CODE = re.compile(
    r"""//(?:\\\n|[^\n])* | /\*.*?(?:\*/|\Z) | \bR"(\w*)\(.*?(?:\)\1"|\Z)
    | "(?:\\.|[^"\\\n])*"? | (?<!\w)'(?:\\.|[^'\\\n])*'?""",
    re.VERBOSE | re.DOTALL,
)
_LAUNCH = re.compile(r"(?<![\w:])([\w:]++)\s*+(?:<([^<>;]*)>)?\s*<<<([^;]*?)>>>\s*(\([^;]*\))?")
_MAIN = re.compile(r"\b(?:int|void)\s+main\s*\(")
# With the line that it quotes, and a caret under that.
_DIAGNOSTIC = re.compile(
    r"^(?P<file>[^\s(][^(\n]*)\((?P<line>\d+)\):\s+"
    r"(?:(?:fatal |catastrophic )?(?P<error>[eE]rror)[^:\n]*: )?(?P<text>.*)",
    re.MULTILINE,
)
_INSTANTIATED_AT = re.compile(rf"\bat line (\d+) of {re.escape(FILE)}")
_ASSEMBLER_ERROR = re.compile(r"ptxas .*?(?:error|fatal) +: (?!Ptx assembly aborted)(.*)")
_TOO_MUCH_SHARED = re.compile(r"Entry function '(.*)' uses too much shared data \((\w+) bytes")
_BAD_KERNEL = "a kernel must return void, take no reference, and get its template's arguments"
_MAX_ERRORS = 3
# NVRTC words these for those who chose it.
_REWORDED = {
    r"A function .* JIT mode.*": "a function that kernels call needs __device__",
    r"A namespace scope variable .*": "a variable needs __device__ or __constant__, or constexpr",
}
_INITIALIZED_SHARED = re.compile(r"\b__shared__\b[\w \t*]*(?:\[[^]]*\]\s*)*=")
# For what an older textbook has, or a source for PyTorch leaves out, if an error mentions it.
_HINTS = {
    r"\b__(shfl(_up|_down|_xor)?|ballot|any|all)\b": (
        "A warp's functions end in _sync and take a mask: __shfl_down_sync(0xffffffff, value, 1)."
    ),
    r'"half2?" is undefined': "For half, #include <cuda_fp16.h>.",
    r'"curand\w*" is undefined': "For cuRAND, #include <curand_kernel.h>.",
    r"constant value\n.*\[": "A kernel has no variable-length arrays: use extern __shared__.",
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
        self.texts = {FILE: text}
        self._lines = text.split("\n")
        code = code_of(text)
        self._refuse_host_code(code)
        if found := _INITIALIZED_SHARED.search(code):
            rule = "a __shared__ variable has no first value: store to it, then __syncthreads()"
            raise CompileError(rule + self._quote_match(found))
        self.text = self._with_includes(text, FILE, Path(), set())

    def quote(self, line: int) -> str:
        """A line as an error shows it."""
        if not 0 < line <= len(self._lines):
            return ""
        return f"\n  line {line}: {self._lines[line - 1].expandtabs(1).strip()}"

    def compile_error(self, log: str) -> CompileError:
        """The compiler's first few errors, each with the user's line."""
        if line := self._unclosed_line():
            return CompileError("a { is never closed" + self.quote(line))
        errors = self._errors(log) or list(map(_assembler_error, _ASSEMBLER_ERROR.findall(log)))
        errors = list(dict.fromkeys(errors or [log.strip()]))
        if len(errors) > _MAX_ERRORS:
            errors[_MAX_ERRORS:] = [f"and {len(errors) - _MAX_ERRORS} more"]
        message = "\n".join(errors)
        hints = [hint for pattern, hint in _HINTS.items() if re.search(pattern, message)]
        for name in dict.fromkeys(re.findall(r'identifier "(\w+)" is undefined', message)):
            if re.search(
                rf"^[\w \t*&:<>]*\w[ \t*&]+{name}\s*\([^;{{]*\)\s*\{{", self.text, re.MULTILINE
            ):
                hints.append(
                    f"To be called by a kernel, {name} needs __device__, and must come first."
                )
        return CompileError("\n".join([message, *hints]))

    def _quote_match(self, found: re.Match[str]) -> str:
        return self.quote(found.string.count("\n", 0, found.start()) + 1)

    def _errors(self, log: str) -> list[str]:
        found = [each for each in _DIAGNOSTIC.finditer(log) if each["error"]]
        ends = [each.start() for each in found[1:]] + [len(log)] * bool(found)
        errors = [
            self._error(each, log[each.end() : end]) for each, end in zip(found, ends, strict=True)
        ]
        # A fault in a kernel's declaration upsets our questions about it too.
        return [each for each in errors if each != _BAD_KERNEL] or errors

    def _error(self, error: re.Match[str], notes: str) -> str:
        text, file = error["text"], Path(error["file"])
        for pattern, wording in _REWORDED.items():
            text = re.sub(pattern, wording, text)
        if file.name == FILE:
            return text + self.quote(int(error["line"]))
        if not file.is_absolute() and file.is_file():  # A header of theirs.
            return f"{file}({error['line']}): {text}"
        # An error in a library's template has the user's line in a note after it.
        if lines := _INSTANTIATED_AT.findall(notes.partition("\n\n")[0]):
            return text + self.quote(int(lines[0]))
        return (
            _BAD_KERNEL
            if file.name in ("trepl", "probe.cuh") and re.search("trepl_p|reference", text)
            else text
        )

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
            if path.resolve() in seen:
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
            "A whole program runs in a %%cuda cell, or as `trepl program.cu`. Or keep the"
            " __global__ and __device__ functions, and launch as kernel[grid, block](...),"
            f" with CUDA tensors in place of cudaMalloc and cudaMemcpy:\n    {example}"
        )


def _assembler_error(text: str) -> str:
    if found := _TOO_MUCH_SHARED.match(text):
        return (
            f"{own_name(found[1])} has too much shared memory: {int(found[2], 0)} bytes of static"
            " arrays, where a block may have 48 KiB. More must be extern __shared__"
        )
    return text


def _in_python(launch: re.Match[str]) -> str:
    name, template, shape, arguments = (" ".join((part or "").split()) for part in launch.groups())
    instance = f".instantiate({template!r})" if template else ""
    return f"{name.rpartition(':')[2]}{instance}[{shape.replace('dim3', '')}]{arguments or '()'}"
