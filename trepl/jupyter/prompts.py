"""Keeping IPython from taking text inside a string for a prompt."""

import re
from collections.abc import Callable
from typing import Any

from IPython.core.inputtransformer2 import classic_prompt, ipython_prompt

from trepl.session.examples import lines_in_strings

_MAY_BE_PROMPT = re.compile(r">>>|\.\.\.|In \[")

Transform = Callable[[list[str]], list[str]]


def spare_strings(shell: Any) -> None:
    transforms = shell.input_transformer_manager.cleanup_transforms
    for stripper in (classic_prompt, ipython_prompt):
        transforms[transforms.index(stripper)] = _outside_strings(stripper)


def _outside_strings(strip_prompts: Transform) -> Transform:
    def transform(lines: list[str]) -> list[str]:
        source = "".join(lines)
        if not _MAY_BE_PROMPT.search(source):
            return lines
        inside = lines_in_strings(source)
        code = ["\n" if index in inside else line for index, line in enumerate(lines)]
        # A cell that does have prompts has them in its strings too.
        return lines if strip_prompts(code) == code else strip_prompts(lines)

    return transform
