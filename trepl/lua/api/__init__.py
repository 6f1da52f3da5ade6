"""Torch7's functions and methods, a family to a file. Importing a file registers them."""

from trepl.lua.api import (  # noqa: F401
    construction,
    indexing,
    lapack,
    pointwise,
    printing,
    products,
    reductions,
    sampling,
    shaping,
    storages,
    views,
)
from trepl.lua.api.signatures import CONSTRUCTORS, FUNCTIONS, METHODS, STORAGE_METHODS

__all__ = ["CONSTRUCTORS", "FUNCTIONS", "METHODS", "STORAGE_METHODS"]
