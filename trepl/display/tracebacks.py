"""Python's tracebacks without the frontend's frames, plus tensor shapes, the layer and a hint."""

import ast
import inspect
import linecache
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from traceback import FrameSummary, StackSummary, TracebackException, walk_tb
from types import FrameType
from typing import Any

import trepl_as_torch
from trepl.core.columns import display_width
from trepl.core.errors import TensorError
from trepl.core.process.real_pytorch import loaded_pytorch
from trepl.core.units import counted
from trepl.debug.module_paths import forward_modules, module_path, running_modules
from trepl.display.arrays import describe_array
from trepl.display.colour import cyan, dim, green, red
from trepl.display.fallback_traceback import format_with_fallback
from trepl.display.folding import plumbing, without_frontend
from trepl.display.hints import PYTORCH_HINT, mismatch_hint, passed_to_pytorch, suggest_name
from trepl.display.pytorch_errors import read_failure
from trepl.display.static_eval import named_values
from trepl.display.user_frames import Origin, is_trepls, origin_of, short_path
from trepl.engine.autograd.call_sites import ForwardNote
from trepl.engine.tensor.unsupported import missing_attribute
from trepl.torch.ops import _refusal_behind

_CARETS = re.compile(r"(?<= )[~^]+$", re.MULTILINE)
_MAGIC_CALL = re.compile(r"get_ipython\(\)\.run_(line|cell)_magic(\(.*\))")
_NOT_UNDERLINED = re.compile(r"(raise|assert|import|from|with|for|async|class|def|try)\b")

_GROUP_MARGIN = r"(?: +\| )?"  # The prefix of each line of an exception group.
_OWN_ERROR = re.compile(rf"^({_GROUP_MARGIN})trepl\.(?:\w+\.)*(?=\w+Error\b)")
_ERROR_NAME = re.compile(rf"^({_GROUP_MARGIN})([\w.<>]+(?=: |$))")

_RECORDING_HINT = "for the exact forward line and layer, run the forward pass under %nan on"

_MAX_CYCLE = 40
_CYCLES_SHOWN = 3
_FRAMES_AT_EACH_END = 40
_EXCEPTIONS_AT_EACH_END = 2


def format_traceback(
    error: BaseException,
    *,
    colour: bool = False,
    name_file: Callable[[str], str] = str,
    width: int | None = None,
    unfold_with: str | None = "TREPL_TRACEBACK=full",
) -> str:
    """The formatted traceback, ending in a newline.

    `name_file` gives the name to show for a file. Library frames are truncated to `width`.
    trepl's plumbing is folded into a line that names `unfold_with`, unless that is None.
    """
    if os.environ.get("TREPL_TRACEBACK") == "full":
        unfold_with = None
    formatter = _FrameFormatter(colour, name_file, width, unfold_with)
    return format_with_fallback(partial(_full_report, error, formatter), error)


def _full_report(error: BaseException, formatter: "_FrameFormatter") -> str:
    colour, name_file = formatter.colour, formatter.name_file
    if inspect.getattr_static(error, "_render_traceback_", None):  # IPython's convention.
        return "\n".join(error._render_traceback_()) + "\n"  # type: ignore[attr-defined]
    report = TracebackException.from_exception(error, compact=True)
    for part, exception in _walk_exceptions(report, error):
        stack = part.stack = _Stack(part.stack, exception, formatter)
        notes = [note for note in _notes(exception) if not isinstance(note, ForwardNote)]
        if hint := stack.hint():
            notes.append(f"{green('Hint:') if colour else 'Hint:'} {hint}")
        vars(part)["__notes__"] = notes
        if isinstance(exception, SyntaxError) and part.filename:
            # An error that the compiler finds after parsing comes without its line.
            part.text = part.text or linecache.getline(part.filename, exception.lineno or 0) or None  # type: ignore[assignment]
            part.filename = name_file(part.filename)
    _shorten_chain(report)

    pieces = [_OWN_ERROR.sub(r"\1", piece) for piece in report.format()]
    if colour:
        pieces = [_ERROR_NAME.sub(lambda name: name[1] + red(name[2]), piece) for piece in pieces]
    return "".join(pieces)


@dataclass(frozen=True)
class _FrameFormatter:
    """Formats the user's frames in full, and any other on one line."""

    colour: bool
    name_file: Callable[[str], str]
    width: int | None
    unfold_with: str | None

    def frame(self, summary: FrameSummary, frame: FrameType) -> str:
        if origin_of(frame) is not Origin.USER or summary.lineno is None:
            return self._one_line(summary, frame)
        if magic := _magic_as_typed(summary.line or ""):
            place = f'File "{self.name_file(summary.filename)}", line {summary.lineno}'
            return f"  {place}, in {summary.name}\n    {magic}\n"
        values = _values_at(summary, frame).items()
        notes = [f"{name}: {text}" for name, value in values if (text := describe_array(value))]
        return self.underlined(summary) + "".join(
            f"      {cyan(note) if self.colour else note}\n" for note in notes
        )

    def underlined(self, summary: FrameSummary) -> str:
        text = StackSummary().format_frame_summary(summary)
        text = text.replace(summary.filename, self.name_file(summary.filename), 1)
        if not _CARETS.search(text):
            text += _underline(summary)
        return _CARETS.sub(lambda carets: red(carets[0]), text) if self.colour else text

    def folded(self, count: int) -> str:
        line = f"  [{counted(count, 'frame')} of trepl folded; {self.unfold_with} shows all]"
        return (dim(line) if self.colour else line) + "\n"

    def _one_line(self, summary: FrameSummary, frame: FrameType) -> str:
        name = frame.f_code.co_qualname if is_trepls(frame) and self.unfold_with else summary.name
        place = f"  {short_path(summary.filename, frame)}:{summary.lineno} in {name}"
        source = (summary.line or "").partition("\n")[0]
        line = f"{place}: {source}" if source else place
        if self.width and len(line) > self.width:
            line = line[: self.width - 3] + "..." if len(place) + 8 < self.width else place
        return (dim(line) if self.colour else line) + "\n"


def _values_at(summary: FrameSummary, frame: FrameType) -> dict[str, object]:
    first = summary.lineno or 0
    return named_values(frame, first, summary.end_lineno or first)


def _magic_as_typed(line: str) -> str | None:
    """Undo IPython's rewriting of a magic into a call that has the whole cell as an argument."""
    call = _MAGIC_CALL.fullmatch(line)
    if not call:
        return None
    try:
        name, arguments, *_ = ast.literal_eval(call[2])
    except (SyntaxError, ValueError, TypeError):  # The user wrote the call, with variables.
        return None
    return f"{'%%' if call[1] == 'cell' else '%'}{name} {arguments}".rstrip()


def _underline(summary: FrameSummary) -> str:
    """The carets that Python omits when the expression spans nearly all of the line."""
    line = linecache.getline(summary.filename, summary.lineno or 0).rstrip()
    start, end = summary.colno, summary.end_colno
    if start is None or summary.end_lineno != summary.lineno:
        return ""
    if not line or _NOT_UNDERLINED.match(line.lstrip()):
        return ""
    before, failing = (
        part.decode(errors="replace") for part in (line.encode()[:start], line.encode()[start:end])
    )
    margin, carets = " " * display_width(before.lstrip()), "^" * display_width(failing)
    return f"    {margin}{carets}\n" if failing else ""


def _notes(error: BaseException) -> list[object]:
    notes = vars(error).get("__notes__", [])
    return notes if isinstance(notes, list) else [notes]


def _walk_exceptions(
    report: TracebackException, error: BaseException
) -> Iterator[tuple[TracebackException, BaseException]]:
    """Each exception of a chain or a group, beside its part of the report."""
    pending: list[tuple[TracebackException | None, BaseException | None]] = [(report, error)]
    while pending:
        part, exception = pending.pop()
        if part is None or exception is None:
            continue
        yield part, exception
        pending += [(part.__cause__, exception.__cause__)]
        pending += [(part.__context__, exception.__context__)]
        if isinstance(exception, BaseExceptionGroup):
            pending += zip(part.exceptions or (), exception.exceptions, strict=False)


def _shorten_chain(report: TracebackException) -> None:
    """A recursion that catches and raises again chains an exception for each level."""
    chain = [report]
    while earlier := chain[-1].__cause__ or chain[-1].__context__:
        chain.append(earlier)
    left_out = len(chain) - 2 * _EXCEPTIONS_AT_EACH_END
    if left_out > 1:
        later, earlier = chain[_EXCEPTIONS_AT_EACH_END - 1], chain[-_EXCEPTIONS_AT_EACH_END]
        vars(later)["__cause__" if later.__cause__ else "__context__"] = earlier
        note = f"[{left_out} more exceptions of the chain are left out]"
        vars(earlier)["__notes__"] += ["", note]


class _Stack(StackSummary):
    def __init__(
        self, summaries: StackSummary, error: BaseException, formatter: _FrameFormatter
    ) -> None:
        self._error, self._formatter = error, formatter
        # sys.tracebacklimit may have cut the summaries short.
        frames = [frame for frame, _ in walk_tb(error.__traceback__)][: len(summaries)]
        depths = without_frontend(frames)
        self.extend(summaries[depth] for depth in depths)
        self._frames = [frames[depth] for depth in depths]
        self._modules = running_modules(self._frames)
        self._forward = [note for note in _notes(error) if isinstance(note, ForwardNote)]
        in_backward = any(frame.f_code.co_name == "_engine_run_backward" for frame in self._frames)
        self._was_not_recorded = False
        if in_backward and not self._forward and loaded_pytorch():
            from trepl.debug.pytorch.post_mortem import forward_statement, is_in_a_gradient

            self._forward = list(filter(None, [forward_statement(error, self._frames)]))
            self._was_not_recorded = is_in_a_gradient(error, self._frames)

    def format(self, **_: Any) -> list[str]:
        entries = self._entries()
        middle = entries[_FRAMES_AT_EACH_END:-_FRAMES_AT_EACH_END]
        if len(middle) > _FRAMES_AT_EACH_END:
            entries[_FRAMES_AT_EACH_END:-_FRAMES_AT_EACH_END] = ["  [More frames are left out]\n"]
        pieces = [
            each if isinstance(each, str) else self._formatter.frame(self[each], self._frames[each])
            for each in entries
        ]
        for note in self._forward:
            pieces += [f"{note.heading}\n", self._formatter.underlined(_summary_of(note))]
        modules = self._modules or forward_modules(self._frames)
        paths = [module_path(modules)] if modules else [note.module_path for note in self._forward]
        if path := next(filter(None, paths), None):
            pieces.append(f"In module {cyan(path) if self._formatter.colour else path}\n")
        return pieces

    def _entries(self) -> list[int | str]:
        """The depth of each frame to show, and the lines that stand for the others."""
        lines = [each.lineno for each in self]
        folded = plumbing(self._frames, lines, self._error) if self._formatter.unfold_with else []
        shown = sorted(set(range(len(self))).difference(folded))
        places = [(self[depth].filename, lines[depth]) for depth in shown]
        entries = [shown[at] if isinstance(at, int) else at for at in _collapse_recursion(places)]
        if folded:
            deeper = (n for n, at in enumerate(entries) if isinstance(at, int) and at > folded[-1])
            users = (n for n in deeper if not is_trepls(self._frames[int(entries[n])]))
            entries.insert(next(users, len(entries)), self._formatter.folded(len(folded)))
        return entries

    def hint(self) -> str | None:
        if isinstance(self._error, SyntaxError) and "<<<" in (self._error.text or ""):
            return "launch a CUDA kernel as kernel[grid, block](arguments)"
        if isinstance(self._error, ImportError) and (hint := _missing_part(self._error)):
            return hint
        module = str(self._frames[-1].f_globals.get("__name__")) if self._frames else ""
        if refusal := _refusal_behind(self._error, module):
            return refusal
        if self._frames and (name := suggest_name(self._error, self._frames[-1])):
            return f"did you mean {name}?"
        user_depths = [n for n, frame in enumerate(self._frames) if origin_of(frame) is Origin.USER]
        named = (
            _values_at(self[user_depths[-1]], self._frames[user_depths[-1]]) if user_depths else {}
        )
        names = {id(value): name for name, value in reversed(named.items())}
        model = self._model_name(user_depths)
        if self._was_not_recorded:
            return _RECORDING_HINT
        if isinstance(self._error, TensorError):
            mismatch = self._error._mismatch
            return mismatch and mismatch_hint(self._error._operation, mismatch, names, model)
        if self._frames and (failure := read_failure(self._error, self, self._frames)):
            if len(self) - 1 in user_depths:
                names |= failure.names
            return mismatch_hint(failure.operation, failure.mismatch, names, model)
        below_user = self._frames[max(user_depths, default=-1) + 1 :]
        passed = passed_to_pytorch(self._error, below_user, named.values())
        return PYTORCH_HINT if passed else None

    def _model_name(self, user_depths: list[int]) -> str | None:
        """What the user calls the outermost module that is running."""
        for depth in user_depths if self._modules else ():
            for name, value in _values_at(self[depth], self._frames[depth]).items():
                if value is self._modules[0]:
                    return name
        return None


def _missing_part(error: ImportError) -> str | None:
    """Python's own message for `import torch.x` would suggest that something is not installed."""
    if not trepl_as_torch.is_installed() or not str(error.name).startswith(("torch.", "trepl")):
        return None
    owner = str(error.name).replace("trepl", "torch", 1)
    if isinstance(error, ModuleNotFoundError) and error.msg.startswith("No module named"):
        owner, _, name = owner.rpartition(".")
    elif match := re.match(r"cannot import name '(\w+)'", error.msg):
        name = match[1]
    else:
        return None
    return str(missing_attribute(owner, name, None))


def _summary_of(note: ForwardNote) -> FrameSummary:
    first, last, start, end = note.position
    return FrameSummary(
        note.file, first, note.function, end_lineno=last, colno=start, end_colno=end
    )


def _collapse_recursion(places: list[tuple[str, int | None]]) -> Iterator[int | str]:
    """The index of each frame to show, and a message in place of a recursion's repeats."""
    index = 0
    while index < len(places):
        length, count = _cycle_at(places, index)
        yield from range(index, index + length * min(count, _CYCLES_SHOWN))
        if count > _CYCLES_SHOWN:
            what = "line" if length == 1 else f"{length} frames"
            times = f"{count - _CYCLES_SHOWN} more time{'s' * (count > _CYCLES_SHOWN + 1)}"
            yield f"  [Previous {what} repeated {times}]\n"
        index += length * count


def _cycle_at(places: list[tuple[str, int | None]], start: int) -> tuple[int, int]:
    """The length and repeat count of a recursion worth collapsing, else (1, 1)."""
    for length in range(1, _MAX_CYCLE + 1):
        cycle, count = places[start : start + length], 1
        while places[start + count * length : start + (count + 1) * length] == cycle:
            count += 1
        if count > _CYCLES_SHOWN:
            return length, count
    return 1, 1
