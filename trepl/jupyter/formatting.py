"""Tensors, and containers of them, as a notebook's outputs."""

from collections.abc import Callable, Collection
from typing import Any

from trepl.display.arrays import printable
from trepl.display.values import format_container
from trepl.engine.tensor import Tensor
from trepl.jupyter.patches import Patches

_RICH_REPRS = ("_ipython_display_", "_repr_mimebundle_", "_repr_html_", "_repr_pretty_")

Formatted = tuple[dict[str, Any], dict[str, Any]]


def format_tensors(shell: Any, patches: Patches) -> None:
    """Wrap the whole formatter: a printer for each MIME type would read the tensor once each."""
    formatter = shell.display_formatter

    def format_value(
        format_other: Callable[..., Formatted],
        value: object,
        include: Collection[str] | None = None,
        exclude: Collection[str] | None = None,
    ) -> Formatted:
        bundle = None if _has_rich_repr(value, formatter) else _bundle(value)
        if bundle is None:
            return format_other(value, include=include, exclude=exclude)
        wanted = set(include or formatter.active_types).difference(exclude or ())
        return {kind: data for kind, data in bundle.items() if kind in wanted}, {}

    patches.wrap(formatter, "format", format_value)


def _has_rich_repr(value: object, formatter: Any) -> bool:
    kind = type(value)
    if any(hasattr(kind, method) for method in _RICH_REPRS):
        return True
    return issubclass(kind, Tensor) and (
        kind.__repr__ is not Tensor.__repr__
        or any(kind in printers for printers in formatter.formatters.values())
    )


def _bundle(value: object) -> dict[str, str] | None:
    if source := printable(value):
        from trepl.display.html import tensor_bundle

        return tensor_bundle(source)
    if text := format_container(value):
        from trepl.display.html import container_html

        html = container_html(value)
        return {"text/plain": text} | ({"text/html": html} if html else {})
    return None
