"""Fitting an error's message to the screen."""

import re

from trepl.display.colour import without_colour

_BETWEEN_CLAUSES = re.compile(r"(?<=[:;,]) ")


def wrap_messages(report: str, width: int) -> str:
    """Break long messages between clauses, so that no type is cut in two. Source is indented."""
    return "\n".join(
        line if without_colour(line).startswith((" ", "\t")) else _wrap(line, width)
        for line in report.split("\n")
    )


def _wrap(message: str, width: int) -> str:
    first, *clauses = _BETWEEN_CLAUSES.split(message)
    lines = [first]
    for clause in clauses:
        if len(without_colour(f"{lines[-1]} {clause}")) > width:
            lines.append(f"  {clause}")
        else:
            lines[-1] += f" {clause}"
    return "\n".join(lines)
