"""`trepl check --update`: a statement's new output, keeping the old one's notes and wildcards."""

import difflib
import re
from itertools import chain
from typing import NamedTuple

from trepl.session.transcript import WILDCARD, matches, significant, without_volatile

# The line that names an error: after Python's frames, before Lua's, or alone.
_ERROR = re.compile(
    r"""(?mx)
      ^(?:\ +\+\ Exception\ Group\ )?Traceback\ \(most\ recent\ call\ last\):\n
        (?:\.\.\.)?[ |]*(.+)
    | ^\.\.\.((?:Syntax|Indentation|Tab)Error:\ .*)
    | ^(UsageError:\ .*|input\ \d+:\d+:\ .*)
    | ^(.+)\nstack\ traceback:$
    """
)
_WORD = re.compile(r"[^\W\d_]{2}")
_NUMBER = re.compile(r"[-+]?\d[\d.]*(e[-+]?\d+)?")
_LOOKS_LIKE_OUTPUT = re.compile(
    r"(?m)^(\[torch\.|Columns? \d|Traceback \(|stack traceback:|.*,\.\) =)"
)
_TOKEN = re.compile(r"\.\.\.|\w+|.")
_SIMILARITY_CUTOFF = 0.8


class Revision(NamedTuple):
    output: list[str]
    notes: list[str]
    new_error: str | None

    def lines(self, comment: str) -> list[str]:
        """For the file. Notes become comments, since any other text would count as output."""
        marked = (
            f"> {line if line.startswith(comment) else f'{comment} {line}'}" if line else ""
            for line in map(str.rstrip, self.notes)
        )
        return [*self.output, *marked]


def revise(old: list[str], actual: list[str]) -> Revision:
    new = without_volatile(actual)
    old, notes = _split_notes(old, new)
    if matches(old, actual):
        return Revision(old, notes, None)
    while notes[:1] == [""] and new[-1:] == [""]:
        new = new[:-1]
    error = _new_error(old, new)
    kept = new if error else _keep_wildcards(old, new)  # No `...` may swallow a new error.
    return Revision(kept if matches(kept, actual) else new, notes, error)


def _split_notes(old: list[str], new: list[str]) -> tuple[list[str], list[str]]:
    """Notes are lines that start as a comment, and closing paragraphs of prose."""
    printed = significant(new)
    end = len(old)
    for start in reversed([number for number, line in enumerate(old) if not line.strip()]):
        if not _is_prose(significant(old[start:end]), printed):
            break
        end = start
    output: list[str] = []
    notes: list[str] = []
    for line in old[:end]:
        is_note = line.startswith(("#", "-- ")) and not _resembles(line, printed)
        (notes if is_note else output).append(line)
    return output, notes + old[end:]


def _is_prose(lines: list[str], printed: list[str]) -> bool:
    text = "\n".join(lines)
    is_output = _LOOKS_LIKE_OUTPUT.search(text) or any(_resembles(line, printed) for line in lines)
    return not lines or bool(_WORD.search(text) and not is_output)


def _resembles(line: str, printed: list[str]) -> bool:
    shapes = {_NUMBER.sub("0", each) for each in printed}
    return bool(difflib.get_close_matches(_NUMBER.sub("0", line), shapes, 1, _SIMILARITY_CUTOFF))


def _new_error(old: list[str], new: list[str]) -> str | None:
    """The error in the new output, unless the old one spelled it out too."""
    spelled = [line for line in significant(old) if line.strip(". ")]
    for found in _ERROR.finditer("\n".join(new)):
        error = found[found.lastindex or 0]
        line = next(line for line in new if line.endswith(error))
        if not any(matches([each], [line]) or each == error for each in spelled):
            return error
    return None


def _keep_wildcards(old: list[str], new: list[str]) -> list[str]:
    """The new lines, but the old ones wherever a `...` in those still matches."""
    kept: list[str] = []
    for _, first, last, start, stop in difflib.SequenceMatcher(None, old, new).get_opcodes():
        kept += _keep_in_block(old[first:last], new[start:stop])
    return kept


def _keep_in_block(old: list[str], new: list[str]) -> list[str]:
    if significant(old) and matches(old, new):
        return old
    kept: list[str] = []
    first = start = 0
    for number, pattern in enumerate(old):
        if WILDCARD in pattern and pattern.strip() != WILDCARD:
            places = range(start, len(new))
            fitting = ((at, pattern) for at in places if matches([pattern], [new[at]]))
            patched = ((at, line) for at in places if (line := _keep_in_line(pattern, new[at])))
            if found := next(chain(fitting, patched), None):
                kept += [*_around_wildcard(old[first:number], new[start : found[0]]), found[1]]
                first, start = number + 1, found[0] + 1
    return kept + _around_wildcard(old[first:], new[start:])


def _keep_in_line(pattern: str, line: str) -> str | None:
    """The line with the pattern's `...`, if most of the pattern's other words are still there."""
    old, new = _TOKEN.findall(pattern), _TOKEN.findall(line)
    kept, common = "", 0
    for tag, first, last, start, stop in difflib.SequenceMatcher(None, old, new).get_opcodes():
        was, now = "".join(old[first:last]), "".join(new[start:stop])
        fits = WILDCARD in was and matches([was], [now])
        kept += was if fits else now
        common += (last - first) * (fits or tag == "equal")
    return kept if WILDCARD in kept and 2 * common > len(old) else None


def _around_wildcard(old: list[str], new: list[str]) -> list[str]:
    """A `...` on a line of its own stays, with as many lines around it as there were."""
    gaps = [number for number, line in enumerate(old) if line.strip() == WILDCARD]
    if not gaps:
        return new
    before, after = gaps[0], len(old) - 1 - gaps[-1]
    if len(new) < before + after:
        return new
    return [*new[:before], old[gaps[0]], *new[len(new) - after :]]
