"""`name??` for a class that a cell has defined, whose source IPython cannot find."""

from functools import partial

from IPython.core import oinspect

from trepl.jupyter.patches import Method, Patches


def find_class_sources(patches: Patches) -> None:
    patches.wrap(oinspect, "find_file", partial(_look_up, "file"))
    patches.wrap(oinspect, "getsource", partial(_look_up, "text"))


def _look_up(field: str, fallback: Method, value: object, *args: object, **named: object) -> object:
    from trepl.display.sources import class_source, definition_of

    definition = definition_of(value)
    source = class_source(definition) if isinstance(definition, type) else None
    return getattr(source, field) if source else fallback(value, *args, **named)
