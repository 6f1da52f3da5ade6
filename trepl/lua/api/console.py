"""Lua's standard output at the prompt and in a notebook."""

import codecs
import sys

from trepl.lua.bridge import to_string

# A program may write a character a byte at a time.
_decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")


def write(text: str) -> None:
    sys.stdout.write(_decoder.decode(to_string(text)))
    if "\n" not in text:  # A progress bar or a question.
        sys.stdout.flush()
