"""Text as a terminal lays it out, where a Chinese character or an emoji takes two columns.

wcwidth is slow to import, and is not needed for ASCII.
"""

import textwrap


def display_width(text: str) -> int:
    if text.isascii():
        return len(text)
    import wcwidth

    return wcwidth.width(text, control_codes="ignore")


def wrap_text(text: str, width: int, subsequent_indent: str = "") -> list[str]:
    if text.isascii():
        return textwrap.wrap(text, width, subsequent_indent=subsequent_indent)
    import wcwidth

    return wcwidth.wrap(text, width, subsequent_indent=subsequent_indent)
