"""Torch7's `image`. Pillow reads and writes the files, and the engine does the arithmetic."""

from trepl.lua.libraries.image import colour, display, drawing, files, filters, geometry

FUNCTIONS = {
    name: function
    for family in (files, geometry, colour, filters, display, drawing)
    for name, function in family.FUNCTIONS.items()
}
