"""Lua, as the terminal, scripted sessions and cells run it."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from trepl.display.colour import red
from trepl.lua.bridge import to_string, to_text
from trepl.lua.errors import LuaError, LuaInterrupt
from trepl.lua.runtime import Runtime, run_program
from trepl.session import transcript
from trepl.session.language import Language, Statement
from trepl.session.magics import UsageError, syntax
from trepl.session.streams import InputError
from trepl.session.transcript import Prompts

_KEYWORDS = (
    "and break do else elseif end false for function if in local nil not or repeat return then "
    "true until while"
)
_INDENT = " " * 3
_OPENS_BLOCK = re.compile(r"(\b(do|then|else|repeat)|[{(]|\bfunction\b[^()]*\([^()]*\))\s*(--.*)?$")
# A name, or a field of a chain such as `net.modules[1]`. After a call there is no match.
_BEFORE_CURSOR = re.compile(r"(?<![\w:)\]])(?<![^.]\.)(?:(\w+(?:\.\w+|\[\d+\])*)([.:]))?(\w*)$")
_NAME = re.compile(r"[^\W\d]\w*(?:[.:]\w+|\[\d+\])*")
_QUESTION = re.compile(rf"\s*\?{{0,2}}\s*{_NAME.pattern}\?{{0,2}}\s*")
_SHELL_COMMAND = re.compile(r"\s*\$(.*)", re.DOTALL)
_TH_PROMPTS = Prompts("th>", r"\.\.>", optional=False)


def _is_question(source: str) -> bool:
    return "?" in source and _QUESTION.fullmatch(source) is not None


def name_at(code: str, cursor: int) -> str | None:
    """The name that the cursor touches, or else that of the call whose arguments it is in."""
    names = {match.end(): match for match in _NAME.finditer(code) if match.start() <= cursor}
    if names and (last := max(names)) >= cursor:
        return names[last][0]
    openings: list[int] = []
    for bracket in re.finditer(r"[({]|[)}]", code[:cursor]):
        openings = [*openings, bracket.start()] if bracket[0] in "({" else openings[:-1]
    return next((names[place][0] for place in reversed(openings) if place in names), None)


def _keys(name: str) -> list[int | str]:
    """The path from the globals to `net.modules[1]`."""
    return [int(key) if key.isdecimal() else key for key in re.findall(r"\w+", name)]


class _Values(NamedTuple):
    packed: Any


class LuaInterpreter(Language):
    name = "lua"
    script_suffix = ".lua"
    transcript_suffix = ".luarepl"
    greeting = "Torch7 on trepl: Lua with torch loaded."

    def __init__(self, runtime: Runtime) -> None:
        super().__init__({})
        self.runtime = runtime
        runtime.allow_interrupts()
        self._prompt = runtime.require("trepl.prompt")
        self._count = 0
        self._sources: dict[str, str] = {}  # Of the chunks that define functions, for `??name`.

    def _statement(self, source: str) -> Statement | None:
        if _is_question(source):
            return partial(self._show_help, source.strip(" \t\n?"), "??" in source)
        if command := _SHELL_COMMAND.fullmatch(source):
            return partial(self._run_command, command[1])
        call = syntax.parse_call(source)
        # Only magics look at the namespace, and it must not keep tensors alive.
        self.namespace = self.tensors() if call else {}
        if call and call.name == "%run":
            return partial(self._run_script, call.line)
        return super()._statement(source)

    def help_on(self, name: str, with_source: bool = False) -> str | None:
        from trepl.lua.help import Facts, describe

        bridge = self.runtime.bridge
        facts = self.runtime.require("trepl.inspect")[b"factsAt"](bridge.to_lua(_keys(name)))
        if facts is None:
            return None
        return describe(Facts(**bridge.from_lua(facts)), name, with_source, self._sources)

    def _show_help(self, name: str, with_source: bool) -> None:
        if (text := self.help_on(name, with_source)) is None:
            raise UsageError(f"?{name}: it is nil; a package needs its `require` first")
        self.show(text)

    def _run_command(self, command: str) -> None:
        """As in `th`, its output is shown and becomes `_LAST`."""
        lines = []
        with subprocess.Popen(command, shell=True, stdout=subprocess.PIPE) as process:
            for line in process.stdout or ():
                lines.append(line)
                print(line.decode(errors="backslashreplace"), end="", flush=True)
        self._prompt[b"remember"](b"".join(lines))
        if process.returncode:
            self.show(f"[exit status {process.returncode}]")

    def _run_script(self, line: str) -> None:
        try:
            file, *arguments = shlex.split(line)
            run_program(self.runtime, os.path.expanduser(file), None, arguments)
        except ValueError:
            raise UsageError(f"%run: takes a file and its arguments: got {line!r}") from None
        except InputError as error:
            raise UsageError(f"%run: {error}") from None
        except SystemExit as request:  # It ends the script, not the session.
            if request.code:
                raise UsageError(f"%run: {file} exited with {request.code!r}") from None

    def tensors(self) -> dict[str, Any]:
        """The globals that are tensors."""
        return dict(self.runtime.bridge.from_lua(self._prompt[b"tensors"]()))

    def compile(self, source: str) -> Statement | None:
        """Several statements are one chunk, and the last may be an expression."""
        if self._prompt[b"isBlank"](to_string(source)):
            return None
        self._count += 1
        chunk = self._compiled(*self._split_at_last_statement(source))
        if isinstance(chunk, tuple):
            raise LuaError(to_text(chunk[1]))
        if "function" in source:
            self._sources[self.chunk_name()] = source
        return lambda: _Values(*self.runtime.call(chunk))

    def _split_at_last_statement(self, source: str) -> tuple[str, str]:
        lines = to_text(self._prompt[b"withoutFinalComments"](to_string(source))).split("\n")
        for start, _ in reversed(list(self._spans(lines))):
            head, tail = "".join(line + "\n" for line in lines[:start]), "\n".join(lines[start:])
            if not self._prompt[b"continues"](to_string(head), to_string(tail)):
                return head, tail
        return "", "\n".join(lines)

    def chunk_name(self) -> str:
        """What a traceback calls the statement that is being compiled."""
        return f"=input {self._count}"

    def _compiled(self, head: str, tail: str) -> Any:
        name = to_string(self.chunk_name())
        return self._prompt[b"compile"](to_string(head), to_string(tail), name)

    def present(self, value: object) -> str:
        if not isinstance(value, _Values):
            return "" if value is None else f"{value!r}\n"
        (text,) = self.runtime.call(self._prompt[b"text"], value)
        return text.decode(errors="backslashreplace")  # type: ignore[no-any-return]

    def format_error(self, error: BaseException, *, colour: bool = False) -> str:
        if not isinstance(error, LuaError | LuaInterrupt):
            from trepl.display.tracebacks import format_traceback

            return format_traceback(error, colour=colour)
        message, heading, frames = str(error).partition("\nstack traceback:")
        return f"{red(message) if colour else message}{heading}{frames}\n"

    @staticmethod
    def prompted_statements(text: str) -> list[str]:
        return transcript.prompted_statements(text, _TH_PROMPTS)

    def pieces_of_cell(self, cell: str) -> Iterator[str]:
        """Its magics, commands and questions, and the chunks of Lua between them."""
        lines, chunk_start = cell.rstrip().split("\n"), 0
        is_lua = not isinstance(self._compiled("", cell), tuple)
        for start, end in () if is_lua else self._spans(lines):
            source = "\n".join(lines[start:end])
            if syntax.parse_call(source) or _is_question(source) or _SHELL_COMMAND.match(source):
                yield "\n" * chunk_start + "\n".join(lines[chunk_start:start])
                yield source
                chunk_start = end
        if chunk_start < len(lines):
            yield "\n" * chunk_start + "\n".join(lines[chunk_start:])

    def statements_of(self, text: str) -> list[str]:
        lines = text.split("\n")
        return self.prompted_statements(text) or [
            "\n".join(lines[start:end]).rstrip() for start, end in self._spans(lines)
        ]

    def _spans(self, lines: list[str]) -> Iterator[tuple[int, int]]:
        start = 0
        while start < len(lines):
            end = start + 1
            if lines[start].strip():
                end = syntax.end_of_magic(lines, start) or self._end_of_statement(lines, start)
                yield start, end
            start = end

    def _end_of_statement(self, lines: list[str], start: int) -> int:
        for end in range(start + 1, len(lines)):
            if not syntax.is_unfinished("\n".join(lines[start:end]), self.is_unfinished):
                return end
        return len(lines)

    def is_unfinished(self, source: str) -> bool:
        outcome = self._compiled("", source)
        return isinstance(outcome, tuple) and bool(outcome[2])

    def indentation_after(self, line: str) -> str:
        margin = line[: len(line) - len(line.lstrip())]
        return margin + _INDENT * bool(_OPENS_BLOCK.search(line))

    def complete(self, before_cursor: str) -> tuple[str, list[str]]:
        typed = _BEFORE_CURSOR.search(before_cursor)
        if not typed or not typed[0]:
            return "", []
        owner, joint, start = typed.groups("")
        bridge, inspect = self.runtime.bridge, self.runtime.require("trepl.inspect")
        names = bridge.from_lua(inspect[b"names"](bridge.to_lua(_keys(owner)), joint == ":"))
        offered = {
            name
            for name in (names if owner else [*names, *_KEYWORDS.split()])
            if name.isidentifier() and name.startswith(start) and (start or name[0] != "_")
        }
        return start, sorted(offered, key=lambda name: (name.lower(), name))

    def post_mortem(self, error: BaseException) -> None:
        raise UsageError("%debug: the debugger is for Python, and cannot open Lua's frames")
